// The filters of a list. Their values live in the address, under the names of the API's parameters.
import { go, link } from "../address.js";
import { Refusal } from "../api.js";
import { html } from "../dom.js";
import { parseTime } from "../format.js";

/**
 * Without choices, a filter takes text. A choice is a value and its title.
 * @typedef {{name: string, title: string, choices?: string[][], hint?: string, suggestions?: string[]}} Filter
 */

/** @type {Record<string, number>} */
const UNIT_MS = { s: 1e3, m: 60e3, h: 3600e3, d: 86400e3, w: 7 * 86400e3 };

// Parameters of a route that do not choose its items.
const NOT_FILTERS = ["limit", "cursor", "payload", "order"];

/** @type {Filter[]} */
export const PERIOD = [
  { name: "since", title: "Since", hint: "2h, a date", suggestions: ["1h", "24h", "7d", "30d"] },
  { name: "until", title: "Until", hint: "now" },
];

/** The milliseconds in "90m" or "1d12h", or null for any other text. @param {string} text */
export function parseAge(text) {
  const compact = text.toLowerCase().replaceAll(" ", "");
  if (!/^(\d{1,9}(\.\d+)?[smhdw])+$/.test(compact)) return null;
  return [...compact.matchAll(/([\d.]+)(\w)/g)].reduce(
    (sum, [, n, unit]) => sum + Number(n) * UNIT_MS[unit],
    0,
  );
}

/** An end of a period, as an age or a time, in milliseconds since 1970. @param {string} name @param {string} text */
export function parseBound(name, text) {
  const age = text === "now" ? 0 : parseAge(text);
  const ms = age === null ? parseTime(text) : Math.max(0, Date.now() - age);
  if (ms !== null) return ms;
  throw new Refusal(
    "ERR_BAD_REQUEST",
    `${name} is "${text}": give an age such as 2h, or a time such as 2026-04-17 09:30`,
  );
}

/** @param {Filter} filter @param {string} value */
function field({ name, title, choices, hint, suggestions }, value) {
  const id = `filter-${name}`;
  if (!choices) {
    const list = suggestions && `${id}-suggestions`;
    return html(
      "label",
      { class: `field ${name}` },
      title,
      html("input", { id, name, value, type: "search", placeholder: hint, list, autocomplete: "off" }),
      suggestions &&
        html(
          "datalist",
          { id: list },
          suggestions.map((value) => html("option", { value })),
        ),
    );
  }
  const options = choices.some(([known]) => known === "") ? [...choices] : [["", "Any"], ...choices];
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

/** What a route filters by. @param {About} about @param {string} route */
export function filtersOf(about, route) {
  return about.routes[`/v1/${route}`].filter((name) => !NOT_FILTERS.includes(name));
}

/**
 * A form with a view's own filters, and with any other in the address that the view takes.
 * @param {string} view @param {Visit} visit @param {Filter[]} own @param {string[]} parameters
 */
export function filters(view, { about, query }, own, parameters) {
  const extra = ["tenant", "layer", ...parameters]
    .filter((name) => query.get(name) || (name === "tenant" && about.scope.all_tenants))
    .filter((name) => !own.some((filter) => filter.name === name))
    .map((name) => ({ name, title: name[0].toUpperCase() + name.slice(1).replaceAll("_", " ") }));
  const all = [...own, ...extra];
  const active = all.some(({ name }) => query.get(name));

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    go(link(view, Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]))));
  }

  /** The query for the API. A repeated filter is passed on, for the API to refuse. @returns {Query} */
  function apiQuery() {
    /** @param {string} name @param {string} text */
    const value = (name, text) =>
      text.trim() && PERIOD.some((end) => end.name === name)
        ? new Date(parseBound(name, text.trim())).toISOString()
        : name === "q"
          ? text.trim()
          : text;
    return Object.fromEntries(
      all.map(({ name }) => [name, query.getAll(name).map((text) => value(name, text))]),
    );
  }

  /** @type {HTMLFormElement} */
  const form = html(
    "form",
    { class: "filters", role: "search", "aria-label": "Filters", submit },
    all.map((filter) => field(filter, query.get(filter.name) ?? "")),
    html("button", { id: "filter-apply" }, "Filter"),
    active && html("a", { href: link(view) }, "Clear"),
  );
  return { form, active, apiQuery };
}
