//! Calls of Sunda's own API inside an item. Each becomes a call of a stand-in, which is a loop in plain Java. The one
//! for reductions asks questions about the user's functions, whose answers are constants.

use crate::bytecode::{Dispatch, Kind, Member, Method, names};
use crate::front::{MAX_INSTRUCTIONS, Outcome, Stop, Translator, scalar};
use crate::ir::{Builder, Function, Op, Scalar, Type, Unary, Value};

/// Whether a method of the API is one of those that are compiled.
pub fn may_nest(method: &Method) -> bool {
    method.class == names::SUNDA && (method.name == names::FOR_EACH || method.name.starts_with(names::REDUCE))
}

/// Whether a method is Sunda's own part of a reduction.
pub fn is_of_tree(method: &Method) -> bool {
    method.class == names::NESTED_REDUCTION || method.class.starts_with(names::TERMS)
}

impl Translator<'_> {
    /// Translates a static call, if it would start a launch or is a stand-in's question.
    pub fn nested_call(&mut self, method: &Member) -> Outcome<bool> {
        match (&*method.class, &*method.name) {
            (names::LAUNCHER, names::FOR_EACH) => self.call_stand_in(names::NESTED_LOOPS, method)?,
            (names::REDUCTION, names::REDUCE) => self.call_stand_in(names::NESTED_REDUCTION, method)?,
            (names::NESTED_REDUCTION, names::SIZE_OF_MAP) => self.answer_size(names::VALUE, "(I)J")?,
            (names::NESTED_REDUCTION, names::SIZE_OF_OPERATOR) => self.answer_size(names::COMBINE, "(JJ)J")?,
            (names::NESTED_REDUCTION, names::IS_ORDERLESS) => {
                let is_orderless = self.is_operator_orderless()?;
                self.state.finish(1, Kind::Int, self.builder.int(is_orderless.into()));
            }
            (names::NESTED_REDUCTION, names::HAS_TEAM) => {
                let has_team = self.builder.push(Op::HasTeam, Scalar::Bool, &[]);
                let answer = self.as_int(has_team);
                self.state.finish(0, Kind::Int, answer);
            }
            (names::NESTED_REDUCTION, names::LEAF) => {
                let side = usize::from(self.builder.function.integer_of(self.state.peek(1)) == Some(1));
                let leaf = self.builder.push(Op::Leaf(side), Scalar::I64, &[self.state.peek(3)]);
                self.state.finish(3, Kind::Long, leaf);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn call_stand_in(&mut self, class: &str, method: &Member) -> Outcome {
        self.invoke(Dispatch::Static, &Member::new(class, &method.name, &method.descriptor))
    }

    /// How many values a function compiles to. One that depends on classes counts as huge, since each copy of it would
    /// have to learn them, and so does any in a recursion, or in a kernel that is half full.
    fn answer_size(&mut self, name: &str, descriptor: &str) -> Outcome {
        let (first, kept) = (self.builder.function.values.len(), self.kept);
        let size = self.probe(name, descriptor, |this, _| {
            let may_repeat = this.kept == kept && this.recursions.is_empty() && this.spent < 4 * MAX_INSTRUCTIONS;
            may_repeat.then(|| this.builder.function.values.len() - first)
        })?;
        self.state.finish(1, Kind::Int, self.builder.int(size.map_or(i32::MAX, |size| size as i32)));
        Ok(())
    }

    fn is_operator_orderless(&mut self) -> Outcome<bool> {
        let (block, terms) = (self.builder.block, self.state.peek(1));
        let first = self.builder.function.blocks[block].insts.len();
        let functions = self.state.virtuals.get(&terms).map_or(Vec::new(), |terms| terms.fields().to_vec());
        let answer = self.probe(names::COMBINE, "(JJ)J", |this, operands| {
            let function = &*this.builder.function;
            // The API has checked that neither function is null.
            let is_harmless = |&inst: &Value| match function.parts(inst) {
                (Op::Guard(_), &[passes, ..]) => {
                    null_checked(function, passes).is_some_and(|it| functions.contains(&it))
                }
                (op, _) => op.is_pure(),
            };
            let is_plain = this.builder.block == block && function.blocks[block].insts[first..].iter().all(is_harmless);
            Some(is_plain && is_orderless(&mut this.builder, this.state.peek(2), operands))
        })?;
        Ok(answer == Some(true))
    }

    /// Translates a method of the terms on top of the stack, on unknown operands, and undoes that after `inspect`.
    fn probe<T>(
        &mut self,
        name: &str,
        descriptor: &str,
        inspect: impl FnOnce(&mut Self, &[Value]) -> Option<T>,
    ) -> Outcome<Option<T>> {
        let (mark, counts, unproved) = (self.mark(), (self.effects, self.kept, self.spent), self.unproved.len());
        self.state.push(Kind::Reference, self.state.peek(1));
        let kinds = if name == names::VALUE { &[Kind::Int][..] } else { &[Kind::Long; 2] };
        let mut operands = Vec::new();
        for &kind in kinds {
            operands.push(self.builder.function.placeholder(scalar(kind).into()));
            self.state.push(kind, operands[operands.len() - 1]);
        }
        let method = Member { is_of_interface: true, ..Member::new(names::TERMS, name, descriptor) };
        let finding = match self.invoke(Dispatch::Virtual, &method) {
            Ok(()) => inspect(self, &operands),
            Err(Stop::Deoptimized) => None,
            Err(stop) => return Err(stop),
        };
        self.undo(mark);
        (self.effects, self.kept, self.spent) = counts;
        self.unproved.truncate(unproved);
        Ok(finding)
    }
}

/// Whether `result` is one [orderless](crate::ir::Binary::is_orderless) operation on the two operands, between casts
/// that undo each other.
fn is_orderless(builder: &mut Builder, result: Value, operands: &[Value]) -> bool {
    let (core, _) = under_casts(builder.function, result);
    let (Op::Binary(op), &[left, right]) = builder.function.parts(core) else { return false };
    let [(a, casts), (b, other_casts)] = [left, right].map(|operand| under_casts(builder.function, operand));
    op.is_orderless(builder.ty(core).scalar)
        && (operands == [a, b] || operands == [b, a])
        && casts == other_casts
        && casts.iter().rev().fold(result, |value, &(cast, ty)| builder.push(cast, ty, &[value])) == core
}

/// The reference that a condition says is not null.
fn null_checked(function: &Function, condition: Value) -> Option<Value> {
    let (Op::Unary(Unary::Not), &[is_null]) = function.parts(condition) else { return None };
    let (Op::Compare(_), &[reference, null]) = function.parts(is_null) else { return None };
    (function.bits_of(null) == Some(0)).then_some(reference)
}

/// What a value is a cast of, and the casts, the last first.
fn under_casts(function: &Function, mut value: Value) -> (Value, Vec<(Op, Type)>) {
    let mut casts = Vec::new();
    while let (cast @ (Op::Convert | Op::Bitcast), &[source]) = function.parts(value) {
        casts.push((cast, function.ty(value)));
        value = source;
    }
    (value, casts)
}
