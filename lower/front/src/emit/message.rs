//! Panics and printing. A kernel records only numbers; the host puts them into the text.

use std::fmt::Write;

use isowave_ir::{Exit, Imm, Loc, Mem, Op, Order, SiteData, Type, Value, Width, status};

use super::place::Place;
use super::{Emit, Flow, Stop, Values};
use crate::compiler::{Result, refuse};
use crate::syntax::Piece;
use crate::tree::{Message, Node};
use crate::types::{Head, Ty};

/// Where the status record keeps the log's address, its capacity in words, and its cursor.
const LOG: [i32; 3] = [96, 104, 112];
const MAX_PRINTED: usize = 64;

/// A message in `format!`'s syntax, and the type of each word that is recorded for it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Template {
    pub loc: Loc,
    pub text: String,
    pub types: Vec<&'static str>,
}

/// A message being put together.
struct Draft {
    template: Template,
    words: Values,
    /// How many values the text refers to; one of 128 bits takes two words.
    count: usize,
    is_panic: bool,
}

impl Draft {
    fn text(&mut self, text: &str) {
        self.template.text += &text.replace('{', "{{").replace('}', "}}");
    }

    /// A panic must not stop a kernel from compiling, so it just leaves the value out.
    fn omit(&mut self, why: String) -> Result<()> {
        if !self.is_panic {
            return refuse(why);
        }
        self.text("..");
        Ok(())
    }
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
            let (draft, never) = (this.draft(message, true)?, this.b.bool(false));
            this.assert_with(never, draft.template, &draft.words);
            this.b.exit(Exit::Unreachable);
            Err(Stop::Diverged)
        };
        let Some(test) = test else {
            return panic(self);
        };
        let holds = self.expr(test)?[0];
        let is_free = |arg: &Node| matches!(arg.kind, crate::tree::Kind::Local(_));
        if self.known(holds).is_some() || !message.args.iter().all(is_free) {
            return self.choose(holds, Ty::UNIT, |_| Ok(Vec::new()), panic);
        }
        let draft = self.draft(message, true)?;
        self.assert_with(holds, draft.template, &draft.words);
        Ok(Vec::new())
    }

    pub(super) fn print(&mut self, message: &Message) -> Flow<Values> {
        let draft = self.draft(message, false)?;
        let mut words = vec![self.b.i64(self.unit.prints.len() as u64)];
        self.unit.prints.push(draft.template);
        for mut word in draft.words {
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
        let [log, capacity] = [0, 1].map(|i| self.b.load(Type::I64, record, word_at(LOG[i])));
        let [cursor, count, eight] = [LOG[2] as u64, words.len() as u64, 8].map(|n| self.b.i64(n));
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
            for (index, &word) in (0..).zip(&words) {
                this.b.store(entry, word, word_at(8 * index));
            }
            Ok(Vec::new())
        };
        self.choose(fits, Ty::UNIT, write, |_| Ok(Vec::new()))
    }

    fn draft(&mut self, message: &Message, is_panic: bool) -> Flow<Draft> {
        let places = message.args.iter().map(|arg| self.place(arg, false));
        let places = places.collect::<Flow<Vec<_>>>()?;
        let mut draft = Draft {
            template: Template {
                loc: self.b.loc,
                text: String::new(),
                types: Vec::new(),
            },
            words: Vec::new(),
            count: 0,
            is_panic,
        };
        for piece in &message.pieces {
            match piece {
                Piece::Text(text) => draft.text(text),
                Piece::Value(index, spec) => {
                    self.describe(
                        &mut draft,
                        places[*index].clone(),
                        message.args[*index].ty,
                        spec,
                    )?;
                }
            }
        }
        Ok(draft)
    }

    fn describe(&mut self, draft: &mut Draft, place: Place, ty: Ty, spec: &str) -> Flow<()> {
        let (place, ty) = self.peel(place, ty)?;
        let (head, parts) = (self.head(ty), self.cx.types.args(ty));
        let (brackets, parts) = match (head, &place) {
            (Head::Str, Place::Values(value)) => {
                match (self.string_of(value[0]), spec) {
                    (Some(text), "") => draft.text(&text),
                    (Some(text), "?") => draft.text(&format!("{text:?}")),
                    _ => draft.omit("a kernel can print only a fixed string, with `{}`".into())?,
                }
                return Ok(());
            }
            (Head::Adt(def), _) if self.cx.defs.is_lang(def, "Half") => {
                let half = self.read_as(&place, ty)?;
                let single = self.call_library("From::from", &[Ty::F32, ty], vec![half])?;
                return self.describe(draft, Place::Values(single), Ty::F32, spec);
            }
            _ if head.is_scalar() => return Ok(self.describe_scalar(draft, &place, ty, spec)?),
            (Head::Tuple, _) if !spec.starts_with("#?") => (
                ["(", if parts.len() == 1 { ",)" } else { ")" }],
                parts.to_vec(),
            ),
            (Head::Array, _)
                if !spec.starts_with("#?")
                    && let Some(length @ ..=64) = self.cx.types.length(ty) =>
            {
                (["[", "]"], vec![parts[0]; length as usize])
            }
            _ => {
                let ty = self.cx.show(ty);
                let why = format!("a kernel cannot print `{ty}`: print the numbers in it");
                return Ok(draft.omit(why)?);
            }
        };
        let layout = self.layout(ty)?;
        draft.text(brackets[0]);
        for (index, &part) in parts.iter().enumerate() {
            self.cx.spend()?;
            draft.text(if index > 0 { ", " } else { "" });
            self.describe(draft, place.part(&layout, 0, index), part, spec)?;
        }
        draft.text(brackets[1]);
        Ok(())
    }

    fn describe_scalar(
        &mut self,
        draft: &mut Draft,
        place: &Place,
        ty: Ty,
        spec: &str,
    ) -> Result<()> {
        let value = self.read_as(place, ty)?;
        let limit = if draft.is_panic {
            status::MAX_VALUES
        } else {
            MAX_PRINTED
        };
        if draft.words.len() + value.len() > limit {
            return draft.omit(format!(
                "a kernel can print {limit} numbers at once: split this"
            ));
        }
        let name = match self.head(ty) {
            Head::Int(int) => {
                let names = [
                    ["U8", "U16", "U32", "U64", "U128"],
                    ["I8", "I16", "I32", "I64", "I128"],
                ];
                names[usize::from(int.signed)][int.bits.ilog2() as usize - 3]
            }
            Head::Float(32) => "F32",
            Head::Float(_) => "F64",
            Head::Char => "Char",
            _ => "Bool",
        };
        for word in value {
            draft.words.push(self.as_number(word));
            draft.template.types.push(name);
        }
        let colon = if spec.is_empty() { "" } else { ":" };
        _ = write!(draft.template.text, "{{{}{colon}{spec}}}", draft.count);
        draft.count += 1;
        Ok(())
    }
}
