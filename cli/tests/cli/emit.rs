//! `emit`, and loading back what it writes.

use crate::{folder_with, run_in};
use isowave::manifest::{Argument, Manifest};
use isowave::matrix::E4m3;
use isowave::{Device, DeviceCopy, ErrorKind, Grid, Result, Shared};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const SOURCE: &str = "mod shapes {
    use core::sync::atomic::{AtomicU32, Ordering};

    #[repr(C)] #[derive(Clone, Copy)] struct Line { slope: f32, start: f32 }

    #[kernel(block = 64, instantiate(<u8>))]
    fn draw<T: Into<f32> + Copy>(line: Line, x: &[T; 64], y: &mut [f32], count: &[AtomicU32], #[shared] s: &mut [f32]) {
        let t = thread_idx().x;
        s[t] = line.start + line.slope * x[t].into();
        sync_threads();
        y[t] = s[63 - t];
        count[0].fetch_add(1, Ordering::Relaxed);
    }
}";

#[repr(C)]
#[derive(Clone, Copy)]
struct Line([f32; 2]);
// SAFETY: it is two numbers.
unsafe impl DeviceCopy for Line {}

fn emitted(words: &str) -> TempDir {
    let folder = folder_with(&[("k.rs", SOURCE)]);
    run_in(&folder, &format!("emit k.rs --out out{words}")).unwrap();
    folder
}

fn draw<X: DeviceCopy>(
    folder: &Path,
    device: &Device,
    line: Argument<'_>,
    x: X,
    len: usize,
) -> Result<Vec<f32>> {
    let manifest = Manifest::read(folder.join("out/isowave.json"))?;
    let (x, mut y, mut count) = (
        device.upload(&[x; 64])?,
        device.zeros::<f32>(len)?,
        device.zeros::<u32>(1)?,
    );
    let shared = Argument::shared(Shared::len(64));
    let arguments = [
        line,
        Argument::buffer(&x),
        Argument::buffer_mut(&mut y),
        Argument::buffer_mut(&mut count),
        shared,
    ];
    // SAFETY: the files are this test's, and run on an emulator.
    unsafe { manifest.launch("draw_u8", device, Grid::cover(64), arguments) }?;
    assert_eq!(count.to_vec()?, [64]);
    y.to_vec()
}

const LINE: Line = Line([2.0, 0.5]);

#[test]
fn emitted_kernels_run_and_panic_on_every_target() {
    let (folder, again) = (emitted(""), emitted(""));
    for device in Device::emulators() {
        let run = |len| draw(folder.path(), &device, Argument::value(&LINE), 3u8, len);
        assert_eq!(run(64).unwrap(), [6.5; 64]);
        let error = run(63).unwrap_err();
        let panic = error.panic().unwrap();
        assert_eq!((&*panic.file, panic.line), ("k.rs", 11));
        assert!(panic.message.ends_with("the len is 63 but the index is 63"));
    }
    let [first, second] = [folder, again].map(|folder| {
        let manifest = Manifest::read(folder.path().join("out/isowave.json"));
        std::ptr::from_ref(manifest.unwrap().kernels().next().unwrap())
    });
    assert_eq!(
        first, second,
        "the same source gives the same files, which are kept once"
    );
}

#[test]
fn arguments_of_other_types_are_refused() {
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Line([f32; 3]);
    // SAFETY: it is three numbers.
    unsafe impl DeviceCopy for Line {}

    let (folder, device) = (emitted(" -t ptx"), Device::open("emu:ptx").unwrap());
    let (folder, lines) = (folder.path(), device.upload(&[LINE]).unwrap());
    let manifest = Manifest::read(folder.join("out/isowave.json")).unwrap();
    let (x, y) = (
        device.zeros::<u8>(64).unwrap(),
        device.zeros::<f32>(64).unwrap(),
    );
    let unborrowed = [
        Argument::value(&LINE),
        Argument::buffer(&x),
        Argument::buffer(&y),
        Argument::buffer(&y),
        Argument::buffer(&y),
    ];
    // SAFETY: neither launch happens.
    let (too_few, unborrowed) = unsafe {
        (
            manifest.launch("shapes::draw_u8", &device, Grid::cover(64), []),
            manifest.launch("draw_u8", &device, Grid::cover(64), unborrowed),
        )
    };
    for (error, words) in [
        (
            draw(folder, &device, Argument::value(&LINE), 3i8, 64).err(),
            "`x` takes `[u8; 64]`, not `i8`",
        ),
        (
            draw(folder, &device, Argument::value(&0u64), 3u8, 64).err(),
            "`line` takes `Line`, not `u64`",
        ),
        (
            draw(folder, &device, Argument::value(&Line([0.0; 3])), 3u8, 64).err(),
            "another size",
        ),
        (
            draw(folder, &device, Argument::buffer(&lines), 3u8, 64).err(),
            "`line` takes a value",
        ),
        (too_few.err(), "takes 5 arguments, not 0"),
        (unborrowed.err(), "`y` takes `Argument::buffer_mut`"),
    ] {
        let error = error.expect(words);
        assert!(
            error.kind() == ErrorKind::Argument && error.to_string().contains(words),
            "{error}"
        );
    }
    let other = draw(
        folder,
        &Device::open("emu:gfx942").unwrap(),
        Argument::value(&LINE),
        3u8,
        64,
    );
    assert_eq!(other.unwrap_err().kind(), ErrorKind::NoBinary);
}

