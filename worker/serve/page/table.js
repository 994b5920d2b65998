// A list as a table, which grows by pages and follows new items.
import { gather } from "./api.js";
import { append, fill, html, update } from "./dom.js";
import { button, empty, load } from "./parts.js";

const PAGE_SIZE = 50;
const REQUESTS_PER_PAGE = 5;
const MOST_REFRESHED = 1000;

/** A column's kind is a class for its cells. @template T @typedef {{title: string, kind?: string, cell: (item: T) => Child}[]} Columns */

/**
 * @template T
 * @typedef {object} Listing
 * @property {string} route
 * @property {() => Query} query Asked each time, since a period such as "2h" moves.
 * @property {Columns<T>} columns
 * @property {(item: T) => string} key Tells an item from all others.
 * @property {Child} none What to say if there are no items.
 * @property {number} [only] Show so many, and offer no more.
 */

/** @template T @param {Listing<T>} listing */
export async function table({ route, query, columns, key, none, only }) {
  const titles = columns.map((c) => html("th", { scope: "col", class: c.kind }, c.title));
  const body = html("tbody");
  const grid = html("table", {}, html("thead", {}, html("tr", {}, titles)), body);
  const foot = html("div", { class: "more" });
  const newer = html("div", { class: "newer" });
  const element = html("div", {}, newer, grid, foot);
  /** @type {Map<string, HTMLElement>} */
  let rows = new Map();
  let extended = false;

  /** @param {number} limit @param {string} [cursor] @returns {Promise<Page<T>>} */
  const fetchPage = (limit, cursor) => gather(route, { ...query(), limit, cursor }, REQUESTS_PER_PAGE);

  /** @param {T} item */
  function rowOf(item) {
    const row = rows.get(key(item)) ?? html("tr", { tabindex: -1 });
    update(row, item, () =>
      columns.map((c) => html("td", { class: c.kind, "data-title": c.title }, c.cell(item))),
    );
    return row;
  }

  /** @param {string | null} cursor @returns {Child} */
  function footer(cursor) {
    grid.hidden = rows.size === 0;
    if (!cursor || only) return rows.size === 0 && empty(none);
    const more = () => (fill(foot, "Loading…"), load(foot, () => extend(cursor)));
    return rows.size > 0
      ? button("Show more", more)
      : [empty("None among the latest."), button("Search older ones", more)];
  }

  /** @param {string} cursor */
  async function extend(cursor) {
    extended = true;
    const { items, next_cursor } = await fetchPage(PAGE_SIZE, cursor);
    const added = items.map(rowOf);
    items.forEach((item, i) => rows.set(key(item), added[i]));
    append(body, added);
    added[0]?.focus({ preventScroll: true });
    return footer(next_cursor);
  }

  /** @param {Page<T>} page */
  function replace({ items, next_cursor }) {
    rows = new Map(items.map((item) => [key(item), rowOf(item)]));
    extended = false;
    fill(body, [...rows.values()]);
    update(newer, false, () => null);
    fill(foot, footer(next_cursor));
  }

  function showNewer() {
    load(newer, async () => {
      replace(await fetchPage(only ?? PAGE_SIZE));
      if (element.getBoundingClientRect().top < 0) scrollTo(0, 0);
      return null;
    });
  }

  /** Rows change in place. New ones would push them down, so they wait while the reader is among the rows. */
  async function refresh() {
    const page = await fetchPage(only ?? Math.min(Math.max(rows.size, PAGE_SIZE), MOST_REFRESHED));
    page.items.forEach(rowOf);
    const keys = [...rows.keys()];
    if (page.items.length === keys.length && page.items.every((item, i) => key(item) === keys[i])) return;
    const reading =
      extended || element.getBoundingClientRect().top < 0 || body.matches(":hover, :focus-within");
    if (!reading) return replace(page);
    const unseen = page.items.some((item) => !rows.has(key(item)));
    update(newer, unseen, () => unseen && button(`Show new ${route}`, showNewer, "primary"));
  }

  replace(await fetchPage(only ?? PAGE_SIZE));
  return { element, refresh };
}
