//! The stretches of a block within which instructions may move, and what depends on what there.

use crate::isa::{Flags, Format, Op};
use crate::mir::{Inst, Program};
use isowave_ir::lean::*;

/// Instructions that stay together because SCC or VCC is live between them.
pub type Bundle<'a> = &'a [Inst];

fn bundles(insts: &[Inst]) -> Vec<Bundle<'_>> {
    let (mut all, mut end) = (Vec::with_capacity(insts.len()), insts.len());
    let (mut scc, mut vcc) = (false, false);
    for (at, inst) in insts.iter().enumerate().rev() {
        scc = scc && !inst.op.has(Flags::SETS_SCC) || inst.reads_scc();
        vcc = vcc && !inst.sets_vcc() || inst.reads_vcc();
        // A comparison stays beside the mask that it narrows, to merge with it later.
        let narrows = inst.op.has(Flags::SETS_EXEC)
            && at > 0
            && insts[at - 1].op.row().format == Format::Vopc;
        if !(scc || vcc || narrows) {
            all.push(&insts[at..end]);
            end = at;
        }
    }
    all.reverse();
    all
}

/// Whether nothing may move across `inst`.
pub fn is_fence(inst: &Inst, program: &Program) -> bool {
    inst.op.has(Flags::ORDERED | Flags::BRANCH) && inst.op != Op::check
        || inst.synchronises()
        || inst.sets_exec()
        || inst
            .written()
            .any(|reg| program.virtuals[reg.index as usize].variable)
}

/// Whether its result comes from memory, or through it.
pub fn is_slow(inst: &Inst) -> bool {
    inst.op.has(Flags::LOADS) || inst.op.row().format == Format::Ds && !inst.defs.is_empty()
}

/// Instructions that may change places, and the fence that follows them.
pub struct Stretch<'a> {
    pub bundles: Vec<Bundle<'a>>,
    pub fence: Bundle<'a>,
}

/// Those of one block's instructions.
pub fn stretches<'a>(insts: &'a [Inst], program: &Program) -> Vec<Stretch<'a>> {
    let (mut all, mut start, bundles) = (Vec::new(), 0, bundles(insts));
    for (at, &fence) in bundles.iter().enumerate() {
        if fence.iter().any(|inst| is_fence(inst, program)) {
            let bundles = bundles[start..at].to_vec();
            all.push(Stretch { bundles, fence });
            start = at + 1;
        }
    }
    let bundles = bundles[start..].to_vec();
    all.push(Stretch {
        bundles,
        fence: &[],
    });
    all
}

/// Which bundle of the current stretch defines each virtual register.
pub struct Definitions {
    /// The stretch that each entry is for, and the bundle.
    places: Vec<(u32, u32)>,
    stretch: u32,
}

impl Definitions {
    pub fn new(program: &Program) -> Definitions {
        Definitions {
            places: vec![(0, 0); program.virtuals.len()],
            stretch: 0,
        }
    }

    pub fn of(&self, index: usize) -> Option<usize> {
        match self.places.get(index) {
            Some(&(stretch, at)) if stretch == self.stretch => Some(at as usize),
            _ => None,
        }
    }

    /// Moves on to `bundles`, and gives for each the earlier ones whose results it reads.
    pub fn enter(&mut self, bundles: &[Bundle]) -> Vec<Few<usize>> {
        self.stretch += 1;
        let mut all = Vec::with_capacity(bundles.len());
        for (at, &bundle) in bundles.iter().enumerate() {
            let mut needs = Few::None;
            for inst in bundle {
                inst.for_each_read(|index| match self.of(index) {
                    Some(other) if other != at && needs.last() != Some(&other) => needs.push(other),
                    _ => {}
                });
                inst.for_each_written(|index| self.places[index] = (self.stretch, at as u32));
            }
            all.push(needs);
        }
        all
    }
}
