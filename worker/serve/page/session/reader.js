// The panel beside the graph: the records of one node, or those that an advisory points to.
import { get, named } from "../api.js";
import { append, fill, html } from "../dom.js";
import { badge, button, card, clip, empty, facts, trouble } from "../parts.js";
import { amended } from "./graph.js";
import { holds } from "./picture.js";
import { downloadProof } from "./seal.js";

const LONG_TEXT = 2000;
const MOST_REFS = 40;
const IDS_AT_ONCE = 12; // So many of the longest ids fit in a request to the server.

/** @type {Record<Reach, string>} */
const REACH = {
  action: "An action rests on it.",
  by_design: "No action rests on it, as is expected of its type.",
  profile_delivered: "No action rests on it, but the profile reaches it.",
  dead: "Dead: no action rests on it.",
};

/** @param {string | null | undefined} text */
function prose(text) {
  if (text == null) return html("p", { class: "soft" }, "The content was withheld or has been redacted.");
  const shown = clip(text, LONG_TEXT);
  const all = shown !== text && button("Show all", () => fill(block, text), "plain");
  /** @type {HTMLElement} */
  const block = html("p", { class: "prose" }, shown, all);
  return block;
}

/** @param {Session} session @param {Advisory | undefined} advisory @param {(id: string | null) => void} choose */
export function reader(session, advisory, choose) {
  const element = html("div", { class: "reader", "aria-live": "polite", tabindex: -1 });
  let readings = 0;

  /** @param {string} id */
  const mention = (id) => button(id, () => choose(id), "mention");

  /** @param {Entry} entry */
  function details(entry) {
    const outcome = html("div");
    const provable = session.state === "sealed" && !entry.late && !entry.conflict;
    return html(
      "details",
      {},
      html("summary", {}, provable ? "Details and proof" : "Details"),
      facts([
        ["Position", entry.position],
        ["Task", entry.task_id],
        ["Layer", entry.layer],
        ["Timestamp", entry.timestamp],
        ["Hash", entry.hash && html("code", {}, entry.hash)],
        ["Follows", /[^0]/.test(entry.prev_hash ?? "") && html("code", {}, entry.prev_hash)],
      ]),
      entry.attributes && [
        html("h4", {}, "Attributes"),
        facts(Object.entries(entry.attributes).map(([name, value]) => [name, prose(value)])),
      ],
      provable && button("Download proof", () => downloadProof(session, entry.id ?? "", false, outcome)),
      outcome,
    );
  }

  /** @param {Entry} entry */
  function article(entry) {
    const refs = entry.refs ?? [];
    return html(
      "article",
      { class: "record" },
      html(
        "header",
        {},
        html("h3", {}, entry.agent_id ?? "Rule"),
        html("span", { class: "soft" }, entry.id, entry.type && ` · ${entry.type}`),
        entry.late && badge("late", "warn"),
        entry.conflict && badge("id conflict", "bad"),
      ),
      entry.event === "record" && prose(entry.content),
      facts([
        ["Asserts", entry.claim && mention(`claim:${entry.claim}`)],
        [
          "Rests on",
          refs.length > 0 && [
            refs.slice(0, MOST_REFS).map(mention),
            refs.length > MOST_REFS && `and ${refs.length - MOST_REFS} more`,
          ],
        ],
      ]),
      details(entry),
    );
  }

  /** @param {Element} list @param {() => Promise<unknown>} load */
  function offerMore(list, load) {
    const more = html("div", { class: "more" });
    const click = () => (
      fill(more),
      load().catch((error) => fill(more, trouble(error), button("Try again", click)))
    );
    fill(more, button("Show more", click));
    append(list, more);
  }

  /** @param {Element} list @param {string} id @param {string} [cursor] */
  async function addRecords(list, id, cursor) {
    /** @type {Page<Entry>} */
    const { items, next_cursor } = await get("entries", { ...named(session), id, cursor, limit: 20 });
    append(list, items.length > 0 ? items.map(article) : empty("Nothing in this scope has this id."));
    if (next_cursor) offerMore(list, () => addRecords(list, id, next_cursor));
  }

  /** In the order of `ids`, which for a cycle is step by step. @param {Element} list @param {string[]} ids */
  async function addEvidence(list, ids) {
    const id = ids.slice(0, IDS_AT_ONCE);
    /** @type {Page<Entry>} */
    const { items, next_cursor } = await get("entries", { ...named(session), id, limit: 100 });
    const shown = items.filter((entry) => !(advisory?.graph && entry.conflict));
    append(list, shown.sort((a, b) => id.indexOf(a.id ?? "") - id.indexOf(b.id ?? "")).map(article));
    if (next_cursor)
      append(list, empty("These are too long to show together. Read them one by one:", id.map(mention)));
    if (ids.length > id.length) offerMore(list, () => addEvidence(list, ids.slice(id.length)));
  }

  /** @param {string} id @param {Drawing} drawing */
  async function nodeCard(id, drawing) {
    const node = drawing.nodes.find((one) => holds(one, id));
    const list = html("div", { class: "records" });
    const aside =
      drawing.omitted_nodes > 0 &&
      html("a", { href: amended({ show: "around", around: id, node: id }) }, "Draw its neighbours");
    const standing = node && `${node.cyclic ? "On a cycle. " : ""}${REACH[node.reach]} `;
    append(list, (standing || aside) && html("p", { class: "standing" }, standing, aside));
    await addRecords(list, id);
    return card(
      id,
      button(advisory ? "Back" : "Close", () => choose(null), "plain"),
      list,
    );
  }

  async function restingCard() {
    if (!advisory?.entries.length)
      return card("Records", null, empty("Choose a node to read what was said."));
    const list = html("div", { class: `records${advisory.graph ? " steps" : ""}` });
    await addEvidence(list, advisory.entries);
    return card(advisory.graph ? "The circle, step by step" : "What to look at", null, list);
  }

  return {
    element,
    /** @param {string | null} id @param {Drawing} drawing */
    async show(id, drawing) {
      const reading = ++readings;
      const shown = await (id === null ? restingCard() : nodeCard(id, drawing)).catch(trouble);
      if (reading !== readings) return;
      const hadFocus = element.contains(document.activeElement);
      fill(element, shown);
      if (hadFocus) element.focus({ preventScroll: true });
    },
  };
}
