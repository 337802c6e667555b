//! Copies from global to shared memory that overlap other work.
//!
//! A thread starts copies, [`commit`]s them as a group, and later [`wait`]s for its groups. A barrier
//! after the wait shows the data to the other threads. From `sm_80` on these are `cp.async`;
//! elsewhere each copy is a load and a store.

use crate::{Align16, DeviceCopy};

super::gpu_functions! { "pipeline::"
    /// Starts to copy 16 bytes. What `to` holds is unspecified until the wait for its group.
    fn copy[T: DeviceCopy](to: &mut Align16<T>, from: &Align16<T>);
    /// As [`copy`], and fills `to` with zeros if there is no source.
    fn copy_or_zero[T: DeviceCopy](to: &mut Align16<T>, from: Option<&Align16<T>>);
    /// Makes a group, which may be empty, of this thread's copies since its last commit.
    fn commit();
    /// Waits until only this thread's newest `PENDING` groups may be unfinished.
    fn wait[const PENDING: usize]();
}
