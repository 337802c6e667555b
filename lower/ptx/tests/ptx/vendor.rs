//! Atomics and fences against nvcc's, for every ordering and scope.

use crate::{compile, module};
use std::fmt::Write;
use tempfile::TempDir;

/// Runs a command line to success, and gives its output and its messages.
pub fn tool(folder: &TempDir, line: &str) -> String {
    let mut words = line.split_whitespace();
    let mut command = std::process::Command::new(words.next().unwrap());
    let output = command.args(words).current_dir(folder).output();
    let output = output.expect("the tool is on PATH");
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{line}: {messages}");
    String::from_utf8_lossy(&output.stdout).into_owned() + &messages
}

const ALL: &[&str] = &["relaxed", "acquire", "release", "acq_rel", "seq_cst"];

/// The type, the call on a `cuda::atomic_ref` with `O` for the ordering, and our instruction.
const OPERATIONS: [(&str, &str, &str, &[&str]); 16] = [
    (
        "unsigned",
        "load(O)",
        "i32 = atomic_load M %p",
        &["relaxed", "acquire", "seq_cst"],
    ),
    (
        "unsigned long",
        "load(O)",
        "i64 = atomic_load M %p",
        &["relaxed", "acquire", "seq_cst"],
    ),
    (
        "unsigned",
        "store(v, O)",
        "atomic_store M %p, 1:i32",
        &["relaxed", "release", "seq_cst"],
    ),
    (
        "unsigned long",
        "store(v, O)",
        "atomic_store M %p, 1:i64",
        &["relaxed", "release", "seq_cst"],
    ),
    (
        "unsigned",
        "exchange(v, O)",
        "i32 = atomic_swap M %p, 1:i32",
        ALL,
    ),
    (
        "unsigned",
        "fetch_add(v, O)",
        "i32 = atomic_add M %p, 1:i32",
        ALL,
    ),
    (
        "unsigned long",
        "fetch_add(v, O)",
        "i64 = atomic_add M %p, 1:i64",
        ALL,
    ),
    (
        "float",
        "fetch_add(v, O)",
        "f32 = atomic_fadd M %p, 1.0:f32",
        ALL,
    ),
    (
        "double",
        "fetch_add(v, O)",
        "f64 = atomic_fadd M %p, 1.0:f64",
        ALL,
    ),
    (
        "unsigned",
        "fetch_and(v, O)",
        "i32 = atomic_and M %p, 1:i32",
        ALL,
    ),
    (
        "unsigned long",
        "fetch_or(v, O)",
        "i64 = atomic_or M %p, 1:i64",
        ALL,
    ),
    (
        "unsigned",
        "fetch_xor(v, O)",
        "i32 = atomic_xor M %p, 1:i32",
        ALL,
    ),
    (
        "int",
        "fetch_min(v, O)",
        "i32 = atomic_min_s M %p, 1:i32",
        ALL,
    ),
    (
        "unsigned long",
        "fetch_max(v, O)",
        "i64 = atomic_max_u M %p, 1:i64",
        ALL,
    ),
    (
        "unsigned",
        "compare_exchange_strong(v, 1, O)",
        "i32 = atomic_cas M %p, 0:i32, 1:i32",
        ALL,
    ),
    (
        "unsigned",
        "",
        "fence M",
        &["acquire", "release", "acq_rel", "seq_cst"],
    ),
];

/// Each fence and atomic as its sorted qualifiers, less the state space.
fn sequence(text: &str) -> Vec<Vec<String>> {
    let opcodes = text.split_whitespace().filter(|word| {
        let word = word.trim_end_matches(';');
        word.split('.')
            .any(|part| ["cta", "gpu", "sys"].contains(&part))
    });
    let qualifiers = |opcode: &str| {
        let parts = opcode.trim_end_matches(';').split('.');
        let parts = parts.filter(|part| !["global", "shared"].contains(part));
        let mut parts: Vec<_> = parts.map(String::from).collect();
        parts.sort();
        parts
    };
    opcodes.map(qualifiers).collect()
}

#[test]
#[ignore = "needs the vendor tools"]
fn atomics_and_fences_are_those_of_nvcc() {
    let (mut source, mut cases) = (String::from("#include <cuda/atomic>\n"), Vec::new());
    for (ty, call, ours, orders) in OPERATIONS {
        for (scope, pointer) in [
            ("block", "%g"),
            ("device", "%g"),
            ("system", "%g"),
            ("block", "%s"),
        ] {
            for order in orders {
                let theirs = format!("cuda::memory_order_{order}");
                let reach = format!("cuda::thread_scope_{scope}");
                let statement = match call {
                    "" => format!("cuda::atomic_thread_fence({theirs}, {reach})"),
                    _ => format!(
                        "cuda::atomic_ref<{ty}, {reach}>(*p).{}",
                        call.replace('O', &theirs)
                    ),
                };
                if pointer == "%g" {
                    let n = cases.len();
                    writeln!(
                        source,
                        "extern \"C\" __global__ void k{n}({ty} *p, {ty} v) {{ {statement}; }}"
                    )
                    .unwrap();
                }
                let words = format!("[0 align 8 {order} {scope}]");
                let words = words.replace("relaxed", "").replace("device", "");
                let result = if ours.contains('=') {
                    format!("%r{}: ", cases.len())
                } else {
                    String::new()
                };
                let inst = result + &ours.replace('M', &words).replace("%p", pointer);
                // Shared memory has the sequence of the same operation at block scope.
                let kernel = cases.len() - if pointer == "%s" { 3 * orders.len() } else { 0 };
                cases.push((kernel, inst));
            }
        }
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("theirs.cu"), source).unwrap();
    tool(&folder, "nvcc -ptx -arch=sm_75 theirs.cu");
    let theirs = std::fs::read_to_string(folder.path().join("theirs.ptx")).unwrap();
    let ours = |body: &str| {
        compile(&module(&format!(
            "object @1 align 8 shared 8\nfn k() {{\n%g: global = addr @0\n%s: shared = addr @1\n{body}\n}}"
        )))
    };
    let mut differences = Vec::new();
    for (kernel, inst) in &cases {
        let (_, rest) = theirs.split_once(&format!(".entry k{kernel}(")).unwrap();
        let expected = sequence(rest.split(".entry").next().unwrap());
        let found = sequence(&ours(inst));
        if found != expected || expected.is_empty() {
            differences.push(format!("{inst}: {found:?}, not {expected:?}"));
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
    let all: Vec<_> = cases.into_iter().map(|(_, inst)| inst).collect();
    std::fs::write(folder.path().join("ours.ptx"), ours(&all.join("\n"))).unwrap();
    tool(&folder, "ptxas -arch=sm_75 -O0 ours.ptx");
}
