//! The syntax tree as bytes. They are written and read by one build of the compiler, and trusted.

use std::borrow::Cow;
use std::sync::Arc;

use isowave_ir::{Inline, Pin, Uniformity};

use crate::ast::*;
use crate::table::{DefId, DefKind};

pub trait Stored: Sized {
    fn store(&self, bytes: &mut Vec<u8>);
    fn load(bytes: &mut &'static [u8]) -> Self;
}

fn take(bytes: &mut &'static [u8]) -> u8 {
    let [first, rest @ ..] = *bytes else {
        unreachable!("what is loaded was stored whole")
    };
    *bytes = rest;
    *first
}

/// Seven bits a byte, the lowest first.
impl Stored for u128 {
    fn store(&self, bytes: &mut Vec<u8>) {
        let rest = self >> 7;
        bytes.push(*self as u8 & 127 | u8::from(rest != 0) << 7);
        if rest != 0 {
            rest.store(bytes);
        }
    }

    #[inline]
    fn load(bytes: &mut &'static [u8]) -> Self {
        let (mut value, mut shift) = (0, 0);
        loop {
            match take(bytes) {
                last @ ..128 => return value | (last as Self) << shift,
                byte => (value, shift) = (value | (byte as Self & 127) << shift, shift + 7),
            }
        }
    }
}

macro_rules! numbers {
    ($($ty:ty: $convert:expr;)*) => {$(
        impl Stored for $ty {
            fn store(&self, bytes: &mut Vec<u8>) {
                (*self as u128).store(bytes);
            }

            fn load(bytes: &mut &'static [u8]) -> Self {
                $convert(u128::load(bytes))
            }
        }
    )*};
}

numbers! {
    bool: |bits| bits != 0;
    char: |bits| char::from_u32(bits as u32).unwrap_or_default();
    u32: |bits| bits as u32;
    u64: |bits| bits as u64;
    usize: |bits| bits as usize;
}

fn store_text(text: &str, bytes: &mut Vec<u8>) {
    text.len().store(bytes);
    bytes.extend_from_slice(text.as_bytes());
}

impl Stored for &'static str {
    fn store(&self, bytes: &mut Vec<u8>) {
        store_text(self, bytes);
    }

    fn load(bytes: &mut &'static [u8]) -> Self {
        let (len, text) = (usize::load(bytes), *bytes);
        *bytes = &text[len..];
        str::from_utf8(&text[..len]).expect("text was stored")
    }
}

impl Stored for String {
    fn store(&self, bytes: &mut Vec<u8>) {
        store_text(self, bytes);
    }

    fn load(bytes: &mut &'static [u8]) -> Self {
        <&str>::load(bytes).into()
    }
}

impl Stored for Cow<'static, str> {
    fn store(&self, bytes: &mut Vec<u8>) {
        store_text(self, bytes);
    }

    fn load(bytes: &mut &'static [u8]) -> Self {
        Cow::Borrowed(Stored::load(bytes))
    }
}

impl<T: Stored> Stored for Box<T> {
    fn store(&self, bytes: &mut Vec<u8>) {
        T::store(self, bytes);
    }

    fn load(bytes: &mut &'static [u8]) -> Self {
        Box::new(T::load(bytes))
    }
}

impl<T: Stored> Stored for Arc<T> {
    fn store(&self, bytes: &mut Vec<u8>) {
        T::store(self, bytes);
    }

    fn load(bytes: &mut &'static [u8]) -> Self {
        Arc::new(T::load(bytes))
    }
}

impl<T: Stored> Stored for Option<T> {
    fn store(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.is_some().into());
        if let Some(value) = self {
            value.store(bytes);
        }
    }

    fn load(bytes: &mut &'static [u8]) -> Self {
        match take(bytes) {
            0 => None,
            _ => Some(T::load(bytes)),
        }
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn store(&self, bytes: &mut Vec<u8>) {
        self.len().store(bytes);
        for item in self {
            item.store(bytes);
        }
    }

    fn load(bytes: &mut &'static [u8]) -> Self {
        let len = usize::load(bytes);
        let mut items = Vec::with_capacity(len);
        for _ in 0..len {
            items.push(T::load(bytes));
        }
        items
    }
}

/// Loads the next value, once for each `$field`.
macro_rules! next {
    ($bytes:ident, $field:ident) => {
        Stored::load($bytes)
    };
}

