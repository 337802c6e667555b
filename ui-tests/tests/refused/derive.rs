use isowave::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct NoLayout(u8, u32);

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
enum Choice {
    Yes,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct HasInvalidPatterns {
    flag: bool,
}

fn main() {}
