//! Reads the text form. It is for tests and debugging, so quoted text keeps its escapes as written.

use isowave_lean::*;
use std::str::FromStr;

use super::{AXES, FORMATS, INLINES, LEVELS, ORDERS, PIECES, SCOPES, WIDTHS, named};
use crate::op::Carries;
use crate::{
    Builder, Error, Exit, Func, Imm, Isa, Kernel, Label, Loc, Location, Matrix, Mem, Module,
    Object, ObjectData, ObjectKind, Op, Pin, Site, SiteData, Type, Unroll, Value, Width,
};

/// Reads a module, which may still fail verification.
pub fn parse(text: &str) -> Result<Module, Error> {
    let mut parser = Parser {
        tokens: tokens(text),
        next: 0,
        values: Map::default(),
        labels: Map::default(),
    };
    parser.module().map_err(|problem| {
        let line = parser
            .tokens
            .get(parser.next.saturating_sub(1))
            .map_or(0, |token| token.0);
        Error::new(Loc::KERNEL, format!("line {line}: {problem}"))
    })
}

/// Each token with its line. The end of a line that has any is a token too.
fn tokens(text: &str) -> Vec<(usize, &str)> {
    let mut tokens = Vec::new();
    for (number, line) in (1..).beside(text.lines()) {
        let (mut rest, before) = (line.trim_start(), tokens.len());
        while !rest.is_empty() && !rest.starts_with(';') {
            let mut escaped = true;
            let end = if rest.starts_with('"') {
                let closes = |c| {
                    let closes = c == '"' && !escaped;
                    escaped = c == '\\' && !escaped;
                    closes
                };
                rest.find(closes).map(|end| end + 1)
            } else {
                rest.find(|c: char| c.is_whitespace() || "(){}[],:=".contains(c))
                    .map(|end| end.max(1))
            };
            let (token, after) = rest.split_at(end.unwrap_or(rest.len()));
            tokens.push((number, token));
            rest = after.trim_start();
        }
        if tokens.len() > before {
            tokens.push((number, "\n"));
        }
    }
    tokens
}

type Parsed<T> = Result<T, String>;

struct Parser<'t> {
    tokens: Vec<(usize, &'t str)>,
    next: usize,
    values: Map<&'t str, Value>,
    labels: Map<&'t str, Label>,
}

