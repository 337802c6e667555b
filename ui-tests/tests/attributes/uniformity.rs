//! Programs that the uniformity check must accept. `tests/refused/divergent_*.rs` has their twins.
//!
//! Each also runs, since the emulators report a barrier that cannot complete.

use crate::emulators;
use isowave::prelude::*;

/// Two blocks of 64 threads run each body with `n` = 3 and `input` = 0, 1, 2, …. The body gives a
/// value that the last thread stores, and that is compared with what follows the arrow, where
/// `lanes` is the size of a wave.
macro_rules! accepted {
    (|$n:ident, $input:ident, $out:ident, $lanes:ident| $($name:ident $body:block => $expected:expr;)+) => {$(
        #[test]
        #[allow(unused_variables)]
        fn $name() {
            #[kernel(block = 64)]
            fn body($n: usize, $input: &[usize], $out: &mut usize) {
                let value = $body;
                if global_idx().x == 127 {
                    *$out = value;
                }
            }
            for device in emulators() {
                let input = device.upload(&Vec::from_iter(0..128)).unwrap();
                let $lanes = device.target().wave_size();
                let mut out = device.zeros(1).unwrap();
                body::launch(&device, Grid::cover(128), 3, &input, &mut out).unwrap();
                assert_eq!(out.to_vec().unwrap(), [$expected], "on {device}");
            }
        }
    )+};
}

/// A barrier whose result shows that it worked: the index of the thread at the block's other end.
#[device]
fn mirrored() -> usize {
    #[shared]
    let mut threads: [usize; 64];
    threads[thread_idx().x] = global_idx().x;
    sync_shared();
    let other = threads[63 - thread_idx().x];
    sync_shared();
    other
}

#[device]
fn mirrored_if(condition: bool) -> usize {
    if !condition {
        return 0;
    }
    mirrored()
}

#[device]
struct Place {
    block: usize,
    thread: usize,
}

#[device]
fn here() -> Place {
    Place {
        block: block_idx().x,
        thread: thread_idx().x,
    }
}

#[device]
fn same<T>(value: T) -> T {
    value
}

#[device]
fn set(target: &mut usize, value: usize) {
    *target = value;
}

#[device]
fn when(condition: bool, action: impl Fn() -> usize) -> usize {
    if condition { action() } else { 0 }
}

#[device]
fn clamped(x: usize) -> usize {
    if x > 10 {
        return 10;
    }
    x
}

#[device]
fn last_wave() -> usize {
    64 / wave::size() - 1
}

#[device]
fn any_lanes(#[uniform] value: usize) -> usize {
    value
}

#[device]
fn per_wave(#[uniform] rounds: usize) -> usize {
    (0..rounds).map(|_| wave::max(1)).sum()
}

#[device]
fn per_block(#[uniform(block)] rounds: usize) -> usize {
    (0..rounds).map(|_| mirrored()).sum()
}

