//! A stand-in for the CUDA driver, the HIP runtime, and a little of cuBLAS and NCCL, backed by the
//! emulators, for tests on Linux.
//!
//! It offers two NVIDIA cards with an H100's limits, and an AMD card of each family, and refuses
//! what the real libraries refuse. Where they promise little, it gives least: new memory holds
//! rubbish, work runs only when somebody waits for it, and freeing does not wait.
//!
//! The crate is built twice over. The shared library is the driver; the Rust library loads it with
//! [`install`], and controls it. `isowave-stand-in-hip` is the shared library under HIP's name.
#![allow(unsafe_code)]

mod arrays;
mod code;
mod context;
mod driver;
mod exports;
mod gemm;
mod streams;

use libloading::Library;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CString, c_char};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The shared library that cargo built along with the running test or program.
///
/// Another process uses it as its driver if a copy named `libcuda.so` is on `LD_LIBRARY_PATH`.
pub fn library_path() -> PathBuf {
    built_library("isowave_stand_in")
}

/// A folder for another process's `LD_LIBRARY_PATH`, in which that library is the CUDA driver,
/// cuBLAS and NCCL.
#[cfg(unix)]
pub fn folder() -> PathBuf {
    let library = library_path();
    let (folder, file) = (library.with_file_name("stand-in"), library.file_name());
    std::fs::create_dir_all(&folder).expect("the build folder is writable");
    for name in ["libcuda.so", "libcublas.so", "libnccl.so"] {
        let (link, target) = (
            folder.join(name),
            Path::new("..").join(file.expect("it is a file")),
        );
        // Another test may have made the link, or be making it.
        let made = std::os::unix::fs::symlink(target, &link);
        assert!(link.exists(), "cannot make {}: {made:?}", link.display());
    }
    folder
}

/// As [`library_path`], to be named `libamdhip64.so`. The caller must depend on `isowave-stand-in-hip`.
pub fn hip_library_path() -> PathBuf {
    built_library("isowave_stand_in_hip")
}

fn built_library(name: &str) -> PathBuf {
    let name = format!("{DLL_PREFIX}{name}{DLL_SUFFIX}");
    let program = std::env::current_exe().expect("the program has a path");
    let folders = program.ancestors().skip(1).take(2);
    let mut paths =
        folders.flat_map(|folder| [folder.join("deps").join(&name), folder.join(&name)]);
    paths
        .find(|path| path.exists())
        .unwrap_or_else(|| panic!("there is no {name} near {}", program.display()))
}

/// Makes the stand-in this process's CUDA driver. Call it before anything opens a CUDA device.
pub fn install() -> &'static StandIn {
    static INSTALLED: OnceLock<StandIn> = OnceLock::new();
    INSTALLED.get_or_init(|| StandIn::load(&library_path()))
}

/// The same for HIP, whose stand-in has its own state and controls.
pub fn install_hip() -> &'static StandIn {
    static INSTALLED: OnceLock<StandIn> = OnceLock::new();
    INSTALLED.get_or_init(|| StandIn::load(&hip_library_path()))
}

/// The controls of the installed stand-in. They act on the whole process.
pub struct StandIn(Library);

/// What has been created and not yet released.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Live {
    pub context_retains: usize,
    /// On the device, and pinned.
    pub allocations: usize,
    pub modules: usize,
    pub streams: usize,
    pub events: usize,
    pub graphs: usize,
    /// Arrays, and texture and surface objects.
    pub images: usize,
}

impl StandIn {
    fn load(path: &Path) -> Self {
        // SAFETY: the library is this crate, which has no initialisers.
        Self(unsafe { Library::new(path.as_os_str()) }.expect("the stand-in loads"))
    }

    /// Changes the chip of a HIP card.
    pub fn set_chip(&self, card: usize, chip: &str) {
        let chip = CString::new(chip).expect("a name has no NUL");
        // SAFETY: that is the export's signature, and the name ends in a NUL.
        unsafe {
            self.export::<unsafe extern "C" fn(usize, *const c_char)>("stand_in_set_chip")(
                card,
                chip.as_ptr(),
            );
        }
    }

    /// Makes the next call of the driver function `function` do nothing and return `code`.
    pub fn fail_next(&self, function: &str, code: u32) {
        let function = CString::new(function).expect("a name has no NUL");
        // SAFETY: that is the export's signature, and the name ends in a NUL.
        unsafe {
            self.export::<unsafe extern "C" fn(*const c_char, u32)>("stand_in_fail_next")(
                function.as_ptr(),
                code,
            );
        }
    }

    /// How often the driver function `function` has been called.
    pub fn calls(&self, function: &str) -> u64 {
        let function = CString::new(function).expect("a name has no NUL");
        // SAFETY: that is the export's signature, and the name ends in a NUL.
        unsafe {
            self.export::<unsafe extern "C" fn(*const c_char) -> u64>("stand_in_calls")(
                function.as_ptr(),
            )
        }
    }

    /// Changes the compute capability that the CUDA cards report.
    pub fn set_capability(&self, major: i32, minor: i32) {
        // SAFETY: that is the export's signature.
        unsafe { self.export::<extern "C" fn(i32, i32)>("stand_in_set_capability")(major, minor) }
    }

    /// Makes the library pass for the toolkit's stub of a driver.
    pub fn become_stub(&self) {
        // SAFETY: that is the export's signature.
        unsafe { self.export::<extern "C" fn()>("stand_in_become_stub")() }
    }

    /// The handles in use, over all cards.
    pub fn live(&self) -> Live {
        // SAFETY: that is the export's signature.
        unsafe { self.export::<extern "C" fn() -> Live>("stand_in_live")() }
    }

    unsafe fn export<F: Copy>(&self, name: &str) -> F {
        // SAFETY: the caller gives the export's type.
        *unsafe { self.0.get::<F>(name) }.expect("the stand-in exports its controls")
    }
}
