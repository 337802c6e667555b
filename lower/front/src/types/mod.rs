//! Types, inference variables and unification.
//!
//! Generic code is instantiated before it is inferred. So that a method call still means what it
//! does to rustc, the user's generic parameters become *opaque* types: each holds its real type
//! or value, but offers only the methods of its bounds. The library's are plain substitutions.

mod bounds;
mod built_in;
mod by_type;
mod doubt;
mod impls;
mod layout;
mod lookup;
mod lower;
mod print;
mod solve;

use isowave_ir::lean::*;

pub use layout::{Layout, Leaf, Scalar, Shape};
pub use lookup::{Step, Value};
pub use lower::Env;
pub use solve::{Goal, Solver};

use crate::defs::DefId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(u32);

pub type List = Few<Ty>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    pub bits: u8,
    pub signed: bool,
    /// `usize` or `isize`.
    pub size: bool,
}

impl Int {
    pub const fn new(bits: u8, signed: bool) -> Self {
        Self {
            bits,
            signed,
            size: false,
        }
    }

    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    /// The value of these bits.
    pub fn extend(self, bits: u128) -> i128 {
        let spare = 128 - self.bits;
        if self.signed {
            (bits << spare) as i128 >> spare
        } else {
            (bits & self.mask()) as i128
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Var {
    Any,
    Int,
    Float,
}

/// A type without its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Bool,
    Char,
    Str,
    Never,
    Int(Int),
    Float(u8),
    Tuple,
    /// Element, length.
    Array,
    Slice,
    /// Whether it is mutable.
    Ref(bool),
    Adt(DefId),
    Function(DefId),
    /// The function that makes a tuple struct or variant.
    Constructor(DefId, usize),
    Closure(usize),
    /// The [value](Head::value) of a const parameter, in halves, since a `u128` would align every type to 16 bytes.
    Const(u64, u64),
    Var(Var),
    /// Its argument is the real type.
    Opaque(u32),
}

impl Head {
    /// Of a const parameter.
    pub fn value(self) -> Option<u128> {
        match self {
            Head::Const(high, low) => Some(u128::from(high) << 64 | u128::from(low)),
            _ => None,
        }
    }

    /// A number, `bool` or `char`, or a literal that will be one.
    pub fn is_scalar(self) -> bool {
        self.is_integer() || self.is_float() || matches!(self, Head::Bool | Head::Char)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Head::Int(_) | Head::Var(Var::Int))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Head::Float(_) | Head::Var(Var::Float))
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Head::Var(Var::Any))
    }
}

const fn int(bits: u8, signed: bool, size: bool) -> Head {
    Head::Int(Int { bits, signed, size })
}

/// The types that exist from the start, in the order of their ids.
const PRIMITIVES: [(&str, Head); 19] = [
    ("()", Head::Tuple),
    ("!", Head::Never),
    ("bool", Head::Bool),
    ("char", Head::Char),
    ("str", Head::Str),
    ("f32", Head::Float(32)),
    ("f64", Head::Float(64)),
    ("usize", int(64, false, true)),
    ("isize", int(64, true, true)),
    ("u8", int(8, false, false)),
    ("i8", int(8, true, false)),
    ("u16", int(16, false, false)),
    ("i16", int(16, true, false)),
    ("u32", int(32, false, false)),
    ("i32", int(32, true, false)),
    ("u64", int(64, false, false)),
    ("i64", int(64, true, false)),
    ("u128", int(128, false, false)),
    ("i128", int(128, true, false)),
];

impl Ty {
    pub const UNIT: Ty = Ty(0);
    pub const NEVER: Ty = Ty(1);
    pub const BOOL: Ty = Ty(2);
    pub const CHAR: Ty = Ty(3);
    pub const STR: Ty = Ty(4);
    pub const F32: Ty = Ty(5);
    pub const F64: Ty = Ty(6);
    pub const USIZE: Ty = Ty(7);
    pub const ISIZE: Ty = Ty(8);
    pub const U8: Ty = Ty(9);
    pub const I32: Ty = Ty(14);

    pub fn named(name: &str) -> Option<Ty> {
        let index = PRIMITIVES.iter().position(|(known, _)| *known == name)?;
        Some(Ty(index as u32))
    }
}

struct Data {
    head: Head,
    args: List,
    /// It holds a variable or an opaque type.
    open: bool,
    /// For a variable, what it was found to be.
    bound: Option<Ty>,
    concrete: Option<Ty>,
}

/// How unification treats an opaque type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opaques {
    /// It equals only itself: for choosing among methods and impls.
    Distinct,
    /// It also equals its real type, since rustc has checked the code already.
    Revealed,
}

