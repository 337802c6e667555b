//! Descriptors, metadata and synchronisation against what clang makes of the same kernels.

use crate::harness::{checked, listing, module, on_each};
use isowave_amdgpu::{Chip, compile, witness};

/// Compiles a kernel with the parameters of the harness's, into assembly (`-S`) or an object (`-c`).
fn clang(chip: &Chip, stage: &str, body: &str) -> Vec<u8> {
    let source = format!(
        "#define GLOBAL __attribute__((address_space(1)))\n\
         typedef int Bytes __attribute__((ext_vector_type(4)));\n\
         struct Value {{ Bytes bytes[16]; }};\n\
         extern \"C\" __attribute__((global)) void test(GLOBAL int *in, GLOBAL int *out, Value value, GLOBAL int *status) {{\n\
         __attribute__((shared)) int s[64]; int t = __builtin_amdgcn_workitem_id_x();\n{body}\n}}"
    );
    let flags = "-x hip --offload-device-only --no-gpu-bundle-output -nogpulib -nogpuinc \
                 -O2 -mcode-object-version=5 -mllvm -amdgpu-atomic-optimizer-strategy=None -o - -";
    let arch = format!("--offload-arch={}", chip.name);
    let arguments: Vec<&str> = [stage, &arch].into_iter().chain(flags.split(' ')).collect();
    witness::run("clang-22", &arguments, source.as_bytes()).unwrap()
}

/// The accesses, barriers and cache operations with their cache bits, and the waits among them.
fn skeleton(listing: &str) -> Vec<String> {
    let mut steps: Vec<String> = Vec::new();
    for line in listing.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        let is = |kinds: &[&str]| {
            words
                .first()
                .is_some_and(|op| kinds.iter().any(|kind| op.starts_with(kind)))
        };
        if is(&["global_", "flat_", "ds_", "buffer_", "s_barrier"]) {
            steps.push([words[0], &cache_bits(line)].join(" "));
        } else if is(&["s_wait"]) && !is(&["s_wait_alu", "s_waitcnt_depctr"]) && !steps.is_empty() {
            steps.push(words.join(" "));
            // The order of neighbouring waits means nothing.
            let first = steps
                .iter()
                .rposition(|step| !step.starts_with("s_wait"))
                .unwrap()
                + 1;
            steps[first..].sort();
        }
    }
    steps
}

fn cache_bits(line: &str) -> String {
    let is_bit = |word: &&str| {
        ["glc", "slc", "dlc", "sc0", "sc1", "nt"].contains(word)
            || word.starts_with("th:")
            || word.starts_with("scope:")
    };
    Vec::from_iter(line.split_whitespace().filter(is_bit)).join(" ")
}

/// Each barrier, fence and atomic, as IR and as HIP. Pointers are `out`, `s` and the flat `f`.
fn synchronising_operations() -> Vec<(String, String)> {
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
    let scopes = [
        ("", "agent", "AGENT"),
        ("block", "workgroup", "WORKGROUP"),
        ("system", "", "SYSTEM"),
    ];
    for (scope, name, constant) in scopes {
        for order in ["", "acquire", "release", "acq_rel", "seq_cst"] {
            let upper = if order.is_empty() {
                "RELAXED".into()
            } else {
                order.to_uppercase()
            };
            let mem = format!("[0 align 4 {order} {scope}]");
            let how = format!("__ATOMIC_{upper}, __HIP_MEMORY_SCOPE_{constant}");
            if !order.is_empty() {
                cases.push((
                    format!("fence {mem}"),
                    fence(&upper, &format!("\"{name}\"")),
                ));
            }
            for p in ["out", "s", "f"] {
                let (add, hip_add) = (
                    format!("%x: i32 = atomic_add {mem} %{p}, %t"),
                    format!("__hip_atomic_fetch_add({p}, t, {how})"),
                );
                let kept = |ir: &str, hip: &str| {
                    (
                        format!("{ir}\natomic_store [4 align 4] %out, %x"),
                        format!("KEEP(out + 1, {hip});"),
                    )
                };
                cases.extend([kept(&add, &hip_add), (add, hip_add + ";")]);
                if !matches!(order, "release" | "acq_rel") {
                    cases.push(kept(
                        &format!("%x: i32 = atomic_load {mem} %{p}"),
                        &format!("__hip_atomic_load({p}, {how})"),
                    ));
                }
                if !matches!(order, "acquire" | "acq_rel") {
                    cases.push((
                        format!("atomic_store {mem} %{p}, %t"),
                        format!("__hip_atomic_store({p}, t, {how});"),
                    ));
                }
            }
        }
    }
    cases
}

