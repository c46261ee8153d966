// Asks for a token, and keeps it once the API has accepted it.

import { ApiError, getCaller } from "./api.js";
import { h, update } from "./dom.js";
import { sentence } from "./format.js";
import { notice, prose } from "./parts.js";
import { keepToken } from "./token.js";

/**
 * @param {HTMLElement} parent
 * @param {string} why the last token has stopped working, if one has
 * @param {(caller: Caller) => void} done
 */
export function signIn(parent, why, done) {
  // It has no name, so that no submission of the form could put it in an address.
  const attributes = {
    id: "token",
    type: "password",
    required: true,
    autocomplete: "off",
    "aria-describedby": "refusal",
  };
  const field = /** @type {HTMLInputElement} */ (h("input", attributes));
  const refusal = h("div", { id: "refusal", role: "alert" });
  let busy = false;

  /** @param {string} text */
  function refuse(text) {
    update(refusal, notice("bad", prose(sentence(text))));
    field.focus();
    field.select();
  }

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    const bearer = field.value.trim();
    if (busy) return;
    if (!/^[ -~]+$/.test(bearer)) return refuse("a token is made of printable ASCII characters. Copy it again");
    busy = true;
    update(refusal);
    try {
      const caller = await getCaller({ bearer });
      keepToken(bearer);
      done(caller);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      refuse(error.message);
    } finally {
      busy = false;
    }
  }

  document.title = "Sign in · laneswitch";
  parent.replaceChildren(
    h(
      "form.card.sign-in.stack",
      { onsubmit: submit },
      h("h1", {}, "Sign in"),
      h("p.quiet", {}, prose("Use one of the tokens under `http.tokens`. It is kept until you close this tab.")),
      !isSecureContext &&
        notice("warn", "This connection is not encrypted, so others on the network can read the token."),
      h("div.field", {}, h("label", { for: "token" }, "Token"), field),
      refusal,
      h("button.button.primary", {}, "Sign in"),
    ),
  );
  if (why) refuse(`you have been signed out: ${why}`);
  field.focus();
}
