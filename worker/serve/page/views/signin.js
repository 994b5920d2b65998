import { storeToken } from "../api.js";
import { html } from "../dom.js";
import { notice } from "../parts.js";

/** @param {boolean} refused Whether a token has been tried. @param {() => void} done @returns {View} */
export function signInView(refused, done) {
  // A header can carry nothing but ASCII.
  const pattern = "\\s*[!-~]+\\s*";
  const token = html("input", { type: "password", required: true, pattern, autocomplete: "off" });
  const lasting = html("input", { type: "checkbox" });

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    storeToken(token.value.trim(), lasting.checked);
    done();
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
    refused && notice("bad", "That token is not valid", "It may be mistyped, or have been revoked."),
    html("label", { class: "field" }, "Token", token),
    html("label", { class: "check" }, lasting, "Remember it in this browser"),
    html("p", {}, html("button", { class: "primary" }, "Sign in")),
  );
  return { title: "Sign in", body, mounted: () => token.focus() };
}
