// A scrolling list of equally high rows, of which only those in sight are in the document.
import { html } from "../dom.js";

const SPARE_ROWS = 12;

/**
 * @template {{key: unknown}} T
 * @param {import("../dom.js").Attributes} attributes Of the box. The style sheet gives it `--row`, the rows' height.
 * @param {(item: T) => HTMLElement} render
 */
export function virtualList(attributes, render) {
  const canvas = html("div", { class: "canvas" });
  const box = html("div", { ...attributes, scroll: draw }, canvas);
  /** @type {T[]} */
  let items = [];
  /** @type {Map<T, HTMLElement>} */
  let drawn = new Map();

  const rowHeight = () => parseFloat(getComputedStyle(box).getPropertyValue("--row")) || 1;

  /** A row that stays in sight keeps its element, so that a click which has begun on it can end there. */
  function draw() {
    const height = rowHeight();
    const first = Math.max(0, Math.floor(box.scrollTop / height) - SPARE_ROWS);
    const some = items.slice(first, first + Math.ceil(box.clientHeight / height) + 2 * SPARE_ROWS);
    drawn = new Map(some.map((item) => [item, drawn.get(item) ?? render(item)]));
    const rows = new Set(drawn.values());
    for (const old of [...canvas.children]) if (!rows.has(/** @type {HTMLElement} */ (old))) old.remove();
    [...rows].forEach(
      (row, i) => canvas.children[i] === row || canvas.insertBefore(row, canvas.children[i] ?? null),
    );
    canvas.style.setProperty("--above", String(first));
  }

  new ResizeObserver(draw).observe(box);
  return {
    box,
    get items() {
      return items;
    },

    /** The item whose row holds an element. @param {Element} element */
    itemOf: (element) => [...drawn].find(([, row]) => row.contains(element))?.[0],

    /**
     * Draws every row again. The first of those in sight that is still listed keeps its place.
     * @param {T[]} next @param {T} [held] An item to keep in place instead, if it is in sight.
     */
    show(next, held) {
      const height = rowHeight();
      const { scrollTop, clientHeight } = box;
      const top = Math.floor(scrollTop / height);
      const inSight = items.slice(top, top + Math.ceil(clientHeight / height));
      const places = new Map(inSight.map((item, i) => [item.key, top + i]));
      const moved = [
        next.findIndex(({ key }) => key === held?.key && places.has(key)),
        scrollTop > 0 ? next.findIndex(({ key }) => places.has(key)) : -1,
      ].find((index) => index >= 0);
      items = next;
      drawn = new Map();
      canvas.style.setProperty("--rows", String(items.length));
      const shift = moved === undefined ? 0 : moved - (places.get(items[moved].key) ?? moved);
      if (shift !== 0) box.scrollTop = scrollTop + shift * height;
      draw();
    },

    /** Scrolls a row into sight: by the least distance if it is near, and else to the middle. @param {number} index */
    reveal(index) {
      const height = rowHeight();
      const [highest, lowest] = [index * height, (index + 1) * height - box.clientHeight];
      const distance = Math.max(box.scrollTop - highest, lowest - box.scrollTop);
      if (distance > 2 * height) box.scrollTop = (highest + lowest) / 2;
      else if (distance > 0) box.scrollTop = box.scrollTop > highest ? highest : lowest;
      draw();
    },

    rowsInSight: () => Math.floor(box.clientHeight / rowHeight()),
  };
}
