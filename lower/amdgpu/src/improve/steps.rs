//! Moves the next value of a loop's variable down to just after the last read of the present one.
//!
//! Scheduling lifts such steps into the shadow of a load. Both values are then live at once, and each
//! round ends with a copy and a jump.

use super::graph::{Bundle, Stretches, is_arithmetic, positions};
use crate::isa::Op;
use crate::mir::{Operand, Program};
use isowave_ir::lean::*;

/// When a register is read. Times count backwards from the program's end, in twos, so that a step can go
/// between two bundles.
#[derive(Clone, Copy, Default)]
struct Reads {
    earliest: u32,
    latest: u32,
    /// The variable that it is copied to, if any.
    variable: Option<u32>,
}

struct Delay {
    reads: Vec<Reads>,
    now: u32,
}

impl Delay {
    /// Appends the bundles in their new order.
    fn stretch<'a>(&mut self, bundles: &[Bundle<'a>], out: &mut Vec<Bundle<'a>>) {
        let (end, mut timed) = (self.now, Vec::with_capacity(bundles.len()));
        for (at, &bundle) in bundles.iter().enumerate().rev() {
            self.now += 2;
            let (mut time, mut needed) = (self.now, end);
            for inst in bundle {
                inst.for_each_written(|index| {
                    let own = self.reads[index];
                    needed = needed.max(own.earliest);
                    let old = own
                        .variable
                        .map_or(0, |old| self.reads[old as usize].latest);
                    if old > end {
                        time = time.min(old - 1);
                    }
                });
            }
            if time < needed || !bundle.iter().all(is_arithmetic) {
                time = self.now;
            }
            for inst in bundle {
                inst.for_each_read(|index| {
                    let reads = &mut self.reads[index];
                    reads.earliest = reads.earliest.max(time);
                    if reads.latest <= end {
                        reads.latest = time;
                    }
                });
            }
            timed.push((u64::from(!time), at));
        }
        timed.reverse();
        arrange_by_rank(&mut timed);
        for &(_, at) in &timed {
            out.push(bundles[at]);
        }
    }
}

pub fn delay(program: &mut Program) {
    let mut delay = Delay {
        reads: Vec::new(),
        now: 0,
    };
    for at in (0..program.blocks.len()).rev() {
        let block = &program.blocks[at];
        let goes_round = block.logical.iter().any(|to| to.index() <= at);
        if !goes_round && block.loop_depth == 0 {
            continue;
        }
        delay.reads.resize(program.virtuals.len(), Reads::default());
        let mut has_steps = false;
        for inst in block.insts.iter().rev() {
            inst.for_each_written(|index| has_steps |= delay.reads[index].variable.is_some());
            if !goes_round || inst.op != Op::copy {
                continue;
            }
            for pair in inst.defs.iter().beside(&inst.srcs) {
                if let (Operand::Reg(to), Operand::Reg(from)) = pair
                    && program.virtuals[to.index as usize].variable
                {
                    delay.reads[from.index as usize].variable = Some(to.index);
                }
            }
        }
        if has_steps {
            let mut out = Vec::with_capacity(block.insts.len() + 1);
            for stretch in Stretches::of(&block.insts, program).iter() {
                delay.stretch(stretch.bundles, &mut out);
                out.push(stretch.fence);
            }
            let order = positions(&out, &block.insts);
            program.blocks[at].reorder(order);
        }
    }
}
