//! `--report`: one page with its style, script and data inside it, so that it works offline.

use std::io::{self, Write};

use midge_driver::Statistics;
use serde_json::json;

use super::history::History;
use crate::timing::Timings;

const PAGE: &str = include_str!("report.html");
const STYLE: &str = include_str!("report.css");
const SCRIPTS: [&str; 2] = [include_str!("drawing.js"), include_str!("report.js")];

/// Writes the page for a run on the input called `name`.
pub fn write(
    name: &str,
    history: &History,
    timings: &Timings,
    statistics: &Statistics,
    out: &mut impl Write,
) -> io::Result<()> {
    let data = json!({
        "input": name,
        "functions": history.take(),
        "timings": timings.to_json(),
        "counts": statistics.rows(),
    });
    // Without any `<`, nothing from the input can end the element. The script shows it all as text.
    let data = data.to_string().replace('<', r"\u003c");
    write!(
        out,
        "{PAGE}<style>\n{STYLE}</style>\n<script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script>\n{}</script>\n",
        SCRIPTS.concat()
    )
}
