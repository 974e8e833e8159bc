//! Lowers Java-level operations to a machine's. It spells out what Java defines and machines do not: shift counts,
//! division by -1, saturating casts, and minima with NaNs. It also reads a CPU kernel's inputs as `abi::cpu` lays them
//! out.
//!
//! It takes a kernel, whose guards, loads and stores have become branches, reads and writes.
//!
//! ```text
//! k = input(0)   =>   k = read launch, 8
//! y = shl x, k        y = shl x, (and k, 31)
//! ```

use super::division::{divide, unsplat};
use super::heap::HeapLowering;
use crate::abi::cpu::launch;
use crate::ir::{
    Argument, Binary, Builder, Condition, Element, Flow, Function, HeapOp, Inst, Layout, Op, Region, Scalar, Type,
    Unary, Value,
};
use crate::opt::rewrite::{Rewriter, copy, rewrite};

/// `converts_longs` is as for [`divide`].
pub fn lower(function: &mut Function, converts_longs: bool) {
    rewrite(function, &Flow::of(function), &mut Lowering { tables: None, heap: None, converts_longs });
}

struct Lowering {
    /// The pointers to each object's length and to its data, which are read in the entry block.
    tables: Option<(Value, Value)>,
    heap: Option<HeapLowering>,
    converts_longs: bool,
}

impl Rewriter for Lowering {
    fn enter(&mut self, builder: &mut Builder) {
        self.tables.get_or_insert_with(|| {
            self.heap = builder.function.heap.map(|layout| HeapLowering::new(builder, layout));
            (launch_word(builder, launch::LENGTHS, Scalar::Ptr), launch_word(builder, launch::DATA, Scalar::Ptr))
        });
    }