impl<'t> Parser<'t> {
    fn peek(&self) -> &'t str {
        self.tokens.get(self.next).map_or("", |token| token.1)
    }

    fn take(&mut self) -> &'t str {
        let token = self.peek();
        self.next += 1;
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        self.next += usize::from(found);
        found
    }

    fn maybe<T: Copy>(&mut self, names: &[(T, &str)]) -> Option<T> {
        named(names, self.peek()).inspect(|_| self.next += 1)
    }

    fn read<T>(&mut self, what: &str, read: impl FnOnce(&'t str) -> Option<T>) -> Parsed<T> {
        let token = self.take();
        read(token).ok_or_else(|| format!("expected {what}, found {token:?}"))
    }

    fn expect(&mut self, expected: &str) -> Parsed<()> {
        self.read(&format!("{expected:?}"), |token| {
            (token == expected).then_some(())
        })
    }

    /// A number that follows `sigil`, which is a keyword if it ends in a space.
    fn number<T: FromStr>(&mut self, sigil: &str) -> Parsed<T> {
        if let Some(keyword) = sigil.strip_suffix(' ') {
            self.expect(keyword)?;
            return self.number("");
        }
        self.read("a number", |token| token.strip_prefix(sigil)?.parse().ok())
    }

    fn text(&mut self) -> String {
        let token = self.take();
        token
            .strip_prefix('"')
            .and_then(|inner| inner.strip_suffix('"'))
            .unwrap_or(token)
            .to_owned()
    }

    fn isa(&mut self) -> Parsed<Isa> {
        self.read("an instruction set", |token| named(&Isa::NAMES, token))
    }

    fn ty(&mut self) -> Parsed<Type> {
        self.read("a type", |token| named(&Type::NAMES, token))
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !["\n", ")", "}"].contains(&self.peek()) && (items.is_empty() || self.eat(",")) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn definitions(&mut self) -> Parsed<(Vec<&'t str>, Vec<Type>)> {
        let pairs = self.list(|p| Ok((p.take(), p.expect(":").and_then(|()| p.ty())?)))?;
        Ok(pairs.into_iter().unzip())
    }

    fn module(&mut self) -> Parsed<Module> {
        self.expect("kernel")?;
        let kernel = Kernel {
            name: self.text(),
            ..Kernel::default()
        };
        let mut module = Module::new(kernel, Location::default());
        loop {
            match self.take() {
                "" if module.functions.get(module.entry).is_some() => return Ok(module),
                "" => return Err("the entry function is missing".to_owned()),
                "\n" => {}
                "entry" => module.entry = Func(self.number("")?),
                "block" => {
                    module.kernel.block =
                        Some([self.number("")?, self.number("")?, self.number("")?])
                }
                "min_blocks" => module.kernel.min_blocks = Some(self.number("")?),
                "cluster" => module.kernel.cluster = Some(self.number("")?),
                "isa" => module.kernel.isa = self.isa()?,
                "text" => {
                    self.expect(&format!("!{}", module.texts.len()))?;
                    module.texts.push(self.text());
                }
                "piece" => {
                    let kind = self.read("a kind of piece", |token| named(&PIECES, token))?;
                    module
                        .kernel
                        .add_piece(kind, self.number("")?, self.number("align ")?);
                }
                "object" => {
                    self.expect(&format!("@{}", module.objects.len()))?;
                    module.objects.push(self.object()?);
                }
                "site" => {
                    self.expect(&format!("#{}", module.sites.len()))?;
                    module.sites.push(SiteData {
                        loc: Loc::KERNEL,
                        message: self.text(),
                    });
                }
                "fn" => _ = module.functions.push(self.function()?.finish()),
                other => return Err(format!("expected a declaration, found {other:?}")),
            }
        }
    }

    fn object(&mut self) -> Parsed<ObjectData> {
        let align = self.number("align ")?;
        let kind = match self.take() {
            word @ ("writable" | "readonly") => ObjectKind::Buffer {
                param: self.number("")?,
                writable: word == "writable",
                pin: self.maybe(&Pin::NAMES).unwrap_or(Pin::Global),
                element: if self.eat("of") { self.number("")? } else { 0 },
                size: if self.eat("size") {
                    self.number("")?
                } else {
                    0
                },
                is_short: self.eat("short"),
            },
            "table" => ObjectKind::Table(self.read("hexadecimal bytes", |token| {
                let digits = token.strip_prefix('x')?;
                let byte = |i| u8::from_str_radix(digits.get(i..i + 2)?, 16).ok();
                (0..digits.len()).step_by(2).map(byte).collect()
            })?),
            "argument" => ObjectKind::Argument {
                param: self.number("")?,
            },
            "shared" => ObjectKind::Shared {
                size: self.number("")?,
            },
            "dynamic" => ObjectKind::DynamicShared,
            "private" => ObjectKind::Private {
                size: self.number("")?,
            },
            other => return Err(format!("expected a kind of object, found {other:?}")),
        };
        Ok(ObjectData { kind, align })
    }

    fn function(&mut self) -> Parsed<Builder> {
        let name = self.text();
        self.expect("(")?;
        let (names, params) = self.definitions()?;
        self.expect(")")?;
        let results = if self.eat("->") {
            self.list(Self::ty)?
        } else {
            Vec::new()
        };
        let mut b = Builder::new(name, &params, &results);
        b.func.inline = self.maybe(&INLINES).unwrap_or(b.func.inline);
        b.func.uniform_params = std::iter::from_fn(|| self.maybe(&LEVELS)).collect();
        self.values = names
            .into_iter()
            .beside(b.func.params.iter().copied())
            .collect();
        self.labels.clear();
        self.region(&mut b)?;
        Ok(b)
    }

    fn region(&mut self, b: &mut Builder) -> Parsed<()> {
        self.expect("{")?;
        while !self.eat("}") {
            if !self.eat("\n") {
                self.statement(b)?;
            }
        }
        Ok(())
    }

    fn statement(&mut self, b: &mut Builder) -> Parsed<()> {
        let (mut names, mut types) = Default::default();
        if self.peek().starts_with('%') {
            (names, types) = self.definitions()?;
            self.expect("=")?;
        }
        let word = self.take();
        let results = if let Some(op) = Op::from_name(word) {
            let (imm, args) = (self.imm(op)?, self.operands(b)?);
            b.inst(op, imm, &args, &types).iter().collect_few()
        } else if matches!(word, "block" | "if" | "loop") {
            self.construct(word, b)?;
            b.end(&types)
        } else {
            let exit = match word {
                "break" => Exit::Break(self.label()?, self.operands(b)?.into()),
                "continue" => Exit::Continue(self.label()?, self.operands(b)?.into()),
                "return" => Exit::Return(self.operands(b)?.into()),
                "unreachable" => Exit::Unreachable,
                _ => return Err(format!("expected a statement, found {word:?}")),
            };
            b.exit(exit);
            Few::None
        };
        self.values
            .extend(names.into_iter().beside(results.iter().copied()));
        Ok(())
    }

    fn construct(&mut self, keyword: &str, b: &mut Builder) -> Parsed<()> {
        let name = self.take();
        let label = match keyword {
            "block" => b.begin_block(),
            "if" => {
                let cond = self.value(b)?;
                b.begin_if(cond)
            }
            _ => self.loop_head(b)?,
        };
        self.labels.insert(name, label);
        self.region(b)?;
        if keyword == "if" {
            b.begin_else();
            if self.eat("else") {
                self.region(b)?;
            }
        }
        Ok(())
    }

    fn loop_head(&mut self, b: &mut Builder) -> Parsed<Label> {
        self.expect("(")?;
        let pairs = self.list(|p| Ok((p.take(), p.expect("=").and_then(|()| p.value(b))?)))?;
        let (names, inits): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        self.expect(")")?;
        let unroll = match self.eat("unroll") {
            true if self.eat("full") => Unroll::Full,
            true => Unroll::By(self.number("")?),
            false => Unroll::Auto,
        };
        let (label, params) = b.begin_loop(&inits, unroll);
        self.values
            .extend(names.into_iter().beside(params.iter().copied()));
        Ok(label)
    }

    fn label(&mut self) -> Parsed<Label> {
        let name = self.take();
        self.labels
            .get(name)
            .copied()
            .ok_or_else(|| format!("no label {name}"))
    }

    fn operands(&mut self, b: &mut Builder) -> Parsed<Vec<Value>> {
        self.list(|p| p.value(b))
    }

    fn value(&mut self, b: &mut Builder) -> Parsed<Value> {
        let token = self.take();
        if token.starts_with('%') {
            return self
                .values
                .get(token)
                .copied()
                .ok_or_else(|| format!("no value {token}"));
        }
        if let Ok(truth) = token.parse() {
            return Ok(b.bool(truth));
        }
        self.expect(":")?;
        let ty = self.ty()?;
        let bits = match (token.strip_prefix("0x"), ty) {
            _ if token == "undef" => return Ok(b.undef(ty)),
            (Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
            (None, Type::F32) => token.parse().ok().map(|x: f32| x.to_bits().into()),
            (None, Type::F64) => token.parse().ok().map(f64::to_bits),
            (None, _) => token.parse().ok().map(|x: i128| x as u64),
        };
        Ok(b.constant(
            ty,
            bits.ok_or_else(|| format!("{token:?} is not a constant"))?,
        ))
    }

    fn imm(&mut self, op: Op) -> Parsed<Imm> {
        Ok(match op.row().carries {
            Carries::Nothing => Imm::None,
            Carries::Axis => Imm::Axis(self.read("an axis", |token| named(&AXES, token))?),
            Carries::Mem => Imm::Mem(self.mem()?),
            Carries::Object => Imm::Object(Object(self.number("@")?)),
            Carries::Site => Imm::Site(Site(self.number("#")?)),
            Carries::Callee => Imm::Callee(Func(self.number("$")?)),
            Carries::Isa => Imm::Isa(self.isa()?),
            Carries::Matrix => {
                Imm::Matrix(self.read("an element type", |token| named(&Matrix::NAMES, token))?)
            }
            Carries::Text => Imm::Text(crate::Text(self.number("!")?)),
            Carries::Pin => Imm::Pin(self.read("a space", |token| named(&Pin::NAMES, token))?),
        })
    }

    fn mem(&mut self) -> Parsed<Mem> {
        self.expect("[")?;
        let mut mem = Mem::new(Width::Full, self.number("")?, self.number("align ")?);
        if self.peek().starts_with('@') {
            mem.object = Some(Object(self.number("@")?));
        }
        while !self.eat("]") {
            if self.peek() == "stride" {
                mem.buffer.stride = self.number("stride ")?;
                continue;
            }
            let buffer = &mut mem.buffer;
            self.read("a property of the access", |word| {
                (named(&WIDTHS, word).map(|width| mem.width = width))
                    .or_else(|| named(&ORDERS, word).map(|order| mem.order = order))
                    .or_else(|| named(&SCOPES, word).map(|scope| mem.scope = scope))
                    .or_else(|| (word == "invariant").then(|| mem.invariant = true))
                    .or_else(|| named(&FORMATS, word).map(|format| buffer.format = Some(format)))
                    .or_else(|| Op::from_name(word).map(|op| buffer.atomic = Some(op)))
                    .or_else(|| (word == "coherent").then(|| buffer.coherent = true))
                    .or_else(|| (word == "streaming").then(|| buffer.streaming = true))
                    .or_else(|| (word == "in_range").then(|| buffer.in_range = true))
            })?;
        }
        Ok(mem)
    }
}
