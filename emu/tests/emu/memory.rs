//! Device memory and the block scheduler, as the host sees them.

use isowave_emu::{ErrorKind, Launch, Memory, Module};
use std::sync::Mutex;

#[test]
fn capacity_is_enforced_and_freed_bytes_return_to_it() {
    let memory = Memory::new(1000);
    let first = memory.allocate(600).unwrap();
    for size in [401, usize::MAX] {
        assert_eq!(
            memory.allocate(size).unwrap_err().kind(),
            ErrorKind::OutOfMemory
        );
    }
    memory.free(first).unwrap();
    let second = memory.allocate(1000).unwrap();
    assert!(second > first && first > 1 << 32 && second.is_multiple_of(256));
    assert_eq!(memory.used(), 1000);
    assert_eq!(
        memory.free(first).unwrap_err().kind(),
        ErrorKind::WildAddress
    );
    assert_eq!(
        memory.read(first, &mut [0]).unwrap_err().kind(),
        ErrorKind::WildAddress
    );
}

#[test]
fn copies_of_any_alignment_touch_only_their_bytes() {
    let memory = Memory::new(1 << 20);
    for (start, len) in (0..5).flat_map(|start| (0..11).map(move |len| (start, len))) {
        let base = memory.allocate(14).unwrap();
        let data: Vec<u8> = (1..=len as u8).collect();
        memory.write(base + start as u64, &data).unwrap();
        let (mut expected, mut whole, mut part) = ([0; 14], [9; 14], vec![0; len]);
        expected[start..start + len].copy_from_slice(&data);
        memory.read(base, &mut whole).unwrap();
        memory.read(base + start as u64, &mut part).unwrap();
        assert_eq!((whole, part), (expected, data));
        assert!(memory.write(base + 14, &[0]).is_err());
    }
}

#[test]
fn addresses_do_not_run_out() {
    let memory = Memory::new(16);
    for _ in 0..100_000 {
        let address = memory.allocate(16).unwrap();
        assert!(address < 1 << 47);
        memory.free(address).unwrap();
    }
}

#[test]
fn progress_counts_every_block_and_an_empty_grid_has_none() {
    let module = Module::load(b".version 6.3 .target sm_75 .address_size 64 .entry k {}").unwrap();
    for (blocks, total) in [([2, 3, 4], 24), ([2, 0, 4], 0)] {
        let calls = Mutex::new(Vec::new());
        let record = |done, total| calls.lock().unwrap().push((done, total));
        let mut launch = Launch::new(blocks, [1; 3], &[]);
        launch.progress = Some(&record);
        module.kernels()[0]
            .launch(&Memory::new(0), &launch)
            .unwrap();
        let mut calls = calls.into_inner().unwrap();
        calls.sort();
        assert_eq!(
            calls,
            (1..=total).map(|done| (done, total)).collect::<Vec<_>>()
        );
    }
}
