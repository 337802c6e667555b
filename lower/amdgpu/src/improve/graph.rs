//! The stretches of a block within which instructions may move, and what depends on what there.

use crate::isa::{Flags, Format, Op};
use crate::mir::{Inst, Operand, Program};

/// Instructions that stay together because SCC or VCC is live between them.
pub type Bundle = Vec<Inst>;

fn bundles(insts: Vec<Inst>) -> Vec<Bundle> {
    let (mut all, mut current) = (Vec::new(), Vec::new());
    let (mut scc, mut vcc) = (false, false);
    let mut insts = insts.into_iter().rev().peekable();
    while let Some(inst) = insts.next() {
        scc = scc && !inst.op.has(Flags::SETS_SCC) || inst.reads_scc();
        vcc = vcc && !inst.defs.contains(&Operand::Vcc) || inst.reads_vcc();
        // A comparison stays beside the mask that it narrows, to merge with it later.
        let narrows = inst.op.has(Flags::SETS_EXEC)
            && insts
                .peek()
                .is_some_and(|before| before.op.row().format == Format::Vopc);
        // Most have one instruction, and a vector would make room for four.
        current.reserve_exact(usize::from(current.is_empty()));
        current.push(inst);
        if !(scc || vcc || narrows) {
            current.reverse();
            all.push(std::mem::take(&mut current));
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
#[derive(Default)]
pub struct Stretch {
    pub bundles: Vec<Bundle>,
    pub fence: Bundle,
}

/// Takes the instructions out of a block.
pub fn stretches(program: &mut Program, block: usize) -> Vec<Stretch> {
    let (mut all, mut current) = (Vec::new(), Stretch::default());
    for bundle in bundles(std::mem::take(&mut program.blocks[block].insts)) {
        if bundle.iter().any(|inst| is_fence(inst, program)) {
            current.fence = bundle;
            all.push(std::mem::take(&mut current));
        } else {
            current.bundles.push(bundle);
        }
    }
    all.push(current);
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
    pub fn enter(&mut self, bundles: &[Bundle]) -> Vec<Vec<usize>> {
        self.stretch += 1;
        let mut all = Vec::with_capacity(bundles.len());
        for (at, bundle) in bundles.iter().enumerate() {
            let mut needs = Vec::new();
            for inst in bundle {
                for src in &inst.srcs {
                    let Operand::Reg(reg) = src else { continue };
                    for index in reg.indices() {
                        match self.of(index) {
                            Some(other) if other != at && needs.last() != Some(&other) => {
                                needs.push(other)
                            }
                            _ => {}
                        }
                    }
                }
                for reg in inst.written() {
                    self.places[reg.indices()].fill((self.stretch, at as u32));
                }
            }
            all.push(needs);
        }
        all
    }
}
