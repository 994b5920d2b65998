// The filters of a list. Their values live in the address, under the names of the API's parameters.
import { link } from "../api.js";
import { html } from "../dom.js";

/** Without choices, a filter takes text. @typedef {{name: string, title: string, choices?: string[][]}} Filter */

/** @type {Record<string, number>} */
const HOURS = { "1h": 1, "24h": 24, "7d": 7 * 24, "30d": 30 * 24 };

/** @type {Filter} */
export const SINCE = {
  name: "since",
  title: "When",
  choices: [
    ["1h", "Last hour"],
    ["24h", "Last 24 hours"],
    ["7d", "Last 7 days"],
    ["30d", "Last 30 days"],
  ],
};

/** @param {Filter} filter @param {string} value */
function field({ name, title, choices }, value) {
  const id = `filter-${name}`;
  if (!choices)
    return html("label", { class: "field" }, title, html("input", { id, name, value, type: "search" }));
  const options = [["", "Any"], ...choices];
  if (!options.some(([known]) => known === value)) options.push([value]);
  /** @type {HTMLSelectElement} */
  const select = html(
    "select",
    { id, name, change: () => select.form?.requestSubmit() },
    options.map(([choice, text]) =>
      html("option", { value: choice, selected: choice === value }, text ?? choice),
    ),
  );
  return html("label", { class: "field" }, title, select);
}

/**
 * The form, the query for the API, and whether any filter is set.
 * @param {string} view @param {Visit} visit @param {Filter[]} own
 */
export function filters(view, { about, query }, own) {
  const all = about.scope.all_tenants ? [...own, { name: "tenant", title: "Tenant" }] : own;
  const values = Object.fromEntries(all.map(({ name }) => [name, query.get(name) ?? ""]));
  const active = Object.values(values).some(Boolean);

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    location.hash = link(view, /** @type {Query} */ (Object.fromEntries(new FormData(form))));
  }

  /** @type {HTMLFormElement} */
  const form = html(
    "form",
    { class: "filters", role: "search", submit },
    all.map((filter) => field(filter, values[filter.name])),
    html("button", { id: "filter-apply" }, "Filter"),
    active && html("a", { href: link(view) }, "Clear"),
  );
  const hours = Object.hasOwn(HOURS, values.since) && HOURS[values.since];
  const since = hours ? new Date(Date.now() - hours * 3600e3).toISOString() : values.since;
  return { form, active, query: { ...values, since } };
}
