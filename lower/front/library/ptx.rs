// Inline PTX.

pub trait Operands: Copy {}

#[intrinsic = "ptx_value"]
pub fn compute<O, I>(text: &str, inputs: I) -> O {}

#[intrinsic = "ptx_read"]
pub fn read<O, I>(text: &str, inputs: I) -> O {}

#[intrinsic = "ptx_effect"]
pub fn effect<O, I>(text: &str, inputs: I) -> O {}

#[intrinsic = "ptx_effect"]
pub fn update<O, I>(text: &str, outputs: O, inputs: I) -> O {}

pub fn shared_address<T>(#[shared] place: &T) -> u32 {
    need_nvidia();
    intrinsics::address(place)
}

pub fn global_address<T>(#[global] place: &T) -> u64 {
    need_nvidia();
    intrinsics::address(place)
}

fn need_nvidia() {
    if !target::is_nvidia() {
        intrinsics::lacks("inline PTX");
    }
}
