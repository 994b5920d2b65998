// Finds the messages of a conversation in the forms that traces carry: OpenTelemetry's, OpenInference's,
// OpenAI's, Anthropic's and LangChain's.

/** A part is text, a call of a tool, or something else. @typedef {{tool?: string, value: unknown}} Part */
/** @typedef {{role: string, parts: Part[]}} Message */

const LANGCHAIN_ROLES = new Map([
  ["human", "user"],
  ["ai", "assistant"],
  ["system", "system"],
  ["tool", "tool"],
]);

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isObject = (value) => Object.getPrototypeOf(value ?? 0) === Object.prototype;

/** @param {unknown} value @returns {any[]} */
const listOf = (value) => (Array.isArray(value) ? value : value == null || value === "" ? [] : [value]);

/** @param {any} call @returns {Part} */
function callOf(call) {
  const { name, arguments: given, args, input } = call?.tool_call?.function ?? call?.function ?? call ?? {};
  return typeof name === "string" ? { tool: name, value: given ?? args ?? input } : { value: call };
}

/** @param {any} block @returns {Part} */
function partOf(block) {
  const part = block?.message_content ?? block;
  if (!isObject(part)) return { value: part };
  if (part.type === "tool_call" || part.type === "tool_use") return callOf(part);
  return { value: part.text ?? part.content ?? part.thinking ?? part.response ?? part.result ?? part };
}

/** @param {unknown} value @returns {Message | null} */
function messageOf(value) {
  if (!isObject(value)) return null;
  const fields = [value.kwargs, value.data].find(isObject) ?? value;
  const role = typeof fields.role === "string" ? fields.role : LANGCHAIN_ROLES.get(fields.type ?? value.type);
  const content = fields.parts ?? fields.contents ?? fields.content;
  if (!role || (content === undefined && !fields.tool_calls)) return null;
  return { role, parts: [...listOf(content).map(partOf), ...listOf(fields.tool_calls).map(callOf)] };
}

/** Null unless the value is a message, or a list of nothing else. @param {unknown} value */
export function messagesOf(value) {
  const messages = listOf(value).map(messageOf);
  return messages.length > 0 && messages.every(Boolean) ? /** @type {Message[]} */ (messages) : null;
}

/**
 * OpenInference spreads a list over attributes such as `llm.input_messages.0.message.role`.
 * @param {NonNullable<Entry["attributes"]>} attributes @param {string} prefix
 */
export function spreadMessages(attributes, prefix) {
  const DEEPEST = 12;
  /** @typedef {Map<string, Tree | string | undefined>} Tree */
  /** @type {Tree} */
  const root = new Map();
  for (const [name, value] of Object.entries(attributes)) {
    if (!name.startsWith(`${prefix}.`)) continue;
    const path = name.slice(prefix.length + 1).split(".", DEEPEST);
    const last = /** @type {string} */ (path.pop());
    let tree = root;
    for (const key of path) {
      if (!(tree.get(key) instanceof Map)) tree.set(key, new Map());
      tree = /** @type {Tree} */ (tree.get(key));
    }
    tree.set(last, value);
  }

  /** An object lists keys that are numbers in ascending order. @param {Tree | string | undefined} tree @returns {any} */
  function plain(tree) {
    if (!(tree instanceof Map)) return tree;
    const object = Object.fromEntries([...tree].map(([key, value]) => [key, plain(value)]));
    return [...tree.keys()].every((key) => /^\d+$/.test(key)) ? Object.values(object) : object;
  }

  const messages = listOf(plain(root)).map((item) => item?.message);
  return messages.length > 0 && messages.every(isObject)
    ? messages.map((message) => ({ content: "", ...message }))
    : null;
}
