//! Where rustc, which sees the whole crate, might choose another member than we do.

use super::{Head, Ty};
use crate::api::ItemId;
use crate::compiler::{Compiler, Result, refuse};
use crate::defs::{DefId, DefKind};
use crate::syntax::Reach;
use isowave_ir::lean::*;

impl Compiler<'_> {
    /// Whether code in `user` can surely use what `declared` declares with this reach.
    pub fn can_use(&self, user: DefId, declared: DefId, reach: Reach) -> bool {
        let defs = self.defs;
        let (Some(from), Some(to)) = (defs[user].item, defs[declared].item) else {
            return true;
        };
        let [from, to] = [from, to].map_each(|item| &defs.homes[item.0]);
        let around = |id: DefId| std::iter::successors(defs[id].parent, |&id| defs[id].parent);
        let is_written_module =
            |&id: &DefId| defs[id].kind == DefKind::Module && !defs[id].name.is_empty();
        match (reach, around(declared).find(is_written_module)) {
            (Reach::Everywhere, _) => true,
            (Reach::Crate, _) => from.first() == to.first(),
            (Reach::Module, Some(module)) => around(user).any(|id| id == module),
            (Reach::Module, None) => from.starts_with(to),
        }
    }

    /// The item that declares `ty`, unless it is inside one, where no impl from outside can name it.
    pub fn item_of(&self, ty: Ty) -> Option<ItemId> {
        let Head::Adt(def) = self.types.head(ty) else {
            return None;
        };
        (self.defs[def].item).filter(|item| self.defs.items[item.0] == Some(def))
    }

    pub fn private_or_not<T>(&self, name: &str) -> Result<T> {
        refuse(format!(
            "one `{name}` is private, and rustc takes another where it is out of reach, which a \
             kernel cannot tell: rename one of them, make it `pub`, or write `Trait::{name}(..)`"
        ))
    }

    pub fn bounded_or_not<T>(&self, name: &str) -> Result<T> {
        refuse(format!(
            "which `{name}` this is depends on a bound such as `Copy`, which a kernel cannot test: \
             write `Trait::{name}(..)` or rename one of them"
        ))
    }

    /// The types of `core`'s and `half`'s whose inherent members the library's `ty` stands for.
    pub fn stand_ins(&self, ty: Ty) -> Vec<String> {
        let def = match self.types.head(ty) {
            Head::Bool | Head::Char | Head::Int(_) | Head::Float(_) => return vec![self.show(ty)],
            Head::Slice => return vec!["[()]".into()],
            Head::Array => return vec!["[(); 1]".into()],
            Head::Adt(def) if self.defs.in_library(def) => def,
            _ => return Vec::new(),
        };
        let paths: &[&str] = match &*self.defs[def].name {
            "Half" => return vec![format!("::isowave::__private::half::{}", self.show(ty))],
            "Option" => &["option::Option<()>"],
            "Result" => &["result::Result<(), ()>"],
            "Ordering" => &["cmp::Ordering"],
            "Range" => &["ops::Range<u8>"],
            "RangeFrom" => &["ops::RangeFrom<u8>"],
            "RangeInclusive" => &["ops::RangeInclusive<u8>"],
            "RangeTo" => &["ops::RangeTo<u8>"],
            "RangeToInclusive" => &["ops::RangeToInclusive<u8>"],
            "Atomic" => &["sync::atomic::AtomicU32"],
            "Cursor" => &[
                "slice::Iter<'_, ()>",
                "slice::IterMut<'_, ()>",
                "array::IntoIter<(), 1>",
            ],
            "Pieces" => &[
                "slice::ChunksExact<'_, ()>",
                "slice::ChunksExactMut<'_, ()>",
            ],
            _ => &[],
        };
        paths.iter().map_vec(|path| format!("::core::{path}"))
    }
}
