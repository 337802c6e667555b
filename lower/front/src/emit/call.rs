//! Calls, of functions and of closures.

use isowave_ir::lean::*;
use isowave_ir::{Builder, Func, Function, Imm, Inline, Op, Pin, Type, Uniformity};

use super::control::Join;
use super::place::{Address, Place};
use super::{Emit, Flow, Frame, Values};
use crate::compiler::{At, Compiler, Instance, Result, ill_typed, refuse};
use crate::syntax::Pos;
use crate::tree::{Body, Kind, Node};
use crate::types::{Head, Ty};

impl Emit<'_, '_> {
    /// The value of a function, which is nothing, or of a closure, which is what it captures.
    pub(super) fn callable(&mut self, ty: Ty) -> Result<Values> {
        let Head::Closure(id) = self.head(ty) else {
            return Ok(Few::None);
        };
        let mut parts = Vec::new();
        for (index, local) in self.cx.closures[id].captures.clone().each().enumerate() {
            let (place, ty) = (self.local(local)?, self.cx.locals[local.0].ty);
            let value = match self.cx.captures_address(id, local)? {
                true => self.borrow(&place, ty)?,
                false => self.read_as(&place, ty)?,
            };
            parts.push((index, value));
        }
        let layout = self.layout(ty)?;
        self.aggregate(&layout, 0, parts, None)
    }

    pub(super) fn call(&mut self, callee: &Node, args: &[Node]) -> Flow<Values> {
        let place = match (&callee.kind, self.head(callee.ty)) {
            (Kind::Callable, Head::Function(_)) => Place::Values(Few::None),
            _ => self.place(callee, false)?,
        };
        let (place, ty) = self.peel(place, callee.ty)?;
        let values = args.iter().try_map_vec(|arg| self.expr(arg))?;
        let places = args.iter().map_few(|arg| arg.pos);
        let args = self.cx.types.args(ty);
        match self.head(ty) {
            Head::Function(def) => self.call_instance(&Instance { def, args }, values, &places),
            Head::Constructor(def, variant) => {
                let adt = self.cx.types.make(Head::Adt(def), &args);
                let parts = values.into_iter().enumerate().collect_vec();
                let layout = self.layout(adt)?;
                Ok(self.aggregate(&layout, variant, parts, None)?)
            }
            Head::Closure(id) => self.call_closure(id, place, ty, values),
            _ => Ok(ill_typed(format!("cannot call `{}`", self.cx.show(ty)))?),
        }
    }

    fn call_closure(
        &mut self,
        id: usize,
        closure: Place,
        ty: Ty,
        args: Vec<Values>,
    ) -> Flow<Values> {
        let layout = self.layout(ty)?;
        let data = &self.cx.closures[id];
        let (body, captures) = (data.body.clone(), data.captures.clone());
        let (unchecked, fast_math) = data
            .options
            .unwrap_or((self.frame.unchecked, self.frame.fast_math));
        let mut frame = Frame {
            unchecked,
            fast_math,
            ..Frame::default()
        };
        for (index, local) in captures.each().enumerate() {
            let (field, ty) = (closure.part(&layout, 0, index), self.cx.locals[local.0].ty);
            let place = if self.cx.captures_address(id, local)? {
                let pointer = self.read(&field, layout.part(0, index).2)?;
                self.pointee(pointer, ty)?
            } else if self.cx.lives_in_memory(local)? {
                Place::Memory(self.in_memory(&field, ty)?)
            } else {
                Place::Values(self.read_as(&field, ty)?)
            };
            frame.locals.insert(local, place);
        }
        self.expand(&body, frame, args)
    }

    /// Calls a function of the library, or the impl of one of its traits' methods.
    pub(super) fn call_library(
        &mut self,
        path: &str,
        types: &[Ty],
        args: Vec<Values>,
    ) -> Flow<Values> {
        let callee = Instance {
            def: self.cx.defs.lang(path),
            args: self.cx.types.concrete_list(types),
        };
        self.call_instance(&callee, args, &[])
    }

