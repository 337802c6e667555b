//! The twins give the baselines' results, and the benchmark counts as it says.

use anyhow::{Context, Result, anyhow};
use isowave::{Device, Target};
use isowave_amdgpu::Reason;
use isowave_baselines::{Baseline, Isa, Size};
use isowave_bench::{Resident, TWINS, inspect};
use isowave_lower::inspect::{Source, default_options};
use isowave_lower::pipeline::scalarisation;

fn match_the_references(device: &str) -> Result<()> {
    let device = Device::open(device)?;
    for twin in TWINS {
        let workload = twin.baseline().workload(Size::Check);
        for (label, variant) in [("checked", &twin.checked), ("unchecked", &twin.unchecked)] {
            let mut resident = Resident::upload(&device, &workload)?;
            (variant.launch(&mut resident))
                .and_then(|()| twin.baseline().check(&workload, &resident.download()?))
                .with_context(|| format!("{}, {label}", twin.name))?;
        }
    }
    Ok(())
}

#[test]
fn right_on_ptx() -> Result<()> {
    match_the_references("emu:ptx")
}

#[test]
fn right_on_gfx1100() -> Result<()> {
    match_the_references("emu:gfx1100")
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
    for twin in TWINS {
        for kernel in Source::from_text(twin.name, twin.source)?.kernels()? {
            let report = scalarisation(kernel.ir()?, &default_options());
            let mut report = report.map_err(|error| anyhow!(error.message))?;
            report.retain(|entry| entry.reason == Reason::VectorOperand);
            assert_eq!(report, [], "{}", twin.name);
        }
    }
    Ok(())
}

/// The figures that nvcc 13.0.88 and clang 22.1.8 gave when the baselines were fixed.
#[test]
#[ignore = "needs the vendor tools"]
fn counts_match_the_recorded_ones() -> Result<()> {
    for (name, sass, amdgpu) in [("saxpy", (18, 10), 20), ("sgemm_naive", (107, 32), 125)] {
        let found = inspect::sass(&Baseline::named(name).binary(Isa::Ptx)?)?;
        assert_eq!((found.instructions, found.registers), sass, "{name}");
        let found = inspect::amdgpu(&Baseline::named(name).binary(Isa::Gfx1100)?)?;
        assert_eq!(found.instructions, amdgpu, "{name}");
    }
    Ok(())
}
