// The first screen: sessions by state, advisories over time, and what raises most of them.
import { amended, go, link, narrowing } from "../address.js";
import { SEVERITY_TONES, checkTitle } from "../advisory.js";
import { Refusal, get, isRefusal } from "../api.js";
import { html, update } from "../dom.js";
import { count, number } from "../format.js";
import { card, empty, segmented, trouble } from "../parts.js";
import { table } from "../table.js";
import { PERIOD, filters, parseAge, parseBound } from "./filters.js";
import { advisoryList, sessionList } from "./lists.js";
import { barWidth, instant, trendChart } from "./trend.js";

const REFRESH_MS = 10e3;
const ROWS = 5;
const PRESETS = ["1h", "24h", "7d", "30d"];
const DEFAULT_SINCE = "7d";
const STATES = /** @type {const} */ (["open", "waiting", "sealed"]);

/** `filter` is the parameter that lists a row's advisories. */
const RANKINGS = /** @type {const} */ ([
  { title: "Agents", by: "agent", key: "agent_id", filter: "credited_agent" },
  { title: "Tools", by: "tool", key: "tool", filter: "tool" },
  { title: "Checks", by: "check", key: "check", filter: "check" },
]);

/** @param {About} about */
function welcome({ audit, scope, token }) {
  const { tenant, layer } = {
    tenant: scope.tenant ?? narrowing().tenant,
    layer: scope.layer ?? narrowing().layer,
  };
  const where = tenant ? ` in ${layer ? `layer ${layer} of ` : ""}tenant ${tenant}` : "";
  const name = /^[\w.-]+$/.test(audit) ? audit : "AUDIT";
  return html(
    "div",
    { class: "alone" },
    html("h1", {}, "No sessions yet"),
    html(
      "p",
      {},
      `The audit ${audit} holds nothing${where}. A session appears here once a worker has stored its first event:`,
    ),
    html("pre", {}, `loopseal send events.jsonl\nloopseal run -G ${name}`),
    !token &&
      !scope.all_tenants &&
      html("p", {}, "To see other tenants, start the server with ", html("code", {}, "--all-tenants"), "."),
  );
}

/** A period that ends now is widened to whole bars, so that they stay put as time passes. @param {URLSearchParams} query */
function periodOf(query) {
  const [from, to] = [query.get("since")?.trim() || DEFAULT_SINCE, query.get("until")?.trim()];
  const until = parseBound("until", to || "now");
  const since = query.get("since") || !to ? parseBound("since", from) : until - (parseAge(from) ?? 0);
  if (since >= until) throw new Refusal("ERR_BAD_REQUEST", "the period ends before it begins");
  const width = barWidth(until - since);
  const first = parseAge(from) === null || to ? since : since - (since % width);
  const last = to ? until : first + (Math.floor((until - first) / width) + 1) * width;
  return { since: first, until: last, width, query: { since: instant(first), until: to && instant(last) } };
}

/** @param {States} states @param {TrendRow[]} trend @param {Query} scope */
function tiles(states, trend, scope) {
  /** @param {string} title @param {number | null} n @param {string} view @param {Query} filter */
  const tile = (title, n, view, filter = {}, tone = "") =>
    n !== null &&
    html(
      "a",
      { class: "card tile", href: link(view, { ...scope, ...filter }) },
      html("span", {}, tone && html("i", { class: `dot ${tone}` }), title),
      " ",
      html("b", {}, number(n)),
    );
  /** @param {string} [level] */
  const advisories = (level) =>
    trend.reduce((sum, row) => sum + (!level || row.severity === level ? row.advisories : 0), 0);
  const tones = { open: "neutral", waiting: "warn", sealed: "good" };
  return [
    tile("Sessions", states.total, "sessions"),
    STATES.map((state) =>
      tile(state[0].toUpperCase() + state.slice(1), states[state], "sessions", { state }, tones[state]),
    ),
    tile("Advisories", advisories(), "advisories"),
    tile("High severity", advisories("HIGH"), "advisories", { severity: "HIGH" }, "bad"),
  ];
}

