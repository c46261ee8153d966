// The switch that is under way, with what it waits for and the way to abort it; or else the one that ended last.

import { now, postAbort } from "./api.js";
import { looks } from "./colours.js";
import { confirm } from "./confirm.js";
import { h } from "./dom.js";
import { capital, clock, counted, duration, elapsed, moment } from "./format.js";
import { facts, hazardBadges, icon, laneChange, notice, prose, stateBadge } from "./parts.js";
import { cost, notes } from "./report.js";
import { href } from "./routes.js";
import { PHASES, phaseNumber, plannedPhases, restriction } from "./vocabulary.js";

/**
 * @param {Shell} shell
 * @param {Status} status
 * @returns {Child}
 */
export function progress(shell, { pipeline, switches }) {
  if (!switches) return h("p.empty", {}, "Loading…");
  const [latest] = switches;
  if (!latest) {
    const plan = h("a.button.primary", { href: href({ pipeline: pipeline.name, tab: "switch" }) }, "Plan a switch");
    const why = pipeline.active ? `${pipeline.active} has served since the start.` : "The pipeline has not started.";
    return h("div.empty.stack", {}, h("h2", {}, "No switches yet"), h("p", {}, why), pipeline.active && plan);
  }
  const ended = latest.finished_at;
  const when = ended ? moment(ended) : `for ${elapsed(now() - Date.parse(latest.requested_at))}`;
  return [
    h("header", {}, h("h2", {}, ended ? "Last switch" : "Switch under way"), stateBadge(latest.state)),
    h(
      "div.gist",
      {},
      h(
        "p.headline",
        {},
        laneChange(latest, looks(pipeline)),
        h("span.variant", {}, latest.variant),
        latest.hazards.length > 0 && hazardBadges(latest.hazards),
      ),
      h("p.quiet", {}, `By ${latest.actor} · `, h("span", {}, when)),
      latest.reason && h("p.reason.clipped", {}, latest.reason),
    ),
    ended ? outcome(pipeline, latest) : underWay(shell, pipeline, latest),
  ];
}

/**
 * @param {Pipeline} pipeline
 * @param {Switch} ended
 */
function outcome(pipeline, ended) {
  const report = href({ pipeline: pipeline.name, tab: "history", item: ended.id });
  return [
    ended.state === "completed" && cost(ended),
    notes(ended),
    ended.incidents.length > 0 && notice("warn", `It reports ${counted(ended.incidents.length, "incident")}.`),
    h("footer", {}, h("a.more", { href: report }, "Full report", icon("chevron"))),
  ];
}

/**
 * @param {Shell} shell
 * @param {Pipeline} pipeline
 * @param {Switch} running
 */
function underWay(shell, pipeline, running) {
  const stuck = running.state === "stuck";
  const barred = restriction(shell.caller());
  const onclick = () => barred || abort(shell, pipeline, running);
  const button = {
    type: "button",
    "aria-disabled": String(Boolean(barred)),
    "aria-describedby": "abort-terms",
    onclick,
  };
  const terms = running.abortable ? barred || "It has not committed yet." : "It can no longer be aborted.";
  return [
    steps(running),
    running.waiting_for &&
      h(
        "div.waiting",
        { "data-tone": stuck ? "bad" : "busy" },
        h("h3", {}, "Waiting"),
        h("p", {}, prose(running.waiting_for)),
      ),
    notes(running),
    cost(running),
    h(
      "footer",
      {},
      h("p.quiet", { id: "abort-terms" }, terms),
      running.abortable && h("button.button.wary", button, "Abort…"),
      stuck && h("a.button", { href: href({ pipeline: pipeline.name, tab: "switch" }) }, "Supersede…"),
    ),
  ];
}

/** @param {Switch} running */
function steps({ variant, phase: current, timeline = [] }) {
  const seen = timeline.map(({ phase }) => phase);
  const phases = [...new Set([...plannedPhases(variant), ...seen, ...(current ? [current] : [])])];
  phases.sort((a, b) => (phaseNumber(a) || Infinity) - (phaseNumber(b) || Infinity));
  const step = (/** @type {string} */ phase, /** @type {number} */ place) => {
    const spans = timeline.filter((span) => span.phase === phase);
    const spent = spans.reduce((sum, { from, to }) => sum + (to ? Date.parse(to) : now()) - Date.parse(from), 0);
    const [here, done] = [phase === current, place < phases.indexOf(current ?? "")];
    return h(
      "li",
      { "data-key": phase, "data-done": done, "aria-current": here && "step", title: PHASES.get(phase) },
      h("span.bullet", {}, done && [icon("check"), h("span.unseen", {}, "done: ")], here && icon("progress")),
      h("span.name", {}, capital(phase)),
      spans.length > 0 && h("span.quiet", {}, here ? elapsed(spent) : duration(spent)),
    );
  };
  return h("ol.steps", { "aria-label": "Phases" }, phases.map(step));
}

/**
 * @param {Shell} shell
 * @param {Pipeline} pipeline
 * @param {Switch} running
 */
async function abort(shell, pipeline, running) {
  await confirm({
    title: `Abort the switch to ${running.to}?`,
    body: [
      h(
        "p",
        {},
        `${running.from} goes on serving ${pipeline.name}. If the switch commits first, the abort is refused.`,
      ),
      facts("facts", [
        ["Lanes", laneChange(running, looks(pipeline))],
        ["Requested", `${clock(running.requested_at)} by ${running.actor}`],
        ["Reason", running.reason],
      ]),
    ],
    yes: "Abort the switch",
    no: "Let it run",
    dangerous: true,
    act: () => postAbort(pipeline.name, running.id),
  });
  shell.refresh();
}
