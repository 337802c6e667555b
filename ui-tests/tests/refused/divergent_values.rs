use isowave::prelude::*;

#[device]
struct Place {
    block: usize,
    thread: usize,
}

#[device]
fn is_first() -> bool {
    thread_idx().x == 0
}

#[device]
fn set_to_thread(target: &mut usize) {
    *target = thread_idx().x;
}

#[device]
fn waits_unless(skip: bool) {
    if skip {
        return;
    }
    sync_threads();
}

#[device]
fn waits() {
    sync_threads();
}

#[device]
fn when(condition: bool, action: impl Fn()) {
    if condition {
        action()
    }
}

#[device]
fn same<T>(value: T) -> T {
    value
}

#[device]
fn even(x: usize) -> Option<usize> {
    x.is_multiple_of(2).then_some(x)
}

#[device]
fn waits_if_even(x: usize) -> Option<()> {
    even(x)?;
    sync_threads();
    Some(())
}

#[kernel]
fn through_a_field() {
    let place = Place {
        block: block_idx().x,
        thread: thread_idx().x,
    };
    if place.block + place.thread == 0 {
        sync_threads();
    }
}

#[kernel]
fn through_a_result() {
    if is_first() {
        sync_threads();
    }
}

#[kernel]
fn through_a_mutable_reference() {
    let mut value = 0;
    set_to_thread(&mut value);
    if value == 0 {
        sync_threads();
    }
}

#[kernel]
fn through_an_argument() {
    waits_unless(thread_idx().x == 0);
}

#[kernel]
fn through_the_callers_branch() {
    if thread_idx().x == 0 {
        waits();
    }
}

#[kernel]
fn through_a_closure() {
    when(thread_idx().x == 0, || sync_threads());
}

#[kernel]
fn through_a_capture() {
    let t = thread_idx().x;
    let is_small = || t < 4;
    if is_small() {
        sync_threads();
    }
}

#[kernel]
fn through_a_generic(n: usize) {
    if same(thread_idx().x) == same(n) {
        sync_threads();
    }
}

#[kernel]
fn through_an_array_element(n: usize) {
    let mut values = [0; 4];
    values[n % 4] = thread_idx().x;
    if values[0] == 0 {
        sync_threads();
    }
}

#[kernel]
fn through_an_array_index(n: usize) {
    let mut values = [0; 4];
    values[thread_idx().x % 4] = 1;
    if values[n % 4] == 0 {
        sync_threads();
    }
}

#[kernel]
fn through_a_variant() {
    if let Some(_) = even(thread_idx().x) {
        sync_threads();
    }
}

#[kernel]
fn through_a_question_mark() {
    waits_if_even(thread_idx().x);
}

#[kernel]
fn through_another_crate() {
    if isowave_upstream::shifted(thread_idx().x as u32) == 1000 {
        sync_threads();
    }
}

#[kernel]
fn in_another_crate() {
    isowave_upstream::wait_if(thread_idx().x == 0);
}

#[kernel]
fn through_a_choice_of_locals(n: usize) {
    let (mut own, mut common) = (thread_idx().x, n);
    let (mut first, mut second) = (&mut common, &mut own);
    for _ in 0..n {
        core::mem::swap(&mut first, &mut second);
    }
    if *first == 0 {
        sync_threads();
    }
}

#[kernel]
fn written_through_a_choice_of_locals(n: usize) {
    let (mut first, mut second) = ([n; 2], [n; 2]);
    let mut chosen = &mut first;
    for _ in 0..n {
        chosen[n % 2] = thread_idx().x;
        chosen = &mut second;
    }
    if second[0] == 0 {
        sync_threads();
    }
}

fn main() {}
