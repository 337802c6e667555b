//! The part of NCCL that sums `f32` over the cards of one process.
//!
//! As the real library may, a call waits until every rank has made it, unless it is in a group.
//! The last to arrive runs each rank's stream, and no other. The sums are written as late as any work.

use super::put;
use crate::code::{Code, Result, SUCCESS};
use crate::context::Work;
use crate::driver::{Handle, Vendor, current_handle, lock, new_handle};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

const UNHANDLED_CUDA_ERROR: Code = 1;
const INVALID_ARGUMENT: Code = 4;
const INVALID_USAGE: Code = 5;
const FLOAT32: u32 = 7;
const SUM: u32 = 0;
/// The real library would wait for ever.
const PATIENCE: Duration = Duration::from_secs(60);

/// `ncclUniqueId`, whose first word names a clique.
#[derive(Clone, Copy)]
#[repr(C)]
struct Id([Handle; 16]);

#[derive(Clone, Copy)]
struct Communicator {
    clique: Handle,
    ranks: usize,
    context: Handle,
}

/// One rank's side of an all-reduce.
struct Share {
    communicator: Communicator,
    from: u64,
    to: u64,
    count: usize,
    stream: Handle,
}

struct State {
    communicators: BTreeMap<Handle, Communicator>,
    /// For each clique, the shares that have arrived, and the result of each finished operation.
    cliques: BTreeMap<Handle, (Vec<Share>, Vec<Result>)>,
}

static STATE: Mutex<State> = Mutex::new(State {
    communicators: BTreeMap::new(),
    cliques: BTreeMap::new(),
});
static FINISHED: Condvar = Condvar::new();

thread_local! {
    static GROUP: RefCell<Option<Vec<Share>>> = const { RefCell::new(None) };
}

fn status(body: impl FnOnce() -> Result) -> Code {
    body().err().unwrap_or(SUCCESS)
}

unsafe fn create(place: *mut Handle, communicator: Communicator) -> Result {
    let handle = new_handle();
    (STATE.lock().unwrap().communicators).insert(handle, communicator);
    // SAFETY: the caller gives a place for the handle.
    unsafe { put(place, handle) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ncclGetUniqueId(id: *mut Id) -> Code {
    // SAFETY: the caller gives room for an id, which is only bytes to it.
    unsafe { id.write_unaligned(Id([new_handle(); 16])) };
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ncclCommInitRank(place: *mut Handle, ranks: i32, id: Id, rank: i32) -> Code {
    status(|| {
        (0..ranks)
            .contains(&rank)
            .then_some(())
            .ok_or(INVALID_ARGUMENT)?;
        // The real library would take card 0, which is seldom what was meant.
        lock().current(Vendor::Cuda).map_err(|_| INVALID_USAGE)?;
        let communicator = Communicator {
            clique: id.0[0],
            ranks: ranks as usize,
            context: current_handle(),
        };
        // SAFETY: the caller gives a place for the handle.
        unsafe { create(place, communicator) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ncclCommInitAll(places: *mut Handle, ranks: i32, cards: *const i32) -> Code {
    let (clique, ranks) = (new_handle(), ranks as usize);
    status(|| {
        // SAFETY: the caller gives a card, and a place for a handle, for each rank.
        (0..ranks).try_for_each(|rank| unsafe {
            let context = lock().primary(*cards.add(rank)).ok_or(INVALID_ARGUMENT)?;
            create(
                places.add(rank),
                Communicator {
                    clique,
                    ranks,
                    context,
                },
            )
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn ncclCommAbort(communicator: Handle) -> Code {
    let removed = STATE.lock().unwrap().communicators.remove(&communicator);
    removed.map_or(INVALID_ARGUMENT, |_| SUCCESS)
}

#[unsafe(no_mangle)]
extern "C" fn ncclGroupStart() -> Code {
    GROUP
        .replace(Some(Vec::new()))
        .map_or(SUCCESS, |_| INVALID_USAGE)
}

#[unsafe(no_mangle)]
extern "C" fn ncclGroupEnd() -> Code {
    status(|| arrive(GROUP.take().ok_or(INVALID_USAGE)?))
}

#[unsafe(no_mangle)]
extern "C" fn ncclAllReduce(
    from: u64,
    to: u64,
    count: usize,
    ty: u32,
    operation: u32,
    communicator: Handle,
    stream: Handle,
) -> Code {
    let found = STATE
        .lock()
        .unwrap()
        .communicators
        .get(&communicator)
        .copied();
    let Some(communicator) = found.filter(|_| (ty, operation) == (FLOAT32, SUM)) else {
        return INVALID_ARGUMENT;
    };
    let share = Share {
        communicator,
        from,
        to,
        count,
        stream,
    };
    GROUP.with_borrow_mut(|group| {
        let Some(group) = group else {
            return status(|| arrive(vec![share]));
        };
        group.push(share);
        SUCCESS
    })
}

/// Waits until the operations of all these shares are complete.
fn arrive(shares: Vec<Share>) -> Result {
    let (mut state, mut awaited) = (STATE.lock().unwrap(), Vec::new());
    for share in shares {
        let Communicator { clique, ranks, .. } = share.communicator;
        let (arrived, results) = state.cliques.entry(clique).or_default();
        awaited.push((clique, results.len()));
        arrived.push(share);
        if arrived.len() == ranks {
            results.push(sum(&std::mem::take(arrived)));
            FINISHED.notify_all();
        }
    }
    for (clique, operation) in awaited {
        let result = |state: &State| state.cliques[&clique].1.get(operation).copied();
        let waited = FINISHED.wait_timeout_while(state, PATIENCE, |state| result(state).is_none());
        state = waited.unwrap().0;
        result(&state).ok_or(INVALID_USAGE)??;
    }
    Ok(())
}

fn sum(shares: &[Share]) -> Result {
    let (mut driver, mut sums) = (lock(), vec![0.0f32; shares[0].count]);
    let mut contexts: Vec<_> = shares
        .iter()
        .map(|share| share.communicator.context)
        .collect();
    contexts.sort_unstable();
    contexts.dedup();
    if contexts.len() != shares.len() || shares.iter().any(|share| share.count != sums.len()) {
        return Err(INVALID_USAGE);
    }
    for share in shares {
        let context = driver
            .find(share.communicator.context)
            .ok_or(INVALID_USAGE)?;
        let bytes = context.read(share.stream, share.from, 4 * share.count);
        let bytes = bytes.map_err(|_| UNHANDLED_CUDA_ERROR)?;
        for (sum, &word) in sums.iter_mut().zip(bytes.as_chunks().0) {
            *sum += f32::from_le_bytes(word);
        }
    }
    let bytes: Vec<u8> = sums.iter().flat_map(|sum| sum.to_le_bytes()).collect();
    shares.iter().try_for_each(|share| {
        let context = driver
            .find(share.communicator.context)
            .ok_or(INVALID_USAGE)?;
        let queued = context.enqueue(share.stream, Work::Write(share.to, bytes.clone()));
        queued.map_err(|_| UNHANDLED_CUDA_ERROR)
    })
}
