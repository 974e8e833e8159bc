//! Reads a function's text form, line by line. It folds nothing, and leaves types and dominance to the verifier.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::syntax::{ROUND, Record, Syntax, parse_constant};
use super::tokens::{Parsed, Tokens, split};
use crate::ir::{Block, Builder, Cause, Deopt, Edge, Function, Op, Operand, Scalar, Terminator, Type, Value};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    pub cause: String,
}

struct Parser<'a> {
    function: Function,
    values: FxHashMap<&'a str, Value>,
    blocks: FxHashMap<&'a str, Block>,
    /// The block that has yet to get its terminator.
    open: Option<Block>,
}

impl FromStr for Function {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Function, ParseError> {
        let at = |line: usize| move |cause: String| ParseError { line, cause };
        let lines = (1..).zip(text.lines()).map(|(line, text)| Ok((line, split(text).map_err(at(line))?)));
        let mut lines = lines.collect::<Result<Vec<_>, ParseError>>()?;
        lines.retain(|(_, tokens)| !tokens.is_empty());
        let mut parser =
            Parser { function: Function::blank(), values: <_>::default(), blocks: <_>::default(), open: None };

        // Labels come first, since an edge may lead to a later block.
        for (line, tokens) in lines.iter().filter(|(_, tokens)| is_label(tokens)) {
            let block = if parser.blocks.is_empty() { Function::ENTRY } else { parser.function.add_block() };
            if parser.blocks.insert(tokens[0], block).is_some() {
                return Err(at(*line)(format!("the block `{}` is defined twice", tokens[0])));
            }
        }
        for (position, (line, tokens)) in lines.iter().enumerate() {
            let mut tokens = Tokens(tokens);
            let outcome = match is_label(tokens.0) {
                true => parser.label(&mut tokens),
                false if position == 0 && tokens.eat("function") => parser.function.parse_fields(&mut tokens),
                false => parser.statement(&mut tokens),
            };
            outcome.and_then(|()| tokens.end()).map_err(at(*line))?;
        }
        let ending = if parser.blocks.is_empty() { Err("there is no block".into()) } else { parser.check_closed() };
        ending.map_err(at(lines.last().map_or(1, |(line, _)| *line)))?;
        Ok(parser.function)
    }
}

fn is_label(tokens: &[&str]) -> bool {
    matches!(tokens.strip_suffix(&["cold"]).unwrap_or(tokens), [_, ":"] | [_, "(", .., ")", ":"])
}

impl<'a> Parser<'a> {
    fn check_closed(&self) -> Parsed<()> {
        let open = self.blocks.iter().find(|&(_, &block)| Some(block) == self.open);
        open.map_or(Ok(()), |(name, _)| Err(format!("the block `{name}` does not end with jump, branch or return")))
    }

    fn label(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        self.check_closed()?;
        let block = self.block(tokens)?;
        self.open = Some(block);
        let mut param = |tokens: &mut Tokens<'a>| {
            let (name, ty) = typed_name(tokens)?;
            let param = self.function.add_param(block, ty);
            self.define(name, param)
        };
        tokens.within(ROUND, |params| params.all(&mut param))?;
        tokens.expect(":")?;
        self.function.blocks[block].is_cold = tokens.eat("cold");
        Ok(())
    }

    fn statement(&mut self, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let block = self.open.ok_or("expected a label, as in `name:`, to begin a block")?;
        self.function.blocks[block].terminator = if tokens.0.contains(&"=") {
            return self.inst(block, tokens);
        } else if tokens.eat("jump") {
            Terminator::Jump(self.edge(tokens)?)
        } else if tokens.eat("branch") {
            Terminator::Branch(self.value(tokens)?, [self.edge(tokens)?, self.edge(tokens)?])
        } else if tokens.eat("return") {
            Terminator::Return((!tokens.0.is_empty()).then(|| self.value(tokens)).transpose()?)
        } else {
            return self.inst(block, tokens);
        };
        self.open = None;
        Ok(())
    }

    fn inst(&mut self, block: Block, tokens: &mut Tokens<'a>) -> Parsed<()> {
        let result = tokens.0.contains(&"=").then(|| typed_name(tokens)).transpose()?;
        result.map(|_| tokens.expect("=")).transpose()?;
        let (op, args) = match tokens.eat("guard") {
            true => self.guard(tokens)?,
            false => (Op::parse(tokens, "")?, tokens.all(|tokens| self.value(tokens))?),
        };
        match (op, result) {
            (Op::Const(_) | Op::Param, _) => return Err("constants and parameters are not instructions".into()),
            (Op::Get(variable) | Op::Set(variable), _) if !self.function.variables.is_valid(variable) => {
                return Err(format!("the function has no variable {}", variable.print("")));
            }
            (_, None) if op.has_result() => return Err("the result needs a name and a type, as in `x: i32 =`".into()),
            (_, Some((name, _))) if !op.has_result() => return Err(format!("there is no result to call `{name}`")),
            _ => {}
        }
        let ty = result.map_or(Scalar::Bool.into(), |(_, ty)| ty);
        let inst = Builder::new(&mut self.function, block).push_verbatim(op, ty, &args);
        result.map_or(Ok(()), |(name, _)| self.define(name, inst))
    }

    fn guard(&mut self, tokens: &mut Tokens<'a>) -> Parsed<(Op, Vec<Value>)> {
        let mut args = vec![self.value(tokens)?];
        while !tokens.eat("else") {
            args.push(if tokens.0.is_empty() { Err("`else` is missing".into()) } else { self.value(tokens) }?);
        }
        let mut deopt = Deopt { cause: Cause::parse(tokens, "")?, ..Deopt::blank() };
        deopt.parse_fields(tokens)?;
        if deopt.frame_state.operands.is_empty() {
            let operand = |&arg: &Value| Operand { scalar: self.function.ty(arg).scalar, zone: None };
            deopt.frame_state.operands = args[1..].iter().map(operand).collect();
        }
        Ok((Op::Guard(self.function.deopts.push(deopt)), args))
    }

    fn edge(&mut self, tokens: &mut Tokens<'a>) -> Parsed<Edge> {
        let target = self.block(tokens)?;
        if target == Function::ENTRY {
            return Err("no edge may lead to the entry block".into());
        }
        Ok(Edge { target, args: tokens.within(ROUND, |args| args.all(|args| self.value(args)))? })
    }

    fn block(&self, tokens: &mut Tokens) -> Parsed<Block> {
        tokens.take("the name of a block", |name| self.blocks.get(name).copied())
    }

    fn value(&mut self, tokens: &mut Tokens) -> Parsed<Value> {
        let word = tokens.take("an operand", Some)?;
        let constant = parse_constant(word).map(|(ty, bits)| self.function.constant(ty, bits));
        let value = constant.or_else(|| self.values.get(word).copied());
        value.ok_or_else(|| format!("`{word}` is neither a constant nor a value that is defined above"))
    }

    fn define(&mut self, name: &'a str, value: Value) -> Parsed<()> {
        self.values.insert(name, value).map_or(Ok(()), |_| Err(format!("the value `{name}` is defined twice")))
    }
}

fn typed_name<'a>(tokens: &mut Tokens<'a>) -> Parsed<(&'a str, Type)> {
    let is_name = |word: &&str| word.starts_with(char::is_alphabetic) && parse_constant(word).is_none();
    let name = tokens.take("the name of a value", |word| Some(word).filter(is_name))?;
    tokens.expect(":")?;
    Ok((name, Type::parse(tokens, "")?))
}
