//! The syntax tree.

use std::borrow::Cow;
use std::sync::Arc;

use isowave_ir::lean::*;
use isowave_ir::{Inline, Pin, Uniformity};

use crate::Lazy;
use crate::table::DefId;

/// A place in the user's source: an index into the table of locations. The library has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pos(pub Option<u32>);

#[derive(Clone)]
pub struct Path {
    /// The path starts at the library's root, whatever is in scope.
    pub in_library: bool,
    /// `<T>::` or `<T as Trait>::`.
    pub qualifier: Option<Box<(Type, Option<Path>)>>,
    pub segments: Vec<Segment>,
    pub pos: Pos,
}

#[derive(Clone, Default)]
pub struct Segment {
    pub name: Cow<'static, str>,
    pub args: Vec<Type>,
    pub associated: Option<Box<Associated>>,
}

/// What a bound says of its trait's associated types.
#[derive(Clone, Default)]
pub struct Associated {
    /// `Item = Type`.
    pub bindings: Vec<(String, Type)>,
    /// `Item: Bound`.
    pub constraints: Vec<(String, Path)>,
}

#[derive(Clone)]
pub enum Type {
    Path(Path),
    Ref(bool, Box<Type>),
    Slice(Box<Type>),
    Array(Box<Type>, Box<Type>),
    Tuple(Vec<Type>),
    Never,
    Infer,
    /// `impl Trait` in a return type; in a parameter it becomes a generic parameter.
    Impl(Vec<Path>),
    Const(Arc<Expr>),
    Refused(&'static str, Pos),
}

pub struct Expr {
    pub kind: ExprKind,
    pub pos: Pos,
}

#[derive(Clone)]
pub enum Literal {
    Int(u128, String),
    Float(String, String),
    Bool(bool),
    Char(char),
    Str(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnOp {
    Neg,
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BinOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinOp {
    pub const ARITHMETIC: [Self; 10] = [
        Self::Add,
        Self::Sub,
        Self::Mul,
        Self::Div,
        Self::Rem,
        Self::BitAnd,
        Self::BitOr,
        Self::BitXor,
        Self::Shl,
        Self::Shr,
    ];

    /// The operator's trait and method.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Add => ("Add", "add"),
            Self::Sub => ("Sub", "sub"),
            Self::Mul => ("Mul", "mul"),
            Self::Div => ("Div", "div"),
            Self::Rem => ("Rem", "rem"),
            Self::BitAnd => ("BitAnd", "bitand"),
            Self::BitOr => ("BitOr", "bitor"),
            Self::BitXor => ("BitXor", "bitxor"),
            Self::Shl => ("Shl", "shl"),
            Self::Shr => ("Shr", "shr"),
            Self::Eq => ("PartialEq", "eq"),
            Self::Ne => ("PartialEq", "ne"),
            Self::Lt => ("PartialOrd", "lt"),
            Self::Le => ("PartialOrd", "le"),
            Self::Gt => ("PartialOrd", "gt"),
            Self::Ge => ("PartialOrd", "ge"),
        }
    }

    pub fn compares(self) -> bool {
        self as u8 >= Self::Eq as u8
    }

    pub fn shifts(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }
}

impl UnOp {
    /// The operator's trait and method.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Neg => ("Neg", "neg"),
            Self::Not => ("Not", "not"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unroll {
    Auto,
    Full,
    By(u32),
}

pub enum ExprKind {
    Literal(Literal),
    Path(Path),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Box<Type>),
    Struct(Path, Vec<(String, Expr)>, Option<Box<Expr>>),
    Field(Box<Expr>, String),
    /// With the place of its brackets.
    Index(Box<Expr>, Box<Expr>, Pos),
    Deref(Box<Expr>),
    Borrow(bool, Box<Expr>),
    Cast(Box<Expr>, Box<Type>),
    Unary(UnOp, Box<Expr>),
    Binary(BinOp, Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),
    Compound(BinOp, Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Method(Box<Expr>, Box<Segment>, Vec<Expr>),
    Closure(Box<Closure>),
    Block(Box<Block>),
    Const(Box<Expr>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Let(Box<Pat>, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    Loop(Box<Loop>),
    Break(Option<String>, Option<Box<Expr>>),
    Continue(Option<String>),
    Return(Option<Box<Expr>>),
    /// Panics unless the condition holds; without one, always.
    Assert(Option<Box<Expr>>, Format),
    Print(Format),
    Refused(String),
}

pub struct Closure {
    pub moves: bool,
    pub params: Vec<(Pat, Type)>,
    pub ret: Type,
    pub body: Expr,
}

#[derive(Default)]
pub struct Block {
    pub label: Option<String>,
    /// Holds the block's items and imports, if it has any.
    pub scope: Option<DefId>,
    pub stmts: Vec<Stmt>,
    pub tail: Option<Expr>,
}

pub enum Stmt {
    Let(Box<Let>),
    Expr(Expr),
}

pub struct Let {
    pub pat: Pat,
    pub ty: Type,
    pub init: Option<Expr>,
    pub otherwise: Option<Expr>,
    pub shared: bool,
}

pub struct Arm {
    pub pat: Pat,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub struct Loop {
    pub label: Option<String>,
    pub unroll: Unroll,
    pub head: LoopHead,
    pub body: Expr,
}

pub enum LoopHead {
    Forever,
    While(Expr),
    For(Pat, Expr),
}

/// A format string with its arguments.
#[derive(Default)]
pub struct Format {
    pub pieces: Vec<Piece>,
    pub args: Vec<Expr>,
}

#[derive(Clone)]
pub enum Piece {
    Text(String),
    /// An argument's index, and what follows the colon.
    Value(usize, String),
}

pub struct Pat {
    pub kind: PatKind,
    pub pos: Pos,
}

pub enum PatKind {
    Wild,
    Rest,
    /// A binding, or a constant or unit variant of that name.
    Name {
        name: String,
        mutable: bool,
        by_ref: bool,
        sub: Option<Box<Pat>>,
    },
    /// A literal or a path.
    Value(Expr),
    Range(Option<Box<Expr>>, Option<Box<Expr>>, bool),
    Ref(Box<Pat>),
    Tuple(Option<Path>, Vec<Pat>),
    Struct(Path, Vec<(String, Pat)>),
    Slice(Vec<Pat>),
    Or(Vec<Pat>),
    Refused(&'static str),
}

/// What a definition says, apart from its members.
#[derive(Default)]
pub struct Decl {
    pub generics: Generics,
    pub kind: DeclKind,
}

#[derive(Default)]
pub struct Generics {
    pub params: Vec<GenericParam>,
    /// Inline bounds, `where` clauses and supertraits.
    pub bounds: Vec<(Type, Path)>,
}

pub struct GenericParam {
    pub name: String,
    pub const_type: Option<Type>,
    pub default: Option<Type>,
}

#[derive(Default)]
pub enum DeclKind {
    /// A module, block or trait.
    #[default]
    Scope,
    Fn(Box<Function>),
    Const(Type, Option<Box<Expr>>),
    Adt(Adt),
    /// A type alias, or an associated type with its bounds.
    Alias(Option<Type>, Vec<Path>),
    Impl(Option<Path>, Type),
    Refused(String),
}

pub struct Function {
    pub has_self: bool,
    pub params: Vec<Param>,
    pub ret: Type,
    pub body: Option<Lazy<Expr>>,
    pub unchecked: bool,
    pub fast_math: bool,
    pub inline: Inline,
    /// In the library: the compiler supplies the body, by this name.
    pub intrinsic: Option<String>,
    pub pos: Pos,
}

pub struct Param {
    pub pat: Pat,
    pub ty: Type,
    /// The address space that an attribute gives it.
    pub pin: Option<Pin>,
    /// Which threads must agree on the argument.
    pub uniform: Uniformity,
}

/// How far a visibility surely goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Everywhere,
    Crate,
    Module,
}

#[derive(Default)]
pub struct Adt {
    pub is_enum: bool,
    /// A struct has one.
    pub variants: Vec<Variant>,
    /// An enum's indices of them, in the order of their names.
    pub by_name: Vec<u32>,
    /// `repr(C)` or `repr(transparent)`.
    pub fixed_layout: bool,
    pub packed: bool,
    pub derives: Vec<String>,
    pub align: u64,
    /// The integer type in `repr`.
    pub tag: Option<String>,
}

pub struct Variant {
    pub name: String,
    pub shape: Shape,
    /// Tuple fields are named by their position.
    pub fields: Vec<(String, Type)>,
    /// Their indices, in the order of their names.
    pub by_name: Vec<u32>,
    /// Of each field.
    pub reach: Vec<Reach>,
    pub discriminant: Option<Expr>,
    pub is_default: bool,
}

impl Adt {
    pub fn variant_named(&self, name: &str) -> Option<usize> {
        search(&self.by_name, name, &|at| &self.variants[at].name)
    }
}

impl Variant {
    pub fn field_named(&self, name: &str) -> Option<usize> {
        search(&self.by_name, name, &|at| &self.fields[at].0)
    }
}

fn search<'a>(by_name: &[u32], name: &str, name_at: &dyn Fn(usize) -> &'a str) -> Option<usize> {
    let place = by_name.binary_search_by(|&at| name_at(at as usize).cmp(name));
    Some(by_name[place.ok()?] as usize)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Unit,
    Tuple,
    Named,
}

impl Path {
    pub fn plain(name: &str, pos: Pos) -> Self {
        Self {
            in_library: false,
            ..Self::library(name, pos)
        }
    }

    pub fn library(path: &str, pos: Pos) -> Self {
        let segment = |name: &str| Segment {
            name: name.to_owned().into(),
            ..Segment::default()
        };
        Self {
            in_library: true,
            qualifier: None,
            segments: path.split("::").map_vec(segment),
            pos,
        }
    }

    /// The name, if the path is one word that the scope gives a meaning.
    pub fn as_name(&self) -> Option<&str> {
        match &self.segments[..] {
            [only] if !self.in_library && self.qualifier.is_none() => Some(&only.name),
            _ => None,
        }
    }

    pub fn names(&self) -> Few<&str> {
        self.segments.iter().map_few(|s| &*s.name)
    }
}
