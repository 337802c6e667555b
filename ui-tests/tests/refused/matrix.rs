use isowave::prelude::*;

#[kernel(block = 64, targets(sm_80, gfx1100))]
fn lacks_a_unit(x: &[isowave::matrix::Tf32], out: &mut [f32]) {
    use isowave::matrix::{Accumulator, Fragment};
    let mut sums = Accumulator::splat(0.0);
    sums.add_product(Fragment::load(x, 8), Fragment::load(x, 8));
    sums.store(out, 16);
}

#[kernel(targets(sm_80))]
fn lacks_clusters(out: &mut [usize]) {
    out[0] = isowave::hopper::cluster_rank();
}

#[kernel(targets(ptx, gfx1100))]
fn lacks_ptx(out: &mut [u32]) {
    out[0] = unsafe { isowave::ptx::compute("mov.u32 %o0, %clock;", ()) };
}

#[kernel(block = 64)]
fn part_of_a_wave(x: &[i8], out: &mut [i32]) {
    use isowave::matrix::{Accumulator, Fragment};
    let (mut sums, x) = (Accumulator::splat(0), Fragment::load(x, 32));
    if thread_idx().x < 16 {
        sums.add_product(x, x);
    }
    sums.store(out, 16);
}

#[kernel(block = 64)]
fn a_fragment_for_each_lane() {
    #[shared]
    let tile: isowave::matrix::Tile<i8, 32, 32>;
    tile.fragment(thread_idx().x % 2, 0);
}

#[kernel]
fn an_odd_tile(out: &mut [u32]) {
    #[shared]
    let tile: isowave::matrix::Tile<u32, 16, 12>;
    out[0] = tile.get(0, 0);
}

#[kernel(targets(ptx))]
fn no_such_input(out: &mut [u32]) {
    out[0] = unsafe { isowave::ptx::compute("not.b32 %o0, %i1;", 1u32) };
}

#[kernel(targets(ptx))]
fn not_a_constant(out: &mut [u32]) {
    out[0] = unsafe { isowave::ptx::compute("mov.b32 %o0, %c0;", out[1]) };
}

#[kernel(targets(ptx))]
fn the_compilers_register() {
    unsafe { isowave::ptx::effect::<(), ()>(".reg .b32 %r1;", ()) };
}

#[kernel(cluster = 2)]
fn a_cluster_everywhere() {}

fn main() {}
