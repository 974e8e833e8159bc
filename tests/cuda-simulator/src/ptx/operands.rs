//! Operands: how they are written, and the type checks on the way to their slots.

use super::Parsed;
use super::body::Body;
use super::parse::Symbol;
use super::program::{FIRST_FUNCTION_ADDRESS, Slot, Space, slots};
use super::tokens::{Literal, Tokens};
use super::types::Type;

#[derive(Debug)]
pub enum Operand<'t> {
    /// With the offset that is added to it, if it is a variable.
    Name(&'t str, i64),
    Negated(&'t str),
    /// `p|q`
    Pair(&'t str, &'t str),
    Literal(Literal),
    /// `[name+offset]` or `[offset]`
    Address(Option<&'t str>, i64),
    /// In braces.
    Vector(Vec<Operand<'t>>),
    /// In parentheses.
    Group(Vec<Operand<'t>>),
}

impl<'t> Operand<'t> {
    pub fn parse(tokens: &mut Tokens<'t>) -> Parsed<Operand<'t>> {
        if tokens.eat("{") {
            tokens.list("}", Operand::scalar).map(Operand::Vector)
        } else if tokens.eat("(") {
            tokens.list(")", Operand::scalar).map(Operand::Group)
        } else if tokens.eat("[") {
            let name = if tokens.is_at_name() { Some(tokens.name()?) } else { None };
            let offset = if name.is_some() { tokens.offset()? } else { tokens.integer()? };
            tokens.expect("]").map(|()| Operand::Address(name, offset))
        } else {
            Operand::scalar(tokens)
        }
    }

    fn scalar(tokens: &mut Tokens<'t>) -> Parsed<Operand<'t>> {
        if tokens.eat("!") {
            return tokens.name().map(Operand::Negated);
        }
        if !tokens.is_at_name() {
            return tokens.literal().map(Operand::Literal);
        }
        let name = tokens.name()?;
        Ok(if tokens.eat("|") { Operand::Pair(name, tokens.name()?) } else { Operand::Name(name, tokens.offset()?) })
    }
}

pub fn literal_bits(literal: Literal, ty: Type) -> Parsed<u64> {
    match (literal, ty) {
        (Literal::Integer(value), Type::Pred) => Ok((value != 0).into()),
        (Literal::Integer(value), _) if !ty.is_float() => Ok(value),
        (Literal::Single(bits), Type::F32 | Type::B32) => Ok(bits.into()),
        (Literal::Single(bits), Type::F64) => Ok(f64::from(f32::from_bits(bits)).to_bits()),
        (Literal::Double(value), Type::F32) => Ok((value as f32).to_bits().into()),
        (Literal::Double(value), Type::F64 | Type::B64) => Ok(value.to_bits()),
        _ => Err(format!("arguments mismatch: {literal:?} is not a {ty:?}")),
    }
}

fn special_register(name: &str) -> Option<Slot> {
    let axis = |axis| ["x", "y", "z"].iter().position(|&known| known == axis);
    let slot = match name.split_once('.') {
        Some(("%tid", name)) => slots::TID + axis(name)?,
        Some(("%ntid", name)) => slots::NTID + axis(name)?,
        Some(("%ctaid", name)) => slots::CTAID + axis(name)?,
        Some(("%nctaid", name)) => slots::NCTAID + axis(name)?,
        None if name == "%laneid" => slots::LANEID,
        None if name == "%warpid" => slots::WARPID,
        _ => return None,
    };
    Some(slot as Slot)
}

impl Body<'_, '_> {
    fn register_if(&mut self, operand: &Operand, ty: Type, takes: fn(Type, Type) -> bool) -> Parsed<Slot> {
        let &Operand::Name(name, 0) = operand else {
            return Err(format!("arguments mismatch: expected a {ty:?} register"));
        };
        match self.parser.find(name)? {
            Symbol::Register(declared, slot) if takes(ty, declared) => Ok(slot),
            _ => Err(format!("arguments mismatch: '{name}' is not a {ty:?} register")),
        }
    }

    pub fn destination(&mut self, operand: &Operand, ty: Type) -> Parsed<Slot> {
        self.register_if(operand, ty, Type::takes)
    }

    pub fn wide_destination(&mut self, operand: &Operand, ty: Type) -> Parsed<Slot> {
        self.register_if(operand, ty, Type::takes_wider)
    }

    /// The same as a destination, but `_` throws the value away.
    pub fn destination_or_sink(&mut self, operand: &Operand, ty: Type) -> Parsed<Slot> {
        if matches!(operand, Operand::Name("_", 0)) { Ok(self.temporary()) } else { self.destination(operand, ty) }
    }

    pub fn source(&mut self, operand: &Operand, ty: Type) -> Parsed<Slot> {
        match *operand {
            Operand::Literal(literal) => Ok(self.constant(literal_bits(literal, ty)?)),
            Operand::Name("WARP_SZ", 0) => self.source(&Operand::Literal(Literal::Integer(32)), ty),
            Operand::Negated(name) if ty == Type::Pred => {
                let predicate = self.destination(&Operand::Name(name, 0), ty)?;
                Ok(self.step(|a, _, _| !a, &[predicate]))
            }
            _ => self.destination(operand, ty),
        }
    }

    pub fn wide_source(&mut self, operand: &Operand, ty: Type) -> Parsed<Slot> {
        if matches!(operand, Operand::Literal(_)) {
            self.source(operand, ty)
        } else {
            self.wide_destination(operand, ty)
        }
    }

    /// Only `mov` and `cvt` may read one.
    pub fn special(&mut self, operand: &Operand, ty: Type) -> Option<Slot> {
        let &Operand::Name(name, 0) = operand else { return None };
        special_register(name).filter(|_| ty.takes_wider(Type::U32))
    }

    /// The address of the variable or function that an operand names, if it names one, and its space.
    pub fn address_of(&mut self, operand: &Operand) -> Option<(Slot, Space)> {
        let &Operand::Name(name, extra) = operand else { return None };
        match self.parser.find(name).ok()? {
            Symbol::Static { space, address, .. } => Some((self.constant(address.wrapping_add_signed(extra)), space)),
            Symbol::Framed { offset, .. } => {
                let offset = self.constant((offset as u64).wrapping_add_signed(extra));
                Some((self.step(|a, b, _| a.wrapping_add(b), &[slots::FRAME as Slot, offset]), Space::Local))
            }
            Symbol::Function(index) => Some((self.constant(FIRST_FUNCTION_ADDRESS + index as u64), Space::Generic)),
            Symbol::Register(..) | Symbol::Registers { .. } => None,
        }
    }
}
