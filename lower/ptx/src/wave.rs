//! A thread's place in the grid, and what it does together with others.

use isowave_ir::{Flags, Imm, Inst, Op, Type, Value};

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

    /// Operations on a whole wave name all 32 lanes: control flow is uniform there, and lanes that have
    /// panicked are not waited for.
    pub fn wave(&mut self, inst: &Inst) -> Option<()> {
        match inst.op {
            Op::Barrier => emit!(self, "bar.sync 0"),
            Op::BarrierShared => {
                emit!(self, "bar.sync 0");
                self.remark("orders shared memory only");
            }
            Op::BarrierAny => {
                let (result, vote) = (self.operand(inst.result()), self.register(inst.args[0]));
                emit!(self, "bar.red.or.pred {result}, 0, {vote}");
                self.remark("orders shared memory only");
            }
            Op::Uniform => self.plain(
                format_args!("mov.{}", storage(self.func.ty(inst.result()))),
                inst,
            ),
            Op::Shuffle | Op::First => self.shuffle(inst, "idx", 31),
            Op::ShuffleXor => self.shuffle(inst, "bfly", 31),
            Op::ShuffleUp => self.shuffle(inst, "up", 0),
            Op::ShuffleDown => self.shuffle(inst, "down", 31),
            Op::ShuffleAmong => self.shuffle(inst, "idx", 31),
            Op::Ballot | Op::BallotAmong | Op::ActiveMask => {
                let (result, lanes) = (self.operand(inst.result()), self.temporary(Type::I32));
                if let (members, &[vote]) = self.members(inst) {
                    let vote = self.register(vote);
                    emit!(self, "vote.sync.ballot.b32 {lanes}, {vote}, {members}");
                } else {
                    emit!(self, "activemask.b32 {lanes}");
                }
                emit!(self, "cvt.u64.u32 {result}, {lanes}");
            }
            _ => return None,
        }
        Some(())
    }

    /// The lanes that take part, and the instruction's other operands.
    fn members<'i>(&mut self, inst: &'i Inst) -> (Operand, &'i [Value]) {
        match inst.args.split_first() {
            Some((&mask, rest)) if !inst.op.is(Flags::WHOLE_WAVE) => {
                let (members, mask) = (self.temporary(Type::I32), self.register(mask));
                emit!(self, "cvt.u32.u64 {members}, {mask}");
                (members, rest)
            }
            _ => (Operand::Constant(Type::I32, u32::MAX.into()), &inst.args),
        }
    }

    fn shuffle(&mut self, inst: &Inst, mode: &str, edge: u32) {
        let (members, args) = self.members(inst);
        let (result, value) = (self.operand(inst.result()), self.register(args[0]));
        let lane = args
            .get(1)
            .map_or(Operand::Constant(Type::I32, 0), |&lane| self.operand(lane));
        emit!(
            self,
            "shfl.sync.{mode}.b32 {result}, {value}, {lane}, {edge}, {members}"
        );
    }
}
