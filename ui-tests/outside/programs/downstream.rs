//! Compiles kernels from a library's items, and prints their panic sites and binaries.

#[isowave::device]
mod twice {
    #[derive(Clone, Copy, isowave::DeviceCopy)]
    #[repr(C)]
    pub struct Twice(u32);

    impl tour::kernels::shapes::Apply for Twice {
        fn apply(self, x: u32) -> u32 {
            2 * x + self.0
        }
    }
}

isowave::instantiate!(tour::kernels::scaled<twice::Twice>);

#[isowave::kernel]
fn read(values: &mut [u32]) {
    values[0] = tour::kernels::element(values, 9);
}

fn main() {
    let sites = read::KERNEL.descriptor().panics.iter();
    let mut sites: Vec<_> = sites.map(|site| format!("{}:{}", site.file, site.line)).collect();
    sites.sort();
    println!("{} {}", sites[1], sites[0]);
    for kernel in isowave::kernels() {
        for &target in isowave::Target::ALL {
            println!("{}", kernel.binary(target).unwrap().escape_ascii());
        }
    }
}
