//! The table of main loops. Its copy in `docs/matrix.md` is the record that no count may rise above.

use super::{Comparison, in_bench};
use crate::{row, table};
use anyhow::{Context, Result, ensure};
use isowave_baselines::Isa;
use std::fs;

const PAGE: &str = "../docs/matrix.md";
const HEAD: &str = "| Kernel | Target | Instructions | C++ | Ratio | Goal | Matrix instructions | Registers | C++ |";
const COMMAND: &str = "cargo run -p isowave-bench -- --matrix --record";

impl Comparison {
    /// For the same matrix instructions, in case one compiler has unrolled the loop.
    fn ratio(&self) -> f64 {
        let [ours, peer] = [&self.ours, &self.peer];
        (ours.instructions * peer.products) as f64 / (peer.instructions * ours.products) as f64
    }

    fn goal(&self) -> f64 {
        if self.isa == Isa::Ptx { 1.05 } else { 1.10 }
    }

    fn cells(&self) -> Vec<String> {
        let (entry, ours, peer) = (&self.entry, &self.ours, &self.peer);
        let verdict = if self.ratio() <= self.goal() {
            "met"
        } else {
            "MISSED"
        };
        row![
            entry.kernel,
            entry.chip,
            ours.instructions,
            peer.instructions,
            format!("{:.2}", self.ratio()),
            format!("{:.2}, {verdict}", self.goal()),
            format!("{} {}", ours.products, entry.opcodes[0]),
            ours.registers,
            peer.registers,
        ]
    }

    /// How this is worse than its row of `page`, if it is.
    fn regression(&self, page: &str) -> Option<String> {
        let (name, now) = (self.cells()[..2].join(" | "), self.ours.instructions);
        let start = format!("| {name} |");
        let Some(rest) = page.lines().find_map(|line| line.strip_prefix(&start)) else {
            return Some(format!("{name}: not in the record"));
        };
        let before = rest.split('|').next().unwrap_or_default().trim();
        if !before.parse().is_ok_and(|before: usize| now <= before) {
            return Some(format!("{name}: the main loop went from {before} to {now}"));
        }
        (self.ratio() > self.goal() && !rest.contains("MISSED"))
            .then(|| format!("{name}: the goal is no longer met"))
    }
}

pub fn print(comparisons: &[Comparison]) {
    let head = HEAD.trim_matches('|').split('|');
    let mut rows = vec![head.map(|cell| cell.trim().to_owned()).collect()];
    rows.extend(comparisons.iter().map(Comparison::cells));
    let table = table::render(&rows);
    println!("\nMain loops of the matrix kernels, counted without a GPU\n{table}");
}

fn page() -> Result<String> {
    let text = fs::read_to_string(in_bench(PAGE)).context("cannot read docs/matrix.md")?;
    Ok(text.replace("\r\n", "\n"))
}

pub fn check(comparisons: &[Comparison]) -> Result<()> {
    let page = page()?;
    let found: Vec<_> = (comparisons.iter().filter_map(|c| c.regression(&page))).collect();
    ensure!(
        found.is_empty(),
        "{}\nIf that is intended, run `{COMMAND}` and commit docs/matrix.md.",
        found.join("\n")
    );
    println!("No main loop is longer than in docs/matrix.md.");
    Ok(())
}

pub fn record(comparisons: &[Comparison]) -> Result<()> {
    let page = page()?;
    let (before, rest) = page
        .split_once(HEAD)
        .context("docs/matrix.md lacks the table")?;
    let after = rest.split_once("\n\n").map_or("", |(_, after)| after);
    let line = |c: &Comparison| format!("| {} |\n", c.cells().join(" | "));
    let rows: String = comparisons.iter().map(line).collect();
    let text = format!("{before}{HEAD}\n|---|---|--:|--:|--:|---|--:|--:|--:|\n{rows}\n{after}");
    fs::write(in_bench(PAGE), text).context("cannot write docs/matrix.md")
}

#[cfg(test)]
mod tests {
    use super::super::{Count, entries};
    use super::*;

    #[test]
    fn a_longer_loop_or_a_lost_goal_is_a_regression() {
        let regresses = |ours, peer, page| {
            let count = |instructions| Count {
                instructions,
                products: 64,
                registers: 200,
            };
            let comparison = Comparison {
                entry: entries(Isa::Ptx).remove(0),
                isa: Isa::Ptx,
                ours: count(ours),
                peer: count(peer),
            };
            comparison.regression(page).is_some()
        };
        let page = "| gemm | sm_80 | 120 | 118 | 1.02 | 1.05, met |";
        assert!(!regresses(120, 118, page) && !regresses(119, 118, page));
        assert!(regresses(121, 118, page) && regresses(120, 110, page) && regresses(1, 1, ""));
    }
}