/** @param {typeof RANKINGS[number]} ranking @param {TopRow[]} rows @param {Query} scope */
function rankingCard({ title, by, key, filter }, rows, scope) {
  // One row may count the advisories that have no agent, or no tool.
  const named = rows.filter((row) => row[key]).slice(0, ROWS);
  const lines = named.map(({ [key]: name, advisories, sessions }) =>
    html(
      "a",
      { href: link("advisories", { ...scope, [filter]: name }), "--share": advisories / named[0].advisories },
      html("span", {}, by === "check" ? checkTitle(name ?? "") : name),
      html("small", {}, count(sessions, "session")),
      html("b", {}, number(advisories)),
    ),
  );
  const list = html("div", { class: "ranking" }, lines.length > 0 ? lines : empty("None in this period."));
  return card(title, html("small", { class: "soft" }, "by advisories"), list);
}

/** @param {URLSearchParams} query */
async function dashboard(query) {
  const element = html("div", { class: "dashboard" });
  const narrowed = narrowing();
  const legend = () =>
    html(
      "small",
      { class: "keys" },
      [...SEVERITY_TONES].map(([level, tone]) =>
        html("span", {}, html("i", { class: `dot ${tone}` }), level),
      ),
    );

  async function refresh() {
    const period = periodOf(query);
    const scope = { ...narrowed, ...period.query };
    /** @type {[States, Page<TrendRow>, ...Page<TopRow>[]]} */
    const [states, trend, ...tops] = await Promise.all([
      get("states", scope),
      get("trend", { ...scope, until: instant(period.until), step: period.width / 1e3, limit: 1000 }),
      ...RANKINGS.map(({ by }) => get("top", { ...scope, by, limit: ROWS + 1 })),
    ]);
    update(element, [period, states, trend, tops], () => [
      html("div", { class: "tiles" }, tiles(states, trend.items, scope)),
      card("Advisories over time", legend(), trendChart(trend.items, period, narrowed)),
      html(
        "div",
        { class: "rankings" },
        RANKINGS.map((ranking, i) => rankingCard(ranking, tops[i].items, scope)),
      ),
    ]);
  }

  try {
    await refresh();
    return { element, refresh };
  } catch (error) {
    if (!isRefusal(error, "ERR_BAD_REQUEST")) throw error;
    return { element: trouble(error), refresh: async () => {} };
  }
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function overview(visit) {
  const { about, query } = visit;
  const title = "Overview";
  const parameters = PERIOD.map(({ name }) => name);
  const scope = narrowing();
  const hasSessions = async () =>
    /** @type {Page<Session>} */ (await get("sessions", { ...scope, limit: 1 })).items.length > 0;
  if (!(await hasSessions())) {
    const here = location.hash;
    const refresh = async () => void ((await hasSessions()) && location.hash === here && go(here));
    return { title, body: welcome(about), parameters, refresh };
  }

  const parts = await Promise.all([
    dashboard(query),
    table({ ...advisoryList(visit), query: () => ({ ...scope, dismissed: "false" }), only: ROWS }),
    table({ ...sessionList(visit), query: () => scope, only: ROWS }),
  ]);
  const [figures, advisories, sessions] = parts;
  const { form } = filters("", visit, PERIOD, []);
  const preset = query.get("until") ? "" : query.get("since") || DEFAULT_SINCE;
  form.prepend(segmented("Period", PRESETS, preset, (since) => go(amended({ since, until: null }))));
  const body = [
    html("header", { class: "titled" }, html("h1", {}, title), form),
    figures.element,
    card(
      "Latest advisories",
      html("a", { href: link("advisories", scope) }, "All advisories"),
      advisories.element,
    ),
    card("Latest sessions", html("a", { href: link("sessions", scope) }, "All sessions"), sessions.element),
  ];
  const refresh = () => Promise.all(parts.map((part) => part.refresh())).then(() => REFRESH_MS);
  return { title, body, parameters, refresh, kept: true, mounted: () => form.reset() };
}
