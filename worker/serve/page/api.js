// The page's only way to the server. Its URLs are relative, so a proxy may serve it under any path.

const TOKEN_KEY = "loopseal-token";

export class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export function storedToken() {
  return sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY);
}

/** @param {string | null} token @param {boolean} lasting Whether it outlives the tab. */
export function storeToken(token, lasting = false) {
  sessionStorage.removeItem(TOKEN_KEY);
  localStorage.removeItem(TOKEN_KEY);
  if (token) (lasting ? localStorage : sessionStorage).setItem(TOKEN_KEY, token);
}

/** Empty values and false are left out; write "false" to send it. @param {Query} query */
function search(query) {
  const pairs = new URLSearchParams();
  for (const [name, values] of Object.entries(query))
    for (const value of [values].flat()) if (value || value === 0) pairs.append(name, String(value));
  const text = pairs.toString();
  return text && `?${text}`;
}

/** The address of a view. @param {string} view @param {Query} query */
export function link(view, query = {}) {
  return `#/${view}${search(query)}`;
}

/** The parameters that name a session. @param {SessionName} of */
export function named({ tenant, session_id }) {
  return { tenant, session_id };
}

/** @param {string} route @param {Query} query */
export async function request(route, query = {}) {
  const token = storedToken();
  const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
  const response = await fetch(`v1/${route}${search(query)}`, { headers }).catch(() => {
    throw new Refusal("NO_SERVER", "loopseal serve does not answer");
  });
  if (response.ok) return response;
  const { code, message } = await response.json().catch(() => ({}));
  throw new Refusal(code ?? "NO_SERVER", message ?? `the answer was HTTP ${response.status}`);
}

/** @template T @param {string} route @param {Query} query @returns {Promise<T>} */
export async function get(route, query = {}) {
  return (await request(route, query)).json();
}
