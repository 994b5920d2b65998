// Zooms and pans a picture. It is an ordinary scrolling box, so touch and the scroll keys work as anywhere.
// On a phone it would catch every swipe, so there it scrolls up and down only while Pan is pressed.
import { html } from "../dom.js";

const MIN_SCALE = 0.05;
const MAX_SCALE = 2;
const LEGIBLE_SCALE = 0.75;
const STEP = 1.25;

/** @param {SVGSVGElement} picture @param {number} width @param {number} height */
export function viewport(picture, width, height) {
  const box = html("div", { class: "viewport" }, picture);
  let scale = 1;

  /** The point of the picture that is in the middle of the box. */
  function middle() {
    const outer = box.getBoundingClientRect();
    const inner = picture.getBoundingClientRect();
    return {
      x: (outer.left + box.clientWidth / 2 - inner.left) / scale,
      y: (outer.top + box.clientHeight / 2 - inner.top) / scale,
    };
  }

  /** @param {number} wanted */
  function look(wanted, at = middle()) {
    scale = Math.min(MAX_SCALE, Math.max(MIN_SCALE, wanted));
    picture.setAttribute("width", String(Math.floor(width * scale)));
    picture.setAttribute("height", String(Math.floor(height * scale)));
    box.scrollTo(at.x * scale - box.clientWidth / 2, at.y * scale - box.clientHeight / 2);
  }

  const fitting = () => Math.min(box.offsetWidth / width, box.offsetHeight / height, 1.15);
  const zoomIn = () => look(scale * STEP);
  const zoomOut = () => look(scale / STEP);
  const fit = () => look(fitting());

  box.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1)
      box.scrollBy(-event.movementX, -event.movementY);
  });
  box.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      look(scale * STEP ** Math.max(-1, Math.min(1, -event.deltaY / 50)));
    },
    { passive: false },
  );
  box.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    if (event.key === "+" || event.key === "=") zoomIn();
    if (event.key === "-") zoomOut();
    if (event.key === "0") fit();
  });

  /** @param {string} sign @param {string} name @param {() => void} click */
  const control = (sign, name, click) =>
    html("button", { type: "button", "aria-label": name, title: name, click }, sign);
  const pan = html("button", { type: "button", class: "pan", "aria-pressed": "false" }, "Pan");
  pan.addEventListener("click", () => (pan.ariaPressed = String(box.classList.toggle("panning"))));
  return {
    box,
    middle,
    look,
    scale: () => scale,
    /** @param {{x: number, y: number, width: number, height: number}} shape */
    reveal(shape) {
      const { x, y } = middle();
      const beside = (Math.abs(shape.x - x) + shape.width / 2) * scale > box.clientWidth / 2;
      if (beside || (Math.abs(shape.y - y) + shape.height / 2) * scale > box.clientHeight / 2)
        look(scale, shape);
    },
    controls: html(
      "div",
      { class: "zoom" },
      pan,
      control("−", "Zoom out", zoomOut),
      control("+", "Zoom in", zoomIn),
      control("Fit", "Fit the graph", fit),
    ),
    /** Shows all of it if that is legible, and else what is around a point. @param {{x: number, y: number}} at */
    open: (at) => look(Math.max(fitting(), LEGIBLE_SCALE), at),
  };
}
