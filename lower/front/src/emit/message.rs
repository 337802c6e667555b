//! Panics and printing. A kernel records only numbers; the host puts them into the text.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Imm, Loc, Mem, Op, Order, SiteData, Type, Value, Width};

use super::format::Draft;
use super::{Emit, Flow, Stop, Values};
use crate::tree::{Kind, Message, Node};
use crate::types::Ty;

/// Where the status record keeps the log's address, its capacity in words, and its cursor.
const LOG: [i32; 3] = [96, 104, 112];

/// A message in `format!`'s syntax, and the type of each word that is recorded for it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Template {
    pub loc: Loc,
    pub text: String,
    pub types: Vec<&'static str>,
}

impl Emit<'_, '_> {
    pub(super) fn string(&mut self, text: &str) -> Value {
        let strings = &mut self.cx.strings;
        let index = strings.iter().position(|known| known == text);
        let index = index.unwrap_or_else(|| {
            strings.push(text.into());
            strings.len() - 1
        });
        self.b.i32(index as u32)
    }

    pub(super) fn string_of(&self, value: Value) -> Option<String> {
        self.cx.strings.get(self.known(value)? as usize).cloned()
    }

    fn assert_with(&mut self, holds: Value, template: Template, words: &[Value]) {
        let unit = &mut *self.unit;
        let site = *unit.sites.entry(template).or_insert_with_key(|template| {
            unit.panics.push(template.clone());
            unit.module.sites.push(SiteData {
                loc: template.loc,
                message: template.text.clone(),
            })
        });
        if self.frame.checks_bounds {
            unit.bounds_checks.push(site);
        }
        self.b.inst(
            Op::Assert,
            Imm::Site(site),
            &[&[holds], words].concat(),
            &[],
        );
    }

    /// One of the language's own checks. Its message may refer to some `usize`s.
    pub(super) fn check(&mut self, holds: Value, text: &str, sizes: &[Value]) {
        if self.known(holds) != Some(1) {
            let template = Template {
                loc: self.b.loc,
                text: text.into(),
                types: vec!["U64"; sizes.len()],
            };
            self.assert_with(holds, template, sizes);
        }
    }

    pub(super) fn assert(&mut self, test: Option<&Node>, message: &Message) -> Flow<Values> {
        let panic = |this: &mut Self| {
            this.compose(message, true, &|this, draft| {
                let never = this.b.bool(false);
                this.assert_with(never, draft.template, &draft.words);
                this.b.exit(Exit::Unreachable);
                Err(Stop::Diverged)
            })
        };
        let Some(test) = test else {
            return panic(self);
        };
        let holds = self.expr(test)?[0];
        // Arguments are evaluated only on failure, unless nobody could tell.
        let is_free = message.args.iter().all(|arg| {
            let ty = self.ty(arg);
            matches!(arg.kind, Kind::Local(_)) && self.head(self.cx.types.peel(ty)).is_scalar()
        });
        if self.known(holds).is_some() || !is_free {
            return self.choose(holds, Ty::UNIT, |_| Ok(Few::None), panic);
        }
        self.compose(message, true, &|this, draft| {
            this.assert_with(holds, draft.template, &draft.words);
            Ok(Few::None)
        })
    }

    pub(super) fn print(&mut self, message: &Message) -> Flow<Values> {
        self.compose(message, false, &|this, draft| this.log(draft))
    }

    fn log(&mut self, draft: Draft) -> Flow<Values> {
        let mut words = vec![self.b.i64(self.unit.prints.len() as u64)];
        self.unit.prints.push(draft.template);
        for mut word in draft.words.iter().copied() {
            match self.b.ty(word) {
                Type::F32 => word = self.typed_op(Op::Bitcast, &[word], Type::I32),
                Type::F64 => word = self.typed_op(Op::Bitcast, &[word], Type::I64),
                _ => {}
            }
            if self.b.ty(word) == Type::I32 {
                word = self.op(Op::ZExt, &[word]);
            }
            words.push(word);
        }
        let record = self.b.op(Op::StatusPtr, &[]);
        let word_at = |offset| Mem::new(Width::Full, offset, 8);
        let [log, capacity] = [0, 1].map_each(|i| self.b.load(Type::I64, record, word_at(LOG[i])));
        let [cursor, count, eight] =
            [LOG[2] as u64, words.len() as u64, 8].map_each(|n| self.b.i64(n));
        let cursor = self.b.op(Op::PtrAdd, &[record, cursor]);
        let claim = Imm::Mem(Mem::atomic(Type::I64, Order::Relaxed));
        let at = self
            .b
            .inst(Op::AtomicAdd, claim, &[cursor, count], &[Type::I64])
            .get(0);
        let fits = self.op(Op::LtU, &[at, capacity]);
        let write = |this: &mut Self| {
            let bytes = this.op(Op::Mul, &[at, eight]);
            let address = this.op(Op::Add, &[log, bytes]);
            let null = this.b.constant(Type::GLOBAL, 0);
            let entry = this.b.op(Op::PtrAdd, &[null, address]);
            for (index, &word) in (0..).beside(&words) {
                this.b.store(entry, word, word_at(8 * index));
            }
            Ok(Few::None)
        };
        self.choose(fits, Ty::UNIT, write, |_| Ok(Few::None))
    }
}