    /// `places` are those of the arguments, where they are written out.
    fn call_instance(
        &mut self,
        used: &Instance,
        args: Vec<Values>,
        places: &[Pos],
    ) -> Flow<Values> {
        let defs = self.cx.defs;
        let Some(callee) = self.cx.select(used)? else {
            let of_trait = defs.container(used.def).unwrap_or(used.def);
            return match Compiler::operator(&defs[of_trait].name) {
                Some(operator) => self.operator_method(operator, &used.args, args),
                None => Ok(ill_typed("this method cannot be called")?),
            };
        };
        let function = self.cx.function(callee.def)?;
        if let Some(name) = &function.intrinsic {
            // The library asks this just before it checks an index.
            self.frame.checks_bounds |= name == "checked";
            return self.intrinsic(name, &callee, args);
        }
        let is_ours = defs[callee.def].item.is_none();
        let body = self.cx.body(&callee).map_err(|mut problem| {
            if is_ours && problem.pos.0.is_none() {
                problem.message += &format!(" (inside `{}`)", defs[callee.def].name);
            }
            problem
        })?;
        if callee.def != used.def && !is_ours {
            self.cx.check_against_trait(used, &callee, &body)?;
        }
        // A trait can make demands of an argument, and so can its impl.
        let declared = self.cx.function(used.def)?.params.iter();
        for (index, (declared, own)) in declared.beside(&function.params).enumerate() {
            let (argument, ty) = (&args[index], body.params[index].ty);
            let pos = places.get(index).copied().unwrap_or(Pos(None));
            let written = [Some(own), (declared.pin != own.pin).then_some(declared)];
            for param in written.each().flat() {
                let Some(pin) = param.pin else { continue };
                self.check_pin(pin, ty).at(param.pat.pos)?;
                self.placed(pos, |this| {
                    this.demand_space(pin, argument);
                    Ok(())
                })?;
            }
            let op = match declared.uniform.min(own.uniform) {
                Uniformity::Block => Op::NeedBlockUniform,
                Uniformity::Wave => Op::NeedWaveUniform,
                Uniformity::Lane => continue,
            };
            self.placed(pos, |this| Ok(this.demand(op, argument, ty)?))?;
        }
        if is_ours && function.inline != Inline::Never {
            return self.expand(&body, self.frame.for_library(), args);
        }
        let func = self.function(&callee, &body)?;
        let ret = self.layout(body.ret)?;
        let slot = ret.is_large().then(|| self.allocate(&ret)).transpose()?;
        let mut args = args.concat();
        args.push_some(slot.map(|slot| slot.pointer));
        let types = if slot.is_some() {
            Vec::new()
        } else {
            ret.types()
        };
        let results = self.b.inst(Op::Call, Imm::Callee(func), &args, &types);
        Ok(results
            .iter()
            .followed_by(slot.map(|slot| slot.pointer))
            .collect_few())
    }

    /// States that a reference must point into one address space.
    fn demand_space(&mut self, pin: Pin, argument: &Values) {
        if !self.unit.compile_time {
            self.b
                .inst(Op::NeedSpace, Imm::Pin(pin), &argument[..1], &[]);
        }
    }

    /// Refuses a parameter whose type does not suit its address space.
    pub(super) fn check_pin(&mut self, pin: Pin, ty: Ty) -> Result<()> {
        let ty = self.cx.types.concrete(ty);
        let Head::Ref(mutable) = self.head(ty) else {
            return refuse(format!(
                "only a reference has an address space, and this is a `{}`: take `&` or `&mut`, or \
                 remove the attribute",
                self.cx.show(ty)
            ));
        };
        let referent = self.cx.types.inner(ty);
        let element = match self.head(referent) {
            Head::Str => return refuse("a string is in no address space: remove the attribute"),
            Head::Slice => self.cx.types.inner(referent),
            _ => referent,
        };
        match pin {
            Pin::Constant if mutable => {
                refuse("constant memory cannot be written: take `&`, or remove `#[constant]`")
            }
            Pin::Constant if self.layout(element)?.has_atomic => refuse(
                "constant memory cannot be written, so it holds no atomics: take plain numbers, or \
                 remove `#[constant]`",
            ),
            _ => Ok(()),
        }
    }

    /// States that an argument must be uniform: what it refers to if that is a plain value behind
    /// `&`, and otherwise the reference itself.
    fn demand(&mut self, op: Op, argument: &Values, ty: Ty) -> Result<()> {
        if self.unit.compile_time {
            return Ok(());
        }
        if self.layout(ty)?.is_large() {
            return refuse("a `#[uniform]` argument holds 256 numbers at most: pass a reference");
        }
        let ty = self.cx.types.concrete(ty);
        let referent = self.cx.types.peel(ty);
        if self.head(ty) == Head::Ref(false)
            && !matches!(self.head(referent), Head::Slice | Head::Str)
        {
            let layout = self.layout(referent)?;
            if !(layout.needs_address || layout.has_atomic || layout.is_large()) {
                let place = self.pointee(argument.clone(), referent)?;
                let value = self.read(&place, &layout)?;
                return self.demand(op, &value, referent);
            }
        }
        for &value in argument {
            if !self.b.func.is_literal(value) {
                self.b.inst(op, Imm::None, &[value], &[]);
            }
        }
        Ok(())
    }

