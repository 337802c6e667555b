//! A thread's place in the grid, and what it does together with others.

use isowave_ir::{Imm, Inst, Op, Type};

use crate::writer::{Operand, Writer, emit, storage};

impl Writer<'_> {
    /// `None` if the instruction is of another family.
    pub fn query(&mut self, inst: &Inst) -> Option<()> {
        let name = match inst.op {
            Op::ThreadId => "tid",
            Op::BlockId => "ctaid",
            Op::BlockDim => "ntid",
            Op::GridDim => "nctaid",
            Op::LaneId => "laneid",
            _ => return None,
        };
        let axis = if let Imm::Axis(axis) = inst.imm {
            [".x", ".y", ".z"][usize::from(axis)]
        } else {
            ""
        };
        let result = self.operand(inst.result());
        emit!(self, "mov.u32 {result}, %{name}{axis}");
        Some(())
    }

    /// Wave operations name all 32 lanes: control flow is uniform there, and lanes that have
    /// panicked are not waited for.
    pub fn wave(&mut self, inst: &Inst) -> Option<()> {
        match inst.op {
            Op::Barrier | Op::BarrierShared => emit!(self, "bar.sync 0"),
            Op::Uniform => self.plain(
                format_args!("mov.{}", storage(self.func.ty(inst.result()))),
                inst,
            ),
            Op::Shuffle | Op::First => self.shuffle(inst, "idx", 31),
            Op::ShuffleXor => self.shuffle(inst, "bfly", 31),
            Op::ShuffleUp => self.shuffle(inst, "up", 0),
            Op::ShuffleDown => self.shuffle(inst, "down", 31),
            Op::Ballot => {
                let (result, vote) = (self.operand(inst.result()), self.register(inst.args[0]));
                let lanes = self.temporary(Type::I32);
                emit!(self, "vote.sync.ballot.b32 {lanes}, {vote}, -1");
                emit!(self, "cvt.u64.u32 {result}, {lanes}");
            }
            _ => return None,
        }
        Some(())
    }

    fn shuffle(&mut self, inst: &Inst, mode: &str, edge: u32) {
        let (result, value) = (self.operand(inst.result()), self.register(inst.args[0]));
        let lane = inst
            .args
            .get(1)
            .map_or(Operand::Constant(Type::I32, 0), |&lane| self.operand(lane));
        emit!(
            self,
            "shfl.sync.{mode}.b32 {result}, {value}, {lane}, {edge}, -1"
        );
    }
}
