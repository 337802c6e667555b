//! Rewrites the tables and the chart of `docs/performance.md`.

use crate::measure::{Comparison, Contest};
use crate::report::{against_peer, cost_of_fallback, cost_of_safety, cycles, goals, mean};
use anyhow::{Context, Result};
use std::fs;
use std::path::Path;

const START: &str = "<!-- Written by `isowave-bench --record`, from here -->\n";
const END: &str = "<!-- to here. -->\n";
const COLOURS: [&str; 4] = ["#009e73", "#d55e00", "#0072b2", "#e69f00"];

/// Each target's comparisons, of the same twins in the same order.
pub type Results<'a> = [(&'a Contest, Vec<Comparison>)];

fn line(first: &str, cells: impl Iterator<Item = String>) -> String {
    cells.fold(format!("| {first} |"), |line, cell| {
        format!("{line} {cell} |")
    }) + "\n"
}

fn tables(results: &Results) -> String {
    let names = || results.iter().map(|(contest, _)| contest.name);
    let ratios = |ratio: &dyn Fn(&[Comparison]) -> f64| {
        let cells = results.iter().map(|(_, all)| ratio(all));
        let cell = |ratio: f64| {
            if ratio.is_nan() {
                "-".into()
            } else {
                format!("{ratio:.2}")
            }
        };
        cells.map(cell).collect::<Vec<_>>().into_iter()
    };
    let peers = results
        .iter()
        .map(|(c, _)| format!("{} / {}", c.name, c.peer));
    let mut text = line(
        "Kernel",
        peers.chain(names().map(|name| format!("Safe, {name}"))),
    );
    text += &format!("|---|{}\n", "--:|".repeat(2 * results.len()));
    for (at, comparison) in results[0].1.iter().enumerate() {
        let ours = ratios(&|all| against_peer(&all[at]));
        text += &line(
            comparison.name,
            ours.chain(ratios(&|all| cost_of_safety(&all[at]))),
        );
    }
    let means = [against_peer, cost_of_safety].map(|ratio| ratios(&|all| mean(all, ratio)));
    text += &line("**Geometric mean**", means.into_iter().flatten());
    let means = [cycles, cost_of_fallback].map(|ratio| ratios(&|all| mean(all, ratio)));
    text += &line(
        "The same for modelled cycles, and for the fallback",
        means.into_iter().flatten(),
    );

    text += "\n";
    text += &line("Goal", names().map(String::from));
    text += &format!("|---|{}\n", "---|".repeat(results.len()));
    let all: Vec<_> = results
        .iter()
        .map(|(contest, all)| goals(contest, all))
        .collect();
    for (at, goal) in all[0].iter().enumerate() {
        let verdicts = all
            .iter()
            .map(|goals| match (&goals[at].figure, goals[at].met) {
                (None, _) => "-".into(),
                (Some(figure), true) => figure.clone(),
                (Some(figure), false) => format!("**Missed:** {figure}"),
            });
        text += &line(goal.what, verdicts);
    }
    text
}

/// A bar for each twin and target, from the C++ compiler's count to ours.
fn chart(results: &Results) -> String {
    let (top, row, parity, scale) = (56, 26, 440.0, 600.0);
    let bottom = top + row * results[0].1.len();
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='720' height='{}' font-family='sans-serif' \
         font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n<text x='10' y='18' \
         font-weight='bold'>Instructions, unchecked twin / C++ (lower is better; not from a \
         GPU)</text>\n",
        bottom + 24
    );
    let place = |ratio: f64| (parity + scale * (ratio - 1.0)).clamp(120.0, 715.0);
    for tenths in 5..=14 {
        let (ratio, y) = (f64::from(tenths) / 10.0, bottom + 16);
        let (x, colour) = (place(ratio), if tenths == 10 { "black" } else { "#ddd" });
        svg += &format!(
            "<path d='M{x:.0} {top}V{bottom}' stroke='{colour}'/><text x='{x:.0}' y='{y}' \
             text-anchor='middle'>{ratio:.1}</text>\n"
        );
    }
    for (at, comparison) in results[0].1.iter().enumerate() {
        let y = top + row * at + 16;
        svg += &format!("<text x='10' y='{y}'>{}</text>\n", comparison.name);
    }
    for (series, ((contest, all), colour)) in results.iter().zip(COLOURS).enumerate() {
        let (x, name, peer) = (140 + 140 * series, contest.name, contest.peer);
        svg += &format!("<g fill='{colour}'><text x='{x}' y='42'>■ {name} / {peer}</text>\n");
        for (at, comparison) in all.iter().enumerate() {
            let (end, y) = (
                place(against_peer(comparison)),
                top + row * at + 5 * series + 3,
            );
            let (x, width) = (end.min(parity), (end - parity).abs().max(1.0));
            svg += &format!("<rect x='{x:.0}' y='{y}' width='{width:.0}' height='5'/>\n");
        }
        svg += "</g>\n";
    }
    svg + "</svg>\n"
}

pub fn rewrite(results: &Results) -> Result<()> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/performance.md");
    let attempt = || {
        let text = fs::read_to_string(&page)?.replace("\r\n", "\n");
        let (before, rest) = text.split_once(START).context("no start marker")?;
        let (_, after) = rest.split_once(END).context("no end marker")?;
        let tables = tables(results);
        fs::write(&page, format!("{before}{START}\n{tables}\n{END}{after}"))?;
        anyhow::Ok(fs::write(page.with_extension("svg"), chart(results))?)
    };
    attempt().with_context(|| format!("cannot rewrite {}", page.display()))
}
