//! Choosing among variants: by the card's level, and by timing.

use crate::{assert_fails, on_each_device};
use isowave::prelude::*;
use isowave::{ErrorKind, Instance, Result, Tuner};
use std::fs;

#[kernel(instantiate(<2>, <3000>))]
fn churn<const ROUNDS: usize>(#[shared] room: &mut [u8], y: &mut [u32]) {
    #[unroll(1)]
    for _ in 0..ROUNDS {
        y[0] = y[0].rotate_left(5) * 3 + room.len() as u32;
    }
}

/// The slow variant, one that needs too much shared memory, and the quick one. Gives the winner
/// and the number of launches.
fn choose(tuner: &Tuner, device: &Device, size: usize) -> Result<(usize, usize)> {
    let [slow, quick] = [
        <churn as Instance<[(); 3000]>>::KERNEL,
        <churn as Instance<[(); 2]>>::KERNEL,
    ];
    let (mut y, mut launches, one) = (device.zeros(1)?, 0, Grid::new(1, 1));
    let winner = tuner.choose(device, &[slow, quick, quick], &[size], |stream, variant| {
        launches += 1;
        match variant {
            0 => churn::launch::<3000>(stream, one, Shared::len(0), &mut y),
            1 => churn::launch::<2>(stream, one, Shared::len(1 << 20), &mut y),
            _ => churn::launch::<2>(stream, one, Shared::len(0), &mut y),
        }
    })?;
    Ok((winner, launches))
}

#[test]
fn the_winner_is_timed_once_for_each_card_and_size() {
    let tuner = Tuner::new();
    on_each_device(|device| {
        for size in [1, 2] {
            let (winner, launches) = choose(&tuner, device, size)?;
            // Which is faster by the clock is no matter for a test.
            assert!(winner == 2 || winner == 0 && !device.is_emulator());
            assert_eq!(launches, if device.is_emulator() { 3 } else { 13 });
            assert_eq!(choose(&tuner, device, size)?, (winner, 0));
        }
        let none = tuner.choose(device, &[], &[], |_, _| Ok(()));
        assert_fails(none, ErrorKind::Length, "no variants");
        Ok(())
    });
}

#[test]
fn a_stored_winner_outlives_its_tuner_unless_it_is_damaged() -> Result<()> {
    let (device, temporary) = (Device::open("emu:ptx")?, tempfile::tempdir().unwrap());
    let folder = temporary.path().join("winners");
    let afresh = |size| choose(&Tuner::stored_in(&folder), &device, size);
    assert_eq!([afresh(1)?, afresh(1)?], [(2, 3), (2, 0)]);
    let file = fs::read_dir(&folder)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    for damaged in ["", "3", "two"] {
        fs::write(&file, damaged).unwrap();
        assert_eq!(afresh(1)?, (2, 3));
    }
    assert_eq!(afresh(2)?, (2, 3));
    let unwritable = choose(&Tuner::stored_in(file), &device, 1);
    assert_fails(unwritable, ErrorKind::Io, "cannot store the winner");
    Ok(())
}
