// Copies from global to shared memory that may finish later. Without `cp.async` they finish at once.

const ZEROS: Align16<[u32; 4]> = Align16([0; 4]);

pub fn copy<T>(#[shared] to: &mut Align16<T>, #[global] from: &Align16<T>) {
    copy_or_zero(to, Some(from))
}

pub fn copy_or_zero<T>(#[shared] to: &mut Align16<T>, from: Option<&Align16<T>>) {
    if mem::size_of::<Align16<T>>() != 16 {
        intrinsics::refuse("a pipeline copies 16 bytes at a time, such as an `Align16<[f32; 4]>`");
    }
    let (present, source) = match from {
        Some(source) => (true, in_global(source)),
        None => (false, intrinsics::uninit()),
    };
    if intrinsics::has_isa(80) {
        let (to, source): (u32, u64) = (intrinsics::address(to), intrinsics::address(source));
        let bytes: u32 = intrinsics::select(present, 16, 0);
        ptx::effect::<(), _>(
            "cp.async.cg.shared.global [%i0], [%i1], 16, %i2;",
            (to, source, bytes),
        );
    } else {
        let words: &Align16<[u32; 4]> = intrinsics::same(source);
        let place: &mut Align16<[u32; 4]> = intrinsics::same(to);
        place.0 = if !target::is_nvidia() {
            // With no branch around each, a thread's copies are in flight together.
            intrinsics::select(present, words, &ZEROS).0
        } else if present {
            words.0
        } else {
            [0; 4]
        };
    }
}

fn in_global<T>(#[global] place: &T) -> &T {
    place
}

pub fn commit() {
    if intrinsics::has_isa(80) {
        ptx::effect::<(), ()>("cp.async.commit_group;", ());
    }
}

pub fn wait<const PENDING: usize>() {
    if PENDING > 32 {
        intrinsics::refuse("at most 32 groups of copies can be left pending");
    }
    if intrinsics::has_isa(80) {
        ptx::effect::<(), _>("cp.async.wait_group %c0;", PENDING);
    }
}
