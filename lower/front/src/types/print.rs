//! Writes types for error messages.

use super::{Head, PRIMITIVES, Ty, Var};
use crate::compiler::Compiler;
use isowave_ir::lean::*;

impl Compiler<'_> {
    pub fn show(&self, ty: Ty) -> String {
        self.show_to_depth(ty, 5)
    }

    pub fn show_all(&self, types: &[Ty]) -> String {
        let shown = types.iter().map_vec(|&ty| self.show(ty));
        shown.join(", ")
    }

    fn show_to_depth(&self, ty: Ty, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return "…".into();
        };
        let args = self.types.args(ty);
        let args = args.iter().map_vec(|&arg| self.show_to_depth(arg, depth));
        let list = args.join(", ");
        match self.types.head(ty) {
            Head::Tuple if args.len() == 1 => format!("({list},)"),
            Head::Tuple => format!("({list})"),
            Head::Array | Head::Slice => format!("[{}]", args.join("; ")),
            Head::Ref(true) => format!("&mut {list}"),
            Head::Ref(false) => format!("&{list}"),
            Head::Adt(def) if self.defs.is_lang(def, "Half") => {
                if list == "0" { "f16" } else { "bf16" }.into()
            }
            Head::Adt(def) if args.is_empty() => self.defs[def].name.to_string(),
            Head::Adt(def) => format!("{}<{list}>", self.defs[def].name),
            Head::Function(def) | Head::Constructor(def, _) => {
                format!("fn {}", self.defs[def].name)
            }
            Head::Closure(_) => "{closure}".into(),
            head @ Head::Const(..) => head.value().unwrap_or_default().to_string(),
            Head::Var(Var::Any) => "_".into(),
            Head::Var(Var::Int) => "{integer}".into(),
            Head::Var(Var::Float) => "{float}".into(),
            Head::Opaque(_) => list,
            head => {
                let primitive = PRIMITIVES.iter().find(|(_, known)| *known == head);
                primitive.map_or("_", |(name, _)| name).into()
            }
        }
    }
}
