// A session's seal: what it says, whether the stored entries still give it, and proofs from it.
import { get, named, request } from "../api.js";
import { fill, html } from "../dom.js";
import { button, card, count, empty, facts, notice, time, trouble } from "../parts.js";

/** @param {Blob} blob @param {string} name */
export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60e3);
}

/** @param {Session} session @param {string} id @param {boolean} content @param {Element} outcome Where to report. */
export async function downloadProof(session, id, content, outcome) {
  const name = `${`proof-${session.session_id}-${id}`.replace(/[^\w.-]+/g, "_").slice(0, 120)}.json`;
  try {
    save(await (await request("proof", { ...named(session), id, content })).blob(), name);
    fill(
      outcome,
      notice(
        "good",
        "Proof saved",
        "Anyone can check it offline: ",
        html("code", {}, `loopseal verify ${name}`),
      ),
    );
  } catch (error) {
    fill(outcome, trouble(error));
  }
}

/** @param {Verification} result */
function verdict({ ok, differences, entries, pending, pruned, remarks }) {
  const list = html(
    "ul",
    {},
    remarks.map((r) => html("li", {}, `${r.subject}${r.position ? ` ${r.position}` : ""}: ${r.message}`)),
  );
  if (!ok) return notice("bad", `Verification failed: ${count(differences, "difference")}`, list);
  return notice(
    pending ? "warn" : "good",
    pending ? "Verified, but not yet in the ledger" : "Verified",
    pruned
      ? "The entries are pruned, so only the seal was checked"
      : `The server worked out the same seal from the ${count(entries, "stored entry", "stored entries")}`,
    pending ? "." : ", and the latest checkpoint covers it.",
    " No signature was checked: for that, take a proof.",
    remarks.length > 0 && list,
  );
}

/** @param {Session} session @param {string[]} ids Suggestions, the likeliest first. */
function proofForm(session, ids) {
  const id = html("input", { required: true, list: "provable", value: ids[0] });
  const content = html("input", { type: "checkbox" });
  const outcome = html("div");

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    downloadProof(session, id.value, content.checked, outcome);
  }

  return html(
    "form",
    { class: "proof", submit },
    html("label", { class: "field" }, "Proof for the record or rule", id),
    html(
      "datalist",
      { id: "provable" },
      [...new Set(ids)].map((value) => html("option", { value })),
    ),
    html("button", {}, "Download proof"),
    html("label", { class: "check" }, content, "Include its content"),
    outcome,
  );
}

/** @param {Session} session @param {Seal | null} seal @param {string[]} ids */
export function sealCard(session, seal, ids) {
  if (!seal) {
    const why =
      session.state === null
        ? "A seal covers every layer, so only the whole tenant may see it."
        : session.state === "waiting"
          ? "Not sealed yet: a finalize has come, and waits for the records it expects."
          : "Not sealed yet: no finalize has come.";
    return card("Seal", null, empty(why));
  }
  const outcome = html("div", { "aria-live": "polite" });

  async function verify() {
    fill(outcome, html("p", { class: "soft" }, "Verifying…"));
    fill(outcome, await get("verification", named(session)).then(verdict, trouble));
  }

  return card(
    "Seal",
    button("Verify", verify, "primary"),
    html(
      "div",
      { class: "inset" },
      outcome,
      facts([
        ["Sealed", time(seal.finalized_at)],
        ["Covers", `${count(seal.log_size, "entry", "entries")}, with ${count(seal.record_count, "record")}`],
        [
          "Found",
          `${count(seal.advisory_count, "advisory", "advisories")}, ${count(seal.cyclic_nodes, "node")} on cycles, ${seal.dead.toLocaleString("en")} dead`,
        ],
        ["Log root", html("code", {}, seal.log_root)],
        ["Root", html("code", {}, seal.root)],
        ["Ledger", seal.ledger_index === null ? "Not appended yet" : `Index ${seal.ledger_index}`],
      ]),
      !session.pruned_at && proofForm(session, ids),
    ),
  );
}