pub struct Types {
    data: Vec<Data>,
    interned: Map<(Head, List), Ty>,
    /// The variables bound so far, for undoing.
    trail: Vec<Ty>,
    /// The pairs that the present unification has met.
    related: Vec<(Ty, Ty)>,
}

impl Types {
    pub fn new() -> Self {
        let mut types = Self {
            data: Vec::with_capacity(1024),
            interned: Map::default(),
            trail: Vec::new(),
            related: Vec::new(),
        };
        for &(_, head) in &PRIMITIVES {
            types.make(head, &[]);
        }
        types
    }

    pub fn make(&mut self, head: Head, args: &[Ty]) -> Ty {
        let mut args = Few::from(args);
        for arg in args.iter_mut() {
            *arg = self.shallow(*arg);
        }
        if args.iter().any(|arg| self.data[arg.0 as usize].open) {
            return self.push(head, args, true);
        }
        let key = (head, args);
        if let Some(&ty) = self.interned.get(&key) {
            return ty;
        }
        let ty = self.push(head, key.1.clone(), false);
        self.interned.insert(key, ty);
        ty
    }

    fn push(&mut self, head: Head, args: List, open: bool) -> Ty {
        let ty = Ty(self.data.len() as u32);
        self.data.push(Data {
            head,
            args,
            open,
            bound: None,
            concrete: (!open).then_some(ty),
        });
        ty
    }

    pub fn var(&mut self, kind: Var) -> Ty {
        self.push(Head::Var(kind), List::None, true)
    }

    pub fn fresh(&mut self) -> Ty {
        self.var(Var::Any)
    }

    pub fn opaque(&mut self, real: Ty) -> Ty {
        self.push(Head::Opaque(self.data.len() as u32), [real].into(), true)
    }

    pub fn reference(&mut self, mutable: bool, to: Ty) -> Ty {
        self.make(Head::Ref(mutable), &[to])
    }

    pub fn constant(&mut self, value: u128) -> Ty {
        self.make(Head::Const((value >> 64) as u64, value as u64), &[])
    }

    pub fn array(&mut self, element: Ty, length: usize) -> Ty {
        let length = self.constant(length as u128);
        self.make(Head::Array, &[element, length])
    }

    /// Follows bound variables.
    #[inline]
    pub fn shallow(&self, mut ty: Ty) -> Ty {
        while let Some(bound) = self.data[ty.0 as usize].bound {
            ty = bound;
        }
        ty
    }

    #[inline]
    pub fn head(&self, ty: Ty) -> Head {
        self.data[self.shallow(ty).0 as usize].head
    }

    pub fn args(&self, ty: Ty) -> List {
        self.data[self.shallow(ty).0 as usize].args.clone()
    }

    /// The referent, element or other first argument.
    pub fn inner(&self, ty: Ty) -> Ty {
        self.data[self.shallow(ty).0 as usize].args[0]
    }

    /// What `ty` refers to, or itself if it is no reference.
    pub fn peel(&self, ty: Ty) -> Ty {
        match self.head(ty) {
            Head::Ref(_) => self.inner(ty),
            _ => ty,
        }
    }

    /// The length of an array type, if it is known.
    pub fn length(&self, array: Ty) -> Option<u64> {
        match self.head(*self.args(array).get(1)?) {
            Head::Const(_, length) => Some(length),
            _ => None,
        }
    }

    /// Whether any part of `ty` has a head that `wanted` accepts, looking only where it is open.
    pub fn contains(&self, ty: Ty, wanted: &mut impl FnMut(Ty, Head) -> bool) -> bool {
        let ty = self.shallow(ty);
        let data = &self.data[ty.0 as usize];
        if !data.open || data.args.is_empty() {
            return data.open && wanted(ty, data.head);
        }
        let (mut stack, mut seen) = (Vec::with_capacity(16), Vec::with_capacity(16));
        stack.push(ty);
        while let Some(ty) = stack.pop() {
            let ty = self.shallow(ty);
            let data = &self.data[ty.0 as usize];
            if data.open && !seen.contains(&ty) {
                if wanted(ty, data.head) {
                    return true;
                }
                seen.push(ty);
                stack.extend_from_slice(&data.args);
            }
        }
        false
    }

    /// The variables in `types`.
    pub fn vars(&self, types: &[Ty]) -> List {
        let mut vars = List::None;
        for &ty in types {
            self.contains(ty, &mut |part, head| {
                vars.push_all(matches!(head, Head::Var(_)).then_some(part));
                false
            });
        }
        vars
    }

    pub fn has_vars(&self, ty: Ty) -> bool {
        self.contains(ty, &mut |_, head| matches!(head, Head::Var(_)))
    }

    /// Fixes in `ty` what its variables stand for now, so that it outlives an undo.
    pub fn resolved(&mut self, ty: Ty) -> Ty {
        self.rebuild(ty, Opaques::Distinct, &mut Vec::new())
    }

