//! What a kernel asks of the hardware and the loader: inputs, arguments and memory.

use crate::convention;
use crate::improve::pressure::Occupancy;
use crate::mir::Reg;
use crate::target::Chip;
use isowave_ir::lean::*;
use isowave_ir::{Error, Func, Imm, Loc, Module, Object, ObjectKind, Op, Table};

/// Bytes of hidden arguments in code object v5.
const HIDDEN_BYTES: u32 = 256;

#[derive(Debug)]
pub struct Interface {
    /// How many axes of block and thread ids the hardware provides; at least one.
    pub block_axes: u32,
    pub thread_axes: u32,
    /// The offset of the status record's address among the arguments.
    pub status: u32,
    pub uses_hidden: bool,
    pub max_threads: u32,
    /// Blocks that should be able to share a processor.
    min_blocks: u32,
    pub shared_bytes: u32,
    pub private_bytes: u32,
    pub constants: Vec<u8>,
    pub constants_align: u32,
    /// Each object's offset in its memory.
    pub offsets: Table<Object, u32>,
    /// Where in private memory each function's arguments go that registers cannot pass.
    pub stacks: Table<Func, u32>,
}

impl Interface {
    pub fn of(module: &Module, chip: &Chip) -> Result<Interface, Error> {
        let block = module.kernel.block;
        let mut this = Interface {
            block_axes: 1,
            thread_axes: 1,
            status: module.kernel.status_piece().offset,
            uses_hidden: false,
            max_threads: block.map_or(1024, |block| block.iter().product()),
            min_blocks: module.kernel.min_blocks.unwrap_or(1).max(1),
            shared_bytes: 0,
            private_bytes: 0,
            constants: Vec::new(),
            constants_align: 1,
            offsets: Table::filled(module.objects.len(), 0),
            stacks: Table::filled(module.functions.len(), 0),
        };
        let mut used = Vec::new();
        let mut note = |inst: &isowave_ir::Inst| match (inst.op, inst.imm) {
            (Op::BlockId, Imm::Axis(axis)) => {
                this.block_axes = this.block_axes.max(u32::from(axis) + 1)
            }
            (Op::ThreadId, Imm::Axis(axis)) => {
                this.thread_axes = this.thread_axes.max(u32::from(axis) + 1)
            }
            (Op::Assert, _) => (this.block_axes, this.thread_axes) = (3, 3),
            (Op::GridDim, _) => this.uses_hidden = true,
            (Op::BlockDim, _) => this.uses_hidden |= block.is_none(),
            (_, Imm::Object(object)) => used.push(object),
            _ => {}
        };
        for func in module.call_order().each().map(|id| &module.functions[id]) {
            func.walk_insts(func.body, &mut note);
        }
        while this.thread_axes > 1 && block.is_some_and(|b| b[this.thread_axes as usize - 1] == 1) {
            this.thread_axes -= 1;
        }
        // The most aligned go first, which leaves the least padding.
        used.arrange_by_key(|&object| (std::cmp::Reverse(module.objects[object].align), object));
        used.dedup();
        this.lay_out(module, &used, chip)?;
        Ok(this)
    }

    fn lay_out(&mut self, module: &Module, used: &[Object], chip: &Chip) -> Result<(), Error> {
        let (mut shared, mut private) = (0u64, 0u64);
        for &object in used {
            let align = module.objects[object].placed_align();
            let place = |end: &mut u64, size: u32| {
                let start = end.next_multiple_of(align.into());
                *end = start + u64::from(size);
                start as u32
            };
            self.offsets[object] = match &module.objects[object].kind {
                ObjectKind::Shared { size } => place(&mut shared, *size),
                ObjectKind::Private { size } => place(&mut private, *size),
                ObjectKind::Table(bytes) => {
                    let start = self.constants.len().next_multiple_of(align as usize);
                    self.constants.resize(start, 0);
                    self.constants.extend(bytes);
                    self.constants_align = self.constants_align.max(align);
                    start as u32
                }
                ObjectKind::Buffer { .. }
                | ObjectKind::Argument { .. }
                | ObjectKind::DynamicShared => 0,
            };
        }
        for &id in &module.call_order() {
            private = private.next_multiple_of(4);
            self.stacks[id] = private as u32;
            private += u64::from(convention::stack_bytes(&module.functions[id]));
        }
        self.shared_bytes = fit(
            shared.next_multiple_of(16),
            chip.shared_bytes,
            "shared memory in each block",
            chip,
        )?;
        self.private_bytes = fit(
            private.next_multiple_of(4),
            chip.scratch_bytes,
            "local variables in each thread",
            chip,
        )?;
        for &object in used {
            if module.objects[object].kind == ObjectKind::DynamicShared {
                self.offsets[object] = self.shared_bytes;
            }
        }
        Ok(())
    }

    /// The waves of a SIMD for which there is shared memory. And the most vector registers with which
    /// a block fits, and as many as `min_blocks` asks for, up to the waves that a processor can hold.
    pub fn occupancy(&self, chip: &Chip) -> Occupancy {
        let (each, most) = (
            self.max_threads.div_ceil(chip.wave_size),
            chip.max_waves * chip.simds,
        );
        let waves = |blocks: u32| each.saturating_mul(blocks).min(most);
        Occupancy {
            waves: waves(chip.shared_pool / self.shared_bytes.max(1)).div_ceil(chip.simds),
            vgprs: chip.vgprs_for(waves(self.min_blocks) * chip.wave_size),
        }
    }

    /// The offset of the hidden arguments.
    pub fn hidden(&self) -> u32 {
        self.status + 8
    }

    pub fn argument_bytes(&self) -> u32 {
        self.hidden() + if self.uses_hidden { HIDDEN_BYTES } else { 0 }
    }

    /// What the hardware fills, and every function keeps: the address of the arguments, the block ids
    /// unless they are in trap registers, and the packed thread ids.
    pub fn input_registers(&self, chip: &Chip) -> Vec<Reg> {
        let axes = if chip.block_ids_in_ttmp {
            0
        } else {
            self.block_axes
        };
        let ids = (0..axes).map(|axis| Reg::scalar(self.user_sgprs(chip) + axis, 1));
        [Reg::scalar(0, 2)]
            .each()
            .followed_by(ids)
            .followed_by([Reg::vector(0, 1)])
            .collect_vec()
    }

    /// The block ids follow this many user SGPRs, of which the first two address the arguments.
    pub fn user_sgprs(&self, chip: &Chip) -> u32 {
        chip.min_input_sgprs.saturating_sub(self.block_axes).max(2)
    }
}

/// `bytes`, if the chip has room for so much of `what`.
pub fn fit(bytes: u64, limit: u32, what: &str, chip: &Chip) -> Result<u32, Error> {
    u32::try_from(bytes)
        .ok()
        .filter(|&bytes| bytes <= limit)
        .ok_or_else(|| {
            let name = chip.name;
            let message =
                format!("the kernel needs {bytes} bytes of {what}, and {name} allows {limit}");
            Error::new(Loc::KERNEL, message)
        })
}
