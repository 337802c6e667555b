//! Compares the main loops of `examples/tensor`, as shipped, with those of the C++ in `bench/matrix`.
//!
//! Both sources are read when this runs. A binary must give the right result, spill nothing and hold
//! the intended instructions before it is counted.

mod emulate;
mod flow;
pub mod problem;
mod table;

use crate::{cache, inspect};
use anyhow::{Context, Result, ensure};
use emulate::Run;
use flow::Flow;
use isowave_baselines::Isa;
use isowave_baselines::tools::{HIP, run};
use isowave_lower::inspect::{Source, default_options};
use isowave_lower::pipeline::{Binary, Target};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
pub use table::{check, print, record};

/// One kernel on one chip.
struct Entry {
    kernel: &'static str,
    /// The C++ file's name, without its extension.
    file: &'static str,
    /// A level of PTX, or an AMD chip.
    chip: &'static str,
    /// How the opcodes start that the main loop must have. The first counts its work.
    opcodes: &'static [&'static str],
}

fn entries(isa: Isa) -> Vec<Entry> {
    let entry = |(kernel, file), chip, opcodes| Entry {
        kernel,
        file,
        chip,
        opcodes,
    };
    let (gemm, attend) = (("gemm", "gemm"), ("attend", "attention"));
    let both = |opcodes| [gemm, attend].map(|kernel| entry(kernel, isa.name(), opcodes));
    match isa {
        Isa::Ptx => vec![
            entry(gemm, "sm_80", &["HMMA", "LDSM", "LDGSTS"]),
            entry(("gemm_hopper", "gemm_hopper"), "sm_90a", &["HGMMA"]),
            entry(attend, "sm_80", &["HMMA", "LDSM", "LDGSTS"]),
            entry(attend, "sm_90a", &["HGMMA", "LDGSTS", "FENCE.VIEW.ASYNC"]),
        ],
        Isa::Gfx942 => both(&["v_mfma"]).into(),
        Isa::Gfx1100 | Isa::Gfx1201 => both(&["v_wmma"]).into(),
    }
}

/// One binary's main loop.
struct Count {
    instructions: usize,
    /// The matrix instructions among them.
    products: usize,
    registers: u64,
}

/// One kernel's main loop on one chip, ours and the C++ compiler's.
pub struct Comparison {
    entry: Entry,
    isa: Isa,
    ours: Count,
    peer: Count,
}

