// The overview, and the lists of advisories, sessions and rejections.
import { get, link } from "../api.js";
import { html } from "../dom.js";
import { CHECKS, badge, card, clip, sessionLink, severity, stateBadges, table, time } from "../parts.js";
import { SINCE, filters } from "./filters.js";

/** @template T @typedef {import("../parts.js").Listing<T>["columns"]} Columns */

const NO_ADVISORIES = "No advisories: the checks have found nothing.";

/** @param {About} about @returns {Columns<{tenant: string | null}>} */
export function tenantColumn(about) {
  return about.scope.all_tenants ? [{ title: "Tenant", kind: "brief", cell: (item) => item.tenant }] : [];
}

/** A cycle's path reads better than the sentence around it. @param {Advisory} advisory */
export function finding({ check, evidence: [{ records, length }], recommendation }) {
  if (check !== "circular_logic") return recommendation;
  return [...records.slice(0, 8), ...(length > 8 ? [`… ${length - 8} more`] : []), records[0]].join(" → ");
}

/** @type {Columns<Advisory>} */
export const FINDING_COLUMNS = [
  { title: "Severity", kind: "tight", cell: (a) => severity(a.severity) },
  {
    title: "Finding",
    kind: "lead",
    cell: (a) => [
      html(
        "a",
        { href: link("advisory", { decision_hash: a.decision_hash }), class: "name" },
        CHECKS[a.check] ?? a.check,
      ),
      html("div", { class: "soft" }, clip(finding(a), 240)),
    ],
  },
];

/** @param {About} about @returns {Columns<Advisory>} */
const advisoryColumns = (about) => [
  ...FINDING_COLUMNS,
  { title: "Session", kind: "brief", cell: sessionLink },
  ...tenantColumn(about),
  { title: "Agent", kind: "brief", cell: (a) => a.agent_id },
];

/** @param {About} about @returns {Columns<Session>} */
const sessionColumns = (about) => [
  {
    title: "Session",
    kind: "lead",
    cell: (s) => [sessionLink(s), s.intent && html("div", { class: "soft" }, clip(s.intent, 160))],
  },
  ...tenantColumn(about),
  ...(about.scope.layer ? [] : [{ title: "State", kind: "tight", cell: stateBadges }]),
  { title: "Records", kind: "number", cell: (s) => s.record_count.toLocaleString("en") },
  {
    title: "Advisories",
    kind: "number",
    cell: (s) => s.advisory_count && badge(String(s.advisory_count), "bad"),
  },
  { title: "Last event", kind: "tight", cell: (s) => time(s.last_event_at) },
];

/** @param {About} about */
function welcome({ audit, scope, token }) {
  const where = scope.all_tenants
    ? ""
    : ` in ${scope.layer ? `layer ${scope.layer} of ` : ""}tenant ${scope.tenant}`;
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

/** @param {Visit} visit @returns {Promise<View>} */
export async function overview({ about }) {
  const recent = { query: { limit: 6 }, firstPageOnly: true, none: NO_ADVISORIES };
  const [advisories, sessions] = await Promise.all([
    table({ ...recent, route: "advisories", columns: advisoryColumns(about) }),
    /** @type {Promise<Page<Session>>} */ (get("sessions", recent.query)),
  ]);
  if (sessions.items.length === 0) return { title: "Overview", body: welcome(about) };
  const body = [
    html("h1", {}, "Overview"),
    card("Recent advisories", html("a", { href: link("advisories") }, "All advisories"), advisories),
    card(
      "Recent sessions",
      html("a", { href: link("sessions") }, "All sessions"),
      await table({ ...recent, route: "sessions", columns: sessionColumns(about) }, sessions),
    ),
  ];
  return { title: "Overview", body };
}

/**
 * @template T
 * @param {string} title Also the view's name and the API's route, in lower case.
 * @param {Visit} visit @param {import("./filters.js").Filter[]} own @param {Columns<T>} columns @param {string} none
 */
async function filteredList(title, visit, own, columns, none) {
  const route = title.toLowerCase();
  const { form, active, query } = filters(route, visit, own);
  const list = await table({
    route,
    query,
    columns,
    none: active ? `No ${route} match these filters.` : none,
  });
  return { title, body: [html("h1", {}, title), form, html("section", { class: "card" }, list)] };
}

/** @param {Visit} visit */
export function advisoriesView(visit) {
  const own = [
    { name: "check", title: "Check", choices: Object.entries(CHECKS) },
    { name: "severity", title: "Severity", choices: [["HIGH"], ["MED"], ["LOW"]] },
    SINCE,
    { name: "session_id", title: "Session" },
    { name: "agent_id", title: "Agent" },
  ];
  return filteredList("Advisories", visit, own, advisoryColumns(visit.about), NO_ADVISORIES);
}

/** @param {Visit} visit */
export function sessionsView(visit) {
  const ofWholeTenant = [
    { name: "state", title: "State", choices: [["open"], ["waiting"], ["sealed"]] },
    { name: "task_id", title: "Task" },
  ];
  const own = [
    { name: "prefix", title: "Name starts with" },
    { name: "flagged", title: "Advisories", choices: [["true", "At least one"]] },
    SINCE,
    ...(visit.about.scope.layer ? [] : ofWholeTenant),
  ];
  return filteredList("Sessions", visit, own, sessionColumns(visit.about), "No sessions yet.");
}

/** @param {Visit} visit */
export function rejectionsView(visit) {
  /** @type {Columns<Rejection>} */
  const columns = [
    {
      title: "Reason",
      kind: "lead",
      cell: (r) => [html("code", {}, r.code), html("div", { class: "soft" }, r.message)],
    },
    { title: "Session", kind: "brief", cell: (r) => r.session_id },
    ...tenantColumn(visit.about),
    {
      title: "Origin",
      kind: "brief",
      cell: (r) => `${r.topic}, partition ${r.kafka_partition}, offset ${r.kafka_offset}`,
    },
    { title: "Sent", kind: "tight", cell: (r) => time(r.kafka_time) },
  ];
  const own = [{ name: "code", title: "Code" }, { name: "session_id", title: "Session" }, SINCE];
  return filteredList("Rejections", visit, own, columns, "No event in this scope has been rejected.");
}
