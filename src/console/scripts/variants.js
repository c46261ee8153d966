// All the variants side by side: their four choices, and what each may cost and cause between these two lanes.

import { h } from "./dom.js";
import { QUALITIES, predictedRange, predictedTime } from "./forecast.js";
import { NOTHING, sentence } from "./format.js";
import { badge, hazardBadges, prose } from "./parts.js";
import { choices } from "./vocabulary.js";

/** @type {["stop" | "warmUp" | "start" | "handOver", string, string][]} */
const COLUMNS = [
  ["stop", "Stop", "Whether the old lane is cut off at once, or finishes what it was fed"],
  ["warmUp", "Warm-up", "Whether the new lane is tried before the cut, or during the drain"],
  ["start", "Start", "Whether the new lane's results wait for the drain, the hand-over or a delay"],
  ["handOver", "Hand-over", "Whether unfinished input goes to the new lane, beside live input or ahead of it"],
];
const TIMES = QUALITIES.filter(([quality]) => quality !== "disturbance_ms");

/**
 * @param {Plan | undefined} plan
 * @param {string} chosen a variant, or `auto`
 * @param {string} error why there is no plan, if that is known
 * @param {(variant: string) => void} choose
 */
export function variants(plan, chosen, error, choose) {
  const title = h("h2", { id: "variants-title" }, "Variants");
  const section = (/** @type {Child[]} */ ...content) =>
    h("section.card.variants", { "aria-labelledby": "variants-title" }, content);
  if (!plan)
    return section(h("header", {}, title), h("p.empty", {}, error ? "There is no plan to show." : "Planning…"));

  /** @param {Alternative} alternative */
  const row = ({ variant, refused, hazards = [], switch_point, waits_on_stall, predicted, exceeds = [] }) => {
    const current = variant === (chosen === "auto" ? plan.auto : chosen);
    const radio = { type: "radio", name: "alternative", checked: current, onchange: () => choose(variant) };
    const cells = COLUMNS.map(([choice, label]) => {
      const word = choices(variant)?.[choice] ?? "";
      return h(
        "td.choice",
        { "data-label": label, "data-plain": ["none", "immediate"].includes(word) },
        word === "none" ? NOTHING : word,
      );
    });
    const times = TIMES.map(([quality, label]) =>
      h(
        "td.choice",
        { "data-label": label, "data-plain": !predicted, title: predicted && predictedRange(predicted[quality]) },
        predicted ? predictedTime(predicted[quality].expected) : NOTHING,
      ),
    );
    const outcome = refused
      ? [badge("refused", { tone: "plain", icon: "cross" }), h("span.quiet", {}, prose(sentence(refused)))]
      : [
          hazardBadges(hazards),
          waits_on_stall && badge("waits for old job", { tone: "bad", icon: "pause" }),
          exceeds.length > 0 && badge("over a limit", { tone: "warn", icon: "up" }),
        ];
    return h(
      "tr",
      {
        "data-key": variant,
        "data-chosen": current,
        "data-refused": Boolean(refused),
        title: switch_point && `Switch point: ${switch_point}`,
      },
      h(
        "th",
        { scope: "row" },
        h("label", {}, h("input", radio), variant, " ", variant === plan.auto && h("span.auto", {}, "auto")),
      ),
      cells,
      times,
      h("td.outcome", {}, h("div", {}, outcome)),
    );
  };

  const offered = plan.alternatives.filter(({ refused }) => !refused);
  const safe = offered.filter(({ hazards }) => !hazards?.length).length;
  const counts = Object.entries({
    safe,
    "with hazards": offered.length - safe,
    refused: plan.alternatives.length - offered.length,
  });
  const tally = counts.filter(([, number]) => number).map(([word, number]) => `${number} ${word}`);
  const titles = [...COLUMNS, ...TIMES].map(([, ...words]) => words);
  const head = [["Variant"], ...titles, ["May cause"]].map(([label, meaning]) =>
    h("th", { scope: "col", title: meaning }, label),
  );
  const ranked = plan.alternatives.toSorted((a, b) => harm(a) - harm(b));
  return section(
    h("header", {}, title, h("p.quiet", {}, `From ${plan.from} to ${plan.to}: ${tally.join(", ")}`)),
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, ranked.map(row))),
  );
}

/** @param {Alternative} alternative the least harmful come first, and loss counts for more than all else */
function harm({ refused, hazards = [] }) {
  return refused ? 100 : hazards.length + (hazards.includes("loss") ? 10 : 0);
}
