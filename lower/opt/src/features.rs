//! Answers the library's questions about the target, so that the next walk drops the other side.

use isowave_ir::lean::*;
use isowave_ir::{Error, Flags, Function, Imm, Inst, Isa, Module, Op, Pin, Stmt, Type};

use crate::Options;
use crate::edit::Replacements;

/// What a module's optimised form depends on. Targets that agree on that can share it.
pub struct Questions {
    wave_size: bool,
    samplers: bool,
    buffers: bool,
    /// The instruction sets that it asks about, lowest first.
    pub isas: Vec<Isa>,
}

impl Questions {
    pub fn of(module: &Module) -> Self {
        let objects = module.objects.values();
        let mut asked = Self {
            wave_size: false,
            samplers: false,
            isas: Vec::new(),
            buffers: objects.any(|object| object.pin() == Pin::Buffer),
        };
        for func in module.functions.values() {
            func.walk_insts(func.body, |inst| match inst.op {
                Op::HasSamplers => asked.samplers = true,
                Op::HasBuffers => asked.buffers = true,
                Op::WaveSize | Op::WaveId | Op::LaneId => asked.wave_size = true,
                Op::Call => {}
                _ if let Imm::Isa(isa) = inst.imm => asked.isas.push(isa),
                _ if let Imm::Text(_) = inst.imm => asked.isas.push(Isa::Sm75),
                op => asked.wave_size |= op.is(Flags::CONVERGENT) && !op.is(Flags::BARRIER),
            });
        }
        asked.isas.arrange();
        asked.isas.dedup();
        asked
    }

    pub fn have_same_answers(&self, (x, a): (Isa, &Options), (y, b): (Isa, &Options)) -> bool {
        self.isas
            .iter()
            .all(|&isa| x.includes(isa) == y.includes(isa))
            && (!self.wave_size || a.wave_size == b.wave_size)
            && (!self.samplers || a.samplers == b.samplers)
            && (!self.buffers || a.buffers == b.buffers)
    }
}

/// Without an instruction set, the questions about that stay open.
pub fn decide_features(module: &mut Module, isa: Option<Isa>, options: &Options) {
    for id in module.functions.keys() {
        decide(&mut module.functions[id], isa, options);
    }
}

fn decide(func: &mut Function, isa: Option<Isa>, options: &Options) {
    let answer = |inst: &Inst| match inst.op {
        _ if let Imm::Isa(asked) = inst.imm => Some(isa?.includes(asked)),
        Op::HasSamplers => Some(options.samplers),
        Op::HasBuffers => Some(options.buffers),
        _ => None,
    };
    let mut answers = Vec::new();
    func.walk(func.body, &mut |stmt| {
        let Stmt::Inst(inst) = stmt else { return };
        let inst = &func.insts[inst];
        let truth = match inst.op {
            Op::Not => (func.def(inst.args[0]).and_then(answer)).map(|has| !has),
            _ => answer(inst),
        };
        if let Some(truth) = truth {
            answers.push((inst.result(), truth));
        }
    });
    if answers.is_empty() {
        return;
    }
    let constants = [0, 1].map_each(|bits| func.constant(Type::Bool, bits));
    let mut replacements = Replacements::default();
    for &(value, truth) in &answers {
        replacements.set(value, constants[usize::from(truth)]);
    }
    replacements.apply(func, func.body);
}

/// Refuses an optimised module that still asks for what its target lacks.
pub fn check_features(module: &Module) -> Result<(), Error> {
    let (isa, mut result) = (module.kernel.isa, Ok(()));
    for func in module
        .functions
        .values()
        .such_that(|_| !module.texts.is_empty())
    {
        func.walk_insts(func.body, |inst| {
            let what = match inst.imm {
                Imm::Text(text) if inst.op == Op::Lacks => &module.texts[text],
                Imm::Text(_) if !isa.is_nvidia() => "inline PTX",
                _ => return,
            };
            if result.is_ok() {
                let message = format!(
                    "{isa} has no {what}\nhelp: name the targets that have it in \
                     `#[kernel(targets(…))]`, or put this under a test from `isowave::target`"
                );
                result = Err(Error::new(inst.loc, message));
            }
        });
    }
    result
}
