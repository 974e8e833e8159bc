//! Emits the operations that do not touch memory, as one LLVM instruction each.

use std::fmt::{self, Write};

use super::{Writer, lane_list};
use crate::ir::{Binary, Condition, Op, Scalar, Type, Unary, Value};

impl Writer<'_> {
    pub(super) fn instruction(&mut self, value: Value) -> fmt::Result {
        let (op, args) = self.function.parts(value);
        let ty = self.function.ty(value);
        let expression = match (op, args) {
            (Op::Iota | Op::Argument(_), _) => return Ok(()),
            (Op::Set(variable), &[new]) => return writeln!(self.text, "  store {}, ptr %{variable}", self.typed(new)),
            (Op::Write(element, region, layout), _) => return self.write_memory(element, region, layout, args),
            (Op::Transpose(element), [target, rows @ ..]) => return self.transpose(element, *target, rows),
            (Op::WritePieces(element), [vector, pieces @ ..]) => return self.write_pieces(element, *vector, pieces),
            (Op::Weave(element), [pointer, vectors @ ..]) => return self.weave(element, *pointer, vectors),
            (Op::Dot { left, right, masks_left, masks_right }, _) => {
                self.dot([(left, masks_left), (right, masks_right)], args)
            }
            (Op::ReadPieces(element), _) => self.read_pieces(element, args),
            (Op::Prefetch(level), &[line]) => {
                let (line, locality) = (self.typed(line), 4 - level);
                return writeln!(self.text, "  call void @llvm.prefetch({line}, i32 0, i32 {locality}, i32 1)");
            }
            (Op::Fence { is_full }, _) => {
                // A fence orders only atomic accesses, and a gather cannot be one. LLVM would sink a plain load past
                // it, but not past assembly that may write memory.
                let order = if is_full { "seq_cst" } else { "acq_rel" };
                return writeln!(self.text, "  fence {order}\n  call void asm sideeffect \"\", \"~{{memory}}\"()");
            }
            (Op::Lane(number), &[a]) => format!("extractelement {}, i32 {number}", self.typed(a)),
            (Op::Read(element, region, layout), _) => self.read_memory(element, region, layout, ty, args),
            (Op::Modify { element, update, orders }, _) => self.modify(element, update, orders, args),
            (Op::Reduce(Binary::Add), _) => self.call("vector.reduce.add", ty, args, ""),
            (Op::Reduce(Binary::Min), _) => self.call("vector.reduce.smin", ty, args, ""),
            (Op::Reduce(Binary::Max), _) => self.call("vector.reduce.smax", ty, args, ""),
            (Op::Call, [callee, rest @ ..]) => {
                format!("call i64 {}({}) cold nounwind", self.name(*callee), self.list(rest))
            }
            (Op::CallRoutine(routine), _) => {
                let ignored = if routine.is_jni { "ptr null, ptr null, " } else { "" };
                let callee = format!("inttoptr (i64 {} to ptr)", routine.address);
                format!("call double {callee}({ignored}{}) nounwind willreturn memory(none)", self.list(args))
            }
            (Op::Get(variable), _) => format!("load {}, ptr %{variable}", self.ty(ty)),
            (Op::Offset(element), &[base, count]) => {
                format!("getelementptr {}, {}, {}", self.element_type(element), self.typed(base), self.typed(count))
            }
            (Op::Unary(op), &[a]) => self.unary(op, ty, a),
            (Op::Binary(op), &[a, b]) => self.binary(op, ty, a, b),
            (Op::Fma, _) => self.call("fma", ty, args, ""),
            (Op::Compare(condition), &[a, b]) => self.compare(condition, ty, a, b),
            (Op::Select, &[choice, a, b]) => format!("select {}, {}", self.predicate(choice), self.list(&[a, b])),
            (Op::Bitcast, &[a]) => {
                let cast = match (self.function.ty(a).scalar, ty.scalar) {
                    (Scalar::Ptr, _) => "ptrtoint",
                    (_, Scalar::Ptr) => "inttoptr",
                    _ => "bitcast",
                };
                format!("{cast} {} to {}", self.typed(a), self.ty(ty))
            }
            (Op::Convert, &[a]) => {
                format!("{} {} to {}", conversion(self.function.ty(a).scalar, ty.scalar), self.typed(a), self.ty(ty))
            }
            (op @ (Op::FromHalf | Op::ToHalf), &[a]) => self.convert_half(op, ty, a),
            (Op::Splat, &[a]) => self.splat(ty, a),
            (Op::Unzip { span, unit, first }, &[a, b]) => {
                let lanes = self.function.lanes;
                let pick = |lane: u32| {
                    let offset = (lane % span / unit * 2 + first) * unit + lane % unit;
                    (offset / span * lanes + lane / span * span + offset % span) as i32
                };
                let picks = lane_list((0..lanes).map(pick).collect());
                format!("shufflevector {}, {}, {} {picks}", self.typed(a), self.typed(b), self.vector_of("i32"))
            }
            (Op::Any, &[mask]) => self.any(mask),
            (Op::MaskToBits, &[mask]) => {
                let (predicate, word) = (self.predicate(mask), format!("i{}", self.function.lanes));
                let bits = self.step(&word, format!("bitcast {predicate} to {word}"));
                format!("{} {bits} to i64", if word == "i64" { "bitcast" } else { "zext" })
            }
            // Without mask registers, LLVM would move the bits one by one.
            (Op::BitsToMask, &[bits]) if self.options.mask_bits >= self.function.lanes.max(2) => {
                let (lane, vector) = (self.lane_type(ty), self.ty(ty));
                let cast = if lane == "i64" { "bitcast" } else { "trunc" };
                let word = self.step(&lane, format!("{cast} {} to {lane}", self.typed(bits)));
                let first = self.step(&vector, format!("insertelement {vector} poison, {word}, i32 0"));
                let all = self.shuffle(&lane, [&first; 2], vec![0; self.function.lanes as usize]);
                let own =
                    Vec::from_iter((0..self.function.lanes).map(|position| format!("{lane} {}", 1u64 << position)))
                        .join(", ");
                let kept = self.step(&vector, format!("and {all}, <{own}>"));
                let lanes = self.step(&self.vector_of("i1"), format!("icmp eq {kept}, <{own}>"));
                self.widen_predicate(&lanes, ty)
            }
            (Op::BitsToMask, &[bits]) => {
                let (word, predicate) = (format!("i{}", self.function.lanes), self.vector_of("i1"));
                let cast = if word == "i64" { "bitcast" } else { "trunc" };
                let bits = self.step(&word, format!("{cast} {} to {word}", self.typed(bits)));
                let lanes = self.step(&predicate, format!("bitcast {bits} to {predicate}"));
                self.widen_predicate(&lanes, ty)
            }
            _ => unreachable!("{op:?} has no place in a CPU kernel"),
        };
        self.define(value, expression)
    }

    fn call(&self, intrinsic: &str, ty: Type, args: &[Value], flags: &str) -> String {
        format!("call {} @llvm.{intrinsic}({}{flags})", self.ty(ty), self.list(args))
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.typed(value)).collect::<Vec<_>>().join(", ")
    }

    fn unary(&self, op: Unary, ty: Type, a: Value) -> String {
        const NO_POISON: &str = ", i1 false";
        let (intrinsic, flags) = match op {
            Unary::Not if ty.is_vector => return format!("xor {}, splat ({} -1)", self.typed(a), self.lane_type(ty)),
            Unary::Not => return format!("xor {}, true", self.typed(a)),
            Unary::Neg => return format!("fneg {}", self.typed(a)),
            Unary::Abs if ty.scalar.is_float() => ("fabs", ""),
            Unary::Abs => ("abs", NO_POISON),
            Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint => (&*Op::Unary(op).to_string(), ""),
            Unary::BitCount => ("ctpop", ""),
            Unary::LeadingZeros => ("ctlz", NO_POISON),
            Unary::TrailingZeros => ("cttz", NO_POISON),
        };
        self.call(intrinsic, ty, &[a], flags)
    }

    /// No flag lets LLVM assume that integers do not wrap, or fuse or reorder floats.
    fn binary(&self, op: Binary, ty: Type, a: Value, b: Value) -> String {
        let name = match (op, ty.scalar.is_float()) {
            (Binary::Min, _) => return self.call("smin", ty, &[a, b], ""),
            (Binary::Max, _) => return self.call("smax", ty, &[a, b], ""),
            (Binary::UnsignedMin, _) => return self.call("umin", ty, &[a, b], ""),
            (_, true) => &format!("f{}", Op::Binary(op)),
            (Binary::Div, _) => "sdiv",
            (Binary::Shr, _) => "ashr",
            (Binary::Ushr, _) => "lshr",
            _ => &Op::Binary(op).to_string(),
        };
        format!("{name} {}, {}", self.typed(a), self.name(b))
    }

    fn compare(&mut self, condition: Condition, ty: Type, a: Value, b: Value) -> String {
        let test = match (condition, self.function.ty(a).scalar.is_float()) {
            (Condition::Eq, true) => "fcmp oeq",
            (Condition::Lt, true) => "fcmp olt",
            (Condition::Le, _) => "fcmp ole",
            (Condition::Unordered, _) => "fcmp uno",
            (Condition::Eq, _) => "icmp eq",
            (Condition::Lt, _) => "icmp slt",
            (Condition::Below, _) => "icmp ult",
        };
        let comparison = format!("{test} {}, {}", self.typed(a), self.name(b));
        if !ty.is_vector {
            return comparison;
        }
        let lanes = self.step(&self.vector_of("i1"), comparison);
        self.widen_predicate(&lanes, ty)
    }

    /// A wide mask is folded to one register, whose signs are tested at once. LLVM would fold it down to one lane.
    fn any(&mut self, mask: Value) -> String {
        const TESTED_BITS: u32 = 256;
        let (lane, mut lanes) = (self.lane_type(self.function.ty(mask)), self.function.lanes as i32);
        let mut union = self.typed(mask);
        while lanes as u32 * self.options.mask_bits > TESTED_BITS {
            lanes /= 2;
            let [low, high] =
                [0, lanes].map(|first| self.shuffle(&lane, [&union; 2], (first..first + lanes).collect()));
            let (ty, name) = high.rsplit_once(' ').expect("a step has a type and a name");
            union = self.step(ty, format!("or {low}, {name}"));
        }
        let signs = self.step(&format!("<{lanes} x i1>"), format!("icmp slt {union}, zeroinitializer"));
        let bits = self.step(&format!("i{lanes}"), format!("bitcast {signs} to i{lanes}"));
        format!("icmp ne {bits}, 0")
    }

    fn convert_half(&mut self, op: Op, ty: Type, a: Value) -> String {
        let (steps, widen) = match op {
            Op::FromHalf => ([("trunc", "i16"), ("bitcast", "half")], "fpext"),
            _ => ([("fptrunc", "half"), ("bitcast", "i16")], "sext"),
        };
        let mut value = self.typed(a);
        for (cast, lane) in steps {
            let to = if ty.is_vector { self.vector_of(lane) } else { lane.into() };
            value = self.step(&to, format!("{cast} {value} to {to}"));
        }
        format!("{widen} {value} to {}", self.ty(ty))
    }

    fn splat(&mut self, ty: Type, a: Value) -> String {
        let (vector, lane) = (self.ty(ty), self.lane_type(ty));
        let mut scalar = self.typed(a);
        if ty.scalar == Scalar::Bool {
            scalar = self.step(&lane, format!("select {scalar}, {lane} -1, {lane} 0"));
        }
        let first = self.step(&vector, format!("insertelement {vector} poison, {scalar}, i32 0"));
        format!("shufflevector {first}, {vector} poison, {} zeroinitializer", self.vector_of("i32"))
    }
}

fn conversion(from: Scalar, to: Scalar) -> &'static str {
    match (from.is_float(), to.is_float(), to.bits() > from.bits()) {
        (true, true, true) => "fpext",
        (true, true, false) => "fptrunc",
        (true, false, _) => "fptosi",
        (false, true, _) => "sitofp",
        (false, false, true) => "sext",
        (false, false, false) => "trunc",
    }
}
