// The lists of advisories and sessions, and what every filtered list shares.
import { link, named } from "../address.js";
import {
  CHECKS,
  SEVERITY_TONES,
  advisoryLink,
  creditedAgent,
  dismissal,
  finding,
  severity,
} from "../advisory.js";
import { isRefusal } from "../api.js";
import { html } from "../dom.js";
import { clip, number } from "../format.js";
import { sessionLink, stateBadges, time, trouble } from "../parts.js";
import { table } from "../table.js";
import { PERIOD, filters, filtersOf } from "./filters.js";

/** @template T @typedef {import("../table.js").Columns<T>} Columns */
/** @template T @typedef {Omit<import("../table.js").Listing<T>, "query">} List */

/** @param {About} about @returns {Columns<{tenant: string | null}>} */
export function tenantColumn(about) {
  return about.scope.all_tenants ? [{ title: "Tenant", kind: "brief", cell: (item) => item.tenant }] : [];
}

/** @param {SessionName} session */
export const sessionKey = ({ tenant, session_id }) => `${tenant}\n${session_id}`;

/** @param {Child} text */
export const subline = (text) => text && html("div", { class: "soft" }, text);

/** @param {Visit} visit @returns {List<Advisory>} */
export const advisoryList = ({ about }) => ({
  route: "advisories",
  key: (a) => a.decision_hash,
  none: "No advisories: the checks have found nothing.",
  columns: [
    { title: "Severity", kind: "tight", cell: severity },
    {
      title: "Finding",
      kind: "lead",
      cell: (a) => [advisoryLink(a), subline(clip(finding(a), 240)), subline(dismissal(a))],
    },
    { title: "Session", kind: "id", cell: sessionLink },
    ...tenantColumn(about),
    { title: "Agent", kind: "brief", cell: creditedAgent },
    { title: "Stored", kind: "tight", cell: (a) => time(a.stored_at) },
  ],
});

/** @param {Session} session */
function advisoryCount(session) {
  const { advisory_count, dismissed_count } = session;
  const tone = advisory_count > dismissed_count ? "bad" : "";
  const href = link("advisories", { ...named(session), dismissed: "any" });
  const title = dismissed_count > 0 && `${number(dismissed_count)} dismissed`;
  return advisory_count && html("a", { class: `badge ${tone}`, href, title }, number(advisory_count));
}

/** @param {Visit} visit @returns {List<Session>} */
export const sessionList = ({ about, inLayer }) => ({
  route: "sessions",
  key: sessionKey,
  none: "No sessions yet.",
  columns: [
    {
      title: "Session",
      kind: "lead",
      cell: (s) => [sessionLink(s), subline(clip(s.intent ?? s.name ?? "", 160))],
    },
    ...tenantColumn(about),
    ...(inLayer ? [] : [{ title: "State", kind: "tight", cell: stateBadges }]),
    {
      title: "Records",
      kind: "number",
      cell: (s) => number((s.pruned_at && s.seal_record_count) || s.record_count),
    },
    {
      title: "Advisories",
      kind: "number",
      cell: advisoryCount,
    },
    { title: "Last event", kind: "tight", cell: (s) => time(s.last_event_at) },
  ],
});

/**
 * A filter that the API refuses is reported under the form, where it can be mended.
 * @template T
 * @param {string} title @param {Visit} visit @param {List<T>} list @param {import("./filters.js").Filter[]} own
 * @param {(query: Query) => Query} translate From the address's values to the API's.
 * @returns {Promise<View>}
 */
export async function filteredList(title, visit, list, own, translate = (query) => query) {
  const parameters = filtersOf(visit.about, list.route);
  const { form, active, apiQuery } = filters(list.route, visit, own, parameters);
  const none = active ? `No ${list.route} match these filters.` : list.none;
  const { element, refresh } = await table({ ...list, none, query: () => translate(apiQuery()) }).catch(
    (error) => {
      if (!isRefusal(error, "ERR_BAD_REQUEST", "ERR_SCOPE")) throw error;
      return { element: trouble(error), refresh: undefined };
    },
  );
  const body = [html("h1", {}, title), form, html("section", { class: "card" }, element)];
  return { title, body, parameters, refresh, kept: true, mounted: () => form.reset() };
}

/** @param {Visit} visit */
export function advisoriesView(visit) {
  const own = [
    { name: "check", title: "Check", choices: [...CHECKS] },
    { name: "severity", title: "Severity", choices: [...SEVERITY_TONES.keys()].map((level) => [level]) },
    { name: "session_id", title: "Session" },
    { name: "credited_agent", title: "Agent" },
    { name: "tool", title: "Tool" },
    ...PERIOD,
    {
      name: "dismissed",
      title: "Dismissed",
      choices: [
        ["", "Left out"],
        ["any", "Included"],
        ["true", "Only those"],
      ],
    },
  ];
  // The API includes dismissed advisories unless it is told otherwise. The page is like the command line.
  const dismissed = visit.query.get("dismissed") || "false";
  return filteredList("Advisories", visit, advisoryList(visit), own, (query) => ({
    ...query,
    dismissed: dismissed !== "any" && dismissed,
  }));
}

/** @param {Visit} visit */
export function sessionsView(visit) {
  const ofWholeTenant = [
    { name: "state", title: "State", choices: [["open"], ["waiting"], ["sealed"]] },
    { name: "task", title: "Task" },
  ];
  const own = [
    { name: "q", title: "Search", hint: "Id, task or conversation" },
    { name: "flagged", title: "Advisories", choices: [["true", "At least one"]] },
    ...(visit.inLayer ? [] : ofWholeTenant),
    ...PERIOD,
  ];
  return filteredList("Sessions", visit, sessionList(visit), own);
}