fn in_bench(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

const PEER: &str = "peer";

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Entry {
    /// The ordinary binary, and any proved one.
    fn ours(&self, source: &Source, target: Target) -> Result<Vec<Vec<u8>>> {
        let kernels = source.kernels()?;
        let kernel = kernels.iter().find(|kernel| kernel.name() == self.kernel);
        let compiled =
            (kernel.context("no such kernel")?).compile(&[target], &default_options())?;
        let level = format!(".target {}\n", self.chip);
        let fits = |binary: &Binary| String::from_utf8_lossy(&binary.bytes).contains(&level);
        let binary = (compiled.binaries.into_iter())
            .find(|binary| target != Target::Ptx || fits(binary))
            .context("no such binary")?;
        let proved = binary.proved.map(|proved| proved.bytes);
        Ok([binary.bytes].into_iter().chain(proved).collect())
    }

    fn peer(&self, isa: Isa) -> Result<Vec<u8>> {
        let Self { file, chip, .. } = self;
        let (tool, header, options) = match isa {
            Isa::Ptx => ("nvcc", "nvidia.h", format!("-ptx -arch={chip}")),
            _ => ("clang-22", "amd.h", format!("{HIP} --offload-arch={chip}")),
        };
        let options = format!("{options} -O3 -std=c++17 -I../baselines");
        let file = format!("{file}.{}", if isa == Isa::Ptx { "cu" } else { "hip" });
        let folder = in_bench("matrix");
        let texts = [&file, header, "../baselines/portable.h"].map(|name| read(&folder.join(name)));
        let texts = texts.into_iter().collect::<Result<Vec<_>>>()?.concat();
        cache::cached(tool, &[options.as_bytes(), &texts], || {
            let output = tempfile::tempdir()?;
            let (binary, mut compiler) = (output.path().join("binary"), Command::new(tool));
            compiler
                .current_dir(&folder)
                .args(options.split_whitespace());
            run(compiler.args([&file, "-o"]).arg(&binary))?;
            read(&binary)
        })
    }

    fn count(&self, isa: Isa, binary: &[u8], side: &str, out: Option<&Path>) -> Result<Count> {
        let figures = match isa {
            Isa::Ptx => inspect::sass(binary)?,
            _ => inspect::amdgpu(binary)?,
        };
        if let Some(out) = out {
            let stem = format!("{}.{}.{side}", self.kernel, self.chip);
            let (code, listing) = match isa {
                Isa::Ptx => ("ptx", "sass"),
                _ => ("hsaco", "s"),
            };
            fs::create_dir_all(out)
                .and_then(|()| fs::write(out.join(format!("{stem}.{code}")), binary))
                .and_then(|()| fs::write(out.join(format!("{stem}.{listing}")), &figures.listing))
                .with_context(|| format!("cannot write to {}", out.display()))?;
        }

        let launch = Run::new(
            binary,
            side != PEER,
            if isa == Isa::Gfx942 { 64 } else { 32 },
        );
        match self.kernel {
            "gemm" => launch.gemm()?,
            "gemm_hopper" => launch.gemm_hopper()?,
            _ => launch.attend()?,
        }
        let spilled = figures.spill_bytes;
        ensure!(spilled == 0, "it spills {spilled} bytes");
        // ptxas says so when it serialises `wgmma`s, or ignores a `setmaxnreg`.
        let loss = (figures.listing.lines()).find(|line| line.contains("Performance Loss"));
        ensure!(loss.is_none(), "{}", loss.unwrap_or_default());

        let flow = match isa {
            Isa::Ptx => Flow::of_sass(&figures.listing),
            _ => Flow::of_amdgpu(&figures.listing),
        };
        let product = self.opcodes[0];
        let body = (flow.main_loop(product)).with_context(|| format!("no loop has {product}"))?;
        for opcode in self.opcodes {
            ensure!(body.count(opcode) > 0, "the main loop has no {opcode}");
        }
        let fences = body.count("MEMBAR.ALL.GPU");
        ensure!(fences == 0, "the main loop has a fence for the whole card");
        Ok(Count {
            instructions: body.0.len(),
            products: body.count(product),
            registers: figures.registers,
        })
    }
}

/// Compares each kernel that `target` runs, and keeps the binaries and their listings in `out`.
pub fn compare(target: Target, isa: Isa, out: Option<&Path>) -> Result<Vec<Comparison>> {
    let source = Source::from_file(in_bench("../examples/tensor/src/lib.rs"))?;
    let compare = |entry: Entry| {
        let named = |side| format!("{}, {side}, for {}", entry.kernel, entry.chip);
        let longest = |binaries: Vec<Vec<u8>>| {
            let counts = binaries
                .iter()
                .zip(["ours", "ours.proved"])
                .map(|(binary, side)| entry.count(isa, binary, side, out));
            let counts = counts.collect::<Result<Vec<_>>>()?.into_iter();
            counts
                .max_by_key(|count| count.instructions)
                .context("no binary")
        };
        let ours = entry.ours(&source, target).and_then(longest);
        let peer = (entry.peer(isa)).and_then(|binary| entry.count(isa, &binary, PEER, out));
        Ok(Comparison {
            ours: ours.with_context(|| named("ours"))?,
            peer: peer.with_context(|| named("the C++"))?,
            entry,
            isa,
        })
    };
    entries(isa).into_iter().map(compare).collect()
}
