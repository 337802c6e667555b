//! The image instructions that selection makes.

use crate::harness::{checked, llvm_agrees, module};
use crate::kernels::STORE;
use crate::random::cramped;
use isowave_amdgpu::{GFX1100, GFX1201, compile};
use isowave_ir::Module;

/// A kernel that samples in `axes` dimensions, stores a texel, and uses two of the channels.
fn kernel(op: &str, handle: &str, level: &str, axes: usize) -> Module {
    let (floats, integers) = (", %u".repeat(axes), ", %t".repeat(axes));
    let body = format!(
        "%same: i64 = param [16 align 8]\n%step: i64 = zext %t\n%own: i64 = add %same, %step\n%u: f32 = u_to_f %t\n\
         %red: f32, %green: f32, %blue: f32, %alpha: f32 = {op} {handle}, {level}{floats}\n\
         image_store %same, %green, %u, 1.0:f32, %alpha{integers}\n%r: f32 = fsub %alpha, %green{STORE}"
    );
    module("", "", &body)
}

#[test]
fn only_a_divergent_handle_needs_a_loop() {
    let listing = |op, handle| {
        compile(&kernel(op, handle, "0.0:f32", 2), &checked())
            .unwrap()
            .assembly
            .unwrap()
    };
    for straight in [listing("sample_each", "%same"), listing("sample", "%same")] {
        assert!(
            straight.contains("dmask:0xa dim:SQ_RSRC_IMG_2D") && !straight.contains("s_cbranch"),
            "{straight}"
        );
    }
    let looping = listing("sample_each", "%own");
    assert!(
        looping.contains("v_readfirstlane_b32") && looping.contains("s_cbranch_execnz"),
        "{looping}"
    );
    assert!(
        looping.contains("dmask:0xa dim:SQ_RSRC_IMG_2D"),
        "{looping}"
    );
}

#[test]
fn a_divergent_handle_fails_verification() {
    let message = compile(&kernel("sample", "%own", "%u", 1), &checked())
        .unwrap_err()
        .message;
    assert!(message.contains("marked uniform"), "{message}");
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_agrees_on_images() {
    let kernels = (1..=3).flat_map(|axes| {
        [
            (kernel("sample", "%same", "0.0:f32", axes), checked()),
            (kernel("sample_each", "%own", "%u", axes), cramped(0)),
        ]
    });
    llvm_agrees(&[&GFX1100, &GFX1201], kernels);
}
