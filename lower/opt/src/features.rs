//! Answers the library's questions about the target, so that the next walk drops the other side.

use isowave_ir::{Flags, Function, Module, Op, Pin, Stmt, Type};

use crate::Options;
use crate::edit::Replacements;

/// What a module's optimised form depends on. Targets that agree on that can share it.
pub struct Questions {
    wave_size: bool,
    samplers: bool,
    buffers: bool,
}

impl Questions {
    pub fn of(module: &Module) -> Self {
        let mut objects = module.objects.values();
        let mut asked = Self {
            wave_size: false,
            samplers: false,
            buffers: objects.any(|object| object.pin() == Pin::Buffer),
        };
        for func in module.functions.values() {
            func.walk_insts(func.body, |inst| match inst.op {
                Op::HasSamplers => asked.samplers = true,
                Op::HasBuffers => asked.buffers = true,
                Op::WaveSize | Op::WaveId | Op::LaneId => asked.wave_size = true,
                Op::Call => {}
                op => asked.wave_size |= op.is(Flags::CONVERGENT) && !op.is(Flags::BARRIER),
            });
        }
        asked
    }

    pub fn have_same_answers(&self, a: &Options, b: &Options) -> bool {
        (!self.wave_size || a.wave_size == b.wave_size)
            && (!self.samplers || a.samplers == b.samplers)
            && (!self.buffers || a.buffers == b.buffers)
    }
}

pub fn decide_features(module: &mut Module, options: &Options) {
    for id in module.functions.keys() {
        decide(&mut module.functions[id], options);
    }
}

fn decide(func: &mut Function, options: &Options) {
    let answer = |op| match op {
        Op::HasSamplers => Some(options.samplers),
        Op::HasBuffers => Some(options.buffers),
        _ => None,
    };
    let mut answers = Vec::new();
    func.walk(func.body, &mut |stmt| {
        let Stmt::Inst(inst) = stmt else { return };
        let inst = &func.insts[inst];
        let truth = match inst.op {
            Op::Not => (func.def(inst.args[0]).and_then(|query| answer(query.op))).map(|has| !has),
            op => answer(op),
        };
        if let Some(truth) = truth {
            answers.push((inst.result(), truth));
        }
    });
    if answers.is_empty() {
        return;
    }
    let constants = [0, 1].map(|bits| func.constant(Type::Bool, bits));
    let mut replacements = Replacements::new(func);
    for (value, truth) in answers {
        replacements.set(value, constants[usize::from(truth)]);
    }
    replacements.apply(func, func.body);
}
