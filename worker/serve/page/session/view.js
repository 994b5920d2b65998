// One session, by itself or opened on one of its advisories.
import { Refusal, get, named } from "../api.js";
import { html } from "../dom.js";
import {
  CHECKS,
  badge,
  button,
  card,
  clip,
  count,
  notice,
  sessionLink,
  severity,
  stateBadges,
  table,
  time,
} from "../parts.js";
import { FINDING_COLUMNS, finding } from "../views/lists.js";
import { amended, graphCard } from "./graph.js";
import { reader } from "./reader.js";
import { sealCard } from "./seal.js";

// The clipboard is offered only on loopback and over HTTPS.
function copyLinkButton() {
  const copy = button("Copy link", async () => {
    copy.textContent = await navigator.clipboard.writeText(location.href).then(
      () => "Copied",
      () => "Not allowed",
    );
    setTimeout(() => (copy.textContent = "Copy link"), 2000);
  });
  return isSecureContext && copy;
}

/** @param {Session} session @param {Advisory | undefined} advisory */
function heading(session, advisory) {
  const meta = [
    advisory && ["session ", sessionLink(session), " ", stateBadges(session)],
    `tenant ${session.tenant}`,
    count(session.record_count, "record"),
    !advisory && count(session.advisory_count, "advisory", "advisories"),
    advisory
      ? `raised at entry ${advisory.timestamp_logical}${advisory.agent_id ? `, by ${advisory.agent_id}` : ""}`
      : session.last_event_at && ["last event ", time(session.last_event_at)],
    advisory?.graph === "chain" && "in the hash chain",
    advisory?.limit_reached && "the last of its kind that is reported",
  ];
  const summary = advisory ? finding(advisory) : session.intent;
  return html(
    "header",
    { class: "heading" },
    html("h1", {}, advisory ? (CHECKS[advisory.check] ?? advisory.check) : session.session_id),
    html("span", {}, advisory ? severity(advisory.severity) : stateBadges(session)),
    copyLinkButton(),
    summary && html("p", { class: "summary" }, clip(summary, 600)),
    html(
      "p",
      { class: "meta" },
      meta.map((item) => item && html("span", {}, item)),
    ),
  );
}

/** @param {Entry} entry */
function gist({ event, content, intent, refs, expected_records }) {
  if (event === "finalize") return expected_records ? `Expects ${count(expected_records, "record")}` : "";
  if (event === "rule") return refs?.length ? `Rests on ${refs.slice(0, 20).join(", ")}` : "";
  return content ?? intent ?? "";
}

/** @param {(id: string) => void} choose @returns {import("../views/lists.js").Columns<Entry>} */
function logColumns(choose) {
  return [
    { title: "Position", kind: "number", cell: (e) => e.position },
    {
      title: "Entry",
      kind: "brief",
      cell: ({ id, late, conflict }) => [
        id && button(id, () => choose(id), "mention"),
        late && badge("late", "warn"),
        conflict && badge("id conflict", "bad"),
      ],
    },
    { title: "Type", kind: "brief", cell: (e) => e.type ?? e.event },
    { title: "Agent", kind: "brief", cell: (e) => e.agent_id },
    { title: "Content", kind: "lead", cell: (e) => clip(gist(e), 200) },
  ];
}

/** @param {Session} session @param {Advisory | undefined} advisory @param {URLSearchParams} query @returns {Promise<View>} */
async function workspace(session, advisory, query) {
  const advisoryList = {
    route: "advisories",
    query: { ...named(session), limit: 5 },
    columns: FINDING_COLUMNS,
    none: "The checks have found nothing.",
  };
  const logList = {
    route: "entries",
    query: { ...named(session), limit: 25 },
    columns: logColumns(chooseFromAfar),
    none: "No entries.",
  };
  const [advisories, cycles, log, seal] = await Promise.all([
    /** @type {Promise<Page<Advisory>>} */ (get("advisories", advisoryList.query)),
    /** @type {Promise<Page<Advisory>>} */ (
      get("advisories", { ...named(session), check: "circular_logic", limit: 1 })
    ),
    /** @type {Promise<Page<Entry>>} */ (get("entries", logList.query)),
    session.state === "sealed" ? /** @type {Promise<Seal>} */ (get("seal", named(session))) : null,
  ]);
  const subject = advisory ?? cycles.items.at(0);
  const graph = session.pruned_at ? null : await graphCard(session, query, subject, choose);
  const panel = reader(session, subject, choose);
  if (graph) await panel.show(query.get("node"), graph.drawing);

  /** @param {string | null} id */
  async function choose(id) {
    if (!graph) return;
    history.replaceState(null, "", amended({ node: id }));
    graph.drawn?.select(id);
    await panel.show(id, graph.drawing);
    // In a narrow window the panel is below the graph, and may be out of sight.
    const { top, bottom } = panel.element.getBoundingClientRect();
    if (top > innerHeight - 120 || bottom < 120) panel.element.scrollIntoView({ block: "center" });
  }

  /** @param {string} id */
  function chooseFromAfar(id) {
    panel.element.focus();
    choose(id);
  }

  const ids = [...(subject?.entries ?? []), ...log.items.flatMap((entry) => entry.id ?? [])];
  const body = [
    heading(session, advisory),
    graph
      ? html("div", { class: "workspace" }, graph.element, panel.element)
      : notice(
          "warn",
          "This session has been pruned",
          "Its entries were removed at ",
          time(session.pruned_at),
          ".",
        ),
    html(
      "div",
      { class: "pair" },
      card("Advisories", null, await table(advisoryList, advisories)),
      sealCard(session, seal, ids),
    ),
    graph && card("Log", null, await table(logList, log)),
  ];

  function mounted() {
    graph?.drawn?.open(query.get("node"));
    graph?.drawn?.select(query.get("node"));
  }

  const title = advisory
    ? `${CHECKS[advisory.check] ?? advisory.check} in ${session.session_id}`
    : session.session_id;
  return { title, body, mounted };
}

/** @param {Visit} visit */
export async function sessionView({ query }) {
  const session = await get("session", { tenant: query.get("tenant"), session_id: query.get("session_id") });
  return workspace(session, undefined, query);
}

/** @param {Visit} visit */
export async function advisoryView({ query }) {
  const decision_hash = query.get("decision_hash");
  /** @type {Page<Advisory> | null} */
  const found = decision_hash ? await get("advisories", { decision_hash, limit: 1 }) : null;
  const advisory = found?.items.at(0);
  if (!advisory) throw new Refusal("ERR_NOT_FOUND", "there is no such advisory in this scope");
  return workspace(await get("session", named(advisory)), advisory, query);
}
