//! Runs the vendor compilers, which `bench/install-tools` puts on `PATH`.

use crate::{Baseline, Isa};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

/// The baselines combine their own atomics, so LLVM's atomic optimiser would only add instructions.
pub const HIP: &str = "-x hip --offload-device-only --no-gpu-bundle-output -nogpulib -nogpuinc \
                   -mllvm -amdgpu-atomic-optimizer-strategy=None";

/// What a tool printed.
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

/// Runs a tool to its end. It is an error if the tool is missing or fails.
pub fn run(command: &mut Command) -> Result<Printed> {
    let tool = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| {
        format!("cannot run {tool}; put the folder that bench/install-tools prints on PATH")
    })?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(output.status.success(), "{tool} failed:\n{stdout}{stderr}");
    Ok(Printed { stdout, stderr })
}

impl Baseline {
    /// Compiles the source with `compiler` at `-O3`. Returns the file it wrote and its messages.
    pub fn compile(&self, compiler: &mut Command) -> Result<(Vec<u8>, Printed)> {
        let folder = tempfile::tempdir()?;
        let source = format!("{}.cu", self.name);
        fs::write(folder.path().join(&source), self.source)?;
        let header = include_str!("../portable.h");
        fs::write(folder.path().join("portable.h"), header)?;
        let compiler = compiler.current_dir(&folder);
        let printed = run(compiler.args(["-O3", "-std=c++17", &source, "-o", "binary"]))?;
        Ok((fs::read(folder.path().join("binary"))?, printed))
    }

    /// nvcc's PTX for sm_90, or clang's code object.
    pub fn build(&self, isa: Isa) -> Result<Vec<u8>> {
        match isa {
            Isa::Ptx => Ok(self
                .compile(Command::new("nvcc").args(["-ptx", "-arch=sm_90"]))?
                .0),
            _ => self.build_for(isa.name()),
        }
    }

    /// clang's code object for any AMD chip or generic target.
    pub fn build_for(&self, chip: &str) -> Result<Vec<u8>> {
        self.build_with("clang-22", chip)
    }

    /// The same, from another clang.
    pub fn build_with(&self, clang: &str, chip: &str) -> Result<Vec<u8>> {
        let mut clang = Command::new(clang);
        clang.args(HIP.split_whitespace());
        Ok(self.compile(clang.arg(format!("--offload-arch={chip}")))?.0)
    }

    /// As [`build`](Self::build), but if `ISOWAVE_BASELINES` names a folder, reads `NAME.ptx` or
    /// `NAME.CHIP.hsaco` from there. That saves time when working on an emulator.
    pub fn binary(&self, isa: Isa) -> Result<Vec<u8>> {
        let Some(folder) = std::env::var_os("ISOWAVE_BASELINES") else {
            return self.build(isa);
        };
        let path = Path::new(&folder).join(format!("{}.{}", self.name, isa.extension()));
        fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
    }
}