#[test]
#[ignore = "needs the vendor tools"]
fn barriers_atomics_and_fences_are_clangs() {
    let mut ir = "%s: shared = addr @2\n%f: flat = to_flat %out\n".to_string();
    let mut source = "#define KEEP(to, x) __hip_atomic_store(to, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)\n\
                      int *f = (int *)out; asm(\"\" : \"+v\"(f));\n"
        .to_string();
    let cases = synchronising_operations();
    // Before each case a global and a shared store are in flight, so that every wait is needed.
    for (n, (ours, theirs)) in cases.iter().enumerate() {
        let ours = ours.replace("%x", &format!("%x{n}"));
        ir += &format!(
            "atomic_store [8 align 4] %out, %t\natomic_store [8 align 4] %s, %t\n{ours}\n"
        );
        source += &format!("KEEP(out + 2, t); KEEP(s + 2, t); {theirs}\n");
    }
    let module = module("", "object @2 align 4 shared 256", &ir);
    for options in on_each(checked()) {
        let ours = skeleton(&listing(&module, &options));
        let theirs = skeleton(&String::from_utf8(clang(options.target, "-S", &source)).unwrap());
        if let Some(at) =
            (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at))
        {
            let around = |steps: &[String]| {
                Vec::from_iter(steps.iter().skip(at.saturating_sub(8)).take(13).cloned())
            };
            panic!(
                "{}, step {at}: ours {:#?}, clang's {:#?}",
                options.target.name,
                around(&ours),
                around(&theirs)
            );
        }
        assert!(ours.len() > 4 * cases.len());
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn coherent_and_streaming_buffers_have_the_cache_bits_of_clangs_accesses() {
    let copy = |name: &str| {
        format!(
            "%{name}: i32 = buffer_load [0 align 4 {name}] %out, 64:i32, 0:i32, %t\n\
             buffer_store [0 align 4 {name}] %out, 64:i32, 0:i32, %t, %{name}\nbarrier_shared\n"
        )
    };
    let module = module("", "", &(copy("coherent") + &copy("streaming")));
    let source = "#define HOW __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT\n\
                  __hip_atomic_store(out + t, __hip_atomic_load(in + t, HOW), HOW);\n\
                  __builtin_nontemporal_store(__builtin_nontemporal_load(status + t), in + t);";
    for options in on_each(checked()) {
        let theirs = String::from_utf8(clang(options.target, "-S", source)).unwrap();
        let [ours, theirs] = [listing(&module, &options), theirs].map(|text| {
            let accesses = text
                .lines()
                .filter(|line| line.contains("\tglobal_") || line.contains("\tbuffer_"));
            Vec::from_iter(accesses.map(cache_bits))
        });
        assert_eq!((ours.len(), ours), (4, theirs));
    }
}

/// The descriptor and the metadata as LLVM's tools print them, less what follows from the code.
fn described(object: &[u8]) -> Vec<String> {
    let varies = [
        "next_free",
        "accum_offset",
        ".sgpr_count",
        ".vgpr_count",
        "inst_pref_size",
        "private_segment_fixed_size",
        "file format",
        "<test.kd>",
        "Data size",
        "NT_AMDGPU",
        ".language",
    ];
    let descriptor =
        witness::run("llvm-objdump-22", &["-D", "-j", ".rodata", "-"], object).unwrap();
    let header_and_notes =
        witness::run("llvm-readelf-22", &["-h", "--notes", "-"], object).unwrap();
    let text = String::from_utf8([descriptor, header_and_notes].concat()).unwrap();
    let lines = text
        .lines()
        .filter(|line| !varies.iter().any(|part| line.contains(part)));
    let says_something =
        |line: &&str| line.contains(['.', ';']) || line.contains("Flags:") || line.contains("ABI");
    lines
        .filter(says_something)
        .map(|line| line.trim_start_matches([' ', '-', '\t']).into())
        .collect()
}

#[test]
#[ignore = "needs the vendor tools"]
fn the_descriptor_and_the_metadata_are_clangs() {
    let kernels = [
        ("", "store [0 align 4] %out, %t", "*out = t;"),
        (
            "object @2 align 4 shared 256\nobject @3 align 4 private 256",
            "%s: shared = addr @2\n%y: i32 = thread_id y\n%z: i32 = block_id z\n%n: i32 = grid_dim x\n\
             store [0 align 16] %s, %y, %z, %n, %t\n%p: private = alloca @3\nstore [0 align 4] %p, %t",
            "volatile int p[64]; p[t] = t;\n\
             s[t] = __builtin_amdgcn_workitem_id_y() + __builtin_amdgcn_workgroup_id_y() + __builtin_amdgcn_workgroup_id_z();\n\
             *out = s[*(const int *)__builtin_amdgcn_implicitarg_ptr()];",
        ),
    ];
    for options in on_each(Default::default()) {
        for (declarations, ir, source) in kernels {
            let ours = compile(&module("", declarations, ir), &options)
                .unwrap()
                .code_object;
            assert_eq!(
                described(&ours),
                described(&clang(options.target, "-c", source))
            );
        }
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn the_code_is_padded_as_clangs_is() {
    for options in on_each(checked()) {
        let ours = compile(&module("", "", "store [0 align 4] %out, %t"), &options)
            .unwrap()
            .code_object;
        let theirs = clang(options.target, "-c", "*out = t;");
        let [ours, theirs] =
            [&ours, &theirs].map(|object| witness::section(object, ".text").unwrap());
        assert_eq!((ours.len(), &ours[64..]), (theirs.len(), &theirs[64..]));
    }
}

/// The runtime loads code on a relative by changing its number and its name, and nothing else.
#[test]
#[ignore = "needs the vendor tools"]
fn a_relabelled_object_is_what_llvm_makes_for_each_relative() {
    let module = module("", "", "store [0 align 4] %out, %t");
    for options in on_each(checked()) {
        let (chip, ours) = (options.target, compile(&module, &options).unwrap());
        let (object, listing) = (ours.code_object, ours.assembly.unwrap());
        for &(relative, number) in chip.relatives {
            let arguments = [
                "-triple=amdgcn-amd-amdhsa",
                "-mcpu",
                relative,
                "-filetype=obj",
                "-o",
                "-",
            ];
            let theirs = witness::run(
                "llvm-mc-22",
                &arguments,
                listing.replace(chip.name, relative).as_bytes(),
            )
            .unwrap();
            assert_eq!(
                theirs[48..52],
                [&[number], &object[49..52]].concat(),
                "{relative}"
            );
            let [ours, theirs] =
                [&object, &theirs].map(|file| &witness::section(file, ".rodata").unwrap()[24..64]);
            assert_eq!(
                (relative.len(), ours),
                (chip.name.len(), theirs),
                "{relative}"
            );
        }
    }
}

/// LLVM limits a kernel to the registers with which its largest block fits.
#[test]
#[ignore = "needs the vendor tools"]
fn a_full_block_fits_the_register_file_of_each_relative() {
    let loads = (0..300).map(|n| format!("%v{n}: i32 = atomic_load [0 align 4] %out\n"));
    let stores = (0..300).map(|n| format!("atomic_store [0 align 4] %out, %v{n}\n"));
    let module = module("", "", &String::from_iter(loads.chain(stores)));
    let theirs = "define amdgpu_kernel void @k(ptr addrspace(1) %p) \"amdgpu-agpr-alloc\"=\"0\" {\n"
        .to_string()
        + &String::from_iter(
            (0..70).map(|n| format!("%v{n} = load volatile <4 x i32>, ptr addrspace(1) %p\n")),
        )
        + &String::from_iter(
            (0..70).map(|n| format!("store volatile <4 x i32> %v{n}, ptr addrspace(1) %p\n")),
        ) + "ret void }";
    for options in on_each(checked()) {
        let (chip, ours) = (options.target, compile(&module, &options).unwrap().vgprs);
        let most = |cpu: &str| {
            let text = witness::run(
                "llc-22",
                &["-mtriple=amdgcn-amd-amdhsa", "-mcpu", cpu],
                theirs.as_bytes(),
            )
            .unwrap();
            let text = String::from_utf8(text).unwrap();
            text.lines()
                .find_map(|line| line.strip_prefix("; NumVgprs: ")?.parse::<u32>().ok())
                .unwrap()
        };
        let least = chip
            .relatives
            .iter()
            .map(|relative| most(relative.0))
            .fold(most(chip.name), u32::min);
        assert!(
            (least - 16..=least).contains(&ours),
            "{}: {ours} of {least}",
            chip.name
        );
    }
}
