//! Turns a format and its arguments into a fixed text and a list of numbers.
//!
//! The text of an enum depends on its variant, so there the code branches, to one text for each.

use std::fmt::Write;

use isowave_ir::lean::*;
use isowave_ir::status;

use super::message::Template;
use super::place::Place;
use super::{Emit, Flow, Values};
use crate::compiler::{Result, refuse};
use crate::defs::DefId;
use crate::syntax::{Piece, Shape};
use crate::tree::Message;
use crate::types::{Head, Ty};

const MAX_PRINTED: usize = 64;
const MAX_VERSIONS: usize = 256;

#[derive(Clone)]
enum Part {
    Text(String),
    /// With what follows the colon.
    Value(Place, Ty, String),
}

/// What is done with each version of a finished message.
type Finish<'f, 'c, 'a> = &'f dyn Fn(&mut Emit<'c, 'a>, Draft) -> Flow<Values>;

/// A message being put together.
#[derive(Clone)]
pub struct Draft {
    pub template: Template,
    pub words: Values,
    /// How many values the text refers to; one of 128 bits takes two words.
    count: usize,
    is_panic: bool,
    /// What is still to be written, last first.
    rest: Vec<Part>,
    /// How many versions of the message the enums so far have made.
    versions: usize,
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

impl<'c, 'a> Emit<'c, 'a> {
    pub(super) fn compose(
        &mut self,
        message: &Message,
        is_panic: bool,
        finish: Finish<'_, 'c, 'a>,
    ) -> Flow<Values> {
        let places = message
            .args
            .iter()
            .try_map_vec(|arg| self.place(arg, false))?;
        let rest = message.pieces.iter().rev().map(|piece| match piece {
            Piece::Text(text) => Part::Text(text.clone()),
            Piece::Value(index, spec) => Part::Value(
                places[*index].clone(),
                message.args[*index].ty,
                spec.clone(),
            ),
        });
        let draft = Draft {
            template: Template {
                loc: self.b.loc,
                text: String::new(),
                types: Vec::new(),
            },
            words: Few::None,
            count: 0,
            is_panic,
            rest: rest.collect_vec(),
            versions: 1,
        };
        self.resume(draft, finish)
    }

    fn resume(&mut self, mut draft: Draft, finish: Finish<'_, 'c, 'a>) -> Flow<Values> {
        while let Some(part) = draft.rest.pop() {
            self.cx.spend()?;
            let (place, ty, spec) = match part {
                Part::Value(place, ty, spec) => (place, ty, spec),
                Part::Text(text) => {
                    draft.text(&text);
                    continue;
                }
            };
            let (place, ty) = self.peel(place, ty)?;
            match self.head(ty) {
                Head::Adt(def) if self.shows_fields(def, &spec)? => {
                    match self.cx.adt(def)?.variants.len() {
                        1 => self.variant(&mut draft, def, (&place, ty, &spec), 0)?,
                        count if count > 0 && draft.versions * count <= MAX_VERSIONS => {
                            draft.versions *= count;
                            return self.variants(draft, def, (&place, ty, &spec), 0, finish);
                        }
                        _ => draft.omit("this prints too many enums at once: split it".into())?,
                    }
                }
                _ => self.describe(&mut draft, place, ty, &spec)?,
            }
        }
        finish(self, draft)
    }

    fn shows_fields(&self, def: DefId, spec: &str) -> Result<bool> {
        let is_core = ["Option", "Result", "Ordering", "Align16", "Dim3"];
        let is_core = is_core.iter().any(|name| self.cx.defs.is_lang(def, name));
        Ok(is_one_line_debug(spec)
            && (is_core || self.cx.adt(def)?.derives.iter().any(|name| name == "Debug")))
    }

