//! Parses PTX into declarations and instructions, without knowing what any opcode means.
//!
//! Nothing here recurses on the input, so nesting costs no stack.

use super::invalid;
use super::lex::{Lexeme, Remarks, Token, lex};
use super::syntax::{Function, Instruction, Module, Operand, Statement, Variable};
use super::types::{Literal, Space, Type};
use crate::{Error, Result};
use isowave_lean::*;

const MAX_VARIABLE_BYTES: u64 = 1 << 28;

pub fn parse(text: &str) -> Result<Module<'_>> {
    let (lexemes, remarks) = lex(text)?;
    Parser {
        text,
        lexemes,
        remarks,
        at: 0,
    }
    .module()
}

struct Parser<'a> {
    text: &'a str,
    lexemes: Vec<Lexeme<'a>>,
    remarks: Remarks<'a>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn module(&mut self) -> Result<Module<'a>> {
        let mut module = Module {
            target: self.header()?,
            ..Module::default()
        };
        let mut names = Set::default();
        while self.peek() != Token::End {
            let line = self.line();
            if self.directive("file") {
                let (number, path) = (self.integer()?, self.string()?);
                module.files.insert(number, percent_decoded(path).into());
                self.skip_line(line);
                continue;
            }
            if self.annotation()? {
                continue;
            }
            let external = self.directive("extern");
            let _ = self.directive("visible") || self.directive("weak");
            let name = if self.directive("entry") {
                let mut entry = self.heading(Vec::new())?;
                self.body(&mut entry)?;
                module.entries.push_mut(entry).name
            } else if self.directive("func") {
                let results = self.params()?;
                let mut function = self.heading(results)?;
                if self.mark(b';') {
                    continue;
                }
                self.body(&mut function)?;
                let name = function.name;
                module.functions.insert(name, function);
                name
            } else {
                let variable = self.variable(external)?;
                self.expect(b';')?;
                module.variables.push_mut(variable).name
            };
            if !names.insert(name) {
                return Err(invalid(
                    self.line(),
                    format_args!("`{name}` is defined twice"),
                ));
            }
        }
        Ok(module)
    }

    fn header(&mut self) -> Result<(u32, bool)> {
        self.require(Token::Directive("version"), "`.version`")?;
        self.literal()?;
        self.require(Token::Directive("target"), "`.target`")?;
        let target = self.list(Self::word)?.each().find_map(|word| {
            let level = word.strip_prefix("sm_")?;
            let digits = level.trim_end_matches(['a', 'f']);
            Some((digits.parse().ok()?, digits != level))
        });
        let target =
            target.ok_or_else(|| invalid(self.line(), "expected a target such as `sm_75`"))?;
        self.require(Token::Directive("address_size"), "`.address_size 64`")?;
        self.require(Token::Number(Literal::Integer(64)), "`.address_size 64`")?;
        Ok(target)
    }

    /// Skips one directive that is only for debuggers or optimisers.
    fn annotation(&mut self) -> Result<bool> {
        if self.directive("pragma") {
            self.list(Self::string)?;
            self.expect(b';')?;
        } else if self.directive("section") {
            while !matches!(self.peek(), Token::Mark(b'}') | Token::End) {
                self.at += 1;
            }
            self.expect(b'}')?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn params(&mut self) -> Result<Vec<Variable<'a>>> {
        if !self.mark(b'(') {
            return Ok(Vec::new());
        }
        self.enclosed(|parser| match parser.peek() {
            Token::Directive("param") => parser.variable(false),
            _ => Err(parser.expected("`.param`")),
        })
    }

    /// A function from its name up to its body.
    fn heading(&mut self, results: Vec<Variable<'a>>) -> Result<Function<'a>> {
        let mut entry = Function {
            name: self.word()?,
            params: self.params()?,
            results,
            ..Function::default()
        };
        while !matches!(self.peek(), Token::Mark(b'{' | b';')) {
            if self.directive("maxntid") {
                entry.max_block = Some(self.block_shape()?);
            } else if self.directive("reqntid") {
                entry.required_block = Some(self.block_shape()?);
            } else if self.directive("reqnctapercluster") {
                let [blocks @ ..=8, 1, 1] = self.block_shape()? else {
                    return Err(invalid(
                        self.line(),
                        "a cluster must be up to 8 blocks along x",
                    ));
                };
                entry.cluster = Some(blocks as usize);
            } else if self.directive("explicitcluster") {
            } else if self.directive("minnctapersm") || self.directive("maxnreg") {
                self.integer()?;
            } else if !self.directive("noreturn") && !self.annotation()? {
                return Err(self.expected("`{`"));
            }
        }
        Ok(entry)
    }

    fn block_shape(&mut self) -> Result<[u32; 3]> {
        let sizes = self.list(Self::integer)?;
        if sizes.len() > 3 || sizes.iter().any(|size| !(1..=1024).contains(size)) {
            return Err(invalid(
                self.line(),
                "a block has up to 3 sizes, each from 1 to 1024",
            ));
        }
        Ok([0, 1, 2].map_each(|axis| sizes.get(axis).map_or(1, |&size| size as u32)))
    }

    fn body(&mut self, entry: &mut Function<'a>) -> Result<()> {
        self.expect(b'{')?;
        let (start, mut depth) = (self.at, 0usize);
        loop {
            while let Some((at, line, remark)) = self.remarks.pop_front_if(|next| next.0 <= self.at)
            {
                if at >= start {
                    entry.body.push(Statement::Remark { remark, line });
                }
            }
            let line = self.line();
            if self.mark(b'{') {
                depth += 1;
                entry.body.push(Statement::Open);
            } else if self.mark(b'}') {
                if depth == 0 {
                    return Ok(());
                }
                depth -= 1;
                entry.body.push(Statement::Close);
            } else if self.directive("reg") {
                let ty = self.ty()?;
                entry
                    .body
                    .append(&mut self.list(|parser| parser.register(ty))?);
                self.expect(b';')?;
            } else if self.annotation()? {
            } else if self.directive("loc") {
                entry.body.push(Statement::Place {
                    file: self.integer()?,
                    line: self.integer()? as u32,
                    column: self.integer()? as u32,
                });
                self.skip_line(line);
            } else if self.peek() == Token::Directive("param") {
                entry.body.push(Statement::Param(self.variable(false)?));
                self.expect(b';')?;
            } else if let Token::Directive(_) = self.peek() {
                let external = self.directive("extern");
                entry.variables.push(self.variable(external)?);
                self.expect(b';')?;
            } else if let Token::Word(name) = self.peek()
                && self.lexemes[self.at + 1].token == Token::Mark(b':')
            {
                entry.body.push(Statement::Label { name, line });
                self.at += 2;
            } else {
                entry.body.push(Statement::Instruction(self.instruction()?));
            }
        }
    }

    fn register(&mut self, ty: Type) -> Result<Statement<'a>> {
        let name = self.word()?;
        let mut count = None;
        if self.mark(b'<') {
            count = Some(self.integer()?);
            self.expect(b'>')?;
        }
        Ok(Statement::Register { name, ty, count })
    }

    fn variable(&mut self, external: bool) -> Result<Variable<'a>> {
        let line = self.line();
        let space = self
            .named(Space::parse)
            .ok_or_else(|| self.expected("a declaration"))?;
        let stated_align = if self.directive("align") {
            Some(self.integer()?)
        } else {
            None
        };
        let ty = self.ty()?;
        if self.directive("ptr") {
            self.named(Space::parse);
            if self.directive("align") {
                self.integer()?;
            }
        }
        let name = self.word()?;
        let mut size = Some(ty.bytes() as u64);
        while self.mark(b'[') {
            if self.mark(b']') {
                size = None;
            } else {
                let count = self.integer()?;
                size = size.map(|size| size.saturating_mul(count));
                self.expect(b']')?;
            }
        }
        let initial = if self.mark(b'=') {
            self.initialiser(ty)?
        } else {
            Vec::new()
        };
        let size = size.unwrap_or(initial.len() as u64);
        let align = stated_align.unwrap_or(ty.bytes() as u64);
        let fault = if ty == Type::PRED || !align.is_power_of_two() || align > 1 << 16 {
            "has a bad type or alignment"
        } else if size > MAX_VARIABLE_BYTES {
            "is larger than 256 MiB"
        } else if initial.len() as u64 > size {
            "has too many initial values"
        } else if !initial.is_empty() && !matches!(space, Space::Global | Space::Const) {
            "cannot have initial values"
        } else if external && space != Space::Shared {
            "is external, and there is nothing to link with"
        } else {
            return Ok(Variable {
                name,
                line,
                space,
                external,
                align,
                size,
                initial,
            });
        };
        Err(invalid(line, format_args!("`{name}` {fault}")))
    }

    fn initialiser(&mut self, ty: Type) -> Result<Vec<u8>> {
        let braced = self.mark(b'{');
        let mut bytes = Vec::new();
        for &literal in &self.list(Self::literal)? {
            let bits = literal.bits(ty);
            let bits = bits.ok_or_else(|| invalid(self.line(), "a value is of the wrong type"))?;
            bytes.extend_from_slice(&bits.to_le_bytes()[..ty.bytes()]);
        }
        if braced {
            self.expect(b'}')?;
        }
        Ok(bytes)
    }

    fn instruction(&mut self) -> Result<Instruction<'a>> {
        let Lexeme { line, start, .. } = self.lexemes[self.at];
        let guard = if self.mark(b'@') {
            Some(self.scalar()?)
        } else {
            None
        };
        let opcode = self.word()?;
        let operands = match self.peek() {
            Token::Mark(b';') => Vec::new(),
            _ => self.list(Self::operand)?,
        };
        let text = &self.text[start..self.lexemes[self.at].start];
        self.expect(b';')?;
        Ok(Instruction {
            line,
            text,
            guard,
            opcode,
            operands,
        })
    }

    fn operand(&mut self) -> Result<Operand<'a>> {
        if self.mark(b'{') {
            Ok(Operand::Vector(self.elements()?))
        } else if self.mark(b'(') {
            Ok(Operand::List(self.enclosed(Self::word)?))
        } else if self.mark(b'[') {
            let address = match self.scalar()? {
                Operand::Name(name) if self.mark(b',') => {
                    self.expect(b'{')?;
                    Operand::Texel(name, self.elements()?)
                }
                Operand::Name(name) => Operand::Address(Some(name), 0),
                Operand::Sum(name, offset) => Operand::Address(Some(name), offset),
                Operand::Number(Literal::Integer(address)) => Operand::Address(None, address),
                _ => return Err(self.expected("an address")),
            };
            self.expect(b']')?;
            Ok(address)
        } else {
            self.scalar()
        }
    }

    /// The rest of a vector, after its opening brace.
    fn elements(&mut self) -> Result<Vec<Operand<'a>>> {
        let elements = self.list(Self::scalar)?;
        self.expect(b'}')?;
        Ok(elements)
    }

    fn scalar(&mut self) -> Result<Operand<'a>> {
        if self.mark(b'!') {
            return Ok(Operand::Not(self.word()?));
        }
        let Token::Word(name) = self.peek() else {
            return Ok(Operand::Number(self.literal()?));
        };
        self.at += 1;
        Ok(if self.mark(b'|') {
            Operand::Pair(name, self.word()?)
        } else if self.mark(b'+') {
            Operand::Sum(name, self.integer()?)
        } else {
            Operand::Name(name)
        })
    }

    fn literal(&mut self) -> Result<Literal> {
        let negative = self.mark(b'-');
        let Token::Number(literal) = self.peek() else {
            return Err(self.expected("a number"));
        };
        self.at += 1;
        Ok(if negative { literal.negated() } else { literal })
    }

    fn integer(&mut self) -> Result<u64> {
        match self.literal()? {
            Literal::Integer(value) => Ok(value),
            _ => Err(invalid(self.line(), "expected an integer, not a float")),
        }
    }

    fn word(&mut self) -> Result<&'a str> {
        let Token::Word(word) = self.peek() else {
            return Err(self.expected("a name"));
        };
        self.at += 1;
        Ok(word)
    }

    fn string(&mut self) -> Result<&'a str> {
        let Token::Text(text) = self.peek() else {
            return Err(self.expected("a string"));
        };
        self.at += 1;
        Ok(text)
    }

    fn ty(&mut self) -> Result<Type> {
        self.named(Type::parse)
            .ok_or_else(|| self.expected("a scalar type"))
    }

    fn named<T>(&mut self, parse: fn(&str) -> Option<T>) -> Option<T> {
        let Token::Directive(name) = self.peek() else {
            return None;
        };
        parse(name).inspect(|_| self.at += 1)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.mark(b',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The rest of a list, after its opening parenthesis.
    fn enclosed<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.mark(b')') {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(b')')?;
        Ok(items)
    }

    fn skip_line(&mut self, line: u32) {
        while self.line() == line && self.peek() != Token::End {
            self.at += 1;
        }
    }

    fn peek(&self) -> Token<'a> {
        self.lexemes[self.at].token
    }

    fn line(&self) -> u32 {
        self.lexemes[self.at].line
    }

    fn eat(&mut self, token: Token<'_>) -> bool {
        let found = self.peek() == token;
        self.at += usize::from(found);
        found
    }

    fn mark(&mut self, mark: u8) -> bool {
        self.eat(Token::Mark(mark))
    }

    fn directive(&mut self, name: &str) -> bool {
        self.eat(Token::Directive(name))
    }

    fn require(&mut self, token: Token<'_>, what: &str) -> Result<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.expected(what))
        }
    }

    fn expect(&mut self, mark: u8) -> Result<()> {
        if self.mark(mark) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{}`", mark as char)))
        }
    }

    fn expected(&self, what: &str) -> Error {
        let found = match self.peek() {
            Token::Word(word) => format!("`{word}`"),
            Token::Directive(name) => format!("`.{name}`"),
            Token::Mark(mark) => format!("`{}`", mark as char),
            Token::Number(_) => "a number".to_owned(),
            Token::Text(_) => "a string".to_owned(),
            Token::End => "the end of the text".to_owned(),
        };
        invalid(self.line(), format_args!("expected {what}, found {found}"))
    }
}

/// Our compiler writes the bytes of a path that a string cannot hold as in a URL.
fn percent_decoded(path: &str) -> String {
    let mut pieces = path.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).map(|digits| u8::from_str_radix(digits, 16)) {
            Some(Ok(byte)) => bytes.push_all([byte].each().followed_by(piece.bytes().skip(2))),
            _ => bytes.push_all([b'%'].each().followed_by(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
