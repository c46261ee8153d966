//! Draws the course of a soak.

use std::path::PathBuf;

use integration_tests::plot::{self, OURS, Page};
use plotters::prelude::*;

use crate::Sample;

pub fn draw(samples: &[Sample]) -> PathBuf {
    let curves: [(_, Vec<_>); 4] = [
        ("switches completed", samples.iter().map(|sample| sample.switches as f64).collect()),
        ("faults", (1..=samples.len()).map(|faults| faults as f64).collect()),
        ("MiB of the oldest replica", samples.iter().map(|sample| sample.mib).collect()),
        ("its threads", samples.iter().map(|sample| sample.threads).collect()),
    ];
    let minutes: Vec<_> = samples.iter().map(|sample| sample.at.as_secs_f64() / 60.0).collect();
    plot::page("soak", (880, 200), |page| {
        for (panel, (title, figures)) in page.split_evenly((1, curves.len())).iter().zip(curves) {
            draw_curve(panel, title, &minutes, figures);
        }
    })
}

fn draw_curve(panel: &Page, title: &str, minutes: &[f64], figures: Vec<f64>) {
    let [end, top] = [minutes, &figures].map(|all| all.iter().copied().fold(1.0, f64::max));
    let mut builder = ChartBuilder::on(panel);
    builder.caption(title, ("sans-serif", 15)).margin(8).x_label_area_size(38).y_label_area_size(32);
    let mut chart = builder.build_cartesian_2d(0.0..end, 0.0..top * 1.15).unwrap();
    let whole = |figure: &f64| format!("{figure:.0}");
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("minutes").max_light_lines(0).x_labels(4).y_labels(5).label_style(("sans-serif", 14));
    mesh.x_label_formatter(&whole).y_label_formatter(&whole).draw().unwrap();
    let points: Vec<_> = minutes.iter().copied().zip(figures).collect();
    chart.draw_series([PathElement::new(points, OURS.stroke_width(2))]).unwrap();
}
