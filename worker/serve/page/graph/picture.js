// Draws a session's graph. The picture is one stop for Tab, and the arrow keys move among its nodes.
import { svg, visible } from "../dom.js";
import { LINE_HEIGHT, arrange } from "./layout.js";
import { viewport } from "./viewport.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {{scale: number, offsets: {id: string, x: number, y: number}[]}} Viewpoint */

const NEAR = 200; // Pixels.

/** @type {Record<string, number[] | undefined>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {GraphNode} node @param {string} id Of the node itself, or of one of its records. */
export function holds(node, id) {
  return node.id === id || node.entries.some((entry) => entry.id === id);
}

/** Until the seal, an action may still come to rest on a node. A layer is not told whether there is a seal. @param {Session} session */
export const unreached = ({ state }) =>
  state === "sealed" ? "dead" : state ? "not yet reached" : "not reached";

/** The nodes that an advisory names, and the edges of its cycle. @param {Drawing} drawing @param {Advisory} [advisory] */
function marksOf(drawing, advisory) {
  const owners = new Map(
    drawing.nodes.flatMap((node) => [node, ...node.entries].map(({ id }) => [id, node.id])),
  );
  const path = (advisory?.evidence[0].records ?? []).map((id) => owners.get(id));
  const nodes = new Set([...path, ...(advisory?.entries ?? []).map((id) => owners.get(id))]);
  const steps = new Set(path.map((id, i) => `${id}\n${path[(i + 1) % path.length]}`));
  return {
    /** @param {GraphNode} node */
    node: (node) => nodes.has(node.id),
    /** @param {GraphEdge} edge */
    edge: (edge) => edge.cyclic && edge.graph === advisory?.graph && steps.has(`${edge.from}\n${edge.to}`),
  };
}

/** Claims are round, and rules have six sides. @param {Box} box */
function outline({ node, width, height }) {
  const [x, y] = [width / 2, height / 2];
  if (node.kind === "rule")
    return svg("path", {
      class: "shape",
      d: `M${-x},0L${12 - x},${-y}H${x - 12}L${x},0L${x - 12},${y}H${12 - x}Z`,
    });
  return svg("rect", {
    class: "shape",
    x: -x,
    y: -y,
    width,
    height,
    rx: node.kind === "claim" ? Math.min(y, 23) : 6,
  });
}

/** @param {string} kind */
function arrowhead(kind) {
  const size = kind === "plain" ? 9 : 12;
  const place = { viewBox: "0 0 10 10", refX: 9, refY: 5, orient: "auto", markerUnits: "userSpaceOnUse" };
  return svg(
    "marker",
    { id: `arrow-${kind}`, markerWidth: size, markerHeight: size, ...place },
    svg("path", { d: "M0,1L10,5L0,9Z" }),
  );
}

/** The nearest box in a direction. Those in line come first. @param {Box[]} boxes @param {Box} from @param {number[]} way */
function neighbour(boxes, from, [dx, dy]) {
  const along = (/** @type {Box} */ b) => (b.x - from.x) * dx + (b.y - from.y) * dy;
  const across = (/** @type {Box} */ b) => Math.abs((b.x - from.x) * dy + (b.y - from.y) * dx);
  const cost = (/** @type {Box} */ b) => (dx ? 1e4 * across(b) + along(b) : 1e4 * along(b) + across(b));
  return boxes
    .filter((b) => along(b) > 1)
    .sort((a, b) => cost(a) - cost(b))
    .at(0);
}

/** @param {Box} box */
function labelLines({ name, caption }) {
  const lines = [...name, ...caption];
  /** @param {number} i */
  const y = (i) => (i - (lines.length - 1) / 2) * LINE_HEIGHT + 4.5;
  return lines.map((text, i) => svg("text", { class: i < name.length ? "label" : "caption", y: y(i) }, text));
}

/**
 * @param {Drawing} drawing With at least one node. @param {import("./layout.js").Labels} labels
 * @param {Workspace} workspace
 */
