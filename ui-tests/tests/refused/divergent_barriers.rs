use isowave::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};

#[kernel]
fn under_a_thread_test() {
    if thread_idx().x < 16 {
        sync_threads();
    }
}

#[kernel]
fn in_both_arms() {
    if thread_idx().x < 16 {
        sync_shared();
    } else {
        sync_shared();
    }
}

#[kernel]
fn in_a_match_arm() {
    match global_idx().x % 3 {
        0 => sync_threads(),
        _ => {}
    }
}

#[kernel]
fn right_of_and() {
    let _ = thread_idx().y == 0 && {
        sync_threads();
        true
    };
}

#[kernel]
fn before_a_per_thread_break() {
    loop {
        sync_threads();
        if thread_idx().x < 16 {
            break;
        }
    }
}

#[kernel]
fn after_a_per_thread_continue(n: usize) {
    for i in 0..n {
        if i == thread_idx().x {
            continue;
        }
        sync_threads();
    }
}

#[kernel]
fn after_a_per_thread_labelled_break() {
    'work: {
        if thread_idx().x == 0 {
            break 'work;
        }
        sync_threads();
    }
}

#[kernel]
fn per_thread_trip_count() {
    for _ in 0..thread_idx().x {
        sync_threads();
    }
}

#[kernel]
fn strided_loop(n: usize) {
    for _ in (thread_idx().x..n).step_by(block_dim().x) {
        sync_threads();
    }
}

#[kernel]
fn divergent_from_the_second_round(n: usize) {
    let mut limit = n;
    while limit > 0 {
        sync_threads();
        limit = thread_idx().x / limit;
    }
}

#[kernel]
fn wave_uniform_is_not_enough() {
    if wave::index() == 0 {
        sync_threads();
    }
}

#[kernel]
fn first_lane_is_not_enough() {
    if wave::first(thread_idx().x) == 0 {
        sync_threads();
    }
}

#[kernel]
fn set_under_a_divergent_branch() {
    let mut chosen = 0;
    if thread_idx().x == 0 {
        chosen = 1;
    }
    if chosen == 1 {
        sync_threads();
    }
}

#[kernel]
fn counter_after_a_divergent_exit() {
    let mut i = 0;
    while i < thread_idx().x {
        i += 1;
    }
    if i == 3 {
        sync_threads();
    }
}

#[kernel]
fn loaded_at_a_per_thread_address(input: &[u32]) {
    if input[thread_idx().x] == 0 {
        sync_threads();
    }
}

#[kernel]
fn loaded_from_writable_memory(out: &mut [u32]) {
    if out[0] == 0 {
        sync_threads();
    }
}

#[kernel]
fn loaded_from_shared_memory() {
    #[shared]
    let flag: u32;
    if flag == 0 {
        sync_threads();
    }
}

#[kernel]
fn result_of_an_atomic(counter: &AtomicU32) {
    if counter.fetch_add(1, Ordering::Relaxed) == 0 {
        sync_threads();
    }
}

#[kernel]
fn block_sum_under_a_thread_test(out: &mut [u32]) {
    if thread_idx().x < 16 {
        out[0] = block::sum(1);
    }
}

#[kernel]
fn loaded_from_a_buffer_or_a_divergent_local(input: &[usize]) {
    if *input.first().unwrap_or(&thread_idx().x) == 0 {
        sync_threads();
    }
}

#[kernel]
fn loaded_from_writable_memory_or_a_local(out: &mut [u32]) {
    if *out.first().unwrap_or(&0) == 0 {
        sync_threads();
    }
}

fn main() {}
