// A switch's predicted ranges, each with the measured figure on it once there is one.

import { h, svg } from "./dom.js";
import { capital, count, duration } from "./format.js";

/** @type {[Quality, string, string][]} */
export const QUALITIES = [
  ["gap_ms", "Gap", "From the old lane's last result in the sink to the new lane's first"],
  ["switching_ms", "Switching", "From the request until the switch has ended"],
  ["disturbance_ms", "Disturbance", "From the cut until the new lane has cleared its backlog"],
];

/** @param {number | null} ms null is a wait that has no end */
export function predictedTime(ms) {
  return ms == null ? "never" : duration(ms);
}

/** @param {Bounds} bounds */
export function predictedRange({ low, high }) {
  return low === high ? predictedTime(low) : `${predictedTime(low)} to ${predictedTime(high)}`;
}

/**
 * @param {Predicted | null | undefined} predicted
 * @param {Measured | null} [measured]
 */
export function forecast(predicted, measured) {
  if (!predicted) return null;
  const row = (/** @type {[Quality, string, string]} */ [quality, name, title]) => {
    const [bounds, outcome, [why]] = [predicted[quality], measured?.[quality], predicted.because[quality]];
    const outside = outcome != null && (outcome < (bounds.low ?? Infinity) || outcome > (bounds.high ?? Infinity));
    return h(
      "li",
      { "data-key": quality, "data-outside": outside, title },
      h(
        "p",
        {},
        h("span", {}, `${name} `, h("strong", {}, predictedTime(bounds.expected))),
        h("span.quiet", {}, predictedRange(bounds), outside && `, but ${duration(outcome)}`),
      ),
      bar(bounds, outcome),
      why && !measured && h("p.quiet", {}, capital(why)),
    );
  };
  const risk = predicted.records_at_risk;
  return h(
    "section.forecast",
    { "aria-label": "Predicted" },
    h("h3", {}, measured ? "Predicted, with a dot for the outcome" : "Predicted"),
    h("ul", {}, QUALITIES.map(row)),
    risk && h("p", {}, `Records at risk: ${count(risk.expected)} (${count(risk.low)} to ${count(risk.high)})`),
    predicted.notes.map((note) => h("p.quiet", {}, `${note}.`)),
  );
}

/**
 * Each bar has a scale of its own, from zero. A range that has no end runs to the edge.
 *
 * @param {Bounds} bounds
 * @param {number | null | undefined} outcome
 */
function bar({ low, expected, high }, outcome) {
  const scale = 1.05 * Math.max(1, low ?? 0, expected ?? 0, high ?? 0, outcome ?? 0);
  const place = (/** @type {number | null} */ ms) => (ms == null ? 100 : (100 * ms) / scale);
  return svg(
    "svg.range",
    { "aria-hidden": "true" },
    svg("rect.track", { y: 4, width: "100%", height: 4, rx: 2 }),
    svg("rect.span", { x: `${place(low)}%`, y: 2, width: `${place(high) - place(low)}%`, height: 8, rx: 2 }),
    svg("line.expected", { x1: `${place(expected)}%`, x2: `${place(expected)}%`, y2: 12 }),
    outcome != null && svg("circle.measured", { cx: `${place(outcome)}%`, cy: 6, r: 4 }),
  );
}
