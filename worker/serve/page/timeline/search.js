// The search within a session. The server reads a bounded part for each request, and the page asks for a few.
import { address, named, remember } from "../address.js";
import { gather } from "../api.js";
import { fill, html } from "../dom.js";
import { count } from "../format.js";
import { button, load } from "../parts.js";

const TYPING_MS = 250;
const MATCHES_AT_ONCE = 200;
const REQUESTS_AT_ONCE = 25;

/** @param {Session} session @param {(matches: Entry[] | null) => void} found Gets null when the search is cleared. */
export function searchBox(session, found) {
  const status = html("div", { class: "matches", role: "status" });
  const input = html("input", {
    type: "search",
    value: address().query.get("q"),
    placeholder: "Search by id or words",
    "aria-label": "Search this session",
    input: () => (clearTimeout(typing), (typing = setTimeout(start, TYPING_MS))),
    keydown: (event) => event.key === "Enter" && start(),
  });
  let typing = 0;

  /** @param {string} q @param {Entry[]} earlier @param {string} [cursor] */
  function find(q, earlier, cursor) {
    fill(status, q && "Searching…");
    load(status, async () => {
      if (!q) return void found(null);
      /** @type {Page<Entry>} */
      const page = await gather(
        "steps",
        { ...named(session), q, cursor, limit: MATCHES_AT_ONCE },
        REQUESTS_AT_ONCE,
      );
      if (q !== input.value.trim()) return null;
      const matches = [...earlier, ...page.items];
      const next = page.next_cursor;
      found(matches);
      return [
        count(matches.length, "match", "matches"),
        next && [" so far. ", button("Search on", () => find(q, matches, next), "plain")],
      ];
    });
  }

  function start() {
    clearTimeout(typing);
    if (!input.isConnected) return;
    remember({ q: input.value.trim() });
    find(input.value.trim(), []);
  }

  return { input, status, start };
}
