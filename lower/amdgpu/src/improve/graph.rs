//! The stretches of a block within which instructions may move, and what depends on what there.

use crate::isa::{Flags, Format, Op};
use crate::mir::{Inst, Program};
use isowave_ir::lean::*;

/// Instructions that stay together because SCC or VCC is live between them.
pub type Bundle<'a> = &'a [Inst];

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

/// Whether it only computes, each lane on its own.
pub fn is_arithmetic(inst: &Inst) -> bool {
    (inst.op.is_valu() || inst.op.is_salu())
        && !(inst.op.has(Flags::CROSS_LANE) || inst.dpp().is_some() || inst.has_effects())
}

/// Instructions that may change places, and the fence that follows them.
pub struct Stretch<'s, 'a> {
    pub bundles: &'s [Bundle<'a>],
    pub fence: Bundle<'a>,
}

/// Those of one block.
pub struct Stretches<'a> {
    /// The last is an empty fence.
    bundles: Vec<Bundle<'a>>,
    /// How many bundles follow each fence, from the last fence on.
    fences: Few<u32>,
}

impl<'a> Stretches<'a> {
    pub fn of(insts: &'a [Inst], program: &Program) -> Self {
        let (mut bundles, mut end) = (Vec::with_capacity(insts.len() + 1), insts.len());
        bundles.push(&[][..]);
        let (mut fences, mut has_fence) = (Few::One([0]), false);
        let (mut scc, mut vcc) = (false, false);
        for (at, inst) in insts.iter().enumerate().rev() {
            scc = scc && !inst.op.has(Flags::SETS_SCC) || inst.reads_scc();
            vcc = vcc && !inst.sets_vcc() || inst.reads_vcc();
            has_fence = has_fence || is_fence(inst, program);
            // A comparison stays beside the mask that it narrows, to merge with it later.
            let narrows = inst.op.has(Flags::SETS_EXEC)
                && at > 0
                && insts[at - 1].op.row().format == Format::Vopc;
            if !(scc || vcc || narrows) {
                fences.push_all(std::mem::take(&mut has_fence).then_some(bundles.len() as u32));
                bundles.push(&insts[at..end]);
                end = at;
            }
        }
        bundles.reverse();
        Self { bundles, fences }
    }

    pub fn iter(&self) -> impl Iterator<Item = Stretch<'_, 'a>> {
        let mut start = 0;
        self.fences.iter().rev().map(move |&following| {
            let at = self.bundles.len() - 1 - following as usize;
            Stretch {
                bundles: &self.bundles[std::mem::replace(&mut start, at + 1)..at],
                fence: self.bundles[at],
            }
        })
    }
}

/// The positions among `insts` of the instructions of `bundles`, for [`reorder`](crate::mir::Block::reorder).
pub fn positions(bundles: &[Bundle], insts: &[Inst]) -> Vec<usize> {
    let mut order = Vec::with_capacity(insts.len());
    for &bundle in bundles {
        for inst in bundle {
            order.push(insts.element_offset(inst).expect("it is the block's"));
        }
    }
    order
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
