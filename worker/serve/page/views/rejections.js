// Rejected events: their list, and one with the bytes that were sent.
import { link, narrowing } from "../address.js";
import { Refusal, get } from "../api.js";
import { html } from "../dom.js";
import { button, card, empty, facts, save, time } from "../parts.js";
import { rawText } from "../reader/value.js";
import { PERIOD } from "./filters.js";
import { filteredList, subline, tenantColumn } from "./lists.js";

const CODES = [
  "ERR_MALFORMED",
  "ERR_INVALID_FIELD",
  "ERR_UNKNOWN_SCHEMA",
  "ERR_TOO_LARGE",
  "ERR_PRUNED",
  "ERR_SESSION_EXISTS",
  "ERR_ALREADY_FINALIZED",
  "ERR_NO_RECORDS",
  "ERR_SESSION_FULL",
];

/** @param {Rejection} r */
const origin = (r) => `${r.topic}, partition ${r.kafka_partition}, offset ${r.kafka_offset}`;

/** @param {Rejection} rejection */
function rejectionLink({ code, id }) {
  return html("a", { href: link("rejection", { id }), class: "name" }, code);
}

/** @param {Visit} visit */
export function rejectionsView(visit) {
  /** @type {import("./lists.js").List<Rejection>} */
  const list = {
    route: "rejections",
    key: (r) => String(r.id),
    none: "No event in this scope has been rejected.",
    columns: [
      { title: "Reason", kind: "lead", cell: (r) => [rejectionLink(r), subline(r.message)] },
      { title: "Session", kind: "brief", cell: (r) => r.session_id },
      ...tenantColumn(visit.about),
      { title: "Origin", kind: "id", cell: origin },
      { title: "Stored", kind: "tight", cell: (r) => time(r.stored_at) },
    ],
  };
  const codes = { name: "code", title: "Code", choices: CODES.map((code) => [code]) };
  return filteredList("Rejections", visit, list, [
    codes,
    { name: "session_id", title: "Session" },
    ...PERIOD,
  ]);
}

/**
 * Bytes that are not UTF-8 come in base64, and are shown as ASCII with \xNN for the rest.
 * @param {string} title @param {string | null | undefined} text @param {string | null | undefined} base64 @param {string} none
 */
function bytesCard(title, text, base64, none) {
  if (text == null && base64 == null) return card(title, null, empty(none));
  const binary = atob(base64 ?? "");
  const escaped = binary.replace(
    /[^\n -[\]-~]/g,
    (c) => `\\x${c.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
  const bytes = () => new Blob([text ?? Uint8Array.from(binary, (c) => c.charCodeAt(0))]);
  const download = button("Download", () => save(bytes(), `rejected-${title.toLowerCase()}.bin`));
  return card(title, download, html("div", { class: "inset" }, rawText(text ?? escaped)));
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function rejectionView({ query }) {
  const id = query.get("id");
  /** @type {Page<Rejection> | null} */
  const found = id ? await get("rejections", { ...narrowing(), id, payload: true }) : null;
  const r = found?.items.at(0);
  if (!r) throw new Refusal("ERR_NOT_FOUND", "there is no such rejection in this scope");
  const details = facts([
    ["Reason", r.message],
    ["Session", r.session_id ?? "None could be read"],
    ["Tenant", r.tenant ?? "None could be read"],
    ["Origin", origin(r)],
    ["Sent", time(r.kafka_time)],
    ["Stored", time(r.stored_at)],
  ]);
  const absent = r.payload_withheld ? "Its bytes were erased, or never kept." : "The message had no value.";
  const body = [
    html("h1", {}, r.code),
    card("Rejected event", null, html("div", { class: "inset" }, details)),
    bytesCard("Key", r.key, r.key_base64, "No key is stored."),
    bytesCard("Value", r.payload, r.payload_base64, absent),
  ];
  return { title: r.code, body, parameters: ["id"] };
}
