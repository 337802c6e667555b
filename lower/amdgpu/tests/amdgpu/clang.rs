//! Descriptors, metadata and synchronisation against what clang makes of the same kernels.

use crate::harness::{checked, module};
use isowave_amdgpu::{compile, witness};

/// Compiles a kernel with the parameters of the harness's, into assembly (`-S`) or an object (`-c`).
fn clang(stage: &str, body: &str) -> Vec<u8> {
    let source = format!(
        "#define GLOBAL __attribute__((address_space(1)))\n\
         typedef int Bytes __attribute__((ext_vector_type(4)));\n\
         struct Value {{ Bytes bytes[16]; }};\n\
         extern \"C\" __attribute__((global)) void test(GLOBAL int *in, GLOBAL int *out, Value value, GLOBAL int *status) {{\n\
         __attribute__((shared)) int s[64]; int t = __builtin_amdgcn_workitem_id_x();\n{body}\n}}"
    );
    let flags = "-x hip --offload-device-only --no-gpu-bundle-output -nogpulib -nogpuinc --offload-arch=gfx1100 \
                 -O2 -mcode-object-version=5 -mllvm -amdgpu-atomic-optimizer-strategy=None -o - -";
    let arguments: Vec<&str> = [stage].into_iter().chain(flags.split(' ')).collect();
    witness::run("clang-22", &arguments, source.as_bytes()).unwrap()
}

/// The accesses, barriers and cache invalidations, and the waits among them.
fn skeleton(listing: &str) -> Vec<String> {
    let mut steps: Vec<String> = Vec::new();
    for words in listing
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
    {
        let Some(&op) = words.first() else { continue };
        if op == "s_waitcnt" && !steps.is_empty() {
            steps.extend(words[1..].iter().map(|count| count.to_string()));
        } else if ["global_", "ds_", "buffer_", "s_barrier", "s_waitcnt_vscnt"]
            .iter()
            .any(|kind| op.starts_with(kind))
        {
            steps.push(format!(
                "{op}{}",
                if words.contains(&"glc") { " glc" } else { "" }
            ));
        }
    }
    steps
}

#[test]
#[ignore = "needs the vendor tools"]
fn barriers_atomics_and_fences_are_clangs() {
    let fence =
        |order: &str, scope: &str| format!("__builtin_amdgcn_fence(__ATOMIC_{order}, {scope});");
    let barrier = |scope| {
        format!(
            "{} __builtin_amdgcn_s_barrier(); {}",
            fence("RELEASE", scope),
            fence("ACQUIRE", scope)
        )
    };
    let mut cases = vec![
        ("barrier".to_string(), barrier("\"workgroup\"")),
        (
            "barrier_shared".to_string(),
            barrier("\"workgroup\", \"local\""),
        ),
    ];
    for (scope, name, constant) in [
        ("", "agent", "AGENT"),
        ("block", "workgroup", "WORKGROUP"),
        ("system", "", "SYSTEM"),
    ] {
        for order in ["", "acquire", "release", "acq_rel", "seq_cst"] {
            let upper = if order.is_empty() {
                "RELAXED".into()
            } else {
                order.to_uppercase()
            };
            let (mem, how) = (
                format!("[0 align 4 {order} {scope}]"),
                format!("__ATOMIC_{upper}, __HIP_MEMORY_SCOPE_{constant}"),
            );
            cases.push((
                format!("%x: i32 = atomic_add {mem} %out, %t"),
                format!("__hip_atomic_fetch_add(out, t, {how});"),
            ));
            if !matches!(order, "release" | "acq_rel") {
                cases.push((format!("%x: i32 = atomic_load {mem} %out\natomic_store [4 align 4] %out, %x"), format!("__atomic_store_n(out + 1, __hip_atomic_load(out, {how}), __ATOMIC_RELAXED);")));
            }
            if !matches!(order, "acquire" | "acq_rel") {
                cases.push((
                    format!("atomic_store {mem} %out, %t"),
                    format!("__hip_atomic_store(out, t, {how});"),
                ));
            }
            if !order.is_empty() {
                cases.push((
                    format!("fence {mem}"),
                    fence(&upper, &format!("\"{name}\"")),
                ));
            }
            if scope == "block" {
                cases.push((
                    format!("%x: i32 = atomic_add {mem} %s, %t"),
                    format!("__hip_atomic_fetch_add(s, t, {how});"),
                ));
            }
        }
    }
    // Before each case a global and a shared store are in flight, so that every wait is needed.
    let (mut ir, mut source) = ("%s: shared = addr @2\n".to_string(), String::new());
    for (n, (ours, theirs)) in cases.iter().enumerate() {
        let ours = ours.replace("%x", &format!("%x{n}"));
        ir += &format!(
            "atomic_store [8 align 4] %out, %t\natomic_store [8 align 4] %s, %t\n{ours}\n"
        );
        let store = |to| {
            format!("__hip_atomic_store({to} + 2, t, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);")
        };
        source += &format!("{} {} {theirs}\n", store("out"), store("s"));
    }
    let ours = compile(&module("", "object @2 align 4 shared 256", &ir), &checked())
        .unwrap()
        .assembly
        .unwrap();
    let (ours, theirs) = (
        skeleton(&ours),
        skeleton(&String::from_utf8(clang("-S", &source)).unwrap()),
    );
    if let Some(at) = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at)) {
        let around = |steps: &[String]| {
            steps
                .iter()
                .skip(at.saturating_sub(6))
                .take(12)
                .cloned()
                .collect::<Vec<_>>()
        };
        panic!(
            "step {at}: ours {:?}, clang's {:?}",
            around(&ours),
            around(&theirs)
        );
    }
    assert!(ours.len() > 4 * cases.len());
}

