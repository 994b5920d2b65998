// Finds the view that the address names, shows it within the page's frame, and keeps it up to date.
import { address, go, link, narrowing } from "./address.js";
import { Refusal, backoffMs, get, isRefusal, isTransient } from "./api.js";
import { fill, html, visible } from "./dom.js";
import { button, notice, troubleText, troubleTitle } from "./parts.js";
import { advisoryView, sessionView } from "./session/view.js";
import { setToken, token, tokenEvents } from "./token.js";
import { ledgerView } from "./views/ledger.js";
import { advisoriesView, sessionsView } from "./views/lists.js";
import { overview } from "./views/overview.js";
import { rejectionView, rejectionsView } from "./views/rejections.js";
import { signInView } from "./views/signin.js";

const REFRESH_MS = 2000;
const REST_FACTOR = 5; // A view rests this many times as long as its refresh took, to spare a slow server.
const KEPT_VIEWS = 8;

/** @type {Map<string, (visit: Visit) => Promise<View>>} */
const VIEWS = new Map([
  ["", overview],
  ["advisories", advisoriesView],
  ["advisory", advisoryView],
  ["sessions", sessionsView],
  ["session", sessionView],
  ["ledger", ledgerView],
  ["rejections", rejectionsView],
  ["rejection", rejectionView],
]);

const SECTIONS = [
  { title: "Overview", views: [""], forLayers: true },
  { title: "Sessions", views: ["sessions", "session"], forLayers: true },
  { title: "Advisories", views: ["advisories", "advisory"], forLayers: true },
  { title: "Ledger", views: ["ledger"], forLayers: false },
  { title: "Rejections", views: ["rejections", "rejection"], forLayers: false },
];

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @typedef {{view: View, about: About | null, scroll: number}} Screen */

/** The screens that Back can return to, by the state of their history entries. @type {Map<number, Screen>} */
const kept = new Map();
/** @type {Screen | undefined} */
let current;
let visits = 0;

/** @param {About | null} about */
function showFrame(about) {
  const { view } = address();
  const { tenant, layer } = narrowing();
  const sections = about ? SECTIONS.filter((s) => s.forLayers || !about.scope.layer) : [];
  fill(
    part("sections"),
    sections.map(({ title, views }) =>
      html("a", { href: link(views[0]), "aria-current": views.includes(view) && "page" }, title),
    ),
  );
  part("find").hidden = !about;
  /** @param {string} name @param {string | null} value */
  const chip = (name, value) => value && html("span", {}, `${name} `, html("b", {}, value));
  fill(
    part("who"),
    about && [
      chip("audit", about.audit),
      chip("tenant", about.scope.tenant ?? tenant) || chip("tenants", "all"),
      chip("layer", about.scope.layer ?? layer),
      about.token && button("Sign out", () => setToken(null), "plain"),
    ],
  );
}

/** @param {unknown} error @returns {View} */
function troubleView(error) {
  if (isRefusal(error, "ERR_UNAUTHORIZED")) return signInView(token !== null);
  const title = troubleTitle(error);
  const body = html(
    "div",
    { class: "alone", role: "alert" },
    html("h1", {}, title),
    html("p", {}, troubleText(error), isTransient(error) && " This page tries again every few seconds."),
    html("p", {}, button("Try again", show)),
  );
  return { title, body, refresh: isTransient(error) ? show : undefined };
}

/** @param {View} view @param {URLSearchParams} query */
function unknownParameters({ parameters = [] }, query) {
  const known = ["tenant", "layer", ...parameters];
  const unknown = [...new Set(query.keys())].filter((name) => !known.includes(name));
  const advice = `This view takes ${known.sort().join(", ")}.`;
  return unknown.length > 0 && notice("warn", `Unknown, and not applied: ${unknown.join(", ")}`, advice);
}

/** @returns {Promise<Screen>} */
async function makeScreen() {
  const { view: name, query } = address();
  /** @type {About | null} */
  let about = null;
  try {
    about = /** @type {About} */ (await get(""));
    const make = VIEWS.get(name);
    if (!make) throw new Refusal("ERR_NOT_FOUND", "this address names no view");
    const view = await make({ about, query, inLayer: Boolean(about.scope.layer || query.get("layer")) });
    return { view: { ...view, body: [unknownParameters(view, query), view.body] }, about, scroll: 0 };
  } catch (error) {
    return { view: troubleView(error), about, scroll: 0 };
  }
}

/** Waits so long, and then until the tab can be seen. @param {number} ms */
async function rest(ms) {
  await new Promise((resolve) => setTimeout(resolve, ms));
  while (document.hidden)
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/** Refreshes a view until the next visit. @param {View} view @param {number} visit */
async function follow({ refresh, unfinished }, visit) {
  for (let failures = 0, pause = unfinished ? 0 : REFRESH_MS; refresh;) {
    await rest(pause);
    if (visit !== visits) return;
    const began = performance.now();
    try {
      const wanted = (await refresh()) ?? REFRESH_MS;
      pause = wanted && Math.max(wanted, REST_FACTOR * (performance.now() - began));
      failures = 0;
    } catch (error) {
      if (visit !== visits) return;
      if (isRefusal(error, "ERR_UNAUTHORIZED")) return restart();
      pause = backoffMs(++failures);
      fill(part("stale"), `Not up to date. ${troubleTitle(error)}. Trying again…`);
    }
    if (visit === visits) part("stale").hidden = failures === 0;
  }
}

async function show() {
  const visit = ++visits;
  const main = part("main");
  if (current) current.scroll = scrollY;
  if (history.state === null) history.replaceState(Math.random(), "");
  main.setAttribute("aria-busy", "true");
  const screen = kept.get(history.state) ?? (await makeScreen());
  if (visit !== visits) return;

  current = screen;
  const { view, about, scroll } = screen;
  if (view.kept) kept.set(history.state, screen);
  if (kept.size > KEPT_VIEWS) kept.delete([...kept.keys()][0]);

  // A control that has just been changed keeps the focus.
  const focused = main.contains(document.activeElement) && document.activeElement?.id;
  showFrame(about);
  document.title = `${visible(view.title)} · loopseal`;
  fill(main, view.body);
  main.removeAttribute("aria-busy");
  part("stale").hidden = true;
  const control = focused && document.getElementById(focused);
  if (visit > 1) (control || main).focus({ preventScroll: true });
  if (!control || scroll) scrollTo(0, scroll);
  view.mounted?.();
  follow(view, visit);
}

/** Drops all that was read with the last token. */
function restart() {
  kept.clear();
  showFrame(null);
  fill(part("main"));
  show();
}

/** @param {SubmitEvent} event */
function find(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  event.preventDefault();
  go(link("sessions", { q: String(new FormData(form).get("q")).trim() }));
  form.reset();
}

history.scrollRestoration = "manual";
part("skip").addEventListener("click", () => part("main").focus());
part("find").addEventListener("submit", find);
tokenEvents.addEventListener("change", restart);
addEventListener("hashchange", show);
show();
