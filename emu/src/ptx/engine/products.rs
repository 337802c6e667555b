//! The `wgmma`s that a warp has not waited for.
//!
//! A compiler may copy an accumulator that is in flight, and `ptxas` removes such copies. So the mark
//! follows a value through `mov`, and any other use is the error.

use super::{Context, Engine};
use crate::ptx::code::Flow;
use crate::ptx::registers::Reg;
use crate::ptx::space::Spot;
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;
use std::collections::VecDeque;

/// Groups count from one.
pub struct Products {
    committed: u64,
    finished: u64,
    /// For each register, the group that makes its value.
    groups: Vec<u64>,
    /// Each product's group and op, and the chunks of shared memory that it reads.
    open: VecDeque<(u64, usize, Vec<Spot>)>,
}

impl Products {
    pub fn new(rows: usize) -> Self {
        Self {
            committed: 0,
            finished: 0,
            groups: vec![0; rows],
            open: VecDeque::new(),
        }
    }
}

impl Engine {
    fn readers(&mut self, chunk: Spot) -> &mut u32 {
        let index = self.words(chunk, 16).start / 4;
        &mut self.readers[index]
    }

    pub fn wait_for_products(&mut self, warp: usize, pending: u64) {
        let products = &mut self.products[warp];
        let finished = products
            .committed
            .saturating_sub(pending)
            .max(products.finished);
        products.finished = finished;
        while let Some((.., chunks)) = self.products[warp]
            .open
            .pop_front_if(|open| open.0 <= finished)
        {
            for &chunk in &chunks {
                *self.readers(chunk) -= 1;
            }
        }
    }
}

impl Context<'_, '_> {
    pub fn start_product(&mut self, accumulators: &[Reg], chunks: Vec<Spot>) {
        for &chunk in &chunks {
            *self.engine.readers(chunk) += 1;
        }
        let products = &mut self.engine.products[self.warp];
        let group = products.committed + 1;
        for reg in accumulators {
            products.groups[reg.row as usize] = group;
        }
        products.open.push_back((group, self.pc, chunks));
    }

    pub fn commit_products(&mut self) {
        self.engine.products[self.warp].committed += 1;
    }

    pub(super) fn watch_registers(&mut self) -> Result<()> {
        let products = &mut self.engine.products[self.warp];
        if products.open.is_empty() {
            return Ok(());
        }
        let Flow {
            reads,
            writes,
            is_move,
        } = &self.code.flows[self.pc];
        let groups = reads.iter().map(|&row| products.groups[row as usize]);
        let group = groups.greatest().unwrap_or(0);
        if let Some(open) = products
            .open
            .iter()
            .rfind(|open| open.0 == group && !is_move)
        {
            let place = self.code.place(open.1);
            let message =
                format!("an accumulator is read before the wait for the `wgmma` at {place}");
            return Err(Error::new(ErrorKind::Hazard, message));
        }
        for &row in writes {
            products.groups[row as usize] = group;
        }
        Ok(())
    }
}
