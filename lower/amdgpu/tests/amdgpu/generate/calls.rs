//! Callees, with a few or with many arguments and results, and calls to them.

use super::Generator;
use isowave_ir::{Builder, Exit, Func, Imm, Op, Type, Uniformity, Value};

impl Generator {
    /// What every callee is given first: its memory, and then values that are uniform.
    fn context(&self) -> Vec<Value> {
        [
            &self.own[..],
            &self.output[1..],
            &self.output[..1],
            &self.tables,
            &self.uniforms,
        ]
        .concat()
    }

    /// Adds a function, which may call those before it.
    pub(super) fn callee(&mut self) {
        let [extra, results] = [(); 2].map(|()| {
            let lists = self.random.choice([1, 1, 12]).unwrap();
            (0..lists).flat_map(|_| self.types()).collect::<Vec<_>>()
        });
        let context: Vec<Type> = self
            .context()
            .iter()
            .map(|&value| self.b.ty(value))
            .collect();
        let mut b = Builder::new(
            format!("f{}", self.functions.len()),
            &[&context, &extra[..]].concat(),
            &results,
        );
        let (params, uniform) = (b.func.params.clone(), 5..context.len());
        let level = |n: usize| {
            if uniform.contains(&n) {
                Uniformity::Wave
            } else {
                Uniformity::Lane
            }
        };
        b.func.uniform_params = (0..params.len()).map(level).collect();
        let mut g = Generator {
            random: self.random.fork(),
            b,
            scope: (8..params.len())
                .map(|n| (params[n], uniform.contains(&n)))
                .collect(),
            open: Vec::new(),
            own: params[..4].to_vec(),
            output: [params[5], params[4]],
            tables: params[6..8].to_vec(),
            uniforms: params[8..context.len()].to_vec(),
            functions: std::mem::take(&mut self.functions),
            is_callee: true,
            budget: self.random.i32(0..20),
            ..*self
        };
        while g.budget > 0 {
            g.statement();
        }
        let exit = g.returning();
        g.b.exit(exit);
        self.functions = g.functions;
        self.functions.push(g.b.finish());
    }

    pub(super) fn returning(&mut self) -> Exit {
        Exit::Return(self.values(&self.b.func.results.clone(), false).into())
    }

    pub(super) fn call(&mut self) {
        let id = self.random.usize(1..self.functions.len());
        let (callee, mut args) = (&self.functions[id], self.context());
        let extra: Vec<Type> = callee.params[args.len()..]
            .iter()
            .map(|&param| callee.ty(param))
            .collect();
        let results = callee.results.clone();
        args.extend(self.values(&extra, false));
        let results = self
            .b
            .inst(Op::Call, Imm::Callee(Func(id as u32)), &args, &results);
        for result in results.iter() {
            self.scope.push((result, false));
            if self.random.u32(..3) == 0 {
                self.log(result);
            }
        }
    }
}
