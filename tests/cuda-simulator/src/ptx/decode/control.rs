//! Branches, calls, barriers and shuffles.

use super::*;
use crate::ptx::parse::Symbol;
use crate::ptx::program::{Call, Op, Place, Shuffle, ShuffleMode, Space, Variable};

impl Instruction<'_, '_, '_> {
    pub(super) fn branch(&mut self) -> Parsed {
        self.flag("uni");
        match (self.name, self.operands) {
            ("bra", &[Operand::Name(label, 0)]) => {
                let always = self.body.constant(1);
                self.body.branch(always, true, label);
            }
            ("brx", [index, Operand::Name(list, 0)]) if self.flag("idx") => {
                let index = self.body.source(index, Type::U32)?;
                let labels = self.body.branch_targets.get(list).ok_or_else(|| format!("unknown symbol '{list}'"))?;
                for (position, label) in labels.clone().into_iter().enumerate() {
                    let position = self.body.constant(position as u64);
                    let is_chosen = self.body.step(|a, b, _| (a as u32 == b as u32).into(), &[index, position]);
                    self.body.branch(is_chosen, true, label);
                }
                self.body.emit(Op::Trap);
            }
            _ => return Err("arguments mismatch: expected a label".into()),
        }
        Ok(())
    }

    pub(super) fn call(&mut self) -> Parsed {
        self.flag("uni");
        let (results, rest) = match self.operands {
            [Operand::Group(results), rest @ ..] => (&results[..], rest),
            rest => (&[][..], rest),
        };
        let (callee, name, arguments) = match rest {
            [callee @ Operand::Name(name, 0), Operand::Group(arguments)]
            | [callee @ Operand::Name(name, 0), Operand::Group(arguments), Operand::Name(..)] => {
                (callee, name, &arguments[..])
            }
            [callee @ Operand::Name(name, 0)] | [callee @ Operand::Name(name, 0), Operand::Name(..)] => {
                (callee, name, &[][..])
            }
            _ => return Err("arguments mismatch: expected a function".into()),
        };
        let index = if let Symbol::Function(index) = self.body.parser.find(name)? { Some(index) } else { None };
        let target = match index.and_then(|_| self.body.address_of(callee)) {
            Some((address, _)) => address,
            None => self.body.source(callee, Type::U64)?,
        };
        let formals = index.map_or(Vec::new(), |index| self.body.parser.module.functions[index].parameters.clone());
        let arguments = arguments.iter().enumerate().map(|(position, it)| self.actual(it, formals.get(position)));
        let arguments = arguments.collect::<Parsed<_>>()?;
        let results = results.iter().map(|result| self.actual(result, None)).collect::<Parsed<_>>()?;
        let call = Call { target, arguments, results };
        if index.is_some_and(|index| !call.fits(&self.body.parser.module.functions[index])) {
            return Err(format!("the call does not match the parameters of '{name}'"));
        }
        self.body.emit(Op::Call(Box::new(call)));
        Ok(())
    }

    /// A literal takes its size from the formal parameter.
    fn actual(&mut self, operand: &Operand, formal: Option<&Variable>) -> Parsed<Variable> {
        match (operand, formal) {
            (Operand::Name(name, 0), _) => match self.body.parser.find(name)? {
                Symbol::Register(ty, slot) => Ok(Variable { place: Place::Register(slot), bytes: ty.bytes() }),
                Symbol::Framed { space: Space::Param, offset, bytes } => {
                    Ok(Variable { place: Place::Memory(offset), bytes })
                }
                _ => Err(format!("'{name}' is neither a register nor a parameter")),
            },
            (Operand::Literal(_), Some(&Variable { bytes: bytes @ ..=8, .. })) => {
                let slot = self.body.source(operand, if bytes == 8 { Type::B64 } else { Type::B32 })?;
                Ok(Variable { place: Place::Register(slot), bytes })
            }
            _ => Err("arguments mismatch".into()),
        }
    }

    /// Only the kind for which a whole block waits.
    pub(super) fn barrier(&mut self) -> Parsed {
        self.required(&["sync"])?;
        self.flag("cta");
        let is_aligned = self.name == "bar" || self.flag("aligned");
        let [number] = self.exactly()?;
        let number = self.body.source(number, Type::U32)?;
        self.body.emit(Op::Barrier { number, is_aligned });
        Ok(())
    }

    pub(super) fn shuffle(&mut self) -> Parsed {
        self.required(&["sync"])?;
        self.required(&["b32"])?;
        let mode = match self.required(&["up", "down", "bfly", "idx"])? {
            "up" => ShuffleMode::Up,
            "down" => ShuffleMode::Down,
            "bfly" => ShuffleMode::Butterfly,
            _ => ShuffleMode::Index,
        };
        let from = self.sources(&[Type::B32, Type::B32, Type::B32, Type::U32])?;
        let (to, is_in_range) = match self.operands[0] {
            Operand::Pair(to, predicate) => (
                self.body.destination(&Operand::Name(to, 0), Type::B32)?,
                self.body.destination(&Operand::Name(predicate, 0), Type::Pred)?,
            ),
            ref to => (self.body.destination(to, Type::B32)?, self.body.temporary()),
        };
        let shuffle =
            Shuffle { mode, to, is_in_range, value: from[0], lane: from[1], bounds: from[2], members: from[3] };
        self.body.emit(Op::Shuffle(Box::new(shuffle)));
        Ok(())
    }

    pub(super) fn without_operands(&mut self) -> Parsed {
        let [] = self.exactly()?;
        match self.name {
            "ret" => {
                self.flag("uni");
                self.body.emit(Op::Return);
            }
            "exit" => self.body.emit(Op::Exit),
            "trap" => self.body.emit(Op::Trap),
            // Threads take turns, so their accesses are in order already.
            "membar" => _ = self.required(&["cta", "gl", "sys"])?,
            _ => _ = (self.one_of(&["sc", "acq_rel"]), self.required(&["cta", "gpu", "sys"])?),
        }
        Ok(())
    }
}
