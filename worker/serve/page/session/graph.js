// The card that holds the picture: which part of the session is drawn, and the key to it.
import { get, link, named } from "../api.js";
import { html } from "../dom.js";
import { card, count, empty } from "../parts.js";
import { picture } from "./picture.js";

const LARGE_SESSION = 60; // Nodes. A larger one opens on a neighbourhood.
const NEAR_NODES = 30;
const MOST_NODES = 150;
const QUERY_BYTES = 6000; // Proxies commonly refuse a URL of 8 KiB.

/** @typedef {{name: string, title: string, query: Query}} Extent */

/**
 * The parts that can be drawn, the most telling first. The last is the whole session.
 * @param {Session} session @param {URLSearchParams} query @param {Advisory | undefined} subject
 * @returns {Extent[]}
 */
function extents(session, query, subject) {
  const whole = session.record_count > MOST_NODES ? `The first ${MOST_NODES} nodes` : "The whole session";
  const around = query.get("around");
  const size = subject?.evidence[0].records.length ?? 0;
  const near = {
    decision_hash: subject?.decision_hash,
    max_nodes: Math.min(size + NEAR_NODES, 2 * MOST_NODES),
  };
  const what = subject?.graph ? "cycle" : "finding";
  return [
    ...(around
      ? [
          {
            name: "around",
            title: "One node and its neighbours",
            query: { around, max_nodes: 2 * NEAR_NODES },
          },
        ]
      : []),
    ...(size ? [{ name: "near", title: `The ${what} and its neighbours`, query: near }] : []),
    {
      name: "cycles",
      title: "All cycles",
      query: { ...(subject?.graph && near), cycles: true, radius: 0, max_nodes: MOST_NODES },
    },
    ...(session.record_count > LARGE_SESSION
      ? [{ name: "start", title: `The first ${LARGE_SESSION} nodes`, query: { max_nodes: LARGE_SESSION } }]
      : []),
    { name: "whole", title: whole, query: { max_nodes: MOST_NODES } },
  ];
}

/**
 * Without a choice in the address, a small session is drawn whole, and a large one by its first extent that
 * holds anything.
 * @param {Session} session @param {URLSearchParams} query @param {Extent[]} all
 */
async function fetchDrawing(session, query, all) {
  const whole = all[all.length - 1];
  /** @param {Extent} extent @returns {Promise<{extent: Extent, drawing: Drawing}>} */
  const draw = async (extent) => ({
    extent,
    drawing: await get("graph", { ...named(session), chain: query.get("chain") ?? "false", ...extent.query }),
  });

  const chosen = all.find(({ name }) => name === query.get("show"));
  if (chosen) return draw(chosen);
  if (session.record_count <= LARGE_SESSION) {
    const small = await draw(whole);
    if (small.drawing.nodes.length <= LARGE_SESSION) return small;
  }
  for (const extent of all.slice(0, -1)) {
    const part = await draw(extent);
    if (part.drawing.nodes.length > 0) return part;
  }
  return draw(whole);
}

/** Gives nodes the types and authors of their first records, for as many as one request can name. @param {Session} session @param {Drawing} drawing */
async function addCaptions(session, { nodes }) {
  let bytes = 0;
  const id = nodes
    .flatMap((node) => (node.kind === "rule" ? [] : node.entries.slice(0, 3).map((entry) => entry.id)))
    .filter((one, i) => i < 2 * MOST_NODES && (bytes += encodeURIComponent(one).length + 4) < QUERY_BYTES);
  if (id.length === 0) return;
  /** @type {Page<Entry>} */
  const { items } = await get("entries", { ...named(session), id, content: "false", limit: 1000 });
  const records = new Map(items.filter((entry) => !entry.conflict).map((entry) => [entry.id, entry]));
  for (const node of nodes) {
    const known = node.entries.flatMap((entry) => records.get(entry.id) ?? []);
    const each = (/** @type {"type" | "agent_id"} */ field) =>
      [...new Set(known.map((r) => r[field]))].join(", ");
    if (known.length > 0) node.caption = `${each("type")} · ${each("agent_id")}`;
  }
}

/** The present address, with some parameters changed. @param {Query} changes */
export function amended(changes) {
  const [view, search] = location.hash.slice(2).split(/\?(.*)/);
  return link(view, { ...Object.fromEntries(new URLSearchParams(search)), ...changes });
}

/** @param {Extent[]} all @param {Extent} shown @param {boolean} chained */
function controls(all, shown, chained) {
  /** @type {HTMLSelectElement} */
  const extent = html(
    "select",
    {
      id: "graph-extent",
      "aria-label": "What to draw",
      change: () => (location.hash = amended({ show: extent.value })),
    },
    all.map(({ name, title }) => html("option", { value: name, selected: name === shown.name }, title)),
  );
  const change = () => (location.hash = amended({ chain: !chained }));
  const chain = html("input", { id: "graph-chain", type: "checkbox", checked: chained, change });
  return html("div", { class: "tools" }, html("label", { class: "check" }, chain, "Hash chain"), extent);
}

/** @param {Drawing} drawing @param {number} omittedEdges */
function legend({ nodes, edges, omitted_nodes }, omittedEdges) {
  /** @param {string} kind @param {string} text */
  const key = (kind, text) => html("span", {}, html("i", { class: `key ${kind}` }), text);
  const total = count(nodes.length + omitted_nodes, "node");
  return html(
    "footer",
    { class: "legend" },
    key("line", "rests on"),
    edges.some((edge) => edge.graph === "chain") && key("line chain", "written after"),
    nodes.some((node) => node.kind === "claim") && key("claim", "claim"),
    nodes.some((node) => node.cyclic) && key("cyclic", "on a cycle"),
    nodes.some((node) => node.reach === "dead") && key("dead", "dead: no action rests on it"),
    html(
      "span",
      { class: "extent" },
      omitted_nodes ? `${nodes.length} of ${total}` : total,
      omittedEdges > 0 && `, without ${count(omittedEdges, "edge")} among them`,
    ),
  );
}

/**
 * @param {Session} session @param {URLSearchParams} query
 * @param {Advisory | undefined} subject The advisory to mark.
 * @param {(id: string) => void} choose
 */
export async function graphCard(session, query, subject, choose) {
  const all = extents(session, query, subject);
  const { extent, drawing } = await fetchDrawing(session, query, all);
  await addCaptions(session, drawing);
  const drawn = drawing.nodes.length > 0 ? picture(drawing, subject, choose) : undefined;
  const element = card(
    "Argument",
    controls(all, extent, query.get("chain") === "true"),
    drawn
      ? [html("div", { class: "stage" }, drawn.elements), legend(drawing, drawn.omittedEdges)]
      : empty(extent.name === "cycles" ? "This session has no cycle." : "There is nothing to draw."),
  );
  element.classList.add("graph");
  return { element, drawing, drawn };
}
