//! Draws each lane's results in the sink over time, as the mean of all runs.

use std::path::PathBuf;
use std::time::Instant;

use integration_tests::plot::{self, Page};
use laneswitch::testing::Arrival;
use plotters::prelude::*;

const BIN_S: f64 = 0.5;
const FROM_S: f64 = -2.0;
const LANES: [(&str, &str, RGBColor); 2] =
    [("blue", "old lane", RGBColor(36, 112, 224)), ("green", "new lane", RGBColor(19, 147, 79))];

/// Each run is its switch point and what the sink got.
pub fn draw(name: &str, title: &str, runs: &[(Instant, &[Arrival])]) -> PathBuf {
    let seconds = |cut: Instant, at: Instant| (at - cut).as_secs_f64() - (cut - at).as_secs_f64();
    let ends = runs.iter().map(|(cut, arrivals)| seconds(*cut, arrivals.last().unwrap().at));
    let bins = ((ends.fold(f64::MAX, f64::min) - FROM_S) / BIN_S) as usize;
    let curves = LANES.map(|(lane, ..)| {
        let mut rates = vec![0.0; bins];
        for (cut, arrivals) in runs {
            let places = arrivals.iter().filter(|a| a.lane == lane).map(|a| (seconds(*cut, a.at) - FROM_S) / BIN_S);
            for place in places.filter(|place| (0.0..bins as f64).contains(place)) {
                rates[place as usize] += 1.0 / BIN_S / runs.len() as f64;
            }
        }
        rates
    });

    plot::page(&format!("experiment-{name}"), (640, 240), |page| draw_curves(page, title, curves))
}

fn draw_curves(page: &Page, title: &str, curves: [Vec<f64>; 2]) {
    let (bins, top) = (curves[0].len(), curves.concat().into_iter().fold(1.0, f64::max));
    let mut builder = ChartBuilder::on(page);
    builder.caption(title, ("sans-serif", 18)).margin(8).x_label_area_size(38).y_label_area_size(56);
    let mut chart = builder.build_cartesian_2d(FROM_S..FROM_S + bins as f64 * BIN_S, 0.0..top * 1.15).unwrap();
    let whole = |figure: &f64| format!("{figure:.0}");
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("seconds from the switch point").y_desc("results/s").max_light_lines(0).y_labels(5);
    mesh.y_label_formatter(&whole).label_style(("sans-serif", 14)).draw().unwrap();
    for ((_, label, colour), rates) in LANES.into_iter().zip(curves) {
        let step = |(bin, rate): (usize, f64)| [bin, bin + 1].map(|edge| (FROM_S + edge as f64 * BIN_S, rate));
        let (points, style) =
            (rates.into_iter().enumerate().flat_map(step).collect::<Vec<_>>(), colour.stroke_width(2));
        let series = chart.draw_series([PathElement::new(points, style)]).unwrap();
        series.label(label).legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::MiddleRight)
        .label_font(("sans-serif", 14))
        .background_style(WHITE)
        .draw()
        .unwrap();
}
