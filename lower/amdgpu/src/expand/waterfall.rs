//! Sampling with a handle for each lane, as a loop over the distinct handles in the wave.
//!
//! The loop reads the first *active* lane, which only this back end's `first` promises, so it is
//! written after the optimiser's last pass.

use super::Writer;
use isowave_ir::lean::*;
use isowave_ir::{
    Construct, Def, Divergence, Exit, Function, Imm, Inst, Kind, Label, Op, RegionData, Stmt,
    Table, Type, Unroll, Value,
};

pub(super) fn rewrite(func: &mut Function) {
    let (divergence, uses) = (Divergence::of(func), func.use_counts());
    for &region in &func.regions_under(func.body) {
        for at in 0..func.regions[region].stmts.len() {
            let Stmt::Inst(id) = func.regions[region].stmts[at] else {
                continue;
            };
            if func.insts[id].op != Op::SampleEach {
                continue;
            }
            func.insts[id].op = Op::Sample;
            let inst = func.insts[id].clone();
            if divergence.is_divergent(inst.args[0]) {
                let mut writer = Writer {
                    func,
                    stmts: Vec::new(),
                    loc: inst.loc,
                };
                func.regions[region].stmts[at] =
                    Stmt::Construct(writer.for_each_handle(&inst, &uses));
            }
        }
    }
}

impl Writer<'_> {
    /// A loop that takes over the results of `sample`.
    fn for_each_handle(&mut self, sample: &Inst, uses: &Table<Value, u32>) -> Label {
        let [body, then, otherwise] =
            [(); 3].map_each(|()| self.func.regions.push(RegionData::default()));
        let kind = Kind::Loop {
            params: Few::None,
            inits: Few::None,
            body,
            unroll: Unroll::By(1),
        };
        let results = sample.results.iter().collect_vec();
        let label = self.func.constructs.push(Construct {
            kind,
            results: results.into(),
            loc: self.loc,
        });
        for (n, result) in (0..).beside(sample.results.iter()) {
            self.func.values[result].def = Def::Result(label, n);
        }

        let (low, high) = self.halves(sample.args[0]);
        let halves = [low, high].map_each(|half| self.op(Op::First, &[half]));
        let handle = self.op(Op::Pair, &halves);
        let cond = self.op(Op::Eq, &[handle, sample.args[0]]);
        let kind = Kind::If {
            cond,
            then,
            otherwise,
        };
        let test = self.func.constructs.push(Construct {
            kind,
            results: Few::None,
            loc: self.loc,
        });
        self.stmts.push(Stmt::Construct(test));

        let args = [&[handle], &sample.args[1..]].concat();
        let inner = self
            .func
            .add_inst(Op::Sample, Imm::None, args, &[Type::F32; 4], self.loc);
        let unused = self.func.undef(Type::F32);
        let channels = self.func.insts[inner]
            .results
            .iter()
            .beside(sample.results.iter());
        let exit = Exit::Break(
            label,
            channels.map_few(|(new, old)| if uses[old] > 0 { new } else { unused }),
        );
        self.func.regions[then] = RegionData {
            stmts: vec![Stmt::Inst(inner)],
            exit,
        };
        self.func.regions[otherwise].exit = Exit::Continue(label, Few::None);
        self.func.regions[body].stmts = std::mem::take(&mut self.stmts);
        label
    }
}
