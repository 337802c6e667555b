//! The twins give the baselines' results, and the benchmark counts as it says.

use anyhow::{Context, Result};
use isowave::__private::{ignore_proofs, take_executed};
use isowave::{Device, Target};
use isowave_amdgpu::Reason;
use isowave_baselines::{Baseline, Isa, Size};
use isowave_bench::direct::compile;
use isowave_bench::{Resident, TWINS, Variant, cache, inspect};
use isowave_lower::inspect::{Source, default_options};
use isowave_lower::pipeline::Target::{Gfx942, Gfx1100, Gfx1201, Ptx};
use isowave_lower::pipeline::amd_output;

#[test]
fn right_on_every_emulator() -> Result<()> {
    for device in Device::emulators() {
        for twin in TWINS {
            let workload = twin.baseline().workload(Size::Check);
            let variants = [
                ("safe", &twin.checked, false),
                ("safe, with every check", &twin.checked, true),
                ("unchecked", &twin.unchecked, false),
            ];
            for (label, variant, every_check) in variants {
                ignore_proofs(&device, every_check);
                let mut resident = Resident::upload(&device, &workload)?;
                (variant.launch(&mut resident))
                    .and_then(|()| twin.baseline().check(&workload, &resident.download()?))
                    .with_context(|| format!("{}, {label}, on {device}", twin.name))?;
            }
        }
    }
    Ok(())
}

#[test]
fn a_launch_runs_the_safe_twin_without_its_checks() -> Result<()> {
    let twin = TWINS.iter().find(|twin| twin.name == "sgemm_naive");
    let (twin, device) = (twin.context("no twin")?, Device::open("emu:ptx")?);
    let mut resident = Resident::upload(&device, &twin.baseline().workload(Size::Check))?;
    let mut executed = |variant: &Variant| {
        variant.launch(&mut resident)?;
        anyhow::Ok(
            take_executed(&device)
                .context("no count")?
                .wave_instructions,
        )
    };
    let (safe, unchecked) = (executed(&twin.checked)?, executed(&twin.unchecked)?);
    ignore_proofs(&device, true);
    assert_eq!(safe, unchecked);
    assert!(executed(&twin.checked)? > safe);
    Ok(())
}

#[test]
fn no_twin_has_a_flat_access() -> Result<()> {
    for twin in TWINS {
        for kernel in [&twin.checked, &twin.unchecked].map(|variant| (variant.kernel)()) {
            let ordinary = kernel.descriptor().binaries.iter().map(|binary| binary.1);
            let proved = kernel
                .descriptor()
                .proved
                .iter()
                .map(|proved| proved.binary);
            for binary in ordinary.chain(proved) {
                let module = isowave_emu::Module::load(binary)?;
                assert_eq!(
                    module.kernel(twin.name)?.flat_accesses(),
                    0,
                    "{}",
                    twin.name
                );
            }
        }
    }
    Ok(())
}

#[test]
fn only_the_checked_twins_have_checks() {
    for twin in TWINS {
        let [checked, unchecked] = [&twin.checked, &twin.unchecked].map(|v| (v.kernel)());
        assert!(!checked.descriptor().panics.is_empty(), "{}", twin.name);
        assert!(unchecked.descriptor().panics.is_empty(), "{}", twin.name);
        assert_ne!(checked.binary(Target::Ptx), unchecked.binary(Target::Ptx));
    }
}

/// Every other reason names something that the scalar unit cannot do.
#[test]
fn uniform_work_is_scalar_wherever_the_hardware_allows() -> Result<()> {
    let mut unexplained = Vec::new();
    for twin in TWINS {
        for kernel in Source::from_text(twin.name, twin.source)?.kernels()? {
            let module = kernel.ir()?;
            for target in [Gfx1100, Gfx942, Gfx1201] {
                let output = amd_output(module.clone(), target, &default_options())?;
                let report = output.unscalarised.context("no report")?.into_iter();
                let report = report.filter(|entry| entry.reason == Reason::VectorOperand);
                unexplained.extend(report.map(|entry| (twin.name, target, entry.instruction)));
            }
        }
    }
    assert_eq!(unexplained, []);
    Ok(())
}

/// The figures that nvcc 13.0.88 and clang 22.1.8 gave when the baselines were fixed.
#[test]
#[ignore = "needs the vendor tools"]
fn counts_match_the_recorded_ones() -> Result<()> {
    for (name, sass, amdgpu) in [("saxpy", (18, 10), 20), ("sgemm_naive", (107, 32), 125)] {
        let found = inspect::sass(&cache::baseline(Baseline::named(name), Isa::Ptx)?)?;
        assert_eq!((found.instructions, found.registers), sass, "{name}");
        let found = inspect::amdgpu(&cache::baseline(Baseline::named(name), Isa::Gfx1100)?)?;
        assert_eq!(found.instructions, amdgpu, "{name}");
    }
    Ok(())
}

#[test]
fn checks_beside_a_barrier_are_worth_a_proved_binary_on_nvidia_alone() -> Result<()> {
    let work = "sum = sum.mul_add(sum, 0.5);".repeat(400);
    for (meeting, is_proved) in [("sync_shared();", true), ("", false)] {
        let source = format!(
            "#[kernel(block = 64)] fn k(x: &mut [f32]) {{
                 #[shared] let mut all: [f32; 64];
                 let t = thread_idx().x;
                 all[t] = x[t];
                 {meeting}
                 let mut sum = all[63 - t];
                 {work}
                 x[t] = sum; }}"
        );
        for targets in [[Ptx, Gfx1100], [Gfx1100, Ptx]] {
            for binary in compile(&source, &targets)?.binaries {
                assert_eq!(binary.proved.is_some(), is_proved && binary.target == Ptx);
            }
        }
    }
    Ok(())
}