    /// Writes out a body where it is called.
    fn expand(&mut self, body: &Body, mut frame: Frame, args: Vec<Values>) -> Flow<Values> {
        self.cx.descend()?;
        frame.exit = body
            .has_return
            .then(|| self.open_block(body.ret))
            .transpose()?;
        let outer = std::mem::replace(&mut self.frame, frame);
        let value = self.enter(body, args);
        let frame = std::mem::replace(&mut self.frame, outer);
        self.cx.ascend();
        let Some(exit) = frame.exit else {
            return value;
        };
        self.deliver(&exit, value)?;
        self.close(&exit)
    }

    fn enter(&mut self, body: &Body, args: Vec<Values>) -> Flow<Values> {
        for (pattern, value) in body.params.iter().beside(args) {
            self.bind_value(pattern, value)?;
        }
        self.expr(&body.value)
    }

    /// Writes `body` as the whole of the present function. A large result goes to `slot`.
    pub(super) fn whole_body(
        &mut self,
        body: &Body,
        args: Vec<Values>,
        slot: Option<Address>,
    ) -> Result<()> {
        let exit = Join {
            label: None,
            layout: self.layout(body.ret)?,
            slot,
        };
        self.frame.exit = Some(exit.clone());
        let value = self.placed(body.value.pos, |this| this.enter(body, args));
        self.deliver(&exit, value)
    }

    fn function(&mut self, callee: &Instance, body: &Body) -> Result<Func> {
        match self.unit.functions.get(callee) {
            Some(&(func, done)) if done || self.unit.compile_time => return Ok(func),
            Some(_) => return self.cx.recursion(callee),
            None => {}
        }
        let name = &*self.cx.defs[callee.def].name;
        let func = self
            .unit
            .module
            .functions
            .push(Function::new(name, &[], &[]));
        self.unit.functions.insert(callee.clone(), (func, false));
        let ret = self.layout(body.ret)?;
        let params = body
            .params
            .iter()
            .try_map_vec(|param| self.layout(param.ty).map(|layout| layout.types()))?;
        let (mut types, mut results) = (params.concat(), ret.types());
        if ret.is_large() {
            types.push(Type::FLAT);
            results.clear();
        }
        let function = self.cx.function(callee.def)?;
        let b = Builder::new(format!("{name}_{}", func.0), &types, &results);
        let mut inner = Emit::new(self.cx, self.unit, b, Frame::of(function));
        inner.b.loc = self.b.loc;
        // In the library, the attribute only keeps a body from being expanded at each call.
        if inner.cx.defs[callee.def].item.is_some() {
            inner.b.func.inline = function.inline;
        }
        let mut values = inner.b.func.params.clone().each();
        let args = params
            .iter()
            .map_vec(|param| values.by_ref().take(param.len()).collect_few());
        let slot = values
            .next()
            .map(|pointer| Address::new(pointer, ret.align));
        inner.cx.descend()?;
        inner.whole_body(body, args, slot)?;
        inner.cx.ascend();
        self.unit.module.functions[func] = inner.b.finish();
        self.unit.functions.insert(callee.clone(), (func, true));
        Ok(func)
    }
}

impl Compiler<'_> {
    /// A call was typed by the trait's signature, so an impl with another must not be reached.
    fn check_against_trait(
        &mut self,
        used: &Instance,
        callee: &Instance,
        body: &Body,
    ) -> Result<()> {
        if !self.checked_impls.insert(callee.clone()) {
            return Ok(());
        }
        self.isolated(|this| {
            let declared = this.types.make(Head::Function(used.def), &used.args);
            let (params, ret) = this.signature(declared)?.unwrap_or((Vec::new(), Ty::UNIT));
            let declared = params.each().followed_by([ret]);
            let actual = body
                .params
                .iter()
                .map(|param| param.ty)
                .followed_by([body.ret]);
            let [declared, actual] = [declared.collect_vec(), actual.collect_vec()]
                .map_each(|types| this.types.make(Head::Tuple, &types));
            this.solve()?;
            this.equate(declared, actual)
        })
    }
}
