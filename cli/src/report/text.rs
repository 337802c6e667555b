//! The report as a table, and as JSON.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Value, json};

use super::{Figures, Report, or_entry};
use crate::listing::Place;

pub const HEADINGS: [&str; 10] = [
    "target",
    "registers",
    "scalar",
    "shared",
    "local",
    "spills",
    "occupancy",
    "bounds checks",
    "flat",
    "unscalarised",
];

pub fn cells(figures: &Figures) -> [String; 10] {
    let known = |number: Option<u32>| number.map_or("-".into(), |number| number.to_string());
    let usage = figures.usage;
    let occupancy = usage.map(|usage| usage.occupancy);
    [
        figures.isa.to_string(),
        known(usage.map(|usage| usage.registers)),
        known(usage.and_then(|usage| usage.scalar_registers)),
        figures.shared_bytes.to_string(),
        known(usage.map(|usage| usage.local_bytes)),
        known(usage.map(|usage| usage.spill_bytes)),
        occupancy.map_or("-".into(), |[waves, most]| format!("{waves}/{most}")),
        figures.bounds_checks.len().to_string() + if figures.has_proved_binary { "*" } else { "" },
        figures.flat_accesses.len().to_string(),
        known(figures.unscalarised.as_ref().map(|all| all.len() as u32)),
    ]
}

/// Each finding once, with the targets that have it.
pub fn findings(report: &Report<'_>) -> Vec<String> {
    let mut found = BTreeMap::<_, Vec<String>>::new();
    for figures in &report.binaries {
        let plain = [
            (&figures.bounds_checks, "a bounds check"),
            (&figures.flat_accesses, "a flat access"),
        ];
        let plain = plain
            .into_iter()
            .flat_map(|(places, what)| places.iter().map(move |place| (place, what.to_owned())));
        let vectored = figures.unscalarised.iter().flatten();
        let vectored = vectored.map(|entry| {
            (
                &entry.place,
                format!("a uniform {}: {}", entry.instruction, entry.reason),
            )
        });
        for finding in plain.chain(vectored) {
            let isas = found.entry(finding).or_default();
            isas.push(figures.isa.to_string());
            isas.dedup();
        }
    }
    let lines = found.into_iter();
    lines
        .map(|((place, what), isas)| format!("{}: {what} ({})", or_entry(place), isas.join(", ")))
        .collect()
}

pub fn footnotes(reports: &[Report<'_>]) -> impl Iterator<Item = &'static str> {
    let any = |holds: fn(&Figures) -> bool| {
        reports
            .iter()
            .flat_map(|report| &report.binaries)
            .any(holds)
    };
    let notes = [
        (
            any(|figures| figures.has_proved_binary),
            "* A launch whose arguments pass a test runs a second binary, with fewer checks or 32-bit indices.",
        ),
        (
            any(|figures| figures.usage.is_none()),
            "NVIDIA's driver allocates the registers of PTX. With ptxas on PATH, they are given too.",
        ),
    ];
    notes.into_iter().filter(|note| note.0).map(|note| note.1)
}

pub fn table(reports: &[Report<'_>]) -> String {
    let mut out = String::new();
    for report in reports {
        _ = writeln!(
            out,
            "{}, in blocks of {}",
            report.named.path, report.threads
        );
        for row in [HEADINGS.map(String::from)]
            .into_iter()
            .chain(report.binaries.iter().map(cells))
        {
            _ = write!(out, "  {:7}", row[0]);
            for (cell, heading) in row.iter().zip(HEADINGS).skip(1) {
                _ = write!(out, "  {cell:>0$}", heading.len().max(5));
            }
            out.push('\n');
        }
        out.extend(
            findings(report)
                .iter()
                .map(|finding| format!("  {finding}\n")),
        );
        out.push('\n');
    }
    out.extend(footnotes(reports).map(|note| format!("{note}\n")));
    out
}

fn place(place: &Option<Place>) -> Value {
    let place = place.as_ref();
    json!({"file": place.map(|place| &*place.file), "line": place.map(|place| place.line)})
}

pub fn json(reports: &[Report<'_>]) -> String {
    let binary = |figures: &Figures| {
        let usage = figures.usage;
        let unscalarised = figures.unscalarised.as_ref().map(|entries| {
            let entries = entries.iter().map(|entry| {
                json!({
                    "at": place(&entry.place),
                    "instruction": entry.instruction,
                    "reason": entry.reason,
                })
            });
            Value::from_iter(entries)
        });
        json!({
            "target": figures.isa.to_string(),
            "registers": usage.map(|usage| usage.registers),
            "scalar_registers": usage.and_then(|usage| usage.scalar_registers),
            "shared_bytes": figures.shared_bytes,
            "local_bytes": usage.map(|usage| usage.local_bytes),
            "spill_bytes": usage.map(|usage| usage.spill_bytes),
            "resident_waves": usage.map(|usage| usage.occupancy[0]),
            "most_waves": usage.map(|usage| usage.occupancy[1]),
            "bounds_checks": Value::from_iter(figures.bounds_checks.iter().map(place)),
            "has_proved_binary": figures.has_proved_binary,
            "flat_accesses": Value::from_iter(figures.flat_accesses.iter().map(place)),
            "unscalarised": unscalarised,
        })
    };
    let kernels = reports.iter().map(|report| {
        let binaries = Value::from_iter(report.binaries.iter().map(binary));
        json!({"path": report.named.path, "threads": report.threads, "binaries": binaries})
    });
    format!(
        "{:#}\n",
        json!({"version": 1, "kernels": Value::from_iter(kernels)})
    )
}
