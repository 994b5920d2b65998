// Small pieces that several views share.
import { Refusal, get, link, named } from "./api.js";
import { append, fill, html } from "./dom.js";

/** @type {Record<string, string>} */
export const CHECKS = {
  circular_logic: "Circular logic",
  id_conflict: "Id conflict",
  hash_mismatch: "Hash mismatch",
  chain_fork: "Chain fork",
  late_entry: "Late entry",
  chain_gap: "Chain gap",
  dangling_reference: "Dangling reference",
  count_mismatch: "Count mismatch",
  unreachable_required: "Required but unreachable",
};

/** @type {Record<string, string>} */
const TROUBLES = {
  ERR_DATABASE_DOWN: "The database is down",
  ERR_TIMEOUT: "The database is too slow",
  ERR_BUSY: "The server is busy",
  ERR_RATE_LIMIT: "Too many requests",
  ERR_UNAUTHORIZED: "The token is no longer valid",
  ERR_SCOPE: "Outside your scope",
  ERR_SESSION_NOT_FOUND: "Session not found",
  ERR_NOT_FOUND: "Not found",
  NO_SERVER: "The server cannot be reached",
};

/** @param {unknown} error */
export function troubleTitle(error) {
  return (error instanceof Refusal && TROUBLES[error.code]) || "That did not work";
}

/** @param {unknown} error */
export function troubleText(error) {
  const text = error instanceof Error ? error.message : String(error);
  return `${text.replace(/^ERR_\w+: /, "").replace(/^(?!loopseal)./, (c) => c.toUpperCase())}.`;
}

/** @param {unknown} error */
export function trouble(error) {
  return notice("bad", troubleTitle(error), troubleText(error));
}

/** @param {"good" | "warn" | "bad"} tone @param {string} title @param {Child[]} text */
export function notice(tone, title, ...text) {
  const role = tone === "bad" ? "alert" : "status";
  return html("div", { class: `notice ${tone}`, role }, html("strong", {}, title), html("div", {}, text));
}

/** @param {number} n @param {string} one */
export function count(n, one, many = `${one}s`) {
  return `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
}

/** @param {string} text @param {number} length In characters. */
export function clip(text, length) {
  const start = [...text.slice(0, 2 * length + 2)];
  return start.length > length ? `${start.slice(0, length - 1).join("")}…` : text;
}

/** @param {string} text */
export function badge(text, tone = "") {
  return html("span", { class: `badge ${tone}` }, text);
}

/** @param {string} level */
export function severity(level) {
  return badge(level, level === "HIGH" ? "bad" : level === "MED" ? "warn" : "");
}

/** @param {Session} session */
export function stateBadges({ state, pruned_at, redacted, split }) {
  return [
    state && badge(state, state === "sealed" ? "good" : state === "waiting" ? "warn" : ""),
    pruned_at && badge("pruned"),
    redacted && badge("redacted"),
    split && badge("split", "warn"),
  ];
}

/** @param {string | null} instant */
export function time(instant) {
  return instant && html("time", { datetime: instant }, `${instant.slice(0, 19).replace("T", " ")} UTC`);
}

/** @param {string} text @param {(event: MouseEvent) => unknown} click */
export function button(text, click, kind = "") {
  return html("button", { type: "button", class: kind, click }, text);
}

/** Rows without a value are left out. @param {[string, Child][]} rows */
export function facts(rows) {
  const shown = rows.filter(([, value]) => value || value === 0);
  return html(
    "dl",
    { class: "facts" },
    shown.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
}

/** @param {string} title @param {Child} aside What stands at the right of the title. @param {Child[]} body */
export function card(title, aside, ...body) {
  const head = html("header", {}, html("h2", {}, title), aside);
  return html("section", { class: "card", "aria-label": title }, head, body);
}

/** @param {Child[]} text */
export function empty(...text) {
  return html("p", { class: "empty" }, text);
}

/** @param {SessionName} session */
export function sessionLink(session) {
  return html("a", { href: link("session", named(session)), class: "name" }, session.session_id);
}

/**
 * How a kind of item is listed. A column's kind is a class for its cells.
 * @template T
 * @typedef {object} Listing
 * @property {string} route
 * @property {Query} query
 * @property {{title: string, kind?: string, cell: (item: T) => Child}[]} columns
 * @property {Child} none What to say if there are no items.
 * @property {boolean} [firstPageOnly]
 */

/**
 * A table of the first page, with a button that adds the next.
 * @template T
 * @param {Listing<T>} listing @param {Page<T>} [first] If it has been fetched already.
 */
export async function table({ route, query, columns, none, firstPageOnly }, first) {
  const rows = html("tbody");
  const foot = html("div", { class: "more" });

  /** @param {T} item */
  const row = (item) =>
    html(
      "tr",
      { tabindex: -1 },
      columns.map((c) => html("td", { class: c.kind, "data-title": c.title }, c.cell(item))),
    );

  /** @param {Page<T>} page */
  function add({ items, next_cursor }) {
    const added = items.map(row);
    append(rows, added);
    fill(foot, next_cursor && !firstPageOnly && button("Show more", () => more(next_cursor)));
    return added;
  }

  /** @param {string} cursor */
  async function more(cursor) {
    fill(foot, "Loading…");
    try {
      add(await get(route, { ...query, cursor }))[0]?.focus();
    } catch (error) {
      fill(
        foot,
        trouble(error),
        button("Try again", () => more(cursor)),
      );
    }
  }

  if (add(first ?? (await get(route, query))).length === 0) return empty(none);
  const head = html(
    "tr",
    {},
    columns.map((c) => html("th", { scope: "col", class: c.kind }, c.title)),
  );
  return html("div", {}, html("table", {}, html("thead", {}, head), rows), foot);
}
