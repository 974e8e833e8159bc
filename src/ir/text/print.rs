//! Writes a function's text form. It takes invalid functions too, so that they can be looked at.

use std::fmt;

use cranelift_entity::SecondaryMap;

use super::syntax::{Record, Syntax, join, print_constant, with_parts};
use crate::ir::{Deopt, Edge, Flow, Function, Op, Terminator, Value};

struct Printer<'a> {
    function: &'a Function,
    flow: Flow,
    numbers: SecondaryMap<Value, Option<usize>>,
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let flow = Flow::of(self);
        let mut numbers = SecondaryMap::new();
        let values =
            flow.order.iter().flat_map(|&block| self.blocks[block].params.iter().chain(&self.blocks[block].insts));
        for (number, &value) in values.filter(|&&value| self.values[value].op.has_result()).enumerate() {
            numbers[value] = Some(number);
        }
        Printer { function: self, flow, numbers }.write(out)
    }
}

impl Printer<'_> {
    fn write(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let properties = self.function.print_fields();
        if !properties.is_empty() {
            writeln!(out, "function {properties}")?;
        }
        for (position, &block) in self.flow.order.iter().enumerate() {
            let block = &self.function.blocks[block];
            let label = with_parts(&format!("b{position}"), block.params.iter().map(|&param| self.typed(param)));
            writeln!(out, "{label}:{}", if block.is_cold { " cold" } else { "" })?;
            for line in block.insts.iter().map(|&inst| self.inst(inst)).chain([self.terminator(&block.terminator)]) {
                writeln!(out, "    {}", line.trim_end())?;
            }
        }
        Ok(())
    }

    fn inst(&self, inst: Value) -> String {
        let (op, args) = self.function.parts(inst);
        let args = join(args.iter().map(|&arg| self.value(arg)));
        match op {
            Op::Guard(deopt) => format!("guard {args} else {}", print_deopt(self.function.deopts[deopt].clone())),
            _ if op.has_result() => format!("{} = {op} {args}", self.typed(inst)),
            _ => format!("{op} {args}"),
        }
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let name = match terminator {
            Terminator::Jump(_) => "jump",
            Terminator::Branch(..) => "branch",
            Terminator::Return(_) => "return",
        };
        let operand = terminator.operand().map(|operand| self.value(operand));
        format!("{name} {}", join(operand.into_iter().chain(terminator.edges().iter().map(|edge| self.edge(edge)))))
    }

    fn edge(&self, edge: &Edge) -> String {
        with_parts(&format!("b{}", self.flow.position(edge.target)), edge.args.iter().map(|&arg| self.value(arg)))
    }

    fn typed(&self, value: Value) -> String {
        format!("{}: {}", self.value(value), self.function.ty(value))
    }

    fn value(&self, value: Value) -> String {
        match (self.function.bits_of(value), self.numbers[value]) {
            (Some(bits), _) => print_constant(self.function.ty(value), bits),
            (None, Some(number)) => format!("v{number}"),
            (None, None) => "undefined".into(),
        }
    }
}

fn print_deopt(mut deopt: Deopt) -> String {
    // Without zones, the list would only repeat the types of the guard's state.
    if deopt.frame_state.operands.iter().all(|operand| operand.zone.is_none()) {
        deopt.frame_state.operands.clear();
    }
    join([deopt.cause.print(""), deopt.print_fields()])
}
