// Marks switches on a chart: a band for each phase, and a line at the cut.

import { svg } from "./dom.js";
import { capital } from "./format.js";
import { phaseNumber } from "./vocabulary.js";

// A phase often lasts milliseconds, and should still be seen.
const NARROWEST_PX = 3;
const LETTER_PX = 6.5;

/**
 * @param {Switch[]} switches newest first
 * @param {[number, number]} span the chart's first and last second
 * @param {number} width the chart's, in pixels
 */
export function marks(switches, [first, last], width) {
  const place = (/** @type {string} */ time) => ((Date.parse(time) / 1000 - first) / (last - first)) * width;
  // Labels are placed from the right, and one that would run into the last is left out.
  let labelsFrom = width;
  return switches.map(({ id, to: lane, timeline = [], cut_at }) => {
    let taken = 0;
    const bands = timeline.map(({ phase, from, to }) => {
      const [start, end] = [place(from), to ? place(to) : width];
      const x = Math.max(start, taken);
      if (end < 0 || x >= width) return null;
      taken = Math.min(width, Math.max(end, x + NARROWEST_PX));
      return band(phase, x, taken - x);
    });
    const cut = cut_at ? place(cut_at) : -1;
    if (cut < 0 || cut > width) return taken > 0 && svg("g", { "data-key": id }, bands);
    const text = [`cut to ${lane}`, "cut"].find((each) => cut + 10 + each.length * LETTER_PX < labelsFrom);
    labelsFrom = cut;
    return svg(
      "g",
      { "data-key": id },
      bands,
      svg("line.cut", { x1: cut, x2: cut, y1: -20, y2: "100%" }),
      text && svg("text.cut-label", { x: Math.max(cut, Math.min(taken, cut + 8)) + 4, y: 11 }, text),
    );
  });
}

/**
 * @param {string} phase
 * @param {number} x
 * @param {number} width
 */
function band(phase, x, width) {
  const label = [capital(phase), String(phaseNumber(phase) || "?")].find((text) => text.length * LETTER_PX + 4 < width);
  return svg(
    "g",
    { "data-phase": phase },
    svg("rect.band", { x, width, height: "100%" }),
    svg("rect.tab", { x, width, y: -17, height: 15 }),
    label && svg("text", { x: x + width / 2, y: -6 }, label),
  );
}
