//! The committed counts, which no change may raise unnoticed.

use crate::measure::{Comparison, Contest};
use anyhow::{Context, Result, ensure};
use isowave_bench::inspect::Figures;
use std::collections::BTreeMap;
use std::fs;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/record.txt");
const COMMAND: &str = "cargo run -p isowave-bench -- --record";
const COUNTS: [&str; 4] = ["executed", "static", "registers", "spilled"];

/// Each binary's counts, by target, twin and variant.
#[derive(Default)]
pub struct Record(BTreeMap<String, Vec<u64>>);

impl Record {
    pub fn add(&mut self, contest: &Contest, c: &Comparison) {
        let variants = [
            ("unchecked", c.unchecked),
            ("safe", c.safe),
            ("fallback", c.fallback),
        ];
        for (variant, m) in variants {
            let counts = vec![m.executed, m.instructions, m.registers, m.spill_bytes];
            (self.0).insert(format!("{} {} {variant}", contest.name, c.name), counts);
        }
    }

    pub fn add_unexecuted(&mut self, contest: &Contest, name: &str, f: &Figures) {
        let counts = vec![0, f.instructions, f.registers, f.spill_bytes];
        self.0.insert(format!("{} {name}", contest.name), counts);
    }

    fn parse(text: &str) -> Result<Self> {
        let entry = |line: &str| {
            let (key, counts) = line.split_once(':')?;
            let counts = counts.split_whitespace().map(|count| count.parse().ok());
            let counts: Vec<_> = counts.collect::<Option<_>>()?;
            (counts.len() == COUNTS.len()).then(|| (key.to_owned(), counts))
        };
        let lines = text.lines().filter(|line| !line.starts_with('#'));
        let entries = lines.map(|line| entry(line).with_context(|| format!("bad line `{line}`")));
        Ok(Self(entries.collect::<Result<_>>()?))
    }

    pub fn write(&self) -> Result<()> {
        let mut text = format!("# Written by `{COMMAND}`.\n# {}\n", COUNTS.join(", "));
        for (key, counts) in &self.0 {
            let counts: Vec<_> = counts.iter().map(u64::to_string).collect();
            text += &format!("{key}: {}\n", counts.join(" "));
        }
        fs::write(PATH, text).with_context(|| format!("cannot write {PATH}"))
    }

    fn regressions(&self, recorded: &Record) -> Vec<String> {
        let mut found = Vec::new();
        for (key, counts) in &self.0 {
            let Some(before) = recorded.0.get(key) else {
                found.push(format!("{key}: not in the record"));
                continue;
            };
            for ((name, now), before) in COUNTS.iter().zip(counts).zip(before) {
                if now > before {
                    found.push(format!("{key}: {name} rose from {before} to {now}"));
                }
            }
        }
        found
    }

    pub fn check(&self) -> Result<()> {
        let text = fs::read_to_string(PATH).with_context(|| format!("cannot read {PATH}"))?;
        let found = self.regressions(&Self::parse(&text).context(PATH)?);
        ensure!(
            found.is_empty(),
            "{}\nIf that is intended, run `{COMMAND}` and commit the record.",
            found.join("\n")
        );
        println!("No count is above the record.");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rise_or_a_gap_is_a_regression() -> Result<()> {
        let recorded = Record::parse("# note\r\na: 10 5 8 0\r\nb: 10 5 8 0\r\n")?;
        let now = Record::parse("a: 9 5 8 0\nb: 9 5 9 0\nc: 1 1 1 0\n")?;
        let expected = ["b: registers rose from 8 to 9", "c: not in the record"];
        assert_eq!(now.regressions(&recorded), expected);
        assert!(Record::parse("a: 1 2").is_err());
        Ok(())
    }
}
