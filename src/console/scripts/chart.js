// One chart: a line for each lane, and a legend with the values at the cursor or else the latest.

import { now } from "./api.js";
import { h, svg, update } from "./dom.js";
import { clock } from "./format.js";
import { marks } from "./marks.js";

/**
 * @typedef {object} Subject
 * @property {Measure} measure
 * @property {string} title
 * @property {string} unit
 * @property {(value: number | null | undefined) => string} value
 * @property {(value: number) => string} tick
 *
 * @typedef {object} Picture
 * @property {Traffic} traffic
 * @property {{name: string, hue: string, dash: number[]}[]} lanes
 * @property {Switch[]} switches
 * @property {number} seconds
 */

/** @param {string} name a colour of the theme, which is looked up at each drawing since the theme can change */
const themed = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * @param {Subject} subject
 * @param {(time: number | undefined) => void} onPoint is called when a key moves the cursor
 */
export function chart({ measure, title, unit, value, tick }, onPoint) {
  const legend = h("ul.legend");
  const overlay = svg("svg.marks", { "aria-hidden": "true" });
  const label = `${title} by lane. The left and right arrow keys move through time`;
  const frame = h("div.plot", {
    tabindex: 0,
    role: "group",
    "aria-label": label,
    onkeydown,
    onblur: () => onPoint(undefined),
  });
  /** @type {Picture} */
  let picture;
  /** @type {import("uplot") | undefined} */
  let plot;
  let drawnLanes = "";

  const size = () => ({ width: frame.clientWidth, height: frame.clientHeight });
  const resizing = new ResizeObserver(() => frame.clientWidth && plot?.setSize(size()));
  resizing.observe(frame);

  /** @returns {[number, number]} */
  function span() {
    const end = picture.traffic.times.at(-1) ?? now() / 1000;
    return [end - picture.seconds + 1, end];
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (!plot || event.altKey || event.ctrlKey || event.metaKey) return;
    const { times } = picture.traffic;
    const [last, stride] = [times.length - 1, event.shiftKey ? 10 : 1];
    const here = plot.cursor.idx ?? last;
    const next = { ArrowLeft: here - stride, ArrowRight: here + stride, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    onPoint(times[Math.max(0, Math.min(last, next))]);
  }

  function showLegend() {
    const { traffic, lanes } = picture;
    const pointed = plot?.cursor.idx ?? undefined;
    const item = (/** @type {Picture["lanes"][number]} */ { name, hue, dash }) => {
      const sample = svg("path", { d: "M0 4h20", "stroke-dasharray": dash.join(" ") || null });
      return h(
        "li",
        { "data-key": name, "data-hue": hue },
        svg("svg", { viewBox: "0 0 20 8", "aria-hidden": "true" }, sample),
        h("span", { title: name }, name),
        h("strong", {}, value(traffic.lanes[name][measure].at(pointed ?? -1))),
      );
    };
    const time = pointed !== undefined && traffic.times[pointed];
    update(legend, lanes.map(item), time ? h("li.quiet", {}, `at ${clock(time * 1000)}`) : null);
  }

  /** @param {import("uplot").AlignedData} data */
  function create(data) {
    const axis = {
      stroke: themed("quiet"),
      font: `11px ${getComputedStyle(frame).fontFamily}`,
      grid: { stroke: themed("grid"), width: 1 },
      ticks: { show: false },
    };
    const series = picture.lanes.map(({ hue, dash }) => ({
      stroke: themed(hue),
      width: 2,
      dash: dash.map((length) => length * devicePixelRatio),
      points: { show: false, size: 5, fill: themed(hue), filter: lonePoints },
    }));
    /** @type {import("uplot").Options} */
    const options = {
      ...size(),
      padding: [22, 6, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, sync: { key: "traffic" } },
      scales: { x: { range: span }, y: { range: (_plot, _least, most) => [0, Math.max(most ?? 0, 4) * 1.25] } },
      axes: [
        { ...axis, size: 24, space: 84, values: (_plot, times) => times.map((time) => clock(time * 1000)) },
        { ...axis, size: 58, space: 28, values: (_plot, values) => values.map((each) => (each ? tick(each) : "0")) },
      ],
      series: [{}, ...series],
      hooks: {
        draw: [({ bbox }) => update(overlay, marks(picture.switches, span(), bbox.width / devicePixelRatio))],
        setCursor: [showLegend],
      },
    };
    const made = new uPlot(options, data, frame);
    made.over.prepend(overlay);
    return made;
  }

  return {
    element: h(
      "figure.chart",
      { "data-measure": measure },
      h("figcaption", {}, h("h3", {}, title), h("span.quiet", {}, unit)),
      frame,
      legend,
    ),
    /** @param {Picture} next */
    show(next) {
      picture = next;
      const { traffic, lanes } = picture;
      /** @type {import("uplot").AlignedData} */
      const data = [traffic.times, ...lanes.map(({ name }) => traffic.lanes[name][measure])];
      if (plot && drawnLanes === JSON.stringify(lanes)) {
        plot.setData(data);
      } else {
        plot?.destroy();
        [plot, drawnLanes] = [create(data), JSON.stringify(lanes)];
      }
      showLegend();
    },
    /** @param {number | undefined} time */
    pointAt(time) {
      plot?.setCursor(time === undefined ? { left: -10, top: -10 } : { left: plot.valToPos(time, "x"), top: 0 });
    },
    close() {
      resizing.disconnect();
      plot?.destroy();
    },
  };
}

/**
 * A value between two gaps makes no line, so it gets a dot.
 *
 * @param {import("uplot")} plot
 * @param {number} series
 */
function lonePoints(plot, series) {
  const values = Array.from(plot.data[series]);
  return values.flatMap((each, at) => (each != null && values[at - 1] == null && values[at + 1] == null ? [at] : []));
}
