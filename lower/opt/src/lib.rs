//! The optimiser of the isowave compiler. Internal: nothing here is a stable interface.
#![doc(hidden)]

mod aside;
mod batch;
mod calls;
mod carries;
mod coarsen;
mod collapse;
mod common;
mod contract;
mod dead;
mod dots;
mod edit;
mod extremes;
mod features;
mod fold;
mod hoist;
mod indices;
mod ladders;
mod layout;
mod memory;
mod nvidia;
mod permutes;
mod pipeline;
mod poll;
mod products;
mod promote;
mod prove;
mod range;
mod regroup;
mod remainders;
mod rewrite;
mod rows;
mod session;
mod sets;
mod shape;
mod share;
mod spaces;
mod spans;
mod steps;
mod strength;
mod sum;
mod uniformity;

pub use coarsen::coarsen;
pub use features::Questions;
pub use layout::Layout;
pub use nvidia::shape_for_nvidia;
pub use pipeline::{
    Proved, analysed, check_uniformity, clean_up, optimise, optimise_and_prove, optimise_watched,
};
pub use session::{Options, Pass, run_passes};
pub use shape::{guard, joint_check};
