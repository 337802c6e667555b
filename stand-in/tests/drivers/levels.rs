//! Which of a kernel's binaries runs, and what Hopper needs from the host.

use crate::{assert_fails, with_stand_in};
use isowave::__private::{
    Arg, Coarse, Descriptor, Level, Param, ParamKind, Proved, ignore_proofs, launch,
};
use isowave::prelude::*;
use isowave::{ErrorKind, Kernel, Result};
use isowave_precondition::{Input, Step};

/// PTX that stores `mark`.
fn binary(target: &str, mark: u32) -> &'static [u8] {
    let text = format!(
        ".version 8.0 .target {target} .address_size 64
         .entry mark(.param .u64 y, .param .u64 status) {{
             .reg .b64 %p; ld.param.u64 %p, [y]; st.global.u32 [%p], {mark};
         }}"
    );
    text.leak().as_bytes()
}

fn kernel(lowest: &str, rest: Descriptor) -> &'static Kernel {
    Box::leak(Box::new(Kernel::new(Descriptor {
        name: "mark",
        binaries: vec![(Target::Ptx, binary(lowest, 1))].leak(),
        params: &[Param {
            name: "y",
            kind: ParamKind::Reference,
            size: 4,
            align: 4,
        }],
        ..rest
    })))
}

fn run(kernel: &'static Kernel, device: &Device, blocks: usize) -> Result<u32> {
    let mut y = device.zeros::<u32>(1)?;
    // SAFETY: the argument matches.
    unsafe {
        launch(
            kernel,
            device,
            Grid::new(blocks, 1),
            [Arg::buffer_mut(&mut y)],
        )
    }?;
    Ok(y.to_vec()?[0])
}

#[test]
fn the_newest_binary_that_the_card_runs_is_chosen() {
    with_stand_in(|driver| {
        let levels = [(90, true, "sm_90a"), (80, false, "sm_80")].map(|(sm, exact, name)| Level {
            sm,
            exact,
            binary: binary(name, sm),
            static_shared: 0,
            proved: &[],
            coarse: &[],
        });
        let levels = Descriptor {
            levels: levels.to_vec().leak(),
            ..Descriptor::EMPTY
        };
        let (all, hopper) = (kernel("sm_75", levels), kernel("sm_90a", Descriptor::EMPTY));
        for (major, minor, mark) in [(7, 5, 1), (8, 6, 80), (9, 0, 90), (12, 0, 80)] {
            driver.set_capability(major, minor);
            assert_eq!(run(all, &Device::best()?, 1)?, mark);
        }
        let text = "it needs exactly sm_90, and the device is sm_120";
        assert_fails(run(hopper, &Device::best()?, 1), ErrorKind::NoBinary, text);
        for (name, mark) in [("emu:sm_75", 1), ("emu:sm_89", 80), ("emu:ptx", 90)] {
            assert_eq!(run(all, &Device::open(name)?, 1)?, mark);
        }
        Ok(())
    });
}

fn for_two_blocks(level: &str, mark: u32) -> &'static [Proved] {
    let steps = [
        Step::Input(Input::Blocks(0)),
        Step::Const(2),
        Step::AtMost(0, 1),
    ];
    let proved = Proved {
        target: Target::Ptx,
        binary: binary(level, mark),
        precondition: Step::encode(&steps).leak(),
    };
    vec![proved].leak()
}

#[test]
fn each_level_has_its_own_proved_binary() -> Result<()> {
    let level = |sm, proved| Level {
        sm,
        exact: false,
        binary: binary("sm_75", sm),
        static_shared: 0,
        proved,
        coarse: &[],
    };
    let rest = Descriptor {
        proved: for_two_blocks("sm_75", 2),
        levels: vec![level(80, for_two_blocks("sm_80", 3)), level(89, &[])].leak(),
        ..Descriptor::EMPTY
    };
    let kernel = kernel("sm_75", rest);
    for (name, marks) in [
        ("emu:sm_75", [2, 1]),
        ("emu:sm_80", [3, 80]),
        ("emu:sm_89", [89, 89]),
    ] {
        let device = Device::open(name)?;
        assert_eq!([run(kernel, &device, 2)?, run(kernel, &device, 3)?], marks);
    }
    Ok(())
}

