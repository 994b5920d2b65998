// The latest checkpoint, and the seals.
import { get } from "../api.js";
import { html } from "../dom.js";
import { button, card, count, empty, facts, notice, sessionLink, table, time } from "../parts.js";
import { save } from "../session/seal.js";
import { tenantColumn } from "./lists.js";

/** @param {Checkpoint} checkpoint */
function checkpointCard({ origin, size, root, signed, diverged, note }) {
  const warning =
    diverged &&
    notice("bad", "The ledger has diverged", "It does not extend a checkpoint that a worker has seen.");
  if (!note)
    return card("Latest checkpoint", null, warning, empty("There is none until a session is sealed."));
  return card(
    "Latest checkpoint",
    button("Download", () => save(new Blob([note]), `checkpoint-${size}.txt`)),
    html(
      "div",
      { class: "inset" },
      warning,
      facts([
        ["Origin", html("code", {}, origin)],
        ["Covers", `${count(size, "seal")}, of all tenants`],
        ["Root", html("code", {}, root)],
        [
          "Signature",
          signed
            ? "Present; loopseal verify checks it against your key"
            : "None: the worker has no signing key",
        ],
      ]),
    ),
  );
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function ledgerView({ about }) {
  /** @type {import("./lists.js").Columns<Seal>} */
  const columns = [
    {
      title: "Session",
      kind: "lead",
      cell: (s) => [sessionLink(s), html("div", { class: "soft" }, html("code", {}, s.log_root))],
    },
    ...tenantColumn(about),
    { title: "Index", kind: "number", cell: (s) => s.ledger_index ?? "pending" },
    { title: "Records", kind: "number", cell: (s) => s.record_count.toLocaleString("en") },
    { title: "Sealed", kind: "tight", cell: (s) => time(s.finalized_at) },
  ];
  const [checkpoint, seals] = await Promise.all([
    /** @type {Promise<Checkpoint>} */ (get("checkpoint")),
    table({ route: "seals", query: {}, columns, none: "No session in this scope is sealed." }),
  ]);
  return {
    title: "Ledger",
    body: [html("h1", {}, "Ledger"), checkpointCard(checkpoint), card("Seals", null, seals)],
  };
}