#[test]
fn types_with_constant_arguments_are_told_apart() -> Result<()> {
    let source = "use isowave::matrix::E4m3;
        #[kernel] fn copy(from: &[[E4m3; 2]], to: &mut E4m3<true>) { to.0 = from[0][1].0 }";
    let folder = folder_with(&[("k.rs", source)]);
    run_in(&folder, "emit k.rs -o . -t ptx").unwrap();
    let manifest = Manifest::read(folder.path().join("isowave.json"))?;
    let device = Device::open("emu:ptx")?;
    let from = device.upload(&[[E4m3::<false>(1), E4m3(2)]])?;
    let copy = |to: Argument<'_>| {
        // SAFETY: the files are this test's, and the kernel is checked.
        unsafe {
            manifest.launch(
                "copy",
                &device,
                Grid::new(1, 1),
                [Argument::buffer(&from), to],
            )
        }
    };
    let mut to = device.zeros::<E4m3<true>>(1)?;
    copy(Argument::buffer_mut(&mut to))?;
    assert_eq!(to.to_vec()?[0].0, 2);
    let other = copy(Argument::buffer_mut(&mut device.zeros::<E4m3>(1)?));
    assert!(
        other
            .unwrap_err()
            .to_string()
            .contains("`to` takes `E4m3<1>`")
    );
    Ok(())
}

#[test]
fn damaged_and_foreign_files_are_clear_errors() {
    let folder = emitted(" -t ptx,gfx1100");
    let out = folder.path().join("out");
    let after = |name: &str, damage: &mut dyn FnMut(&mut Vec<u8>)| {
        let whole = fs::read(out.join(name)).unwrap();
        let mut bytes = whole.clone();
        damage(&mut bytes);
        fs::write(out.join(name), bytes).unwrap();
        let outcome = Manifest::read(out.join("isowave.json"));
        fs::write(out.join(name), whole).unwrap();
        outcome.map(drop).map_err(|error| {
            assert_eq!(error.kind(), ErrorKind::File);
            error.to_string()
        })
    };
    let replacing = |name, from: &str, to: &str| {
        after(name, &mut |bytes| {
            *bytes = String::from_utf8_lossy(bytes).replace(from, to).into()
        })
    };
    let (manifest, ptx, object) = (
        "isowave.json",
        "shapes.draw_u8.sm_75.ptx",
        "shapes.draw_u8.gfx1100.hsaco",
    );
    assert_eq!(replacing(manifest, "\n", "\r\n"), Ok(()));
    assert_eq!(replacing(ptx, "\n", "\r\n"), Ok(()));
    let later = "\"new\": [], \"target\": \"gfx1300\"";
    assert_eq!(
        replacing(manifest, "\"target\": \"gfx1100\"", later),
        Ok(())
    );
    for (outcome, words) in [
        (
            after(manifest, &mut |bytes| bytes.truncate(300)),
            "cut short",
        ),
        (
            after(manifest, &mut |bytes| *bytes = b"\x7fELF\xff".into()),
            "not a manifest",
        ),
        (
            after(manifest, &mut |bytes| *bytes = b"{}".into()),
            "not a manifest",
        ),
        (
            replacing(manifest, "\"version\": 1", "\"version\": 2"),
            "has version 2",
        ),
        (
            replacing(manifest, ptx, "../k.rs"),
            "`file` is missing or wrong",
        ),
        (replacing(manifest, ptx, "gone.ptx"), "gone.ptx"),
        (replacing(ptx, "ret;", "ret ;"), "was written with"),
        (
            after(object, &mut |bytes| bytes.truncate(100)),
            "has 100 bytes",
        ),
        (
            after(object, &mut |bytes| bytes[200] ^= 1),
            "is not the file",
        ),
    ] {
        let message = outcome.unwrap_err();
        assert!(message.contains(words), "{message}");
    }
    let mut random = fastrand::Rng::with_seed(1);
    let mut mutate = |bytes: &mut Vec<u8>| {
        let at = random.usize(..bytes.len());
        bytes[at] = *random.choice(b"09-a\"[]{}.").unwrap();
    };
    let loaded = (0..500)
        .filter(|_| after(manifest, &mut mutate).is_ok())
        .count();
    assert!((10..250).contains(&loaded), "{loaded}");
}

#[test]
fn nothing_is_written_unless_all_kernels_compile() {
    let folder = folder_with(&[("k.rs", "#[kernel] fn a() {} #[kernel] fn b() { c() }")]);
    assert!(
        run_in(&folder, "emit k.rs -o out")
            .unwrap_err()
            .contains("k.rs:1:")
    );
    assert!(!folder.path().join("out").exists());
}
