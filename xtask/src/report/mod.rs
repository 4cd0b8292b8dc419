//! The page that `--report` writes, as a browser shows it.
//!
//! `probe.js` is added to the page. It uses the page as a reader would, and leaves a verdict on each of its claims.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{checks, process, workspace};

/// A name that would run a script if the page took it for markup.
const HOSTILE: &str = "</script><!--<img src=x onerror=document.title=0>&amp;";

/// No window and no network; the page is printed once it has loaded.
const BROWSER: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--user-data-dir=profile",
    "--window-size=1600,900",
    "--dump-dom",
];

/// Opens one report, and checks each claim about it.
pub fn run(midge: &Path) -> Result<()> {
    let (shell, _scratch) = workspace::scratch()?;
    shell.write_file("input.ll", include_str!("input.ll").replace("HOSTILE", HOSTILE))?;
    process::run(cmd!(shell, "{midge} opt input.ll -o out.ll --report report.html"))?;
    let name = serde_json::to_string(HOSTILE)?.replace('<', r"\u003c");
    let probe = format!("<script>const HOSTILE = {name};\n{}</script>", include_str!("probe.js"));
    shell.write_file("probed.html", shell.read_file("report.html")? + &probe)?;

    let claims = Vec::from_iter(verdicts(&shell, "probed.html")?);
    checks::run_each("report", &claims, "", |_, verdict| {
        ensure!(verdict == "true", "the probe gave {verdict}");
        Ok(())
    })
}

fn verdicts(shell: &Shell, page: &str) -> Result<BTreeMap<String, String>> {
    // Chromium refuses to start its sandbox for root.
    let as_root = (process::read(cmd!(shell, "id -u"))?.trim() == "0").then_some("--no-sandbox");
    let page = shell.current_dir().join(page);
    let shown = process::read(cmd!(shell, "chromium {BROWSER...} {as_root...} file://{page}"))?;
    let found = shown.rsplit_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    Ok(serde_json::from_str(found.context("the probe did not finish")?.0)?)
}
