//! Divides integers by multiplying, where the divisor is invariant for the launch. A GPU has no instruction that
//! divides, and `ptxas` spends over twenty on an int and a subroutine on a long, even if the divisor is a constant.
//!
//! The method is the signed one of Granlund and Montgomery, "Division by Invariant Integers using Multiplication"
//! (1994), which holds for every divisor but zero. The pass takes a GPU kernel that is not lowered yet. `precompute`
//! must follow, since only the launcher can compute a reciprocal.
//!
//! ```text
//! q = div a, d        m = reciprocal d
//!                =>   h = add a, (mul_high a, m)
//!                     q = ...h, shifted and given its sign
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::abi::Parameter;
use crate::abi::gpu::MAX_PARAMETERS;
use crate::analysis::LaunchInvariants;
use crate::ir::{Binary, Block, Builder, Flow, Function, Native, Op, Unary, Value};

/// What depends on the divisor alone.
#[derive(Clone, Copy)]
struct Divisor {
    reciprocal: Value,
    shift: Value,
    sign: Value,
}

pub fn multiply_by_reciprocals(function: &mut Function, parameters: &[Parameter]) {
    let flow = Flow::of(function);
    let invariants = LaunchInvariants::of(function, &flow, parameters);
    let mut free_parameters = MAX_PARAMETERS - parameters.len();
    let mut known: FxHashMap<Value, (Block, Divisor)> = FxHashMap::default();
    let mut quotients: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for &block in &flow.order {
        let builder = &mut Builder::new(function, block);
        for inst in std::mem::take(&mut builder.function.blocks[block].insts) {
            let function = &*builder.function;
            match function.parts(inst) {
                (Op::Binary(Binary::Div), &[a, b])
                    if function.ty(inst).scalar.is_integer()
                        && free_parameters > 0
                        && invariants.contains(function, b)
                        && !invariants.contains(function, a)
                        && function.integer_of(b).is_none_or(|by| by < 0 || by.count_ones() != 1) =>
                {
                    if !known.get(&b).is_some_and(|&(home, _)| flow.dominates(home, block)) {
                        free_parameters -= 1;
                        known.insert(b, (block, Divisor::of(builder, b)));
                    }
                    quotients[inst] = Some(known[&b].1.divide(builder, a));
                }
                _ => builder.function.blocks[block].insts.push(inst),
            }
        }
    }
    flow.order.iter().for_each(|&block| function.map_uses(block, |value| quotients[value].unwrap_or(value)));
}

impl Divisor {
    fn of(builder: &mut Builder, divisor: Value) -> Divisor {
        let ty = builder.ty(divisor);
        let top = i64::from(ty.scalar.bits()) - 1;
        let magnitude = builder.unary(Unary::Abs, divisor);
        let below = builder.chain(magnitude, &[(Binary::Sub, 1), (Binary::Or, 1)]);
        let (zeros, all) = (builder.unary(Unary::LeadingZeros, below), builder.number(ty, top));
        let sign = builder.binary_with(Binary::Shr, divisor, top);
        Divisor {
            reciprocal: builder.push(Op::Native(Native::Reciprocal), ty, &[divisor]),
            shift: builder.binary(Binary::Sub, all, zeros),
            sign: builder.binary_with(Binary::Or, sign, 1),
        }
    }

    fn divide(self, builder: &mut Builder, dividend: Value) -> Value {
        let ty = builder.ty(dividend);
        let high = builder.push(Op::Native(Native::MulHigh), ty, &[dividend, self.reciprocal]);
        let scaled = builder.binary(Binary::Add, high, dividend);
        let floor = builder.binary(Binary::Shr, scaled, self.shift);
        let is_negative = builder.binary_with(Binary::Ushr, dividend, i64::from(ty.scalar.bits()) - 1);
        let truncated = builder.binary(Binary::Add, floor, is_negative);
        builder.binary(Binary::Mul, truncated, self.sign)
    }
}
