// The charts of a pipeline's traffic, with the choice of how far back they go and the key to their marks.

import { chart } from "./chart.js";
import { looks } from "./colours.js";
import { h, update } from "./dom.js";
import { compact, count, duration } from "./format.js";
import { phaseKey } from "./report.js";
import { PHASES } from "./vocabulary.js";

const SPANS = [30, 120, 300, 900];

/** @type {import("./chart.js").Subject[]} */
const SUBJECTS = [
  { measure: "results", title: "Throughput", unit: "results into the sink a second", value: count, tick: compact },
  { measure: "latency_ms", title: "Latency", unit: "age of the oldest result", value: duration, tick: duration },
  { measure: "inputs", title: "Input", unit: "records fed a second, copies too", value: count, tick: compact },
  { measure: "backlog", title: "Backlog", unit: "records yet to be finished", value: count, tick: compact },
];

// It lasts from one visit to the tab to the next.
let seconds = SPANS[1];

/** @param {() => void} onSpan is called when another span is chosen */
export function charts(onSpan) {
  const plots = SUBJECTS.map((subject) => chart(subject, (time) => plots.forEach((plot) => plot.pointAt(time))));
  const head = h("header");
  const choose = (/** @type {number} */ span) => {
    const onchange = () => {
      seconds = span;
      onSpan();
    };
    return h(
      "label",
      {},
      h("input.unseen", { type: "radio", name: "span", checked: span === seconds, onchange }),
      duration(span * 1000),
    );
  };
  update(
    head,
    h("h2", {}, "Traffic"),
    h("p.marks-key", {}, [...PHASES.keys()].map(phaseKey), h("span.phase-key", {}, h("span.cut-chip"), "Cut")),
    h("div.segments", { role: "radiogroup", "aria-label": "Time shown" }, SPANS.map(choose)),
  );
  return {
    element: h(
      "section.card.traffic",
      { "aria-label": "Traffic" },
      head,
      h(
        "div.charts",
        {},
        plots.map(({ element }) => element),
      ),
    ),
    seconds: () => seconds,
    /**
     * @param {Status} status
     * @param {Traffic | undefined} traffic
     */
    show({ pipeline, switches = [] }, traffic) {
      if (!traffic) return;
      const look = looks(pipeline);
      const worked = (/** @type {string} */ name) =>
        SUBJECTS.some(({ measure }) => traffic.lanes[name][measure].some(Boolean));
      const names = Object.keys(traffic.lanes).filter((name) => worked(name) || pipeline.lanes[name]?.role !== "idle");
      const lanes = names.map((name) => ({ name, ...look(name) }));
      plots.forEach((plot) => plot.show({ traffic, lanes, switches, seconds }));
    },
    close: () => plots.forEach((plot) => plot.close()),
  };
}
