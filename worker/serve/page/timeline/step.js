// What an entry is as a step of a run: its kind, its name, its times and whether it failed.
import { count, listed, parseTime } from "../format.js";

/** By `openinference.span.kind`, `gen_ai.operation.name` or a record's type. @type {Map<string, StepKind>} */
const KINDS = new Map([
  ["AGENT", "agent"],
  ["invoke_agent", "agent"],
  ["LLM", "model"],
  ["chat", "model"],
  ["text_completion", "model"],
  ["generate_content", "model"],
  ["TOOL", "tool"],
  ["execute_tool", "tool"],
]);
const ROLES = ["system", "user", "assistant", "reasoning"];

/** @param {Entry} entry */
export const isSpan = (entry) => entry.attributes?.["otel.name"] !== undefined;

/** A span with no output has its name for content. @param {Entry} entry */
export function outputOf({ attributes, content }) {
  return (
    attributes?.["gen_ai.tool.call.result"] ?? (content === attributes?.["otel.name"] ? undefined : content)
  );
}

/** @param {Entry} entry */
export const inputOf = ({ attributes }) =>
  attributes?.["gen_ai.tool.call.arguments"] ?? attributes?.["input.value"];

/** @param {Entry} entry @returns {StepKind} */
function kindOf(entry) {
  const { event, type, attributes } = entry;
  if (event !== "record") return event === "rule" ? "rule" : "event";
  if (attributes?.["gen_ai.tool.name"] !== undefined) return "tool";
  const said = attributes?.["openinference.span.kind"] ?? attributes?.["gen_ai.operation.name"] ?? type ?? "";
  const isMessage = ROLES.includes(said) || entry.agent_id === "assistant";
  return KINDS.get(said) ?? (isSpan(entry) ? "span" : isMessage ? "message" : "record");
}

/** @param {Entry} entry @param {StepKind} kind */
function nameOf({ event, id, type, attributes }, kind) {
  if (kind === "event") return event === "finalize" ? "Finalize" : "Session start";
  const tool = kind === "tool" ? (attributes?.["gen_ai.tool.name"] ?? attributes?.["tool.name"]) : undefined;
  const generated = /^[0-9a-f-]{16,}$/i.test(id ?? "");
  return (
    tool || attributes?.["otel.name"] || (kind === "message" || generated ? type : id) || "Damaged entry"
  );
}

/** The text beside the name. A span's JSON output is left out, as its start says nothing. @param {Entry} entry @param {StepKind} kind */
function previewOf(entry, kind) {
  if (entry.expected_records) return `Expects ${count(entry.expected_records, "record")}`;
  if (kind === "rule") return entry.refs?.length ? `Rests on ${listed(entry.refs, 5)}` : "";
  const output = outputOf(entry) ?? entry.intent ?? entry.attributes?.["otel.status_description"] ?? "";
  if (kind === "tool") return [inputOf(entry), output].filter(Boolean).join(" → ");
  return isSpan(entry) && /^\s*[[{]/.test(output) ? "" : output;
}

/** A step that is not yet placed among others. @param {Entry} entry @returns {Step} */
export function stepOf(entry) {
  const kind = kindOf(entry);
  const { attributes } = entry;
  const start = parseTime(entry.timestamp);
  const end = parseTime(attributes?.["otel.end_time"]);
  return {
    key: entry.position,
    entry,
    kind,
    name: nameOf(entry, kind),
    preview: previewOf(entry, kind),
    start,
    end: start !== null && end !== null && end >= start ? end : null,
    failed: attributes?.["otel.status_code"] === "ERROR" || attributes?.["error.type"] !== undefined,
    agent: entry.agent_id ?? null,
    parent: null,
    children: [],
    depth: 0,
    index: 0,
    lastIndex: 0,
  };
}