accepted! { |n, input, out, lanes|
    barrier_under_a_parameter { if n == 3 { mirrored() } else { 0 } } => 64;
    barrier_under_the_block_index { if block_idx().x == 1 { mirrored() } else { 0 } } => 64;
    barrier_under_the_sizes { mirrored_if(block_dim().x * grid_dim().x > wave::size()) } => 64;
    barrier_under_a_length { mirrored_if(input.len() > n) } => 64;
    barrier_under_a_read_only_load { mirrored_if(input[block_idx().x] == 1) } => 64;
    barrier_in_a_uniform_match { match n { 3 => mirrored(), _ => 0 } } => 64;
    barrier_after_a_return_on_a_parameter { if n == 0 { return; } mirrored() } => 64;
    barrier_after_a_per_thread_return { if thread_idx().x < n { return; } sync_threads(); 1 } => 1;
    barrier_after_a_per_thread_panic { assert!(input[global_idx().x] < 999); mirrored() } => 64;
    barrier_after_branches_rejoin {
        let t = if thread_idx().x < 16 { 1 } else { 2 };
        t + mirrored()
    } => 66;
    barrier_after_a_per_thread_loop {
        let mut i = 0;
        while i < thread_idx().x { i += 2; }
        i + mirrored()
    } => 128;
    barrier_in_a_loop_of_several_parts {
        let mut sum = 0;
        for i in (0..n).flat_map(|row| row..2).chain(block_idx().x..2) { sum += i * mirrored(); }
        sum
    } => 3 * 64;
    a_count_of_items_is_uniform_in_a_loop_of_several_parts {
        let (t, mut count, mut sum) = (thread_idx().x % 4, 0, 0);
        for _ in (0..t).chain(0..n) { sum += any_lanes(count); count += 1; }
        sum
    } => 15;
    barrier_under_a_choice_of_uniform_locals {
        mirrored_if(*[n, block_idx().x].get(n - 2).unwrap_or(&0) == 1)
    } => 64;
    barrier_under_a_choice_of_a_buffer_or_a_uniform_local {
        mirrored_if(*input.get(n).unwrap_or(&0) == 3) + mirrored_if(*input.get(n << 9).unwrap_or(&n) == 3)
    } => 2 * 64;
    a_choice_of_references_reaches_only_its_own_locals {
        let (mut own, mut other, mut common) = (thread_idx().x, 0, [n, 1]);
        *(if n == 3 { &mut own } else { &mut other }) += thread_idx().x;
        *common.get_mut(n - 2).unwrap_or(&mut 0) += 1;
        mirrored_if(*input.get(n << 9).unwrap_or(&common[1]) == 2) + own + other
    } => 64 + 126;
    a_write_to_shared_or_global_memory_reaches_no_local {
        #[shared]
        let mut cells: [usize; 64];
        let common = [n, 1];
        if global_idx().x == 127 { *(if n == 3 { &mut cells[0] } else { &mut *out }) = 5; }
        mirrored_if(*common.get(n - 2).unwrap_or(&n) == 1)
    } => 64;
    barrier_after_a_helpers_early_return { clamped(thread_idx().x) + mirrored() } => 74;
    barrier_in_a_uniform_loop { let mut sum = 0; for _ in 0..n { sum += mirrored(); } sum } => 192;
    barrier_before_a_uniform_break {
        let mut sum = 0;
        loop { sum += mirrored_if(n > 0).min(1); if block_idx().x < n { break sum; } }
    } => 1;
    barrier_in_a_halving_loop {
        let (mut stride, mut busy) = (block_dim().x / 2, 0);
        while stride > 0 { if thread_idx().x >= stride { busy += 1; } sync_threads(); stride /= 2; }
        busy
    } => 6;
    barrier_in_a_block_stride_loop {
        let mut sum = 0;
        for _ in (block_idx().x..n).step_by(grid_dim().x) { sum += mirrored(); }
        sum
    } => 64;
    barrier_beside_an_inner_per_thread_break {
        let mut sum = 0;
        for _ in 0..n { for i in 0..9 { if i == thread_idx().x { break; } sum += 1; } sync_threads(); }
        sum
    } => 27;
    barrier_before_a_per_thread_continue {
        let mut sum = 0;
        for i in 0..n { sync_threads(); if thread_idx().x % 2 == i { continue; } sum += 1; }
        sum
    } => 2;
    barrier_over_a_slice { input[..n].iter().map(|x| x + mirrored()).sum() } => 195;
    barrier_under_a_block_sum { mirrored_if(block::sum(thread_idx().x) == 2016) } => 64;
    barrier_under_a_block_vote { mirrored_if(block::any(thread_idx().x == n)) } => 64;
    barrier_under_a_broadcast { mirrored_if(block::broadcast(thread_idx().x, n) == 3) } => 64;
    overwritten_with_a_uniform_value {
        let mut x = thread_idx().x;
        let before = x;
        x = n;
        before + mirrored_if(x == 3)
    } => 127;
    one_field_is_uniform { let place = here(); place.thread + mirrored_if(place.block == 1) } => 127;
    one_tuple_part_is_uniform { let pair = (n, thread_idx().x); mirrored_if(pair.0 == 3) } => 64;
    one_array_element_is_uniform { let pair = [n, thread_idx().x]; mirrored_if(pair[0] == 3) } => 64;
    a_uniform_array_at_a_uniform_index { let mut a = [0; 4]; a[n] = n; mirrored_if(a[n % 4] == 3) } => 64;
    a_constant_table { const ON: [bool; 4] = [false, false, false, true]; mirrored_if(ON[n]) } => 64;
    each_call_of_a_helper_is_apart { same(thread_idx().x) + mirrored_if(same(n) == 3) } => 127;
    through_a_mutable_reference {
        let (mut a, mut b) = (0, 0);
        set(&mut a, n);
        set(&mut b, thread_idx().x);
        b + mirrored_if(a == 3)
    } => 127;
    through_a_closure { let t = thread_idx().x; when(n == 3, || t + mirrored()) } => 127;
    through_a_variant { match n.checked_sub(1) { Some(x) => x + mirrored(), None => 0 } } => 66;
    through_another_crate { isowave_upstream::wait_if(n == 3); isowave_upstream::wait_rounds(n); 1 } => 1;
    wave_operation_under_the_wave_index { if wave::index() == last_wave() { wave::sum(1) } else { 0 } } => lanes;
    wave_operation_after_a_waves_return { if wave::index() < last_wave() { return; } wave::sum(1) } => lanes;
    wave_operation_under_a_vote { if wave::any(wave::lane() == n) { wave::sum(1) } else { 0 } } => lanes;
    wave_operation_under_a_sum { if wave::sum(wave::lane()) > n { wave::sum(1) } else { 0 } } => lanes;
    wave_operation_under_a_ballot {
        let (mut lanes, mut sum) = (wave::ballot(wave::lane() < n), 0);
        while lanes != 0 { sum += wave::shuffle(wave::lane(), lanes.trailing_zeros() as usize); lanes &= lanes - 1; }
        sum
    } => 3;
    wave_operation_under_a_load_at_the_wave_index {
        if input[wave::index()] == last_wave() { wave::sum(1) } else { 0 }
    } => lanes;
    wave_operation_after_a_per_thread_panic { wave::min(input[global_idx().x]) } => 128 - lanes;
    wave_operation_on_a_per_thread_choice { wave::sum(if wave::lane() < n { 1 } else { 0 }) } => 3;
    active_lanes_under_a_lane_test { if wave::lane() > n { wave::active::sum(1) } else { 0 } } => lanes - 4;
    uniform_parameter_from_the_first_lane { per_wave(wave::first(thread_idx().x)) } => 64 - lanes;
    uniform_parameter_from_the_wave_index { per_wave(wave::index() + n) } => 64 / lanes + 2;
    block_uniform_parameter { per_block(block_idx().x + 1) } => 128;
    uniform_argument_from_an_array_made_in_a_branch {
        if thread_idx().x > 9 {
            let mut table = [1, 2, 3, 4];
            table[n] += n;
            any_lanes(table[n])
        } else {
            0
        }
    } => 7;
    barrier_in_a_loop_over_per_thread_values {
        let mut total = 0;
        for own in [thread_idx().x, 2 * thread_idx().x] {
            total += own + mirrored();
        }
        total
    } => 317;
}

