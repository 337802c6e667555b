// `core::f32::consts`.

pub const PI: f32 = 3.141592653590;
pub const TAU: f32 = 6.283185307180;
pub const E: f32 = 2.718281828459;
pub const FRAC_PI_2: f32 = 1.570796326795;
pub const FRAC_PI_3: f32 = 1.047197551197;
pub const FRAC_PI_4: f32 = 0.785398163397;
pub const FRAC_PI_6: f32 = 0.523598775598;
pub const FRAC_PI_8: f32 = 0.392699081699;
pub const FRAC_1_PI: f32 = 0.318309886184;
pub const FRAC_2_PI: f32 = 0.636619772368;
pub const FRAC_2_SQRT_PI: f32 = 1.128379167096;
pub const SQRT_2: f32 = 1.414213562373;
pub const FRAC_1_SQRT_2: f32 = 0.707106781187;
pub const LN_2: f32 = 0.693147180560;
pub const LN_10: f32 = 2.302585092994;
pub const LOG2_E: f32 = 1.442695040889;
pub const LOG2_10: f32 = 3.321928094887;
pub const LOG10_E: f32 = 0.434294481903;
pub const LOG10_2: f32 = 0.301029995664;
