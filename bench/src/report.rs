//! Prints one target's table, and each of its goals as met or missed.

use crate::measure::{Comparison, Contest, Measured};
use isowave_baselines::Isa;
use isowave_bench::row;
use isowave_bench::table::{geometric_mean, render};

/// Prints a goal with the figure that decides it.
pub fn goal(what: &str, figure: &str, met: bool) {
    let verdict = if met { "met   " } else { "MISSED" };
    println!("{verdict}  {what}: {figure}");
}

pub fn against_peer(c: &Comparison) -> f64 {
    c.unchecked.cost / c.peer.cost
}

pub fn cost_of_safety(c: &Comparison) -> f64 {
    c.safe.executed as f64 / c.unchecked.executed as f64
}

pub fn cost_of_fallback(c: &Comparison) -> f64 {
    c.fallback.executed as f64 / c.unchecked.executed as f64
}

pub fn cycles(c: &Comparison) -> f64 {
    let both = c.unchecked.cycles.zip(c.peer.cycles);
    both.map_or(f64::NAN, |(ours, theirs)| ours as f64 / theirs as f64)
}

pub fn mean(all: &[Comparison], ratio: fn(&Comparison) -> f64) -> f64 {
    geometric_mean(&all.iter().map(ratio).collect::<Vec<_>>())
}

pub struct Goal {
    pub what: &'static str,
    /// `None` where the goal does not apply.
    pub figure: Option<String>,
    pub met: bool,
}

/// The same list for each target.
pub fn goals(contest: &Contest, all: &[Comparison]) -> [Goal; 6] {
    let on_average = |what, ratio, most: f64| {
        let mean = mean(all, ratio);
        let figure = (!mean.is_nan()).then(|| format!("{mean:.3}"));
        let met = mean <= most;
        Goal { what, figure, met }
    };
    let for_each = |what, misses: fn(&Comparison) -> bool| {
        let missing: Vec<_> = all.iter().filter(|c| misses(c)).map(|c| c.name).collect();
        let met = missing.is_empty();
        let figure = Some(if met {
            "all".into()
        } else {
            missing.join(", ")
        });
        Goal { what, figure, met }
    };
    let most = if contest.isa == Isa::Ptx { 1.0 } else { 0.97 };
    [
        on_average(
            "Mean at most 1.00 of nvcc's, 0.97 of clang's",
            against_peer,
            most,
        ),
        for_each("Each at most 1.10", |c| against_peer(c) > 1.1),
        for_each("No spill", |c| {
            c.unchecked.spill_bytes + c.safe.spill_bytes > 0
        }),
        for_each("No lower occupancy", |c| {
            c.unchecked.resident_waves < c.peer.resident_waves
        }),
        on_average("Mean modelled cycles at most clang's", cycles, 1.0),
        on_average("Mean safe / unchecked at most 1.05", cost_of_safety, 1.05),
    ]
}

pub fn print(contest: &Contest, all: &[Comparison]) {
    let (peer, is_ptx) = (contest.peer, contest.isa == Isa::Ptx);
    let counted = match is_ptx {
        true => "SASS instructions for each element of work",
        false => "executed instructions",
    };
    let cell = |m: &Measured| {
        let (digits, waves) = (if is_ptx { 2 } else { 0 }, m.resident_waves);
        format!("{:.digits$} ({:3}, {waves:2})", m.cost, m.registers)
    };
    let ratio = |ratio: f64, digits: usize| match ratio.is_nan() {
        true => "-".into(),
        false => format!("{ratio:.digits$}"),
    };
    let columns = [against_peer, cycles, cost_of_safety, cost_of_fallback];
    let mut rows = vec![row![
        "kernel",
        peer,
        "unchecked",
        "ratio",
        "cycles",
        "safe",
        "fallback"
    ]];
    for c in all {
        let ratios = columns.map(|column| ratio(column(c), 2));
        rows.push(
            [
                &row![c.name, cell(&c.peer), cell(&c.unchecked)][..],
                &ratios,
            ]
            .concat(),
        );
    }
    let means = columns.map(|column| ratio(mean(all, column), 3));
    rows.push([&row!["geometric mean", "", ""][..], &means].concat());
    println!("{}: {counted} (registers, resident waves)\n", contest.name);
    println!("{}", render(&rows));

    for Goal { what, figure, met } in goals(contest, all) {
        if let Some(figure) = figure {
            goal(what, &figure, met);
        }
    }
    println!();
}
