//! The instructions. Float operations round as the module's header says, and a finalizer may not fuse them.

use super::Writer;
use crate::ir::{Argument, Binary, Condition, Element, Op, Scalar, Unary, Value};
use crate::target::gpu::type_names::{atomic, number, stored};

impl Writer<'_> {
    pub(super) fn instruction(&mut self, value: Value) {
        let (op, args) = self.function.parts(value);
        let to = self.function.ty(value).scalar;
        let from = args.first().map_or(to, |&first| self.function.ty(first).scalar);
        let (ty, result, width) = (number(from, "b1"), number(to, "b1"), to.bits());
        let mut operands: Vec<String> = args.iter().map(|&arg| self.operand(arg)).collect();
        let opcode = match op {
            Op::Argument(Argument::Parameter(position)) => {
                operands.push(format!("[%param{position}]"));
                format!("ld_kernarg_{ty}")
            }
            Op::Argument(Argument::Thread) => {
                operands.push("0".into());
                "workitemabsid_u32".into()
            }
            Op::Unary(op @ (Unary::BitCount | Unary::LeadingZeros | Unary::TrailingZeros)) => {
                let count = match op {
                    Unary::BitCount => format!("popcount_u32_b{width}"),
                    Unary::LeadingZeros => format!("firstbit_u32_u{width}"),
                    _ => format!("lastbit_u32_u{width}"),
                };
                // Where no bit is set, a search gives -1.
                let count = self.step(Scalar::I32, &count, &operands[0]);
                operands[0] = self.step(Scalar::I32, "min_u32", &format!("{count}, {width}"));
                if to == Scalar::I64 { "cvt_u64_u32" } else { "mov_b32" }.into()
            }
            Op::Binary(shift @ (Binary::Shl | Binary::Shr | Binary::Ushr)) => {
                if to == Scalar::I64 && self.function.bits_of(args[1]).is_none() {
                    operands[1] = self.step(Scalar::I32, "cvt_u32_u64", &operands[1]);
                }
                let sign = if shift == Binary::Shr { 's' } else { 'u' };
                format!("{}_{sign}{width}", if shift == Binary::Shl { "shl" } else { "shr" })
            }
            Op::Binary(Binary::And | Binary::Or | Binary::Xor) => format!("{op}_b{width}"),
            Op::Binary(Binary::UnsignedMin) => format!("min_u{width}"),
            Op::Unary(_) | Op::Binary(_) | Op::Fma => format!("{op}_{ty}"),
            Op::Compare(Condition::Eq | Condition::Lt | Condition::Le) => format!("cmp_{op}_b1_{ty}"),
            Op::Compare(Condition::Unordered) => format!("cmp_nan_b1_{ty}"),
            Op::Compare(Condition::Below) => format!("cmp_lt_b1_u{}", from.bits()),
            Op::Select => format!("cmov_b{width}"),
            Op::Convert if from.is_float() && !to.is_float() => format!("cvt_zeroi_{result}_{ty}"),
            Op::Convert => format!("cvt_{result}_{ty}"),
            Op::Bitcast => format!("mov_b{width}"),
            Op::Offset(element) => {
                operands = vec![self.offset(element, args, &operands)];
                "mad_s64".into()
            }
            Op::Modify { element, update, orders } => {
                // HSAIL has the expected value first.
                let values = operands.split_off(2).into_iter().rev();
                operands = std::iter::once(self.address(element, args, &operands)).chain(values).collect();
                let (name, sign) = atomic(update);
                format!("atomic_{name}_global_{}_system_{sign}{width}", if orders { "scar" } else { "rlx" })
            }
            Op::Read(element, ..) => {
                operands = vec![self.address(element, args, &operands)];
                format!("ld_global_align({})_{}", element.bytes(), stored(element))
            }
            Op::Write(element, ..) => {
                let (address, bytes) = (self.address(element, args, &operands), element.bytes());
                return self.line(format!("st_global_align({bytes})_{} {}, {address}", stored(element), operands[2]));
            }
            other => unreachable!("{other:?} has no place in a GPU kernel"),
        };
        self.define(self.place(value), &opcode, &operands.join(", "))
    }

    /// The operands of a `mad_s64` that gives an element's address. `args` begin with the pointer and the index.
    fn offset(&mut self, element: Element, args: &[Value], operands: &[String]) -> String {
        let index = match self.function.bits_of(args[1]) {
            Some(_) => operands[1].clone(),
            None => self.step(Scalar::I64, "cvt_s64_s32", &operands[1]),
        };
        format!("{index}, {}, {}", element.bytes(), operands[0])
    }

    fn address(&mut self, element: Element, args: &[Value], operands: &[String]) -> String {
        if let (None, Some(index)) = (self.function.bits_of(args[0]), self.function.integer_of(args[1])) {
            return format!("[{}{:+}]", operands[0], index * i64::from(element.bytes()));
        }
        let offset = self.offset(element, args, operands);
        format!("[{}]", self.step(Scalar::Ptr, "mad_s64", &offset))
    }
}
