use isowave::prelude::*;

#[device]
struct Layer {
    sampler: Sampler2D<f32>,
}

#[device]
fn centre(sampler: Sampler2D<f32>) -> f32 {
    sampler.sample(0.5, 0.5)
}

#[kernel]
fn chosen_by_the_thread(samplers: &[Sampler2D<f32>], out: &mut f32) {
    *out = samplers[thread_idx().x % 2].sample(0.5, 0.5);
}

#[kernel]
fn through_a_field(samplers: &[Sampler2D<f32>], out: &mut f32) {
    let layer = Layer {
        sampler: samplers[thread_idx().x % 2],
    };
    *out = layer.sampler.sample(0.5, 0.5);
}

#[kernel]
fn through_a_helper(samplers: &[Sampler2D<f32>], out: &mut f32) {
    *out = centre(samplers[thread_idx().x % 2]);
}

#[kernel]
fn chosen_by_an_if(left: Sampler2D<f32>, right: Sampler2D<f32>, out: &mut f32) {
    let sampler = if thread_idx().x < 16 { left } else { right };
    *out = sampler.sample(0.5, 0.5);
}

#[kernel]
fn counter_after_a_divergent_exit(samplers: &[Sampler2D<f32>], out: &mut f32) {
    let mut i = 0;
    while i < thread_idx().x % 2 {
        i += 1;
    }
    *out = samplers[i].sample(0.5, 0.5);
}

#[kernel]
fn texel_load(samplers: &[Sampler2D<f32>], out: &mut f32) {
    *out = samplers[wave::lane() % 2].load(0, 0);
}

#[kernel]
fn buffer_descriptor(#[buffer] x: &[f32], out: &mut f32) {
    *out = buffer::load(&x[thread_idx().x..], 0);
}

fn main() {}