export function picture(drawing, labels, { subject, session, choose }) {
  const marked = marksOf(drawing, subject);
  const { width, height, boxes, lines, omittedEdges } = arrange(drawing, labels, (e) =>
    marked.edge(e) ? 8 : e.cyclic ? 3 : 1,
  );

  /** @param {KeyboardEvent} event @param {Box} box */
  function keydown(event, box) {
    const way = DIRECTIONS[event.key];
    if (way) shapes.get(neighbour(boxes, box, way) ?? box)?.focus();
    else if (event.key === "Enter" || event.key === " ") choose({ id: box.node.id });
    else return;
    event.preventDefault();
  }

  /** @param {Box} box */
  function makeTabStop(box) {
    for (const [other, shape] of shapes) shape.setAttribute("tabindex", other === box ? "0" : "-1");
  }

  /** @param {Box} box */
  function drawNode(box) {
    const { node } = box;
    const traits = [node.cyclic && "on a cycle", node.reach === "dead" && unreached(session)].filter(Boolean);
    const shape = svg(
      "g",
      {
        class: `node ${node.reach}`,
        transform: `translate(${box.x},${box.y})`,
        role: "button",
        "aria-label": [visible(node.id), ...traits].join(", "),
        click: () => choose({ id: node.id }),
        keydown: (event) => keydown(event, box),
        focus: () => makeTabStop(box),
      },
      svg("title", {}, node.id),
      outline(box),
      labelLines(box),
    );
    shape.classList.toggle("cyclic", node.cyclic);
    shape.classList.toggle("marked", marked.node(node));
    return shape;
  }

  /** @param {{edge: GraphEdge, path: string}} line */
  function drawEdge({ edge, path }) {
    const kind = edge.cyclic ? "cyclic" : "plain";
    const classes = `edge ${edge.graph} ${kind}${marked.edge(edge) ? " marked" : ""}`;
    return svg("path", { class: classes, d: path, "marker-end": `url(#arrow-${kind})` });
  }

  /** @type {Map<Box, SVGGElement>} */
  const shapes = new Map(boxes.map((box) => [box, drawNode(box)]));
  const edges = new Map(lines.map((line) => [line.edge, drawEdge(line)]));
  const whole = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "group",
      "aria-label": "Graph. Arrow keys move, Enter reads a node.",
    },
    svg("defs", {}, arrowhead("plain"), arrowhead("cyclic")),
    [...edges.values(), ...shapes.values()],
  );
  const view = viewport(whole, width, height);

  /** @param {string | null} id */
  const boxesOf = (id) => boxes.filter((box) => id !== null && holds(box.node, id));
  return {
    elements: [view.box, view.controls],
    omittedEdges,

    /** Call it once the picture is in the document. @param {string | null} id What to open on, if it is drawn. */
    open(id) {
      const choices = [
        boxesOf(id),
        boxes.filter((b) => marked.node(b.node)),
        boxes.filter((b) => b.node.cyclic),
      ];
      const heart = choices.find((some) => some.length > 0) ?? boxes.slice(0, 1);
      const middle = (/** @type {number[]} */ values) => (Math.min(...values) + Math.max(...values)) / 2;
      const centre = { x: middle(heart.map((b) => b.x)), y: middle(heart.map((b) => b.y)) };
      makeTabStop(heart[0]);
      // Between nodes that are far apart there may be nothing to see.
      view.open(heart.some((b) => Math.hypot(b.x - centre.x, b.y - centre.y) < NEAR) ? centre : heart[0]);
    },

    /** Where its nodes are on the screen, the nearest to the middle first. */
    viewpoint() {
      const middle = view.middle();
      const distance = (/** @type {Box} */ b) => Math.hypot(b.x - middle.x, b.y - middle.y);
      const near = [...boxes].sort((a, b) => distance(a) - distance(b));
      return {
        scale: view.scale(),
        offsets: near.map((b) => ({ id: b.node.id, x: b.x - middle.x, y: b.y - middle.y })),
      };
    },

    /** Takes over from an earlier picture, with a node of both where it was. @param {Viewpoint} viewpoint */
    resume({ scale, offsets }) {
      const kept = offsets.find(({ id }) => boxesOf(id).length > 0);
      if (!kept) return this.open(null);
      const [box] = boxesOf(kept.id);
      makeTabStop(box);
      view.look(scale, { x: box.x - kept.x, y: box.y - kept.y });
    },

    /** @param {string | null} id @param {boolean} reveal Whether to scroll to it, if it is out of sight. */
    select(id, reveal) {
      const [chosen] = boxesOf(id);
      if (chosen && reveal) view.reveal(chosen);
      for (const [box, shape] of shapes) shape.setAttribute("aria-pressed", String(box === chosen));
      for (const [{ from, to }, line] of edges)
        line.classList.toggle("near", [from, to].includes(chosen?.node.id));
    },
  };
}
