//! The length of each elementary function, beside that of CUDA's.

use crate::measure::Contest;
use crate::record::Record;
use anyhow::Result;
use isowave_baselines::Isa;
use isowave_baselines::tools::run;
use isowave_bench::direct::compile;
use isowave_bench::inspect::{self, Figures};
use isowave_bench::row;
use isowave_bench::table::{geometric_mean, render};
use std::fs;
use std::process::Command;

/// In Rust and in C++.
const TYPES: [(&str, &str); 2] = [("f32", "float"), ("f64", "double")];

const FUNCTIONS: &[(&str, &str)] = &[
    ("a.exp()", "exp(a)"),
    ("a.exp2()", "exp2(a)"),
    ("a.exp_m1()", "expm1(a)"),
    ("a.ln()", "log(a)"),
    ("a.log2()", "log2(a)"),
    ("a.log10()", "log10(a)"),
    ("a.ln_1p()", "log1p(a)"),
    ("a.sin()", "sin(a)"),
    ("a.cos()", "cos(a)"),
    ("a.tan()", "tan(a)"),
    ("a.asin()", "asin(a)"),
    ("a.acos()", "acos(a)"),
    ("a.atan()", "atan(a)"),
    ("a.sinh()", "sinh(a)"),
    ("a.cosh()", "cosh(a)"),
    ("a.tanh()", "tanh(a)"),
    ("a.asinh()", "asinh(a)"),
    ("a.acosh()", "acosh(a)"),
    ("a.atanh()", "atanh(a)"),
    ("a.cbrt()", "cbrt(a)"),
    ("erf(a)", "erf(a)"),
    ("a.atan2(b)", "atan2(a, b)"),
    ("a.powf(b)", "pow(a, b)"),
    ("a.hypot(b)", "hypot(a, b)"),
];

/// A kernel that stores each of these, from numbers of its own.
fn ours(contest: &Contest, ty: &str, calls: &[&str]) -> Result<Figures> {
    let store = |(n, call)| format!("let [a, b] = x[i + {n}]; y[i + {n}] = {call};\n");
    let stores: String = (0..).step_by(32).zip(calls).map(store).collect();
    let source = format!(
        "#[kernel(unchecked)] unsafe fn k(x: &[[{ty}; 2]], y: &mut [{ty}]) {{
             let i = thread_idx().x;\n{stores}}}"
    );
    let binary = &compile(&source, &[contest.target])?.binaries[0].bytes;
    match contest.isa {
        Isa::Ptx => inspect::sass(binary),
        _ => inspect::amdgpu(binary),
    }
}

fn theirs(ty: &str, call: &str) -> Result<Figures> {
    let folder = tempfile::tempdir()?;
    let source = format!(
        "__global__ void k(const {ty} *__restrict__ x, {ty} *y) {{
             unsigned i = threadIdx.x; {ty} a = x[2ul * i], b = x[2ul * i + 1]; y[i] = {call}; }}"
    );
    fs::write(folder.path().join("k.cu"), source)?;
    let arguments = ["-O3", "-ptx", "-arch=sm_90", "k.cu"];
    run(Command::new("nvcc").current_dir(&folder).args(arguments))?;
    inspect::sass(&fs::read(folder.path().join("k.ptx"))?)
}

/// Adds the counts of one kernel with every function, for each type.
pub fn record(contest: &Contest, record: &mut Record) -> Result<()> {
    let calls: Vec<_> = FUNCTIONS.iter().map(|function| function.0).collect();
    for (ty, _) in TYPES {
        record.add_unexecuted(contest, &format!("maths {ty}"), &ours(contest, ty, &calls)?);
    }
    Ok(())
}

pub fn print(ptx: &Contest) -> Result<()> {
    for (ty, their_ty) in TYPES {
        let counts = |call, their_call| {
            anyhow::Ok(
                [ours(ptx, ty, &[call])?, theirs(their_ty, their_call)?].map(|f| f.instructions),
            )
        };
        let (bare, mut ratios) = (counts("a", "a")?, Vec::new());
        let mut rows = vec![row![ty, "isowave", "CUDA", "ratio"]];
        for &(call, their_call) in FUNCTIONS {
            let whole = counts(call, their_call)?;
            let [ours, theirs] = [0, 1].map(|side| whole[side] - bare[side]);
            let ratio = ours as f64 / theirs as f64;
            rows.push(row![call, ours, theirs, format!("{ratio:.2}")]);
            ratios.push(ratio);
        }
        println!(
            "{}geometric mean {:.2}\n",
            render(&rows),
            geometric_mean(&ratios)
        );
    }
    println!("SASS instructions on all paths, for sm_90. No figure here comes from a GPU.");
    Ok(())
}
