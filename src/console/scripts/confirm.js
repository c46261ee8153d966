// Asks before an action, carries it out, and stays open with the API's answer if that fails.

import { ApiError } from "./api.js";
import { h, update } from "./dom.js";
import { notice, prose } from "./parts.js";

/**
 * @template T
 * @param {object} question
 * @param {string} question.title
 * @param {Child} question.body
 * @param {string} question.yes
 * @param {string} question.no
 * @param {boolean} question.dangerous
 * @param {() => Promise<T>} question.act must be safe to repeat
 * @returns {Promise<T | undefined>} what the action gave, unless it was called off
 */
export function confirm({ title, body, yes, no, dangerous, act }) {
  const dialog = /** @type {HTMLDialogElement} */ (
    h("dialog", { "aria-labelledby": "question", "aria-describedby": "terms" })
  );
  const outcome = h("div", { role: "alert" });
  const buttons = h("div.buttons");
  /** @type {T | undefined} */
  let result;
  let busy = false;

  /** @param {ApiError} [failure] */
  function show(failure) {
    const unsure = failure && !failure.refused && h("p", {}, "It may have taken effect. Trying again here is safe.");
    update(outcome, failure && notice("bad", h("p", {}, prose(failure.message)), unsure));
    const waiting = { type: "button", "aria-disabled": String(busy) };
    update(
      buttons,
      // The harmless choice has the focus, so that one Enter too many does nothing.
      h(
        "button.button",
        { ...waiting, autofocus: true, onclick: () => busy || dialog.close() },
        failure ? "Close" : no,
      ),
      h(`button.button.${dangerous ? "danger" : "primary"}`, { ...waiting, onclick: go }, busy ? "Sending…" : yes),
    );
  }

  async function go() {
    if (busy) return;
    busy = true;
    show();
    try {
      result = await act();
      dialog.close();
    } catch (error) {
      busy = false;
      if (!(error instanceof ApiError)) throw error;
      show(error);
    }
  }

  show();
  dialog.append(h("h2", { id: "question" }, title), h("div.stack", { id: "terms" }, body), outcome, buttons);
  dialog.addEventListener("cancel", (event) => busy && event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(result);
    });
  });
}

/** A question must not outlast the view that asked it. */
export function dismiss() {
  document.querySelector("dialog")?.close();
}
