//! Puts constants in place of the values that a specialisation fixes, and drops the bounds checks, branches and clamps
//! that the ranges of integers then decide.
//!
//! The result is right only for launches that match the specialisation, and needs GVN to fold what is left. In the
//! example the array has 100 elements, and the last item is 99.
//!
//! ```text
//! n = length a               n = 100
//! guard (below i, n)    =>   guard true
//! x = load data, n, i        x = load data, n, i
//! ```

use crate::analysis::{Ranges, Specialization};
use crate::ir::{Binary, Condition, Flow, Function, Inst, Op, Scalar, Terminator, Unary};

pub fn propagate_ranges(function: &mut Function, specialization: &Specialization) {
    let flow = Flow::of(function);
    let ranges = Ranges::of(function, &flow, specialization);
    let (homes, always) = (flow.homes(function), function.constant(Scalar::Bool, 1));
    for inst in flow.insts(function).collect::<Vec<_>>() {
        let (op, ty) = (function.values[inst].op, function.ty(inst));
        let is_replaceable = op.is_pure() && op != Op::Item && (ty.scalar.is_integer() || ty.scalar == Scalar::Bool);
        let single = ranges.bounds[inst].and_then(|bounds| bounds.single()).filter(|_| is_replaceable);
        if let Some(equal) = single.map(|value| function.constant(ty, value as u64)).or(ranges.equals[inst]) {
            function.make_copy(inst, equal);
        } else if matches!(op, Op::Guard(_)) && ranges.always_passes(inst) {
            function.values[inst].args[0] = always;
        } else if let (Op::Compare(Condition::Eq), &[a, b]) = function.parts(inst)
            && let Some(limit) = function.integer_of(b).or_else(|| ranges.bounds[b]?.single())
            && function.ty(a).scalar.is_integer()
            && function.values[a].op == Op::Param
            && ranges.bounds[a].is_some_and(|bounds| bounds.high == limit)
        {
            // An iterator's `k == n` becomes `!(k < n)`, which makes `k` an induction variable with a limit.
            let block = homes[inst].expect("it is in a block");
            let is_below = function.values.push(Inst { op: Op::Compare(Condition::Lt), ty, args: [a, b][..].into() });
            let insts = &mut function.blocks[block].insts;
            insts.insert(insts.iter().position(|&each| each == inst).expect("it is there"), is_below);
            function.redefine(inst, Op::Unary(Unary::Not), &[is_below]);
        } else if let (Op::Binary(Binary::Div), &[a, b]) = function.parts(inst)
            // The quotients of ints are left as they are, since the vectoriser finds the rows of a grid by them.
            && let Some(divisor @ 1..) = function.integer_of(b).filter(|_| ty.scalar == Scalar::I64)
            && divisor.count_ones() == 1
            && ranges.bounds[a].is_some_and(|bounds| bounds.low >= 0)
        {
            let count = function.constant(ty, divisor.ilog2().into());
            function.redefine(inst, Op::Binary(Binary::Shr), &[a, count]);
        }
    }
    for &block in &flow.order {
        let decided = ranges.branches[block].map(|holds| function.constant(Scalar::Bool, holds.into()));
        if let (Terminator::Branch(condition, _), Some(decided)) = (&mut function.blocks[block].terminator, decided) {
            *condition = decided;
        }
    }
}
