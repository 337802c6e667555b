//! The emulators must run nvcc's and clang's output to the results that the host computes.

use anyhow::Result;
use isowave_baselines::{Arg, BASELINES, Baseline, Emulation, Expected, Isa, Size};

fn run(name: &str, isa: Isa) -> Result<()> {
    let baseline = Baseline::named(name);
    let workload = baseline.workload(Size::Check);
    let emulation = Emulation::new(&baseline.binary(isa)?, name, &workload)?;
    emulation.run()?;
    baseline.check(&workload, &emulation.args()?)
}

macro_rules! tests {
    ($module:ident, $isa:ident) => {
        tests!($module, $isa: bitonic_block conv5x5 copy_vec4 histogram256 mandelbrot nbody
            reduce_sum rmsnorm saxpy scan_block sgemm_naive sgemm_tiled sha256_blocks softmax_rows
            spmv_csr transpose);
    };
    ($module:ident, $isa:ident: $($name:ident)*) => {
        mod $module {$(
            #[test]
            #[ignore = "needs the vendor tools"]
            fn $name() -> anyhow::Result<()> {
                super::run(stringify!($name), super::Isa::$isa)
            }
        )*}
    };
}

tests!(ptx, Ptx);
tests!(gfx1100, Gfx1100);
tests!(gfx942, Gfx942);
tests!(gfx1201, Gfx1201);

#[test]
#[ignore = "needs the vendor tools"]
fn other_chips_and_generic_objects_run() -> Result<()> {
    let baseline = Baseline::named("rmsnorm");
    let workload = baseline.workload(Size::Check);
    for chip in
        "gfx950 gfx9-4-generic gfx1102 gfx1151 gfx11-generic gfx1200 gfx12-generic".split(' ')
    {
        let emulation = Emulation::new(&baseline.build_for(chip)?, baseline.name, &workload)?;
        emulation.run()?;
        baseline.check(&workload, &emulation.args()?)?;
    }
    let foreign = Emulation::new(&baseline.build_for("gfx1030")?, baseline.name, &workload);
    assert!(foreign.is_err_and(|error| error.to_string().contains("none of gfx942")));
    Ok(())
}

#[test]
fn checks_pass_the_reference_and_fail_any_spoilt_buffer() {
    for baseline in &BASELINES {
        let (name, workload) = (baseline.name, baseline.workload(Size::Check));
        let expected = baseline.reference(&workload);
        assert!(workload.check(&expected, &workload.args).is_err(), "{name}");

        let mut right = workload.args.clone();
        for output in &expected {
            match output {
                Expected::Exact { arg, bytes } => right[*arg] = Arg::Buffer(bytes.clone()),
                Expected::Close { arg, values, .. } => {
                    let bytes = values.iter().flat_map(|&v| (v as f32).to_le_bytes());
                    right[*arg] = Arg::Buffer(bytes.collect());
                }
            }
        }
        workload.check(&expected, &right).expect(name);

        for arg in 0..right.len() {
            let mut spoilt = right.clone();
            if let Arg::Buffer(bytes) = &mut spoilt[arg] {
                bytes[3] ^= 0x40;
                assert!(workload.check(&expected, &spoilt).is_err(), "{name} {arg}");
            }
        }
    }
}
