//! Spells out the conversions of half-precision numbers, for a machine that has no instructions for them.
//!
//! ```text
//! x = from_half h   =>   m = and h, 0x7FFF
//!                        ...
//! ```

use crate::ir::{Builder, Flow, Function, Inst, Op, Value};
use crate::opt::rewrite::{Rewriter, copy, rewrite};

pub fn expand_halves(function: &mut Function) {
    if function.values.values().any(|inst| matches!(inst.op, Op::FromHalf | Op::ToHalf)) {
        rewrite(function, &Flow::of(function), &mut Expansion);
    }
}

struct Expansion;

impl Rewriter for Expansion {
    fn replace(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Value> {
        match inst.op {
            Op::FromHalf => Some(builder.expand_from_half(inst.args[0])),
            Op::ToHalf => Some(builder.expand_to_half(inst.args[0])),
            _ => copy(builder, inst),
        }
    }
}