    fn replace(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Value> {
        let (lengths, data) = self.tables?;
        if let Some(lowered) = self.heap.as_mut().and_then(|heap| heap.replace(builder, inst)) {
            return Some(lowered);
        }
        let scalar = inst.ty.scalar;
        Some(match (inst.op, &inst.args[..]) {
            (Op::Undefined, _) => builder.number(inst.ty, 0),
            (Op::Input(input), _) => launch_word(builder, launch::INPUTS + input as usize, scalar),
            (op @ (Op::Length | Op::Data | Op::Heap(HeapOp::Address)), &[array]) => {
                // The data table changes at a safepoint.
                let (table, region) = if op == Op::Length { (lengths, Region::Constant) } else { (data, Region::Heap) };
                let handle = builder.bitcast(Scalar::I32, array);
                builder.push(Op::Read(Element::holding(scalar), region, Layout::Indexed), inst.ty, &[table, handle])
            }
            (Op::Select, &[choice, a, b]) if inst.ty == Scalar::Bool.into() => {
                let otherwise = builder.not(choice);
                let (a, b) = (builder.and(choice, a), builder.and(otherwise, b));
                builder.binary(Binary::Or, a, b)
            }
            (Op::ThreeWay { on_nan }, &[a, b]) => three_way(builder, a, b, on_nan),
            (Op::Binary(op @ (Binary::Shl | Binary::Shr | Binary::Ushr)), &[a, count]) => {
                // A count that all lanes share is masked once.
                let shared = unsplat(builder.function, count);
                let masked = builder.binary_with(Binary::And, shared, (scalar.bits() - 1).into());
                let count = if shared == count { masked } else { builder.splat(masked) };
                builder.binary(op, a, count)
            }
            (Op::Binary(Binary::Div), &[a, b]) if scalar.is_integer() => divide(builder, a, b, self.converts_longs),
            (Op::Binary(op @ (Binary::Min | Binary::Max)), &[a, b]) if scalar.is_float() => extreme(builder, op, a, b),
            (Op::Convert, &[a]) if scalar.is_integer() && builder.ty(a).scalar.is_float() => {
                saturate(builder, a, inst.ty)
            }
            _ => return copy(builder, inst),
        })
    }
}

/// One word of the launch block. A 32-bit value is in its low half.
pub fn launch_word(builder: &mut Builder, word: usize, scalar: Scalar) -> Value {
    let element = Element::holding(scalar);
    let launch = builder.push(Op::Argument(Argument::Launch), Scalar::Ptr, &[]);
    let index = builder.int(word as i32 * 8 / element.bytes() as i32);
    builder.push(Op::Read(element, Region::Constant, Layout::Indexed), scalar, &[launch, index])
}

/// An index that is out of bounds becomes one that can be read.
pub fn clamp(builder: &mut Builder, index: Value, length: Value) -> Value {
    if builder.function.is_unchecked(length) {
        return index;
    }
    let last = builder.chain(length, &[(Binary::Sub, 1), (Binary::Max, 0)]);
    let last = if builder.ty(index).is_vector { builder.splat(last) } else { last };
    builder.binary(Binary::UnsignedMin, index, last)
}

fn three_way(builder: &mut Builder, a: Value, b: Value, on_nan: i32) -> Value {
    let ty = builder.ty(a).with(Scalar::I32);
    let (equal, beyond) = (builder.compare(Condition::Eq, a, b), if on_nan > 0 { (a, b) } else { (b, a) });
    let beyond = builder.compare(Condition::Lt, beyond.0, beyond.1);
    let [zero, ordered, otherwise] = [0, -on_nan, on_nan].map(|result| builder.number(ty, result.into()));
    let unequal = builder.select(beyond, ordered, otherwise);
    builder.select(equal, zero, unequal)
}

/// `Math.min` and `Math.max`: NaN wins, and -0.0 is less than 0.0.
fn extreme(builder: &mut Builder, op: Binary, a: Value, b: Value) -> Value {
    let scalar = builder.ty(a).scalar;
    let pick = |builder: &mut Builder, first, otherwise| {
        let (low, high) = if op == Binary::Min { (first, otherwise) } else { (otherwise, first) };
        let wins = builder.compare(Condition::Lt, low, high);
        builder.select(wins, first, otherwise)
    };
    // Against a constant that is neither NaN nor zero, one comparison that falls to the other operand is enough.
    for (constant, other) in [(a, b), (b, a)] {
        if builder.function.float_of(constant).is_some_and(|number| number.abs() > 0.0) {
            return pick(builder, constant, other);
        }
        // Against 0.0 it lets -0.0 through, which adding 0.0 corrects.
        if builder.function.bits_of(constant) == Some(0) {
            let picked = pick(builder, constant, other);
            return if op == Binary::Min { picked } else { builder.binary(Binary::Add, picked, constant) };
        }
    }
    // The two picks differ only for NaNs and for zeros, whose signs are then combined.
    let picks = [pick(builder, a, b), pick(builder, b, a)];
    // With a NaN the picks are `b` and `a`. Adding those themselves would tempt LLVM to a slow horizontal addition.
    let nan = builder.binary(Binary::Add, picks[1], picks[0]);
    let picks = picks.map(|picked| builder.bitcast(scalar.as_integer(), picked));
    let bits = builder.binary(if op == Binary::Min { Binary::Or } else { Binary::And }, picks[0], picks[1]);
    let ordered = builder.bitcast(scalar, bits);
    let has_nan = builder.compare(Condition::Unordered, a, b);
    builder.select(has_nan, nan, ordered)
}

/// Java's cast from a float to an integer: NaN gives 0, and what does not fit gives the nearest limit.
fn saturate(builder: &mut Builder, a: Value, to: Type) -> Value {
    let least = i64::MIN >> (64 - to.scalar.bits());
    let bottom = builder.number(builder.ty(a), least);
    let top = builder.unary(Unary::Neg, bottom);
    let is_above_bottom = builder.compare(Condition::Lt, bottom, a);
    let raised = builder.select(is_above_bottom, a, bottom);
    let (is_too_large, is_nan) = (builder.compare(Condition::Le, top, a), builder.compare(Condition::Unordered, a, a));
    // Out of range this is no value at all, but then it is not chosen.
    let truncated = builder.convert(to.scalar, raised);
    let (greatest, zero) = (builder.number(to, !least), builder.number(to, 0));
    let limited = builder.select(is_too_large, greatest, truncated);
    builder.select(is_nan, zero, limited)
}
