//! Files that released versions emitted. They must load and run, unchanged, in every later one.

use isowave::manifest::{Argument, Manifest};
use isowave::{AddressMode, Device, DeviceCopy, Filter, Grid, Result, Shared};
use isowave_emu::{Launch, Memory, Module};
use std::process::Command;
use std::{env, fs};

const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/emitted/1/");

#[repr(C)]
#[derive(Clone, Copy)]
struct Line([f32; 2]);
// SAFETY: it is two numbers.
unsafe impl DeviceCopy for Line {}

fn version_1() -> Manifest {
    Manifest::read(format!("{VERSION_1}isowave.json")).unwrap()
}

fn draw(device: &Device, len: usize) -> Result<Vec<f32>> {
    let x = device.upload(&Vec::from_iter(0..64u8))?;
    let (mut y, mut count) = (device.zeros::<f32>(len)?, device.zeros::<u32>(1)?);
    let arguments = [
        Argument::value(&Line([2.0, 0.5])),
        Argument::buffer(&x),
        Argument::buffer_mut(&mut y),
        Argument::buffer_mut(&mut count),
        Argument::shared(Shared::len(64)),
    ];
    // SAFETY: the files are the repository's, and the kernel is checked.
    unsafe { version_1().launch("draw", device, Grid::cover(64), arguments) }?;
    assert_eq!(count.to_vec()?, [128]);
    y.to_vec()
}

#[test]
fn version_1_computes() {
    let expected = Vec::from_iter((0..64u8).rev().map(|x| 0.5 + 2.0 * f32::from(x)));
    for device in Device::emulators() {
        assert_eq!(draw(&device, 64).unwrap(), expected, "{device}");
    }
}

#[test]
fn version_1_prints() {
    let mut again = Command::new(env::current_exe().unwrap());
    let printed = crate::finish(again.args(["version_1_computes", "--nocapture"])).unwrap();
    assert_eq!(printed.matches("drew with 2.00 and -3\n").count(), 4);
}

#[test]
fn version_1_panics() {
    for device in Device::emulators() {
        let error = draw(&device, 63).unwrap_err();
        let panic = error.panic().unwrap();
        assert_eq!((&*panic.file, panic.line), ("kernels.rs", 24));
        assert!(panic.message.ends_with("the len is 63 but the index is 63"));
    }
}

#[test]
fn version_1_samples_and_stores_texels() -> Result<()> {
    for device in Device::emulators() {
        let source = device.upload_image(2, &[0u8, 200])?;
        let mut target = device.zero_image::<u8, _>(1)?;
        let sampler = source.sampler(Filter::Linear, AddressMode::Clamp)?;
        let arguments = [Argument::sampler(&sampler), Argument::image(&mut target)];
        // SAFETY: as in `draw`.
        unsafe { version_1().launch("images::pick", &device, Grid::new(1, 1), arguments) }?;
        assert_eq!(target.to_vec()?, [100], "{device}");
    }
    Ok(())
}

#[test]
fn version_1_gives_a_card_its_highest_level() -> Result<()> {
    let device = Device::open("emu:ptx")?;
    let mut out = device.zeros::<u32>(1)?;
    let arguments = [Argument::buffer_mut(&mut out)];
    // SAFETY: as in `draw`.
    unsafe { version_1().launch("level", &device, Grid::new(1, 1), arguments) }?;
    assert_eq!(out.to_vec()?, [80]);
    Ok(())
}

/// Loads and runs whatever `bytes` are, and says whether they loaded.
fn loads(bytes: &[u8]) -> bool {
    let Ok(module) = Module::load(bytes) else {
        return false;
    };
    let memory = Memory::new(1 << 16);
    let address = memory.allocate(4096).unwrap();
    let params = [0, address, address, 64, address, 1, 64 << 32, address];
    let params = params.map(u64::to_le_bytes).concat();
    let mut launch = Launch::new([1; 3], [64, 1, 1], &params).with_shared(256);
    launch.instruction_limit = Some(200);
    launch.check_memory = true;
    for kernel in module.kernels() {
        drop(kernel.launch(&memory, &launch));
    }
    true
}

/// `ISOWAVE_SAMPLES` sets the number of mutants of each file.
#[test]
fn truncated_and_mutated_binaries_never_panic_the_readers() {
    let rounds: usize = env::var("ISOWAVE_SAMPLES").map_or(1000, |n| n.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(4);
    for name in [
        "sm_75.ptx",
        "gfx1100.hsaco",
        "gfx942.hsaco",
        "gfx1201.hsaco",
    ] {
        let whole = fs::read(format!("{VERSION_1}draw.{name}")).unwrap();
        assert!(loads(&whole));
        if name.ends_with("hsaco") {
            assert!(!(0..whole.len()).any(|len| loads(&whole[..len])), "{name}");
        }
        let mutate = |_| {
            let mut bytes = whole.clone();
            for _ in 0..random.u8(1..3) {
                let [to, from] = [(); 2].map(|()| random.usize(..whole.len() - 8));
                let len = random.usize(1..=8);
                match random.u8(..6) {
                    0 => bytes[to] ^= 1 << random.u8(..8),
                    1 => bytes[to..to + len].fill([0, 0xff, b'9'][from % 3]),
                    2 => bytes.copy_within(from..from + len, to),
                    3 => bytes[to] = random.u8(..),
                    _ => {
                        let digit = bytes[to..].iter_mut().find(|byte| byte.is_ascii_digit());
                        digit
                            .into_iter()
                            .for_each(|digit| *digit = random.u8(b'0'..=b'9'));
                    }
                }
            }
            bytes
        };
        let loaded = (0..rounds).map(mutate).filter(|bytes| loads(bytes)).count();
        assert!((rounds / 100..rounds).contains(&loaded), "{name}: {loaded}");
    }
}
