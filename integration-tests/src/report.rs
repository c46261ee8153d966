//! Runs contenders in turn, round after round, and tables the medians with their spread.

use std::fmt;

use crate::{measure, plot};

const ROUNDS: usize = 3;

pub struct Report {
    pub title: String,
    pub columns: Vec<&'static str>,
    /// For each contender and column, the figure of every round.
    pub rows: Vec<(String, Vec<Vec<f64>>)>,
}

pub struct Spread {
    pub least: f64,
    pub median: f64,
    pub most: f64,
}

/// `ROUNDS` in the environment, or else three.
pub fn rounds() -> usize {
    let given = std::env::var("ROUNDS").map(|text| text.parse().ok().filter(|&count| count > 0));
    given.map_or(ROUNDS, |count| count.expect("ROUNDS should be a number above 0"))
}

impl Report {
    pub fn new(title: impl Into<String>, columns: &[&'static str]) -> Self {
        Report { title: title.into(), columns: columns.to_vec(), rows: Vec::new() }
    }

    /// Has `round` add one figure to each cell, as often as there are rounds.
    pub fn repeat(mut self, mut round: impl FnMut(&mut Report)) -> Self {
        eprintln!("{}: {}", self.title, self.columns.join(" | "));
        (0..rounds()).for_each(|_| round(&mut self));
        self
    }

    /// Prints the table, and draws it in `target/plots/NAME.svg`.
    pub fn publish(&self, name: &str) {
        println!("\n{self}\n{}\n", plot::bars(name, self).display());
    }

    pub fn add(&mut self, contender: &str, figures: &[f64]) {
        assert_eq!(figures.len(), self.columns.len());
        eprintln!("  {contender}: {}", figures.iter().map(|&figure| number(figure)).collect::<Vec<_>>().join(" | "));
        if self.rows.iter().all(|(name, _)| name != contender) {
            self.rows.push((contender.into(), vec![Vec::new(); figures.len()]));
        }
        let cells = self.rows.iter_mut().filter(|(name, _)| name == contender).flat_map(|(_, cells)| cells);
        cells.zip(figures).for_each(|(cell, &figure)| cell.push(figure));
    }
}

impl Spread {
    pub fn of(figures: &[f64]) -> Self {
        let all = || figures.iter().copied();
        Spread {
            least: all().fold(f64::MAX, f64::min),
            median: measure::median(all()),
            most: all().fold(0.0, f64::max),
        }
    }
}

/// Three significant digits at most, since no figure here is good for more.
pub fn number(figure: f64) -> String {
    match figure {
        ..0.005 => "0".into(),
        ..9.995 => format!("{figure:.2}"),
        ..99.95 => format!("{figure:.1}"),
        _ => format!("{figure:.0}"),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}. Medians, with the least and the most in brackets.\n", self.title)?;
        writeln!(f, "| | {} |\n|---{}|", self.columns.join(" | "), "|---".repeat(self.columns.len()))?;
        for (contender, cells) in &self.rows {
            write!(f, "| {contender} |")?;
            for Spread { least, median, most } in cells.iter().map(|cell| Spread::of(cell)) {
                match [median, least, most].map(number) {
                    [median, least, most] if least == most => write!(f, " {median} |")?,
                    [median, least, most] => write!(f, " {median} ({least}–{most}) |")?,
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