/// For types with one shape, given as a pattern that is also an expression.
macro_rules! products {
    ($([$($param:ident)*] $ty:ty = $shape:pat, $value:expr => $($field:ident)*;)*) => {$(
        impl<$($param: Stored),*> Stored for $ty {
            fn store(&self, bytes: &mut Vec<u8>) {
                let $shape = self;
                $($field.store(bytes);)*
            }

            fn load(bytes: &mut &'static [u8]) -> Self {
                $(let $field = Stored::load(bytes);)*
                $value
            }
        }
    )*};
    ($($ty:ident { $($field:ident)* })*) => {
        products!($([] $ty = $ty { $($field),* }, $ty { $($field),* } => $($field)*;)*);
    };
}

products! {
    [A B] (A, B) = (a, b), (a, b) => a b;
    [A B C] (A, B, C) = (a, b, c), (a, b, c) => a b c;
    [] DefId = DefId(id), DefId(id) => id;
    [] Pos = Pos(index), Pos(index) => index;
}

products! {
    Adt { is_enum variants by_name fixed_layout packed derives align tag }
    Arm { pat guard body }
    Associated { bindings constraints }
    Block { label scope stmts tail }
    Closure { moves params ret body }
    Decl { generics kind }
    Expr { kind pos }
    Format { pieces args }
    Function { has_self params ret body unchecked fast_math inline intrinsic pos }
    GenericParam { name const_type default }
    Generics { params bounds }
    Let { pat ty init otherwise shared }
    Loop { label unroll head body }
    Param { pat ty pin uniform }
    Pat { kind pos }
    Path { in_library qualifier segments pos }
    Segment { name args associated }
    Variant { name shape fields by_name reach discriminant is_default }
}

macro_rules! enums {
    ($($ty:ident: $($variant:ident $(($($field:ident)*))? $({ $($named:ident)* })?),*;)*) => {$(
        const _: () = {
            #[derive(Clone, Copy)]
            enum Tag { $($variant),* }

            impl Stored for $ty {
                fn store(&self, bytes: &mut Vec<u8>) {
                    match self {$(
                        Self::$variant $(($($field),*))? $({ $($named),* })? => {
                            bytes.push(Tag::$variant as u8);
                            $($($field.store(bytes);)*)?
                            $($($named.store(bytes);)*)?
                        }
                    )*}
                }

                fn load(bytes: &mut &'static [u8]) -> Self {
                    match [$(Tag::$variant),*][take(bytes) as usize] {$(
                        Tag::$variant => Self::$variant
                            $(($(next!(bytes, $field)),*))? $({ $($named: Stored::load(bytes)),* })?,
                    )*}
                }
            }
        };
    )*};
}

enums! {
    BinOp: Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge;
    DeclKind: Scope, Fn(a), Const(a b), Adt(a), Alias(a b), Impl(a b), Refused(a);
    DefKind: Module, Block, Fn, Const, Struct, Enum, Alias, Trait, Impl, TraitImpl;
    ExprKind: Literal(a), Path(a), Tuple(a), Array(a), Repeat(a b), Struct(a b c), Field(a b),
        Index(a b c), Deref(a), Borrow(a b), Cast(a b), Unary(a b), Binary(a b c), And(a b), Or(a b),
        Assign(a b), Compound(a b c), Call(a b), Method(a b c), Closure(a), Block(a), Const(a),
        If(a b c), Let(a b), Match(a b), Loop(a), Break(a b), Continue(a), Return(a), Assert(a b),
        Print(a), Refused(a);
    Inline: Auto, Always, Never;
    Literal: Int(a b), Float(a b), Bool(a), Char(a), Str(a);
    LoopHead: Forever, While(a), For(a b);
    PatKind: Wild, Rest, Name { name mutable by_ref sub }, Value(a), Range(a b c), Ref(a),
        Tuple(a b), Struct(a b), Slice(a), Or(a), Refused(a);
    Piece: Text(a), Value(a b);
    Pin: Global, Constant, Buffer, Shared, Private;
    Reach: Everywhere, Crate, Module;
    Shape: Unit, Tuple, Named;
    Stmt: Let(a), Expr(a);
    Type: Path(a), Ref(a b), Slice(a), Array(a b), Tuple(a), Never, Infer, Impl(a), Const(a),
        Refused(a b);
    Uniformity: Block, Wave, Lane;
    UnOp: Neg, Not;
    Unroll: Auto, Full, By(a);
}
