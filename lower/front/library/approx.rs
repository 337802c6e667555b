// The hardware's approximations.

#[intrinsic = "exp2"]
pub fn exp2(x: f32) -> f32 {}

#[intrinsic = "log2"]
pub fn log2(x: f32) -> f32 {}

#[intrinsic = "rsqrt"]
pub fn rsqrt(x: f32) -> f32 {}

#[intrinsic = "recip"]
pub fn recip(x: f32) -> f32 {}

#[intrinsic = "sin"]
pub fn sin(x: f32) -> f32 {}

#[intrinsic = "cos"]
pub fn cos(x: f32) -> f32 {}
