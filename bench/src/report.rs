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

/// The same for a goal that names the kernels that miss it.
fn goal_for_each(what: &str, all: &[Comparison], misses: impl Fn(&Comparison) -> bool) {
    let missing: Vec<_> = all.iter().filter(|c| misses(c)).map(|c| c.name).collect();
    match missing.is_empty() {
        true => goal(what, "every kernel", true),
        false => goal(what, &format!("not {}", missing.join(", ")), false),
    }
}

pub fn against_peer(c: &Comparison) -> f64 {
    c.unchecked.cost / c.peer.cost
}

pub fn cost_of_safety(c: &Comparison) -> f64 {
    c.safe.executed as f64 / c.unchecked.executed as f64
}

fn cost_of_fallback(c: &Comparison) -> f64 {
    c.fallback.executed as f64 / c.unchecked.executed as f64
}

fn cycles(c: &Comparison) -> f64 {
    let both = c.unchecked.cycles.zip(c.peer.cycles);
    both.map_or(f64::NAN, |(ours, theirs)| ours as f64 / theirs as f64)
}

pub fn mean(all: &[Comparison], ratio: fn(&Comparison) -> f64) -> f64 {
    geometric_mean(&all.iter().map(ratio).collect::<Vec<_>>())
}

pub fn print(contest: &Contest, all: &[Comparison]) {
    let (peer, is_ptx) = (contest.peer, contest.isa == Isa::Ptx);
    let (counted, most) = match is_ptx {
        true => ("SASS instructions for each element of work", 1.0),
        false => ("executed instructions", 0.97),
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

    let at_most = |what: &str, ratio, most: f64| {
        let mean = mean(all, ratio);
        let what = format!("{what}, geometric mean at most {most:.2}");
        goal(&what, &format!("{mean:.3}"), mean <= most);
    };
    at_most(&format!("unchecked / {peer}"), against_peer, most);
    goal_for_each(&format!("unchecked / {peer} at most 1.10"), all, |c| {
        against_peer(c) > 1.1
    });
    goal_for_each("no spill", all, |c| {
        c.unchecked.spill_bytes + c.safe.spill_bytes > 0
    });
    goal_for_each("no lower occupancy", all, |c| {
        c.unchecked.resident_waves < c.peer.resident_waves
    });
    if !mean(all, cycles).is_nan() {
        at_most(&format!("modelled cycles / {peer}"), cycles, 1.0);
    }
    at_most("executed, safe / unchecked", cost_of_safety, 1.05);
    println!();
}
