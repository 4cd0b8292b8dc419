//! The comparison's table as a picture: a row for each program, and two panels of bars.
//!
//! Each bar starts at the line for `opt -O2`. There is no background, and the colours are of middle lightness, so
//! that they show on light pages and on dark ones.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::table::{self, MEAN};

const STYLE: &str = "text{font:13px system-ui,sans-serif;fill:#747c86;text-anchor:middle}\
    .name,.figure{text-anchor:end}.strong{font-weight:600}line{stroke:#747c86}.grid{opacity:.25}\
    .better{fill:#3987d6}.worse{fill:#d9772b}";

const WIDTH: f64 = 760.0;
const TOP: f64 = 50.0;
const ROW: f64 = 20.0;
const NAMES_END: f64 = 130.0;
const PANEL_WIDTH: f64 = 230.0;

/// One column of the table, and how to draw it.
struct Panel {
    column: &'static str,
    title: &'static str,
    left: f64,
    /// The distance between lines of the grid, unless that would give too many.
    step: f64,
    decimals: usize,
    is_better: fn(f64) -> bool,
}

const PANELS: [Panel; 2] = [
    Panel {
        column: "faster",
        title: "Speed of the optimiser (higher is better)",
        left: 190.0,
        step: 10.0,
        decimals: 1,
        is_better: |ratio| ratio >= 1.0,
    },
    Panel {
        column: "run time",
        title: "Run time of its code (lower is better)",
        left: 505.0,
        step: 0.1,
        decimals: 2,
        is_better: |ratio| ratio <= 1.0,
    },
];

/// Draws the first table in `markdown` that has the panels' columns.
pub fn write(markdown: &str, path: &Path) -> Result<()> {
    std::fs::write(path, draw(markdown)?).with_context(|| format!("cannot write {}", path.display()))
}

fn draw(markdown: &str) -> Result<String> {
    let rows = table::read(markdown, PANELS.map(|panel| panel.column))?;
    let are_ratios = rows.iter().flat_map(|row| row.1).all(|ratio| ratio.is_normal() && ratio > 0.0);
    ensure!(are_ratios && !rows.is_empty(), "the table must have rows of positive ratios");
    let weight = |name: &str| if name.eq_ignore_ascii_case(MEAN) { " strong" } else { "" };
    let height = middle(rows.len()) + ROW;
    let mut parts = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}">"#),
        format!("<title>midge beside opt -O2</title><style>{STYLE}</style>"),
    ];
    for (row, (name, _)) in rows.iter().enumerate() {
        parts.push(text(NAMES_END, middle(row), &format!("name{}", weight(name)), name));
    }
    for (index, panel) in PANELS.iter().enumerate() {
        let bars: Vec<_> = rows.iter().map(|(name, ratios)| (ratios[index], weight(name))).collect();
        parts.extend(panel.draw(&bars));
    }
    Ok(parts.join("\n") + "\n</svg>\n")
}

impl Panel {
    /// Draws each ratio, with its figure in the given class.
    fn draw(&self, bars: &[(f64, &str)]) -> Vec<String> {
        let (least, most) =
            bars.iter().fold((1.0, 1.0), |(least, most), bar| (bar.0.min(least), bar.0.max(most)));
        let step = self.step * ((most - least) / self.step / 5.0).ceil().max(1.0);
        let (first, last) = ((least / step).floor(), (most / step).floor() + 1.0);
        let x = |ratio: f64| self.left + (ratio / step - first) / (last - first) * PANEL_WIDTH;
        let bottom = middle(bars.len()) - ROW / 2.0;
        let line = |x: f64, class| {
            format!(r#"<line class="{class}" x1="{x:.1}" x2="{x:.1}" y1="{TOP}" y2="{bottom}"/>"#)
        };

        let mut parts = vec![text(self.left + PANEL_WIDTH / 2.0 - 20.0, 12.0, "strong", self.title)];
        for tick in (first as u32..=last as u32).map(|tick| f64::from(tick) * step) {
            parts.push(line(x(tick), "grid"));
            parts.push(text(x(tick), bottom + 12.0, "tick", &format!("{tick:.*}", self.decimals - 1)));
        }
        for (row, &(ratio, weight)) in bars.iter().enumerate() {
            let class = if (self.is_better)(ratio) { "better" } else { "worse" };
            let (left, width, y) = (x(ratio.min(1.0)), (x(ratio) - x(1.0)).abs(), middle(row));
            let top = y - 6.0;
            parts.push(format!(
                r#"<rect class="{class}" x="{left:.1}" y="{top}" width="{width:.1}" height="12"/>"#
            ));
            parts.push(text(
                self.left - 10.0,
                y,
                &format!("figure{weight}"),
                &format!("{ratio:.*}", self.decimals),
            ));
        }
        parts.extend([line(x(1.0), "reference"), text(x(1.0), TOP - 11.0, "tick", "opt -O2 = 1")]);
        parts
    }
}

/// How far down the middle of a row is.
fn middle(row: usize) -> f64 {
    TOP + ROW * (row as f64 + 0.5)
}

fn text(x: f64, middle: f64, class: &str, content: &str) -> String {
    let (y, content) = (middle + 4.5, content.replace('&', "&amp;").replace('<', "&lt;"));
    format!(r#"<text class="{class}" x="{x:.1}" y="{y}">{content}</text>"#)
}

#[cfg(test)]
mod tests {
    const HEADINGS: &str = "| program | faster | run time |\n| --- | --- | --- |\n";

    #[test]
    fn each_ratio_has_a_bar() {
        let svg = super::draw(&format!("{HEADINGS}| a<b | 20 | 0.9 |\n| c | 30 | 1.1 |")).unwrap();
        let counts = [r#""better""#, r#""worse""#, "a&lt;b"].map(|part| svg.matches(part).count());
        assert_eq!(counts, [3, 1, 1]);
    }

    #[test]
    fn only_ratios_are_drawn() {
        for rows in ["", "| a | inf | 1 |", "| a | 20 | -1 |", "| a | 20 |"] {
            assert!(super::draw(&format!("{HEADINGS}{rows}")).is_err(), "{rows}");
        }
    }
}
