//! Prints the Rust twins beside nvcc's and clang's compilations of the C++ baselines.

mod maths;
mod measure;
mod page;
mod record;
mod report;
mod scaling;
mod times;

use anyhow::Result;
use clap::Parser;
use clap::builder::PossibleValuesParser;
use isowave_bench::{TWINS, matrix};
use measure::{CONTESTS, Contest, compare};
use record::Record;
use std::path::PathBuf;

/// Compares the Rust twins with the C++ baselines, by static and emulated instruction counts.
/// Needs the tools of bench/install-tools on PATH.
#[derive(Parser)]
struct Options {
    /// The twins to measure; all of them by default
    #[arg(value_parser = PossibleValuesParser::new(TWINS.iter().map(|twin| twin.name)))]
    twins: Vec<String>,
    /// Measure only this target; may be repeated
    #[arg(long, value_parser = PossibleValuesParser::new(CONTESTS.iter().map(|c| c.name)))]
    target: Vec<String>,
    /// Measure only the matrix kernels, which otherwise follow the twins unless some are named
    #[arg(long, conflicts_with_all = ["twins", "compile_time"])]
    matrix: bool,
    /// Fail if a count is above that in bench/record.txt or docs/matrix.md
    #[arg(long)]
    check: bool,
    /// Rewrite bench/record.txt, the tables and chart of docs/performance.md, and docs/matrix.md's table
    #[arg(long, conflicts_with_all = ["twins", "target", "check"])]
    record: bool,
    /// Keep the PTX, the SASS, the code objects and their listings in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Measure compile time in place of the code
    #[arg(long, conflicts_with_all = ["check", "record", "out"])]
    compile_time: bool,
    /// Measure how compile time and memory grow with the input
    #[arg(long, exclusive = true)]
    scaling: bool,
    /// Compare the length of each elementary function with CUDA's
    #[arg(long, exclusive = true)]
    maths: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let wanted = |names: &[String], name| names.is_empty() || names.iter().any(|n| n == name);
    let twins = TWINS.iter().filter(|t| wanted(&options.twins, t.name));
    let contests = CONTESTS.iter().filter(|c| wanted(&options.target, c.name));
    let chosen: Vec<_> = contests.clone().collect();
    if options.scaling {
        return scaling::print(&chosen);
    }
    if options.maths {
        return maths::print(&CONTESTS[0]);
    }
    if options.compile_time {
        return times::against_peers(twins, &chosen);
    }
    if options.matrix {
        return matrix_kernels(&options, &chosen);
    }

    let (mut record, mut results) = (Record::default(), Vec::new());
    for contest in contests {
        let comparisons =
            (twins.clone()).map(|twin| compare(twin, contest, options.out.as_deref()));
        let comparisons = comparisons.collect::<Result<Vec<_>>>()?;
        report::print(contest, &comparisons);
        comparisons.iter().for_each(|c| record.add(contest, c));
        if options.twins.is_empty() {
            maths::record(contest, &mut record)?;
        }
        results.push((contest, comparisons));
    }
    println!(
        "`cycles` is modelled cycles, unchecked / C++. `safe` is executed instructions, safe /"
    );
    println!(
        "unchecked, and `fallback` the same for a launch that fails the kernel's precondition."
    );
    println!("No figure here comes from a GPU.");
    match (options.record, options.check) {
        (true, _) => record.write().and_then(|()| page::rewrite(&results))?,
        (_, true) => record.check()?,
        _ => {}
    }
    match options.twins.is_empty() {
        true => matrix_kernels(&options, &chosen),
        false => Ok(()),
    }
}

fn matrix_kernels(options: &Options, contests: &[&Contest]) -> Result<()> {
    let mut comparisons = Vec::new();
    for Contest { target, isa, .. } in contests {
        comparisons.extend(matrix::compare(*target, *isa, options.out.as_deref())?);
    }
    matrix::print(&comparisons);
    match (options.record, options.check) {
        (true, _) => matrix::record(&comparisons),
        (_, true) => matrix::check(&comparisons),
        _ => Ok(()),
    }
}
