// A shadow run's counts, and its differing results side by side.

import { h } from "./dom.js";
import { capital, count, duration, moment, sentence } from "./format.js";
import { badge, facts, notice, prose } from "./parts.js";
import { UNKNOWN, VERDICTS } from "./vocabulary.js";

const COUNTS = /** @type {const} */ (["compared", "equal", "different", "missing", "extra"]);

/**
 * @param {Shadow} run
 * @param {Child} action
 */
export function summary(run, action) {
  /** @type {(lane: string, revision: string | null, latency: Latency | null) => Child} */
  const lane = (name, revision, latency) => [
    `${name} `,
    revision && h("span.revision", {}, revision),
    latency && ` ${duration(latency.median)}, and ${duration(latency.p99)} at p99`,
  ];
  const title = h("h2", {}, `${run.state === "running" ? "Shadow run" : "Last shadow run"} of ${run.lane}`);
  return h(
    "section.card.shadow-summary.stack",
    { "aria-label": "Shadow run" },
    h("header", {}, title, badge(run.verdict, VERDICTS.get(run.verdict) ?? UNKNOWN)),
    facts(
      "figures.large",
      COUNTS.map((field) => [capital(field), count(run[field])]),
    ),
    [run.waiting_for, ...run.notes].map((note) => note && notice("plain", prose(sentence(note)))),
    facts("facts", [
      ["Serving", lane(run.against, run.against_revision, run.latency_ms.serving)],
      ["Candidate", lane(run.lane, run.revision, run.latency_ms.candidate)],
      ["Matched by", run.matching],
      ["Sampling", run.one_in > 1 && `one in ${count(run.one_in)}`],
      ["Ignored", run.ignore.join(", ")],
      ["Tolerance", run.tolerance > 0 && String(run.tolerance)],
      ["Begun", `${moment(run.requested_at)}, by ${run.actor}`],
    ]),
    action,
  );
}

/**
 * @param {Shadow} run
 * @param {boolean} hidden whether the caller may not see results
 */
export function differences(run, hidden) {
  if (run.equal === run.compared) return null;
  const field = (/** @type {Shadow["fields"][0]} */ found) =>
    h("li", { "data-key": found.field }, h("code", {}, found.field), ` ${count(found.count)}`);
  return h(
    "section.card.differences.stack",
    { "aria-label": "Differences" },
    h("h2", {}, "Differences"),
    run.fields.length > 0 && h("ul.field-counts", {}, run.fields.map(field)),
    hidden && h("p.quiet", {}, "Only an operator sees the results themselves."),
    run.samples.map((found) =>
      h(
        "div.sample",
        {},
        h("h3", {}, capital(found.kind), found.fields.length > 0 && `: ${found.fields.join(", ")}`),
        result(run.against, found.serving, found.fields),
        result(run.lane, found.candidate, found.fields),
      ),
    ),
  );
}

/**
 * @param {string} lane
 * @param {ShadowResult | null} shown
 * @param {string[]} fields
 */
function result(lane, shown, fields) {
  if (!shown) return h("figure", {}, h("figcaption", {}, lane), h("p.quiet", {}, "No result"));
  const caption = `${lane} · partition ${shown.partition}, offset ${shown.offset} · key ${shown.key ?? "null"}`;
  const line = (/** @type {Line} */ { path, text }) => h(fields.includes(path) ? "mark" : "span", {}, `${text}\n`);
  return h("figure", {}, h("figcaption", {}, caption), h("pre", {}, lines(shown.value ?? "null").map(line)));
}

/** @typedef {{path: string, text: string}} Line */

/**
 * Sets JSON out with a field on each line. It goes by the text, since parsing would round long numbers.
 *
 * @param {string} text
 * @returns {Line[]}
 */
function lines(text) {
  if (!/^[[{]/.test(text)) return [{ path: "value", text }];
  /** @type {string[]} */
  const steps = [];
  /** @type {Line[]} */
  const done = [];
  let line = "";
  const flush = () => {
    if (line) done.push({ path: ["", ...steps].join("/"), text: "  ".repeat(steps.length) + line });
    line = "";
  };
  for (const [token] of text.matchAll(/"(?:[^"\\]|\\.)*"?:?|[[\]{},]|[^[\]{},"]+/g)) {
    if (token === "}" || token === "]") {
      flush();
      steps.pop();
    } else if (token.endsWith('":')) {
      steps.splice(-1, 1, token.slice(1, -2).replaceAll("~", "~0").replaceAll("/", "~1"));
    }
    line += token.endsWith('":') ? `${token} ` : token;
    if (token === "{" || token === "[" || token === ",") flush();
    if (token === "{" || token === "[") steps.push("*");
  }
  flush();
  return done;
}
