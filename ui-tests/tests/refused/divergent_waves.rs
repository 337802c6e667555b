use isowave::prelude::*;

#[device]
fn per_wave(#[uniform] _rounds: usize) {}

#[device]
fn per_block(#[uniform(block)] _rounds: usize) {}

#[device]
fn forwards(rounds: usize) {
    per_wave(rounds);
}

#[device]
mod tiles {
    pub struct Tile(pub usize);

    impl Tile {
        pub fn load(#[uniform] &self) -> usize {
            self.0
        }
    }
}

#[kernel]
fn sum_under_a_lane_test(out: &mut [u32]) {
    if wave::lane() < 16 {
        out[0] = wave::sum(1);
    }
}

#[kernel]
fn shuffle_after_a_return(n: usize, out: &mut [u32]) {
    if global_idx().x >= n {
        return;
    }
    out[0] = wave::shuffle_xor(1, 1);
}

#[kernel]
fn ballot_in_a_per_thread_loop(out: &mut [u32]) {
    for _ in 0..thread_idx().x {
        out[0] = wave::ballot(true) as u32;
    }
}

#[kernel]
fn vote_right_of_or(n: usize, out: &mut [u32]) {
    out[0] = u32::from(thread_idx().x == 0 || wave::any(n == 0));
}

#[kernel]
fn shuffled_values_differ(out: &mut [u32]) {
    if wave::shuffle_up(wave::lane(), 1) == 0 {
        out[0] = wave::max(1);
    }
}

#[kernel]
fn scanned_values_differ(out: &mut [u32]) {
    if wave::inclusive_sum(1u32) == 1 {
        out[0] = wave::min(1);
    }
}

#[kernel]
fn uniform_parameter() {
    per_wave(thread_idx().x);
}

#[kernel]
fn block_uniform_parameter() {
    per_block(wave::index());
}

#[kernel]
fn uniform_parameter_behind_a_helper(n: usize) {
    forwards(n);
    forwards(wave::lane());
}

#[kernel]
fn uniform_receiver() {
    tiles::Tile(thread_idx().x).load();
}

#[kernel]
fn uniform_parameter_in_another_crate() {
    isowave_upstream::wait_rounds(wave::lane());
}

#[kernel]
fn block_sum_after_some_waves_return(out: &mut [u32]) {
    if wave::index() > 1 {
        return;
    }
    out[0] = block::sum(1u32);
}

fn main() {}
