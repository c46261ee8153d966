// The tab that begins and ends a shadow run, and shows its report.

import { ApiError, deleteShadow, getShadow, putShadow } from "./api.js";
import { confirm } from "./confirm.js";
import { h, update } from "./dom.js";
import { notice } from "./parts.js";
import { differences, summary } from "./shadow-report.js";
import { restriction } from "./vocabulary.js";

/**
 * @param {Shell} shell
 * @param {string} name
 * @returns {Tab}
 */
export function shadowTab(shell, name) {
  const element = h("div.stack.loose", { tabindex: -1 });
  /** @type {Status | undefined} */
  let status;
  /** @type {Shadow | null | undefined} null if there has been none */
  let run;

  /** @param {Shadow | undefined} reply */
  function adopt(reply) {
    run = reply ?? run;
    shell.refresh();
    if (status) show(status);
  }

  /** @param {SubmitEvent} event */
  async function begin(event) {
    event.preventDefault();
    if (restriction(shell.caller())) return;
    const given = new FormData(/** @type {HTMLFormElement} */ (event.target));
    const text = (/** @type {string} */ field) => String(given.get(field) ?? "").trim();
    const request = {
      lane: text("lane"),
      ignore: text("ignore")
        .split(/[\s,]+/)
        .filter(Boolean),
      tolerance: Number(text("tolerance")),
    };
    const terms = `${request.lane} gets a copy of every input. None of its results reaches the sink.`;
    adopt(
      await confirm({
        title: `Begin a shadow run of ${request.lane}?`,
        body: [h("p", {}, terms), h("p", {}, "Whatever else its job does with an input, it will do.")],
        yes: "Begin",
        no: "Cancel",
        dangerous: false,
        act: () => putShadow(name, request),
      }),
    );
  }

  async function end() {
    if (restriction(shell.caller())) return;
    const body = h("p", {}, "The candidate gets no more input. The report stays until the next run begins.");
    const act = () => deleteShadow(name);
    adopt(await confirm({ title: "End the shadow run?", body, yes: "End", no: "Keep it", dangerous: false, act }));
  }

  /** @param {Status} current */
  function show(current) {
    status = current;
    const barred = restriction(shell.caller());
    const button = { "aria-disabled": String(Boolean(barred)) };
    const ending = h("button.button.wary", { ...button, type: "button", onclick: end }, "End run…");
    const running = run?.state === "running";
    update(
      element,
      run === undefined && h("p.empty", {}, "Loading…"),
      run !== undefined && !running && form(current.pipeline, button, begin),
      barred && notice("locked", barred),
      run && summary(run, running && ending),
      run && differences(run, Boolean(barred)),
    );
  }

  return {
    element,
    show,
    async load(signal) {
      run = await getShadow(name, signal).catch((error) => {
        if (error instanceof ApiError && error.status === 404) return null;
        throw error;
      });
      if (status) show(status);
    },
  };
}

/**
 * @param {Pipeline} pipeline
 * @param {Attributes} button
 * @param {(event: SubmitEvent) => unknown} onsubmit
 */
function form({ lanes, active }, button, onsubmit) {
  /** @type {(id: string, label: string, tag: string, attributes: Attributes, content?: Child) => Child} */
  const field = (id, label, tag, attributes, content) =>
    h(
      "div.field",
      { "data-key": id },
      h("label", { for: id }, label),
      h(tag, { id, name: id, ...attributes }, content),
    );
  // The page is drawn again every second, and must keep what was chosen.
  const chosen = /** @type {HTMLSelectElement | null} */ (document.getElementById("lane"))?.value;
  const options = Object.entries(lanes)
    .filter(([lane]) => lane !== active)
    .map(([lane, { revision }]) =>
      h(
        "option",
        { "data-key": lane, value: lane, selected: lane === chosen },
        revision ? `${lane} · ${revision}` : lane,
      ),
    );
  return h(
    "form.card.shadow-request.stack",
    { "aria-labelledby": "shadow-title", onsubmit },
    h("h2", { id: "shadow-title" }, `Compare a lane with ${active ?? "the serving one"}`),
    h(
      "div.fields",
      {},
      field("lane", "Candidate", "select", { required: true }, options),
      field("ignore", "Fields to ignore", "input", { placeholder: "/processed_at /items/*/id", spellcheck: "false" }),
      field("tolerance", "Tolerance", "input", { type: "number", min: 0, step: "any", placeholder: "0" }),
    ),
    h("button.button.primary", button, "Begin run…"),
  );
}