#[test]
fn the_proved_binary_runs_only_where_its_precondition_holds() {
    with_stand_in(|driver| {
        let rest = Descriptor {
            proved: for_two_blocks("sm_75", 2),
            ..Descriptor::EMPTY
        };
        let (kernel, device) = (kernel("sm_75", rest), Device::best()?);
        for (blocks, mark, loads) in [(2, 2, 1), (3, 1, 2), (1, 2, 2)] {
            assert_eq!(run(kernel, &device, blocks)?, mark);
            assert_eq!(driver.calls("cuModuleLoadDataEx"), loads);
        }
        ignore_proofs(&device, true);
        assert_eq!(run(kernel, &device, 1)?, 1);
        Ok(())
    });
}

#[test]
fn only_a_large_launch_on_a_card_runs_the_coarse_binary() {
    const COARSE: &[Coarse] = &[Coarse {
        binary: b".version 8.0 .target sm_75 .address_size 64
            .entry mark(.param .u64 y, .param .u32 blocks, .param .u64 status) {
                .reg .b64 %p; .reg .b32 %asked, %got;
                ld.param.u64 %p, [y]; ld.param.u32 %asked, [blocks]; mov.u32 %got, %nctaid.x;
                mad.lo.u32 %got, %asked, 10000, %got; st.global.u32 [%p], %got;
            }",
        blocks: 2,
    }];
    let mark = |kernel, device: &Device, blocks: (usize, usize)| {
        let (mut y, grid) = (device.zeros::<u32>(1)?, Grid::new(blocks, 1024));
        // SAFETY: the argument matches.
        unsafe { launch(kernel, device, grid, [Arg::buffer_mut(&mut y)]) }?;
        Result::Ok(y.to_vec()?[0])
    };
    with_stand_in(|_| {
        let with = |proved| {
            let rest = Descriptor {
                proved,
                coarse: COARSE,
                ..Descriptor::EMPTY
            };
            kernel("sm_75", rest)
        };
        // The card holds 264 such blocks.
        let (plain, card) = (with(&[]), Device::best()?);
        assert_eq!(mark(plain, &card, (1057, 1))?, 1057 * 10000 + 529);
        assert_eq!(mark(plain, &card, (16, 66))?, 16 * 10000 + 8);
        assert_eq!(mark(plain, &card, (1055, 1))?, 1);
        assert_eq!(mark(plain, &card, (15, 71))?, 1);
        let proved = with(for_two_blocks("sm_75", 2));
        assert_eq!(mark(proved, &card, (1057, 1))?, 1);
        Ok(())
    });
}

#[test]
fn a_grid_is_whole_clusters() -> Result<()> {
    let pairs = Descriptor {
        cluster: 2,
        ..Descriptor::EMPTY
    };
    let refused = run(kernel("sm_75", pairs), &Device::open("emu:ptx")?, 3);
    let text = "clusters of 2 blocks, but the grid has 3";
    assert_fails(refused, ErrorKind::GridSize, text);
    Ok(())
}

#[test]
fn a_tensor_map_is_checked_and_then_encoded_by_the_driver() {
    with_stand_in(|driver| {
        let device = Device::best()?;
        let matrix = device.zeros::<u16>(100)?;
        let make = |rows, columns, stride| {
            (device.tensor_map::<_, 16, 32>(&matrix, rows, columns, stride)).map(drop)
        };
        make(3, 20, 40)?;
        assert_fails(make(3, 21, 40), ErrorKind::Length, "do not fit 100");
        assert_fails(make(2, 41, 40), ErrorKind::Length, "do not fit");
        assert_fails(make(usize::MAX, 8, 8), ErrorKind::Length, "do not fit");
        assert_fails(make(2, 20, 20), ErrorKind::Length, "multiples of 16 bytes");
        assert_fails(make(0, 8, 8), ErrorKind::Length, "sizes from 1");
        assert_eq!(driver.calls("cuTensorMapEncodeTiled"), 1);
        Ok(())
    });
}
