// Questions about the target, each a constant in any one binary.

pub fn is_nvidia() -> bool {
    intrinsics::has_isa(75)
}

pub fn sm_at_least<const LEVEL: u32>() -> bool {
    if LEVEL != 75 && LEVEL != 80 && LEVEL != 89 {
        intrinsics::refuse("the levels are 75, 80 and 89; for 90, write `target::is_hopper()`");
    }
    intrinsics::has_isa(LEVEL)
}

pub fn is_hopper() -> bool {
    intrinsics::has_isa(90)
}

pub fn is_cdna3() -> bool {
    intrinsics::has_isa(942)
}

pub fn is_rdna3() -> bool {
    intrinsics::has_isa(1100)
}

pub fn is_rdna4() -> bool {
    intrinsics::has_isa(1201)
}
