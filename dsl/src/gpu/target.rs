//! Which target a kernel is being compiled for.
//!
//! Each answer is a constant in any one binary, and the side of an `if` that it rules out is not
//! compiled for that target. A kernel that asks about NVIDIA's levels gets a binary for each answer.

super::gpu_functions! { "target::"
    /// Whether this is PTX, at any level.
    fn is_nvidia() -> bool;
    /// Whether this is PTX for compute capability `LEVEL` or later: 75, 80 or 89.
    fn sm_at_least[const LEVEL: u32]() -> bool;
    /// Whether this is PTX for `sm_90a`, which later cards do not run.
    fn is_hopper() -> bool;
    /// Whether this is `gfx942`.
    fn is_cdna3() -> bool;
    /// Whether this is `gfx1100`.
    fn is_rdna3() -> bool;
    /// Whether this is `gfx1201`.
    fn is_rdna4() -> bool;
}
