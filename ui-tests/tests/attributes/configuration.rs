//! `#[cfg]` inside device code is decided as the defining crate decides it.

use crate::{INPUTS, agrees, gives};
use isowave::prelude::*;

#[test]
fn the_defining_crates_features_count() {
    assert_eq!(isowave_upstream::configured(4), 8);
    agrees!(isowave_upstream::configured);
}

#[device]
mod configured {
    struct Pair {
        #[cfg(not(test))]
        missing: Missing,
        kept: u32,
    }

    #[cfg(test)]
    const STEP: u32 = 1;
    #[cfg(not(test))]
    const STEP: u32 = 2;

    fn sum(#[cfg(not(test))] missing: Missing, pair: Pair, more: [u32; 2]) -> u32 {
        pair.kept + more[1]
    }

    pub fn everywhere(x: u32) -> u32 {
        let pair = Pair {
            #[cfg(not(test))]
            missing,
            kept: x,
        };
        let more = [
            #[cfg(any())]
            1,
            20,
            #[cfg(all(test, not(any(windows, not(windows)))))]
            300,
            4000,
        ];
        let total = sum(
            #[cfg(not(test))]
            missing(),
            pair,
            more,
        );
        match x {
            #[cfg(not(test))]
            1 => missing(),
            #[cfg_attr(test, cfg(any()))]
            2 => missing(),
            3 => 0,
            _ => total + STEP,
        }
    }
}

#[test]
fn items_fields_parameters_elements_and_arms() {
    assert_eq!(configured::everywhere(1), 4002);
    agrees!(configured::everywhere);
}

#[test]
fn a_kernels_statements_and_attributes() {
    #[kernel]
    fn add(values: &mut [u32], #[cfg(not(test))] missing: Missing) {
        let i = global_idx().x;
        #[cfg(not(test))]
        {
            missing();
        }
        #[cfg_attr(test, unroll)]
        for step in 0..4 {
            if i < values.len() && cfg!(test) {
                values[i] += step;
            }
        }
    }
    gives!(add, INPUTS.map(|x| x + 6));
}
