//! Times a baseline and its twins with device events, once their results have been checked.

use crate::goals::{Timing, answer};
use crate::jobs::is_stand_in;
use anyhow::{Context, Result};
use isowave::__private::Foreign;
use isowave::{Device, Target};
use isowave_baselines::{Arg, Baseline, Expected, Size, Workload};
use isowave_bench::{Resident, TWINS, Twin};
use std::process::Command;

const LABELS: [&str; 3] = ["C++", "unchecked", "checked"];
const ROUNDS: usize = 21;
/// Launches between two events, so that the card never waits for the host.
pub const BATCH: u32 = 10;

/// What `reference` asks of a kernel, with the baseline's results in place of the host's.
fn as_baseline(reference: Vec<Expected>, results: &[Arg]) -> Vec<Expected> {
    let replace = |mut expected: Expected| {
        match &mut expected {
            Expected::Exact { arg, bytes } => *bytes = results[*arg].bytes().to_vec(),
            Expected::Close { arg, values, .. } => {
                let found = results[*arg].values::<f32>();
                *values = found.into_iter().map(f64::from).collect();
            }
        }
        expected
    };
    reference.into_iter().map(replace).collect()
}

fn compile(baseline: &Baseline, card: &Device) -> Result<Vec<u8>> {
    if card.target() == Target::Ptx {
        // As PTX, so that one assembler, the driver's, finishes both sides. `portable.h` needs sm_80.
        let mut nvcc = Command::new("nvcc");
        return Ok(baseline.compile(nvcc.args(["-ptx", "-arch=sm_80"]))?.0);
    }
    let is_there = |clang: &&str| Command::new(clang).arg("--version").output().is_ok();
    let clang = ["clang-22", "amdclang++"].into_iter().find(is_there);
    let clang = clang.context("neither clang-22 nor ROCm's amdclang++ is on PATH")?;
    baseline.build_with(clang, &card.properties().architecture)
}

fn timed_size(card: &Device) -> Size {
    match is_stand_in(card.model()) {
        true => Size::Check,
        false => Size::Time,
    }
}

/// Times two `unchecked` twins, each beside a copy that reads and writes as many bytes in all.
pub fn bandwidth(card: &Device) -> Result<String> {
    let (stream, mut rows) = (card.default_stream(), Vec::new());
    for (name, passes) in [("saxpy", 3), ("copy_vec4", 2)] {
        let twin = TWINS.iter().find(|twin| twin.name == name).context(name)?;
        let workload = twin.baseline().workload(timed_size(card));
        let mut resident = Resident::upload(card, &workload)?;
        let bytes = workload.args[0].bytes().iter().copied().cycle();
        let bytes: Vec<u8> = bytes
            .take(workload.args[0].bytes().len() * passes / 2)
            .collect();
        let (from, mut to) = (card.upload(&bytes)?, card.zeros::<u8>(bytes.len())?);
        let micros = in_turns(2, |side| match side {
            0 => time_batch(card, || twin.unchecked.launch(&mut resident)),
            _ => time_batch(card, || Ok(stream.copy(&from, &mut to)?)),
        })?;
        let timing = Timing {
            name: format!("bandwidth of {name}"),
            operations: None,
            micros: micros[0],
            peer: &Ok(("device copy".to_owned(), micros[1])),
            goal: 95.0,
        };
        rows.push(answer(card, [timing]));
    }
    Ok(rows.join("\t"))
}

/// The median microseconds of one launch: C++, `unchecked`, checked.
pub fn time(card: &Device, twin: &Twin) -> Result<Vec<f64>> {
    let baseline = twin.baseline();
    let foreign = Foreign::load(card, &compile(baseline, card)?, twin.name)?;
    let launch = |side: usize, resident: &mut Resident| match side {
        0 => resident.launch_baseline(&foreign),
        1 => twin.unchecked.launch(resident),
        _ => twin.checked.launch(resident),
    };
    let results = |side: usize, workload: &Workload| {
        let mut resident = Resident::upload(card, workload)?;
        launch(side, &mut resident)?;
        resident.download()
    };
    let check = |side: usize, workload: &Workload, expected: &[Expected]| {
        let checked = results(side, workload).and_then(|after| workload.check(expected, &after));
        checked.context(LABELS[side])
    };

    let small = baseline.workload(Size::Check);
    let reference = baseline.reference(&small);
    (0..3).try_for_each(|side| check(side, &small, &reference))?;

    // At this size the host's reference would take minutes.
    let large = baseline.workload(timed_size(card));
    let expected = as_baseline(reference, &results(0, &large)?);
    (1..3).try_for_each(|side| check(side, &large, &expected).context("at the timed size"))?;

    let mut resident = Resident::upload(card, &large)?;
    in_turns(3, |side| time_batch(card, || launch(side, &mut resident)))
}

/// The microseconds of one launch in a batch, which follows a launch that is not timed.
pub fn time_batch(card: &Device, mut launch: impl FnMut() -> Result<()>) -> Result<f64> {
    launch()?;
    let stream = card.default_stream();
    let start = stream.record()?;
    (0..BATCH).try_for_each(|_| launch())?;
    Ok((stream.record()?.duration_since(&start)? / BATCH).as_secs_f64() * 1e6)
}

/// Each side's median time. The sides take turns, so that the clock's drift falls on all alike, and
/// each round starts with another, so that none gains from its place.
pub fn in_turns(sides: usize, mut time: impl FnMut(usize) -> Result<f64>) -> Result<Vec<f64>> {
    let mut samples = vec![Vec::new(); sides];
    for round in 0..ROUNDS {
        for side in (round..round + sides).map(|turn| turn % sides) {
            samples[side].push(time(side)?);
        }
    }
    let median = |mut samples: Vec<f64>| {
        samples.sort_by(f64::total_cmp);
        samples[ROUNDS / 2]
    };
    Ok(samples.into_iter().map(median).collect())
}
