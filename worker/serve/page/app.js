// Finds the view that the address names, and shows it within the page's frame.
import { Refusal, get, link, storeToken, storedToken } from "./api.js";
import { fill, html, visible } from "./dom.js";
import { button, troubleText, troubleTitle } from "./parts.js";
import { advisoryView, sessionView } from "./session/view.js";
import { ledgerView } from "./views/ledger.js";
import { advisoriesView, overview, rejectionsView, sessionsView } from "./views/lists.js";
import { signInView } from "./views/signin.js";

const RETRY_MS = 5000;
const PASSING_TROUBLES = ["ERR_DATABASE_DOWN", "ERR_BUSY", "ERR_RATE_LIMIT", "NO_SERVER"];

/** @type {Map<string, (visit: Visit) => Promise<View>>} */
const VIEWS = new Map([
  ["", overview],
  ["advisories", advisoriesView],
  ["advisory", advisoryView],
  ["sessions", sessionsView],
  ["session", sessionView],
  ["ledger", ledgerView],
  ["rejections", rejectionsView],
]);

const SECTIONS = [
  { title: "Advisories", views: ["advisories", "advisory"], forLayers: true },
  { title: "Sessions", views: ["sessions", "session"], forLayers: true },
  { title: "Ledger", views: ["ledger"], forLayers: false },
  { title: "Rejections", views: ["rejections"], forLayers: false },
];

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

let visits = 0;
let retry = 0;

function signOut() {
  storeToken(null);
  show();
}

/** @param {About | null} about @param {string} current */
function showFrame(about, current) {
  const sections = about ? SECTIONS.filter((s) => s.forLayers || !about.scope.layer) : [];
  fill(
    part("sections"),
    sections.map(({ title, views }) =>
      html("a", { href: link(views[0]), "aria-current": views.includes(current) && "page" }, title),
    ),
  );
  /** @param {string} name @param {string | null} value */
  const chip = (name, value) => value && html("span", {}, `${name} `, html("b", {}, value));
  fill(
    part("who"),
    about && [
      chip("audit", about.audit),
      about.scope.all_tenants ? chip("tenants", "all") : chip("tenant", about.scope.tenant),
      chip("layer", about.scope.layer),
      about.token && button("Sign out", signOut, "plain"),
    ],
  );
}

/** @param {unknown} error @returns {View} */
function troubleView(error) {
  const code = error instanceof Refusal ? error.code : "";
  if (code === "ERR_UNAUTHORIZED") return signInView(storedToken() !== null, show);
  const passing = PASSING_TROUBLES.includes(code);
  const title = troubleTitle(error);
  const body = html(
    "div",
    { class: "alone", role: "alert" },
    html("h1", {}, title),
    html("p", {}, troubleText(error), passing && " This page tries again every few seconds."),
    html("p", {}, button("Try again", show)),
  );
  return { title, body, mounted: () => passing && (retry = setTimeout(show, RETRY_MS)) };
}

async function show() {
  const visit = ++visits;
  const main = part("main");
  const [, name = "", search = ""] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  clearTimeout(retry);
  main.setAttribute("aria-busy", "true");

  /** @type {About | null} */
  let about = null;
  let view;
  try {
    about = /** @type {About} */ (await get(""));
    const make = VIEWS.get(name);
    if (!make) throw new Refusal("ERR_NOT_FOUND", "this address names no view");
    view = await make({ about, query: new URLSearchParams(search) });
  } catch (error) {
    view = troubleView(error);
  }
  if (visit !== visits) return;

  // A filter that has just been changed keeps the focus. Otherwise reading starts again from the top.
  const focused = main.contains(document.activeElement) && document.activeElement?.id;
  showFrame(about, name);
  document.title = `${visible(view.title)} · loopseal`;
  fill(main, view.body);
  main.removeAttribute("aria-busy");
  const kept = focused && document.getElementById(focused);
  if (visit > 1) (kept || main).focus({ preventScroll: true });
  if (!kept) scrollTo(0, 0);
  view.mounted?.();
}

part("skip").addEventListener("click", () => part("main").focus());
addEventListener("hashchange", show);
show();