#[test]
fn samplers_that_the_active_lanes_agree_on() {
    #[device]
    fn centre(sampler: Sampler2D<f32>) -> f32 {
        sampler.sample(0.5, 0.5)
    }

    #[kernel(block = 64)]
    fn choose(samplers: &[Sampler2D<f32>], out: &mut [[f32; 6]]) {
        let t = thread_idx().x;
        let mut inside_a_divergent_loop = 0.0;
        for &sampler in samplers {
            inside_a_divergent_loop += centre(sampler);
            if t.is_multiple_of(2) {
                break;
            }
        }
        let one_in_each_arm = match t % 2 {
            0 => centre(samplers[0]),
            _ => centre(samplers[1]),
        };
        out[t] = [
            inside_a_divergent_loop,
            one_in_each_arm,
            centre(samplers[block_idx().x]),
            centre(samplers[wave::index()]),
            centre(samplers[wave::first(t % 2)]),
            samplers[t % 2].per_lane().sample(0.5, 0.5),
        ];
    }
    for device in emulators() {
        let images = [10.0f32, 20.0].map(|texel| device.upload_image((1, 1), &[texel]).unwrap());
        let samplers = (images.each_ref())
            .map(|image| image.sampler(Filter::Nearest, AddressMode::Clamp).unwrap());
        let samplers = device.upload_samplers(&samplers).unwrap();
        let mut out = device.zeros(64).unwrap();
        choose::launch(&device, Grid::cover(64), &samplers, &mut out).unwrap();
        let out = out.to_vec().unwrap();
        assert_eq!(out[0], [10.0; 6], "on {device}");
        let by_wave = [10.0, 20.0][63 / device.target().wave_size()];
        assert_eq!(
            out[63],
            [30.0, 20.0, 10.0, by_wave, 10.0, 20.0],
            "on {device}"
        );
    }
}
