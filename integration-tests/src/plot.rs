//! Draws the benchmarks' figures in `target/plots`.

use std::path::PathBuf;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::report::{Report, Spread, number};
use crate::tools;

const NAMES_PX: u32 = 280;
const PANEL_PX: u32 = 200;
const ROW_PX: u32 = 24;
const HEAD_PX: u32 = 34;
pub const OURS: RGBColor = RGBColor(99, 102, 241);
const PEERS: RGBColor = RGBColor(170, 178, 192);
/// How the names of contenders without laneswitch begin.
const PEER_NAMES: [&str; 5] = ["bare", "Kafka Streams", "Flink", "the job", "plain copier"];

pub type Page<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Has `draw` fill a white page of that size in pixels, and gives the path of the file.
pub fn page(name: &str, size: (u32, u32), draw: impl FnOnce(&Page)) -> PathBuf {
    let folder = tools::root().join("target/plots");
    std::fs::create_dir_all(&folder).unwrap();
    let path = folder.join(format!("{name}.svg"));
    let page = SVGBackend::new(&path, size).into_drawing_area();
    page.fill(&WHITE).unwrap();
    draw(&page);
    page.present().unwrap();
    path.clone()
}

/// A panel for each column, with a bar for each median and a line for its spread.
pub(crate) fn bars(name: &str, report: &Report) -> PathBuf {
    let (columns, rows) = (report.columns.len() as u32, report.rows.len() as u32);
    page(name, (NAMES_PX + PANEL_PX * columns, HEAD_PX + ROW_PX * rows + 8), |page| draw_bars(page, report))
}

fn draw_bars(page: &Page, report: &Report) {
    let text = |side| TextStyle::from(("sans-serif", 15)).pos(Pos::new(side, VPos::Center));
    let middle = |row: usize| (HEAD_PX + ROW_PX * row as u32 + ROW_PX / 2) as i32;
    for (row, (name, _)) in report.rows.iter().enumerate() {
        page.draw_text(name, &text(HPos::Right), (NAMES_PX as i32 - 12, middle(row))).unwrap();
    }
    for (column, title) in report.columns.iter().enumerate() {
        let left = (NAMES_PX + PANEL_PX * column as u32) as i32;
        let spreads: Vec<_> = report.rows.iter().map(|(_, cells)| Spread::of(&cells[column])).collect();
        let widest = spreads.iter().map(|spread| spread.most).fold(f64::MIN_POSITIVE, f64::max);
        let x = |figure: f64| left + (figure / widest * f64::from(PANEL_PX - 60)) as i32;
        page.draw_text(title, &text(HPos::Left), (left, HEAD_PX as i32 / 2)).unwrap();
        for (row, ((name, _), Spread { least, median, most })) in report.rows.iter().zip(spreads).enumerate() {
            let (y, colour) =
                (middle(row), if PEER_NAMES.iter().any(|peer| name.starts_with(peer)) { PEERS } else { OURS });
            page.draw(&Rectangle::new([(left, y - 8), (x(median).max(left + 1), y + 8)], colour.filled())).unwrap();
            page.draw(&PathElement::new([(x(least), y), (x(most), y)], BLACK)).unwrap();
            page.draw_text(&number(median), &text(HPos::Left), (x(most) + 6, y)).unwrap();
        }
    }
}
