// The token in use. All tabs of one server hold the same one, so that no two show different scopes.

// Servers under different paths of one proxy share an origin, and must not be sent each other's tokens.
const KEY = `loopseal-token${new URL(".", location.href).pathname.slice(0, -1)}`;
const otherTabs = new BroadcastChannel(KEY);

/** Fires "change" when this tab or another signs in or out. */
export const tokenEvents = new EventTarget();
export let token = sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

/** @param {{value: string | null, lasting: boolean}} change */
function adopt({ value, lasting }) {
  token = value;
  if (value && !lasting) sessionStorage.setItem(KEY, value);
  else sessionStorage.removeItem(KEY);
  tokenEvents.dispatchEvent(new Event("change"));
}

/** @param {string | null} value @param {boolean} lasting Whether it outlives the open tabs. */
export function setToken(value, lasting = false) {
  if (value && lasting) localStorage.setItem(KEY, value);
  else localStorage.removeItem(KEY);
  otherTabs.postMessage({ value, lasting });
  adopt({ value, lasting });
}

otherTabs.addEventListener("message", (event) => adopt(event.data));