#[test]
#[ignore = "needs the vendor tools"]
fn the_descriptor_and_the_metadata_are_clangs() {
    let kernels = [
        ("", "store [0 align 4] %out, %t", "*out = t;"),
        (
            "object @2 align 4 shared 256",
            "%s: shared = addr @2\n%y: i32 = thread_id y\n%z: i32 = block_id z\n%n: i32 = grid_dim x\n\
             store [0 align 16] %s, %y, %z, %n, %t",
            "s[t] = __builtin_amdgcn_workitem_id_y() + __builtin_amdgcn_workgroup_id_y() + __builtin_amdgcn_workgroup_id_z();\n\
             *out = s[*(const int *)__builtin_amdgcn_implicitarg_ptr()];",
        ),
    ];
    // These follow from the code, which differs.
    let varies = [
        "next_free",
        "gpr_count",
        "inst_pref_size",
        "file format",
        "<test.kd>",
        "Data size",
        "NT_AMDGPU",
    ];
    for (declarations, ir, source) in kernels {
        let ours = compile(&module("", declarations, ir), &Default::default())
            .unwrap()
            .code_object;
        let theirs = clang("-c", source);
        let [ours, theirs] = [ours, theirs].map(|object| {
            let descriptor =
                witness::run("llvm-objdump-22", &["-D", "-j", ".rodata", "-"], &object).unwrap();
            let notes = witness::run("llvm-readelf-22", &["--notes", "-"], &object).unwrap();
            let text = String::from_utf8([descriptor, notes].concat()).unwrap();
            let lines = text.lines().filter(|line| {
                !varies.iter().any(|part| line.contains(part)) && !line.contains(".language")
            });
            lines
                .map(|line| line.trim_start_matches([' ', '-', '\t']).to_string())
                .filter(|line| line.contains(['.', ';']))
                .collect::<Vec<_>>()
        });
        assert_eq!(ours, theirs);
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn the_code_is_padded_as_clangs_is() {
    let ours = compile(&module("", "", "store [0 align 4] %out, %t"), &checked())
        .unwrap()
        .code_object;
    let [ours, theirs] =
        [ours, clang("-c", "*out = t;")].map(|object| witness::section(&object, ".text").unwrap());
    assert_eq!((ours.len(), &ours[64..]), (theirs.len(), &theirs[64..]));
}
