import { isRefusal, request } from "../api.js";
import { fill, html } from "../dom.js";
import { notice, trouble } from "../parts.js";
import { setToken } from "../token.js";

const invalid = () => notice("bad", "That token is not valid", "It may be mistyped, or have been revoked.");

/** @param {boolean} refused Whether a token has been tried. @returns {View} */
export function signInView(refused) {
  // A header can carry nothing but ASCII.
  const pattern = "\\s*[!-~]+\\s*";
  const token = html("input", { type: "password", required: true, pattern, autocomplete: "off" });
  const lasting = html("input", { type: "checkbox" });
  const outcome = html("div", {}, refused && invalid());

  /** The token is tried first, since a mistyped one would sign every other tab out. @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    const value = token.value.trim();
    request("", {}, value).then(
      () => setToken(value, lasting.checked),
      (error) => fill(outcome, isRefusal(error, "ERR_UNAUTHORIZED") ? invalid() : trouble(error)),
    );
  }

  const body = html(
    "form",
    { class: "alone", submit },
    html("h1", {}, "Sign in"),
    html(
      "p",
      {},
      "Whoever runs this server can make you a token with ",
      html("code", {}, "loopseal token"),
      ".",
    ),
    outcome,
    html("label", { class: "field" }, "Token", token),
    html("label", { class: "check" }, lasting, "Remember it in this browser"),
    html("p", {}, html("button", { class: "primary" }, "Sign in")),
  );
  return { title: "Sign in", body, mounted: () => token.focus() };
}
