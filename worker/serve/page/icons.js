// Line icons on a grid of 16 by 16.
import { html, svg } from "./dom.js";

/** @type {Record<StepKind | "chevron", string>} */
const PATHS = {
  agent: "M8 2.5a2.6 2.6 0 1 0 0 5.2a2.6 2.6 0 1 0 0-5.2M3 13.5c.4-2.4 2.4-3.6 5-3.6s4.6 1.2 5 3.6",
  model: "M8 2l1.6 4.4L14 8l-4.4 1.6L8 14l-1.6-4.4L2 8l4.4-1.6z",
  tool: "M3 4.5L6.5 8L3 11.5M8.5 12H13",
  span: "M3 4h6M5.5 8H13M5.5 12H10",
  message: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  record: "M4 2.5h5l3 3v8H4zM6.2 8h3.6M6.2 10.6h3.6",
  rule: "M5 3h6l3 5l-3 5H5L2 8z",
  event: "M4 14V2.5M4 3h8l-2 3l2 3H4",
  loop: "M3 7.5V7a3 3 0 0 1 3-3h7M11 2l2 2l-2 2M13 8.5V9a3 3 0 0 1-3 3H3M5 10l-2 2l2 2",
  chevron: "M6 4l4 4l-4 4",
};

/** @param {keyof typeof PATHS} name */
export function icon(name) {
  const picture = svg("svg", { viewBox: "0 0 16 16" }, svg("path", { d: PATHS[name] }));
  return html(
    "span",
    { class: `icon ${name}-icon`, title: name !== "chevron" && name, "aria-hidden": "true" },
    picture,
  );
}
