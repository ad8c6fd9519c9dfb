//! The page itself: styles, scripts and data in one file.

use std::io::Write;

use crate::error::Result;

macro_rules! assets {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../assets/", $name)), "\n"),+) };
}

const STYLES: &str = assets!("vendor/uPlot.min.css", "page.css");
const CHARTING: &str = assets!("vendor/uPlot.iife.min.js", "vendor/d3.min.js", "vendor/d3-flamegraph.umd.min.js");
const OWN: &str = assets!("common.js", "tables.js", "timeline.js", "selection.js", "flames.js", "page.js");
/// The page may load nothing and send nothing, whatever is in it.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

/// `data` is JSON.
pub fn write(out: &mut dyn Write, title: &str, data: &str) -> Result<()> {
    // With no `<` in it, nothing in the data can end its element. Scripts put it on the page only as text.
    let data = data.replace('<', "\\u003c");
    let title = title.replace('&', "&amp;").replace('<', "&lt;");
    Ok(write!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{STYLES}</style>
<body>
<noscript>This report is drawn by its own scripts. Allow them, or use <code>--format markdown</code>.</noscript>
<script type="application/json" id="data">{data}</script>
<script>/* uPlot: MIT licence, © Leon Sorokin. D3: ISC licence, © Mike Bostock. d3-flame-graph: Apache-2.0, © Martin Spier. */
{CHARTING}</script>
<script type="module">{OWN}</script>
</html>
"#
    )?)
}
