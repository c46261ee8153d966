// Gives each lane a colour and a pattern of dashes, which are the same in every view.

const HUES = ["blue", "green", "orange", "purple", "red", "teal", "pink", "yellow"];
const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3], [13, 5]];

/** @typedef {{hue: string, dash: number[]}} Look */

/**
 * A lane that is named after a colour gets that one, since a green line for `blue` would mislead.
 *
 * @param {Pipeline} pipeline
 * @returns {(lane: string) => Look}
 */
export function looks(pipeline) {
  const names = Object.keys(pipeline.lanes).sort();
  const own = names.map((name) =>
    HUES.find((hue) =>
      name
        .toLowerCase()
        .split(/[-_\d]/)
        .includes(hue),
    ),
  );
  const free = HUES.filter((hue) => !own.includes(hue));
  const hues = own.map((hue, place) => hue ?? free.shift() ?? HUES[place % HUES.length]);
  return (lane) => {
    const place = names.indexOf(lane);
    return place < 0 ? { hue: "grey", dash: [] } : { hue: hues[place], dash: DASHES[place % DASHES.length] };
  };
}
