// Where the nodes and edges of a drawing go. What rests on something stands above it.
import { visible } from "../dom.js";
import { clip } from "../format.js";
import { Graph, layout } from "../vendor/dagre.esm.js";

/** @typedef {import("../vendor/dagre.esm.js").Point} Point */
/** @typedef {import("../vendor/dagre.esm.js").NodeLabel & {node: GraphNode, name: string[], caption: string[]}} Box */
/** @typedef {(node: GraphNode) => {name: string, caption: string}} Labels */

// The layout runs on the page's own thread, and its time grows faster than the edges.
const MAX_EDGES = 400;
export const LINE_HEIGHT = 15;
const LINE_LENGTH = 32;
const NODE_PADDING = 32;

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** @param {string} text @param {string} font As graph.css has it. */
function widthOf(text, font) {
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

/** Lines that break after a space or a sign where they can. @param {string} text @param {number} most */
function wrap(text, most) {
  const line = new RegExp(
    `.{1,${LINE_LENGTH}}$|.{${LINE_LENGTH / 2},${LINE_LENGTH - 1}}[ ,./:_-]|.{${LINE_LENGTH}}`,
    "gsu",
  );
  const lines = visible(clip(text, 2 * most * LINE_LENGTH)).match(line) ?? [];
  return lines
    .slice(0, most)
    .map((one, i) => one.trim() + (i === most - 1 && lines.length > most ? "…" : ""));
}

/** @param {GraphNode} node @param {Labels} labels @returns {Box} */
function boxOf(node, labels) {
  const texts = labels(node);
  const [name, caption] = [wrap(texts.name, 3), wrap(texts.caption, 8)];
  const widths = [
    ...name.map((line) => widthOf(line, "600 13px")),
    ...caption.map((line) => widthOf(line, "11.5px")),
  ];
  const height = (widths.length + 1) * LINE_HEIGHT;
  return { node, name, caption, width: Math.max(...widths) + NODE_PADDING, height, x: 0, y: 0 };
}

/** A B-spline: it starts and ends on the outer points, and bends towards the others. @param {Point[]} points */
function curve(points) {
  const [first, ...rest] = points;
  const bends = rest.slice(0, -1).map((p, i) => {
    const next = rest[i + 1];
    const to = i === rest.length - 2 ? next : { x: (p.x + next.x) / 2, y: (p.y + next.y) / 2 };
    return `Q${p.x},${p.y} ${to.x},${to.y}`;
  });
  return `M${first.x},${first.y}${bends.join("") || `L${rest[0].x},${rest[0].y}`}`;
}

/** A node with many edges needs more height for them to fan out in. @param {Drawing} drawing */
function rankGap({ edges }) {
  /** @type {Map<string, number>} */
  const degrees = new Map();
  for (const { from, to } of edges) for (const id of [from, to]) degrees.set(id, (degrees.get(id) ?? 0) + 1);
  return Math.min(Math.max(34, ...[...degrees.values()].map((degree) => 3 * degree)), 160);
}

/** @param {Box} box */
function selfLoop({ x, y, width }) {
  const side = x + width / 2 - 3;
  return `M${side},${y - 9}C${side + 40},${y - 30} ${side + 40},${y + 30} ${side + 2},${y + 9}`;
}

/**
 * @param {Drawing} drawing @param {Labels} labels
 * @param {(edge: GraphEdge) => number} importance The higher, the shorter it is drawn, and the later left out.
 */
export function arrange(drawing, labels, importance) {
  const graph = new Graph({ multigraph: true });
  const ranksep = rankGap(drawing);
  graph.setGraph({ rankdir: "TB", nodesep: 22, edgesep: 14, ranksep, marginx: 24, marginy: 20 });

  // dagre keeps names as the keys of objects, so it is given numbers and not ids such as "__proto__".
  const boxes = drawing.nodes.map((node) => boxOf(node, labels));
  const numbers = new Map(boxes.map((box, i) => [box.node.id, i]));
  boxes.forEach((box, i) => graph.setNode(String(i), box));

  // Two records of one claim may follow each other in the chain. Drawn, that would pass for a cycle.
  const edges = drawing.edges.filter((edge) => edge.cyclic || edge.from !== edge.to);
  const kept = edges.sort((a, b) => importance(b) - importance(a)).slice(0, MAX_EDGES);
  const routes = kept.map((edge, i) => {
    const route = { weight: importance(edge), points: /** @type {Point[]} */ ([]) };
    graph.setEdge(String(numbers.get(edge.from)), String(numbers.get(edge.to)), route, String(i));
    return route;
  });
  layout(graph);

  const lines = kept.map((edge, i) => ({
    edge,
    path: edge.from === edge.to ? selfLoop(boxes[numbers.get(edge.from) ?? 0]) : curve(routes[i].points),
  }));
  const { width, height } = graph.graph();
  return { width, height, boxes, lines: lines.reverse(), omittedEdges: edges.length - kept.length };
}
