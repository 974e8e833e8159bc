//! Instruction selection for NVIDIA: chooses the GPU's own instructions and operands where they give Java's result in
//! fewer steps, and `ptxas` would miss that.
//!
//! [`select_instructions`] runs before `lower`, which would spell the same operations out. [`select_operands`] runs
//! last, since it hides constants and negations from other passes.
//!
//! ```text
//! y = or (shl x, 5), (ushr x, 27)   =>   y = rotate x, 5
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::ir::{Binary, Builder, Condition, Element, Flow, Function, Inst, Native, Op, Scalar, Unary, Value};
use crate::opt::rewrite::{Rewriter, copy, rewrite};

/// A module with more than 64 KiB of constants does not load.
const MAX_POOLED: usize = 4096;

pub fn select_instructions(function: &mut Function) {
    rewrite(function, &Flow::of(function), &mut Operations);
}

pub fn select_operands(function: &mut Function) {
    let flow = Flow::of(function);
    read_unsigned_bytes(function, &flow);
    rewrite(function, &flow, &mut Operands::default());
}

struct Operations;

impl Rewriter for Operations {
    fn replace(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Value> {
        let (ty, scalar) = (inst.ty, inst.ty.scalar);
        Some(match (inst.op, &inst.args[..]) {
            // Against a constant, `lower` needs only a comparison and a choice.
            (Op::Binary(op @ (Binary::Min | Binary::Max)), args @ &[a, b])
                if scalar.is_float() && args.iter().all(|&arg| builder.function.bits_of(arg).is_none()) =>
            {
                let native = if op == Binary::Min { Native::Min } else { Native::Max };
                let (number, nan) = (builder.push(Op::Native(native), ty, args), builder.binary(Binary::Add, a, b));
                let has_nan = builder.compare(Condition::Unordered, a, b);
                builder.select(has_nan, nan, number)
            }
            (Op::Convert, &[a]) if scalar.is_integer() && builder.ty(a).scalar.is_float() => {
                let truncated = builder.push(Op::Native(Native::Truncate), ty, &[a]);
                if (builder.ty(a).scalar, scalar) == (Scalar::F32, Scalar::I32) {
                    return Some(truncated);
                }
                let (is_nan, zero) = (builder.compare(Condition::Unordered, a, a), builder.number(ty, 0));
                builder.select(is_nan, zero, truncated)
            }
            (Op::Binary(Binary::Or), &[a, b]) if scalar == Scalar::I32 => {
                let args = rotation(builder.function, a, b).or_else(|| rotation(builder.function, b, a));
                let Some(args) = args else { return copy(builder, inst) };
                builder.push(Op::Native(Native::Rotate), ty, &args)
            }
            _ => return copy(builder, inst),
        })
    }
}

/// The bits and the distance, if `left | right` is a rotation: if the shifts' counts add up to a multiple of 32.
fn rotation(function: &Function, left: Value, right: Value) -> Option<[Value; 2]> {
    let (Op::Binary(Binary::Shl), &[bits, up]) = function.parts(left) else { return None };
    let (Op::Binary(Binary::Ushr), &[same, down]) = function.parts(right) else { return None };
    let negates = |count: Value, other: Value| {
        matches!(function.parts(count), (Op::Binary(Binary::Sub), &[whole, part])
            if part == other && function.integer_of(whole).is_some_and(|whole| whole % 32 == 0))
    };
    let add_up = function.integer_of(up).zip(function.integer_of(down)).is_some_and(|(up, down)| (up + down) % 32 == 0);
    (bits == same && (add_up || negates(up, down) || negates(down, up))).then_some([bits, up])
}

/// A byte that is only ever masked needs no sign, and `ptxas` then drops a mask of 0xff.
fn read_unsigned_bytes(function: &mut Function, flow: &Flow) {
    let mut needs_sign: SecondaryMap<Value, bool> = SecondaryMap::new();
    let is_byte_mask = |mask: Value| function.bits_of(mask).is_some_and(|bits| bits <= 0xff);
    for inst in flow.insts(function) {
        match function.parts(inst) {
            (Op::Binary(Binary::And), &[_, mask]) if is_byte_mask(mask) => {}
            (_, args) => args.iter().for_each(|&arg| needs_sign[arg] = true),
        }
    }
    flow.order.iter().flat_map(|&block| function.blocks[block].terminator.uses()).for_each(|it| needs_sign[it] = true);
    for inst in flow.insts(function).filter(|&inst| !needs_sign[inst]).collect::<Vec<_>>() {
        if let Op::Read(Element::I8, region, _) = function.values[inst].op {
            function.values[inst].op = Op::Native(Native::ReadUnsignedByte(region));
        }
    }
}

#[derive(Default)]
struct Operands {
    pooled: FxHashSet<u64>,
}

impl Operands {
    /// An instruction holds the upper half of a double. One with a lower half takes two moves, or one load.
    fn pools(&mut self, function: &Function, value: Value) -> bool {
        let long = function.bits_of(value).filter(|&bits| function.ty(value).scalar == Scalar::F64 && bits as u32 != 0);
        self.pooled.extend(long.filter(|_| self.pooled.len() < MAX_POOLED));
        long.is_some_and(|bits| self.pooled.contains(&bits))
    }
}

impl Rewriter for Operands {
    /// Arithmetic does not keep the sign of a NaN, so its operands can be negated in the way that costs nothing.
    fn replace(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Value> {
        let mut inst = inst.clone();
        let may_pool = match inst.op {
            Op::Binary(Binary::Add | Binary::Sub | Binary::Mul) | Op::Fma | Op::Compare(_) => true,
            // `ptxas` works out a constant divisor's reciprocal.
            Op::Binary(Binary::Div) | Op::Unary(Unary::Sqrt) | Op::Native(Native::Truncate) => false,
            _ => return copy(builder, &inst),
        };
        for arg in &mut inst.args {
            *arg = match may_pool && self.pools(builder.function, *arg) {
                true => builder.push(Op::Native(Native::Pooled), Scalar::F64, &[*arg]),
                false => with_native_signs(builder, *arg),
            };
        }
        copy(builder, &inst)
    }
}

fn with_native_signs(builder: &mut Builder, value: Value) -> Value {
    let (ty, mut signs, mut source) = (builder.ty(value), Vec::new(), value);
    while let (Op::Unary(op @ (Unary::Neg | Unary::Abs)), &[operand]) = builder.function.parts(source)
        && ty.scalar.is_float()
        && signs.len() < 2
    {
        signs.push(if op == Unary::Neg { Native::Neg } else { Native::Abs });
        source = operand;
    }
    signs.into_iter().rev().fold(source, |value, sign| builder.push(Op::Native(sign), ty, &[value]))
}
