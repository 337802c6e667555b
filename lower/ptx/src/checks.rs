//! Checks as branches, and the stubs that record a panic.

use isowave_ir::lean::*;
use isowave_ir::{Imm, InstId, Op, Region, Stmt, Type, status};

use crate::writer::{Operand, Writer, emit};

/// The most checks that share a branch. Each holds one of the seven predicate registers until then.
const MAX_SHARING: u32 = 4;

/// With more checks than this, a function's stubs share a tail. That keeps it small, but ptxas then has the
/// failing threads meet there, and prepares for that on the usual path.
const MAX_OWN_RECORDS: usize = 32;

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

    /// Each stub records its site and values, or if there are many, passes them to a tail that does.
    pub fn panic_stubs(&mut self) {
        let (func, checks) = (self.func, std::mem::take(&mut self.checks.written));
        let (has_tail, mut slots) = (checks.len() > MAX_OWN_RECORDS, Vec::new());
        let site = self.temporary(Type::I32);
        for &(id, _) in checks.iter().such_that(|_| has_tail) {
            while slots.len() + 1 < func.insts[id].args.len() {
                slots.push((64, self.temporary(Type::I64)));
            }
        }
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
            let mut values = Vec::new();
            for &value in &inst.args[1..] {
                // ptxas would put the two halves side by side ahead of the test.
                let value = func.args_of(value, Op::ZExt).map_or(value, |low| low[0]);
                values.push((func.ty(value).bits(), self.register(value)));
            }
            if !has_tail {
                self.record(site, &values);
                continue;
            }
            for (i, &(_, slot)) in slots.iter().enumerate() {
                match values.get(i) {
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
        if has_tail {
            self.label("$panic");
            self.record(site, &slots);
        }
    }

    /// The first thread to claim the record fills it in. Each value comes with its width.
    fn record(&mut self, site: Operand, values: &[(u32, Operand)]) {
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
        for (i, &(bits, value)) in (0..).beside(values) {
            let at = status::VALUES + 8 * i;
            emit!(self, "st.global.b{bits} [{record}+{at}], {value}");
            if bits == 32 {
                emit!(self, "st.global.b32 [{record}+{}], 0", at + 4);
            }
        }
        emit!(self, "exit");
    }
}
