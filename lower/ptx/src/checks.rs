//! Checks as branches, and the stubs that record a panic.

use isowave_ir::lean::*;
use isowave_ir::{Imm, InstId, Op, Region, Stmt, Type, status};

use crate::writer::{Operand, Writer, emit};

/// The most checks that share a branch. Each holds one of the seven predicate registers until then.
const MAX_SHARING: u32 = 4;

/// Those written so far, each of which has a stub of its own.
#[derive(Default)]
pub struct Checks {
    /// Each, and whether it shares its branch with the next.
    written: Vec<(InstId, bool)>,
    /// That all of those pass which have no branch yet, and how many they are.
    open: Option<(Operand, u32)>,
    /// The bodies of joint checks, which are written after the function's own.
    pub aside: Vec<Region>,
}

impl Writer<'_> {
    /// Checks with only arithmetic between them share a branch. Given one for each, ptxas would move the
    /// load of each index down to its check, to wait for the load before.
    pub fn check(&mut self, id: InstId, following: &[Stmt]) {
        self.locate(self.func.insts[id].loc);
        let (mut holds, mut count) = (self.register(self.func.insts[id].args[0]), 1);
        if let Some((earlier, so_many)) = self.checks.open.take() {
            let both = self.temporary(Type::Bool);
            emit!(self, "and.pred {both}, {earlier}, {holds}");
            (holds, count) = (both, so_many + 1);
        }
        let shares = count < MAX_SHARING && self.leads_to_check(following);
        self.checks.written.push((id, shares));
        if shares {
            self.checks.open = Some((holds, count));
        } else {
            let stub = self.checks.written.len() - count as usize;
            emit!(self, "@!{holds} bra $failed{stub}");
        }
    }

    /// Whether all before the next check can run after one has failed, and leaves its values as they are.
    fn leads_to_check(&self, stmts: &[Stmt]) -> bool {
        for &stmt in stmts {
            let Stmt::Inst(id) = stmt else { break };
            let inst = &self.func.insts[id];
            if !inst.op.is_cheap()
                || inst
                    .results
                    .iter()
                    .any(|own| self.carried.contains_key(&own))
            {
                return inst.op == Op::Assert;
            }
        }
        false
    }

    /// Each stub names its site and values. The first thread to claim the record fills it in.
    pub fn panic_stubs(&mut self) {
        let (func, checks) = (self.func, std::mem::take(&mut self.checks.written));
        let Some(most) = checks
            .iter()
            .map(|&(id, _)| func.insts[id].args.len() - 1)
            .max()
        else {
            return;
        };
        let site = self.temporary(Type::I32);
        let values: Vec<Operand> = (0..most).map(|_| self.temporary(Type::I64)).collect_vec();
        for (stub, (id, shares)) in checks.each().enumerate() {
            let inst = &func.insts[id];
            let Imm::Site(index) = inst.imm else {
                unreachable!("an assert has a site")
            };
            self.label(format_args!("$failed{stub}"));
            self.locate(inst.loc);
            if shares {
                let holds = self.register(inst.args[0]);
                emit!(self, "@{holds} bra $failed{}", stub + 1);
            }
            emit!(self, "mov.b32 {site}, {}", index.0 + 1);
            for (i, &slot) in values.iter().enumerate() {
                match inst
                    .args
                    .get(i + 1)
                    .map(|&arg| (func.ty(arg).bits(), self.register(arg)))
                {
                    Some((32, low)) => {
                        let zero = self.copy(Type::I32, Operand::Constant(Type::I32, 0));
                        emit!(self, "mov.b64 {slot}, {{{low}, {zero}}}");
                    }
                    Some((_, whole)) => emit!(self, "mov.b64 {slot}, {whole}"),
                    None => emit!(self, "mov.b64 {slot}, 0"),
                }
            }
            emit!(self, "bra $panic");
        }
        self.label("$panic");
        let [record, word, taken] =
            [Type::GLOBAL, Type::I32, Type::Bool].map_each(|ty| self.temporary(ty));
        self.status_address(record);
        emit!(
            self,
            "atom.global.cas.b32 {word}, [{record}+{}], 0, {site}",
            status::SITE
        );
        emit!(self, "setp.ne.u32 {taken}, {word}, 0");
        emit!(self, "@{taken} exit");
        for &(start, name) in &[(status::BLOCK, "ctaid"), (status::THREAD, "tid")] {
            for (i, axis) in (0..).beside(["x", "y", "z"]) {
                emit!(self, "mov.u32 {word}, %{name}.{axis}");
                emit!(self, "st.global.b32 [{record}+{}], {word}", start + 4 * i);
            }
        }
        for (i, value) in (0..).beside(values.each()) {
            emit!(
                self,
                "st.global.b64 [{record}+{}], {value}",
                status::VALUES + 8 * i
            );
        }
        emit!(self, "exit");
    }
}