    /// Goes on with the message once for each variant from `first` on.
    fn variants(
        &mut self,
        draft: Draft,
        def: DefId,
        value: (&Place, Ty, &str),
        first: usize,
        finish: Finish<'_, 'c, 'a>,
    ) -> Flow<Values> {
        let layout = self.layout(value.1)?;
        let is_this = match first + 1 == self.cx.adt(def)?.variants.len() {
            true => self.b.bool(true),
            false => self.is_variant(value.0, &layout, first),
        };
        let mut version = draft.clone();
        let then = |this: &mut Self| {
            this.variant(&mut version, def, value, first)?;
            this.resume(version, finish)
        };
        self.choose(is_this, Ty::UNIT, then, |this| {
            this.variants(draft, def, value, first + 1, finish)
        })
    }

    /// Writes a struct or variant as a derived `Debug` does.
    fn variant(
        &mut self,
        draft: &mut Draft,
        def: DefId,
        value: (&Place, Ty, &str),
        index: usize,
    ) -> Result<()> {
        let variant = &self.cx.adt(def)?.variants[index];
        let types = self.cx.concrete_fields(value.1, index)?;
        let (brackets, named) = match variant.shape {
            _ if types.is_empty() => (["", ""], false),
            Shape::Named => ([" { ", " }"], true),
            _ => (["(", ")"], false),
        };
        let label = |(name, _): &(String, _)| {
            if named {
                format!("{name}: ")
            } else {
                String::new()
            }
        };
        let fields = variant
            .fields
            .iter()
            .map(label)
            .beside(types.each())
            .collect_vec();
        draft.text(&variant.name);
        self.list(draft, brackets, value, index, fields)
    }

    fn list(
        &mut self,
        draft: &mut Draft,
        [open, close]: [&str; 2],
        (place, ty, spec): (&Place, Ty, &str),
        variant: usize,
        fields: Vec<(String, Ty)>,
    ) -> Result<()> {
        let layout = self.layout(ty)?;
        draft.text(open);
        draft.rest.push(Part::Text(close.into()));
        for (index, (label, ty)) in fields.into_iter().enumerate().rev() {
            let comma = if index > 0 { ", " } else { "" };
            let field = Part::Value(place.part(&layout, variant, index), ty, spec.into());
            draft
                .rest
                .extend_from_slice(&[field, Part::Text(format!("{comma}{label}"))]);
        }
        Ok(())
    }

    fn describe(&mut self, draft: &mut Draft, place: Place, ty: Ty, spec: &str) -> Flow<()> {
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
            (Head::Adt(def), _)
                if self.cx.defs.is_lang(def, "Half") && !spec.ends_with(['x', 'X', 'b', 'o']) =>
            {
                let half = self.read_as(&place, ty)?;
                let single = self.call_library("From::from", &[Ty::F32, ty], vec![half])?;
                return self.describe(draft, Place::Values(single), Ty::F32, spec);
            }
            _ if head.is_scalar() => return Ok(self.describe_scalar(draft, &place, ty, spec)?),
            (Head::Tuple, _) if is_one_line_debug(spec) => (
                ["(", if parts.len() == 1 { ",)" } else { ")" }],
                parts.to_vec(),
            ),
            (Head::Array, _)
                if is_one_line_debug(spec)
                    && let Some(length @ ..=64) = self.cx.types.length(ty) =>
            {
                (["[", "]"], vec![parts[0]; length as usize])
            }
            _ => {
                let ty = self.cx.show(ty);
                let why = format!("a kernel cannot print `{ty}` this way: print the numbers in it");
                return Ok(draft.omit(why)?);
            }
        };
        let fields = parts.each().map(|part| (String::new(), part));
        Ok(self.list(draft, brackets, (&place, ty, spec), 0, fields.collect_vec())?)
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
        for &word in &value {
            draft.words.push(self.as_number(word));
            draft.template.types.push(name);
        }
        let colon = if spec.is_empty() { "" } else { ":" };
        _ = write!(draft.template.text, "{{{}{colon}{spec}}}", draft.count);
        draft.count += 1;
        Ok(())
    }
}

fn is_one_line_debug(spec: &str) -> bool {
    spec.ends_with('?') && !spec.contains('#')
}
