//! Tables in Markdown: printing one a row at a time, and reading columns back.

use std::fmt::Display;

use anyhow::{Context, Result};

/// The name of the row that sums up a table of ratios.
pub const MEAN: &str = "geometric mean";

/// A table whose first column has names, and whose others have figures.
pub struct Table {
    widths: Vec<usize>,
    /// All that has been printed.
    pub markdown: String,
}

impl Table {
    /// Prints the headings.
    pub fn new(names: &str, columns: &[impl AsRef<str>]) -> Self {
        let widths = columns.iter().map(|column| column.as_ref().len().max(9)).collect();
        let mut table = Self { widths, markdown: String::new() };
        table.row(names, columns.iter().map(AsRef::as_ref));
        table.row("---", columns.iter().map(|_| "---:"));
        table
    }

    /// Prints a row.
    pub fn row(&mut self, name: &str, cells: impl IntoIterator<Item = impl Display>) {
        let cells = cells.into_iter().zip(&self.widths).map(|(cell, width)| format!(" {cell:>width$} |"));
        let line = format!("| {name:17} |{}\n", cells.collect::<String>());
        print!("{line}");
        self.markdown += &line;
    }

    /// Prints the geometric means of `rows`, which are the figures of the last columns.
    pub fn means(&mut self, rows: &[Vec<f64>]) {
        let count = rows.first().map_or(0, Vec::len);
        let logarithms = |column: usize| rows.iter().map(move |row| row[column].ln());
        let mean = |column| ratio((logarithms(column).sum::<f64>() / rows.len() as f64).exp());
        let blanks = vec![String::new(); self.widths.len() - count];
        self.row(MEAN, blanks.into_iter().chain((0..count).map(mean)));
    }
}

/// How a ratio is written.
pub fn ratio(value: f64) -> String {
    format!("{value:.2}")
}

/// The name and the figures of each row, in the first table of `markdown` that has all these lower-case `headings`.
pub fn read<const N: usize>(markdown: &str, headings: [&str; N]) -> Result<Vec<(String, [f64; N])>> {
    let mut lines = markdown.lines().map(cells);
    let find = |line: Vec<&str>| -> Option<Vec<usize>> {
        headings.iter().map(|heading| line.iter().position(|cell| cell.to_lowercase() == *heading)).collect()
    };
    let columns = lines.find_map(find).with_context(|| format!("no table has the columns {headings:?}"))?;
    let row = |line: Vec<&str>| {
        let figures: Vec<f64> = columns.iter().filter_map(|&column| line.get(column)?.parse().ok()).collect();
        let figures = figures.try_into().ok().with_context(|| format!("`{}` lacks a figure", line[0]))?;
        Ok((line[0].to_owned(), figures))
    };
    lines.skip(1).take_while(|line| !line.is_empty()).map(row).collect()
}

/// The cells of a line, without emphasis. A line outside a table has none.
fn cells(line: &str) -> Vec<&str> {
    let row = line.strip_prefix('|').into_iter().flat_map(|row| row.split('|'));
    row.map(|cell| cell.trim_matches([' ', '*', '`'])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_table_reads_back() {
        let mut table = Table::new("program", &["seconds", "faster"]);
        table.row("a", [1, 2]);
        table.row("b", [1, 8]);
        table.means(&[vec![2.0], vec![8.0]]);
        let expected = [("a".into(), [2.0]), ("b".into(), [8.0]), (MEAN.into(), [4.0])];
        assert_eq!(read(&table.markdown, ["faster"]).unwrap(), expected);
        assert!(read(&table.markdown, ["seconds"]).is_err());
    }

    #[test]
    fn a_table_is_found_among_prose() {
        let page = "faster\n\n| Name | Faster |\n| --- | --- |\n| **a** | **2.5** |\n\n| b | 1 |\n";
        assert_eq!(read(page, ["faster"]).unwrap(), [("a".into(), [2.5])]);
    }
}
