// The page's only way to the server. Its URLs are relative, so a proxy may serve it under any path.
import { search } from "./address.js";
import { token } from "./token.js";

// Longer than the server's own default, so this ends only a request whose connection hangs.
const TIMEOUT_MS = 45e3;

export class Refusal extends Error {
  /** @param {string} code @param {string} message @param {boolean} transient Whether trying again may help. */
  constructor(code, message, transient = false) {
    super(message);
    this.code = code;
    this.transient = transient;
  }
}

/** @param {unknown} error */
export const isTransient = (error) => error instanceof Refusal && error.transient;

/** @param {unknown} error @param {string[]} codes */
export const isRefusal = (error, ...codes) => error instanceof Refusal && codes.includes(error.code);

/** The pause before trying again. @param {number} failures How many there have been in a row. */
export const backoffMs = (failures) => Math.min(500 * 2 ** failures, 10e3);

/** @returns {never} */
function unanswered() {
  throw new Refusal("NO_SERVER", "loopseal serve does not answer", true);
}

/** Without a time limit, for what reads a whole session. @param {string} route @param {Query} query */
export async function request(route, query = {}, bearer = token, signal = new AbortController().signal) {
  const headers = bearer ? { Authorization: `Bearer ${bearer}` } : undefined;
  const response = await fetch(`v1/${route}${search(query)}`, { headers, signal }).catch(unanswered);
  if (response.ok) return response;
  const { status } = response;
  const { code, message } = await response.json().catch(() => ({}));
  const transient = status >= 500 || status === 408 || status === 429;
  throw new Refusal(code ?? "NO_SERVER", message ?? `the answer was HTTP ${status}`, transient);
}

/** @template T @param {string} route @param {Query} query @returns {Promise<T>} */
export async function get(route, query = {}) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), TIMEOUT_MS);
  try {
    return await (await request(route, query, token, limit.signal)).json().catch(unanswered);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Joins pages until they hold `query.limit` items. A search may give short pages, to bound each request's cost.
 * @template T @param {string} route @param {Query & {limit: number}} query @param {number} requests At most.
 * @returns {Promise<Page<T>>}
 */
export async function gather(route, query, requests) {
  /** @type {Page<T>} */
  let page = await get(route, query);
  const items = page.items;
  while (page.next_cursor && items.length < query.limit && --requests > 0) {
    page = await get(route, { ...query, limit: query.limit - items.length, cursor: page.next_cursor });
    items.push(...page.items);
  }
  return { items, next_cursor: page.next_cursor };
}