    /// Replaces opaque types by their real ones.
    pub fn revealed(&mut self, ty: Ty) -> Ty {
        self.rebuild(ty, Opaques::Revealed, &mut Vec::new())
    }

    fn rebuild(&mut self, ty: Ty, opaques: Opaques, done: &mut Vec<(Ty, Ty)>) -> Ty {
        let ty = self.shallow(ty);
        let data = &self.data[ty.0 as usize];
        let (head, args) = (data.head, data.args.clone());
        match head {
            _ if !data.open => ty,
            Head::Opaque(_) if opaques == Opaques::Revealed => self.rebuild(args[0], opaques, done),
            Head::Var(_) | Head::Opaque(_) => ty,
            _ => {
                if let Some(&(_, rebuilt)) = done.iter().find(|(from, _)| *from == ty) {
                    return rebuilt;
                }
                let args = args.iter().map_few(|&arg| self.rebuild(arg, opaques, done));
                let rebuilt = self.make(head, &args);
                done.push((ty, rebuilt));
                rebuilt
            }
        }
    }

    /// As [`revealed`](Self::revealed), and remembered: for types whose inference is over.
    pub fn concrete(&mut self, ty: Ty) -> Ty {
        if let Some(known) = self.data[ty.0 as usize].concrete {
            return known;
        }
        let concrete = self.revealed(ty);
        if !self.data[concrete.0 as usize].open {
            self.data[ty.0 as usize].concrete = Some(concrete);
        }
        concrete
    }

    pub fn concrete_list(&mut self, list: &[Ty]) -> List {
        list.iter().map_few(|&ty| self.concrete(ty))
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for var in self.trail.drain(mark..) {
            self.data[var.0 as usize].bound = None;
        }
    }

    pub fn swap_trail(&mut self, trail: Vec<Ty>) -> Vec<Ty> {
        std::mem::replace(&mut self.trail, trail)
    }

    /// Makes two types equal, or changes nothing and says that they cannot be.
    pub fn unify(&mut self, a: Ty, b: Ty, opaques: Opaques) -> bool {
        self.unify_all(&[a], &[b], opaques)
    }

    pub fn unify_all(&mut self, a: &[Ty], b: &[Ty], opaques: Opaques) -> bool {
        let mark = self.mark();
        self.related.clear();
        let equal = self.relate_all(a, b, opaques);
        if !equal {
            self.undo(mark);
        }
        equal
    }

    fn relate_all(&mut self, a: &[Ty], b: &[Ty], opaques: Opaques) -> bool {
        a.len() == b.len() && (0..a.len()).all(|i| self.relate(a[i], b[i], opaques))
    }

    fn relate(&mut self, a: Ty, b: Ty, opaques: Opaques) -> bool {
        let (a, b) = (self.shallow(a), self.shallow(b));
        if a == b {
            return true;
        }
        let reveal = opaques == Opaques::Revealed;
        match (self.head(a), self.head(b)) {
            (Head::Var(Var::Any), Head::Var(Var::Any)) => {
                self.bind(Ty(a.0.max(b.0)), Ty(a.0.min(b.0)))
            }
            (Head::Var(Var::Any), _) if self.bind(a, b) => true,
            (_, Head::Var(Var::Any)) if self.bind(b, a) => true,
            (Head::Opaque(_), _) => reveal && self.relate(self.inner(a), b, opaques),
            (_, Head::Opaque(_)) => reveal && self.relate(a, self.inner(b), opaques),
            // The older variable stays the representative, which keeps chains short.
            (Head::Var(x), Head::Var(y)) => x == y && self.bind(Ty(a.0.max(b.0)), Ty(a.0.min(b.0))),
            (Head::Var(Var::Int), Head::Int(_)) | (Head::Var(Var::Float), Head::Float(_)) => {
                self.bind(a, b)
            }
            (Head::Int(_), Head::Var(Var::Int)) | (Head::Float(_), Head::Var(Var::Float)) => {
                self.bind(b, a)
            }
            (x, y) if x != y || !(self.is_open(a) || self.is_open(b)) => false,
            // Types share their parts, so without this a walk could take exponential time.
            _ if self.related.contains(&(a, b)) => true,
            _ => {
                self.related.push((a, b));
                self.relate_all(&self.args(a), &self.args(b), opaques)
            }
        }
    }

    fn is_open(&self, ty: Ty) -> bool {
        self.data[ty.0 as usize].open
    }

    fn bind(&mut self, var: Ty, to: Ty) -> bool {
        let data = &self.data[to.0 as usize];
        if data.open && !data.args.is_empty() && self.contains(to, &mut |part, _| part == var) {
            return false;
        }
        self.data[var.0 as usize].bound = Some(to);
        self.trail.push(var);
        true
    }
}
