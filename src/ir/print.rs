//! The text form of a function, for dumps and snapshots. Values and blocks are numbered in order of appearance.

use std::fmt;

use cranelift_entity::SecondaryMap;

use super::{Deopt, Edge, Flow, Function, Op, Resumption, Scalar, StateValue, Terminator, Value};

struct Printer<'a> {
    function: &'a Function,
    flow: Flow,
    numbers: SecondaryMap<Value, usize>,
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let flow = Flow::of(self);
        let mut numbers = SecondaryMap::new();
        let values =
            flow.order.iter().flat_map(|&block| self.blocks[block].params.iter().chain(&self.blocks[block].insts));
        for (number, &value) in values.filter(|&&value| self.values[value].op.has_result()).enumerate() {
            numbers[value] = number;
        }
        Printer { function: self, flow, numbers }.write(out)
    }
}

impl Printer<'_> {
    fn write(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, &block) in self.flow.order.iter().enumerate() {
            let block = &self.function.blocks[block];
            let typed = |&param: &Value| format!("{}: {}", self.value(param), self.function.ty(param));
            let params: Vec<_> = block.params.iter().map(typed).collect();
            writeln!(out, "b{position}({}):{}", params.join(", "), if block.is_cold { " cold" } else { "" })?;
            for &inst in &block.insts {
                match self.function.parts(inst) {
                    (Op::Guard(deopt), args) => {
                        writeln!(
                            out,
                            "    guard {} else {}",
                            self.value(args[0]),
                            self.deopt(&self.function.deopts[deopt], &args[1..])
                        )
                    }
                    (op, args) if !op.has_result() => writeln!(out, "    {}", self.operation(op, args)),
                    (op, args) => writeln!(out, "    {} = {}", typed(&inst), self.operation(op, args)),
                }?;
            }
            match &block.terminator {
                Terminator::Jump(edge) => writeln!(out, "    jump {}", self.edge(edge)),
                Terminator::Branch(condition, [yes, no]) => {
                    writeln!(out, "    branch {}, {}, {}", self.value(*condition), self.edge(yes), self.edge(no))
                }
                Terminator::Return(None) => writeln!(out, "    return"),
                Terminator::Return(Some(result)) => writeln!(out, "    return {}", self.value(*result)),
            }?;
        }
        Ok(())
    }

    fn value(&self, value: Value) -> String {
        match (self.function.bits_of(value), self.function.ty(value).scalar) {
            (None, _) => format!("v{}", self.numbers[value]),
            (Some(bits), Scalar::Bool) => (bits != 0).to_string(),
            (Some(bits), Scalar::I32) => (bits as i32).to_string(),
            (Some(bits), Scalar::I64) => format!("{}L", bits as i64),
            (Some(bits), Scalar::F32) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Some(bits), Scalar::F64) => format!("{:?}", f64::from_bits(bits)),
            (Some(0), Scalar::Ref | Scalar::Ptr) => "null".into(),
            (Some(bits), Scalar::Ref | Scalar::Ptr) => format!("@{bits}"),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn edge(&self, edge: &Edge) -> String {
        format!("b{}({})", self.flow.position(edge.target), self.list(&edge.args))
    }

    fn operation(&self, op: Op, args: &[Value]) -> String {
        let name = match op {
            Op::Unary(op) => format!("{op:?}"),
            Op::Binary(op) => format!("{op:?}"),
            Op::Compare(condition) => format!("{condition:?}"),
            Op::Load { element, speculative, is_constant } => {
                let constant = if is_constant { ", constant" } else { "" };
                format!("load({element:?}{constant}){}", if speculative { "?" } else { "" })
            }
            Op::Atomic { element, update, orders } => {
                format!("atomic({element:?}, {update:?}{})", if orders { ", ordered" } else { "" })
            }
            Op::Apply(routine) => format!("apply({:#x})", routine.address),
            op => format!("{op:?}"),
        };
        format!("{} {}", name.to_lowercase(), self.list(args)).trim_end().to_owned()
    }

    /// Names come from the user's classes, so they are quoted and escaped.
    fn deopt(&self, deopt: &Deopt, state: &[Value]) -> String {
        let mut text = format!("{:?} at {:?}, {:?}", deopt.cause, deopt.place, deopt.resumption);
        if deopt.resumption != Resumption::Restart {
            let name = |held: &StateValue| match *held {
                StateValue::Operand(operand) => self.value(state[operand]),
                StateValue::Virtual(position) => format!("object{position}"),
            };
            let mut held = deopt.frame_state.slots.iter();
            for frame in &deopt.frame_state.frames {
                let slots = frame.live.iter().zip(&mut held).map(|(slot, held)| format!("{slot}: {}", name(held)));
                text += &format!(" [pc {}; {}]", frame.pc, slots.collect::<Vec<_>>().join(", "));
            }
            for (position, virtuals) in deopt.frame_state.virtuals.iter().enumerate() {
                text +=
                    &format!(" object{position}({})", virtuals.values.iter().map(name).collect::<Vec<_>>().join(", "));
            }
        }
        text
    }
}
