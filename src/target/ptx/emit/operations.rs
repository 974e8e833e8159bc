//! The instructions. Every float operation names its rounding, which also forbids `ptxas` to fuse it.

use super::{POOL, SHARED, SHARED_WORDS, TABLES, Writer};
use crate::ir::{Argument, Binary, Cell, Condition, Element, Native, Op, Region, Scalar, Unary, Update, Value};
use crate::target::gpu::type_names::{atomic, number, stored};

const SHUFFLE: &str = "shfl.sync.down.b32";

impl Writer<'_> {
    pub(super) fn instruction(&mut self, value: Value) {
        let (op, args) = self.function.parts(value);
        let to = self.function.ty(value).scalar;
        let from = args.first().map_or(to, |&first| self.function.ty(first).scalar);
        let (ty, result, bits, width) = (number(from, "pred"), number(to, "pred"), self.bits(value), to.bits());
        let mut operands: Vec<String> = args.iter().map(|&arg| self.name(arg)).collect();
        let opcode = match op {
            Op::Argument(Argument::Parameter(position)) => {
                operands.push(format!("[param{position}]"));
                format!("ld.param.{bits}")
            }
            Op::Argument(Argument::Thread) => {
                for special in [Native::BlockInGrid, Native::BlockSize, Native::ThreadInBlock].map(special_register) {
                    operands.push(self.step(Scalar::I32, "mov.u32", special));
                }
                "mad.lo.s32".into()
            }
            Op::Unary(op @ (Unary::BitCount | Unary::LeadingZeros | Unary::TrailingZeros)) => {
                if op == Unary::TrailingZeros {
                    operands[0] = self.step(to, &format!("brev.{bits}"), &operands[0]);
                }
                let count = format!("{}.{bits}", if op == Unary::BitCount { "popc" } else { "clz" });
                operands[0] = self.step(Scalar::I32, &count, &operands[0]);
                if to == Scalar::I64 { "cvt.u64.u32" } else { "mov.b32" }.into()
            }
            // PTX's own `neg` and `abs` may leave the sign of a NaN as it was, and `Math.copySign` would show it.
            Op::Unary(op @ (Unary::Neg | Unary::Abs)) if to.is_float() => {
                let (sign, integer) = (1u64 << (width - 1), to.as_integer());
                let (change, mask) = if op == Unary::Neg { ("xor", sign) } else { ("and", sign - 1) };
                let raw = self.step(integer, &format!("mov.b{width}"), &operands[0]);
                operands[0] = self.step(integer, &format!("{change}.b{width}"), &format!("{raw}, 0x{mask:X}"));
                format!("mov.b{width}")
            }
            Op::Unary(Unary::Floor) => format!("cvt.rmi.{ty}.{ty}"),
            Op::Unary(Unary::Ceil) => format!("cvt.rpi.{ty}.{ty}"),
            Op::Unary(Unary::Rint) => format!("cvt.rni.{ty}.{ty}"),
            Op::Binary(shift @ (Binary::Shl | Binary::Shr | Binary::Ushr)) => {
                if to == Scalar::I64 && self.function.bits_of(args[1]).is_none() {
                    operands[1] = self.step(Scalar::I32, "cvt.u32.u64", &operands[1]);
                }
                let sign = if shift == Binary::Shr { 's' } else { 'u' };
                if shift == Binary::Shl { format!("shl.{bits}") } else { format!("shr.{sign}{width}") }
            }
            Op::Unary(Unary::Sqrt) | Op::Binary(_) | Op::Fma if to.is_float() => format!("{op}.rn.{ty}"),
            Op::Binary(Binary::Mul) => format!("mul.lo.{ty}"),
            Op::Binary(Binary::And | Binary::Or | Binary::Xor) => format!("{op}.{bits}"),
            Op::Binary(Binary::UnsignedMin) => format!("min.u{width}"),
            Op::Unary(_) | Op::Binary(_) => format!("{op}.{ty}"),
            Op::Native(Native::Neg) => format!("neg.{ty}"),
            Op::Native(Native::Abs) => format!("abs.{ty}"),
            Op::Native(Native::Min) => format!("min.{ty}"),
            Op::Native(Native::Max) => format!("max.{ty}"),
            Op::Native(Native::Truncate) => format!("cvt.rzi.{result}.{ty}"),
            Op::Native(Native::MulHigh) => format!("mul.hi.{ty}"),
            Op::Native(Native::Rotate) => {
                operands.insert(0, operands[0].clone());
                "shf.l.wrap.b32".into()
            }
            Op::Native(Native::Pooled) => {
                let (slot, _) = self.pool.insert_full(self.function.bits_of(args[0]).expect("it is a constant"));
                operands[0] = format!("[{POOL}+{}]", 8 * slot);
                "ld.const.f64".into()
            }
            Op::Native(Native::ReadUnsignedByte(region)) => {
                operands = vec![self.address(Element::I8, args)];
                format!("{}.u8", load(region))
            }
            Op::Native(op @ (Native::ThreadInBlock | Native::BlockInGrid | Native::BlockSize)) => {
                operands.push(special_register(op).into());
                "mov.u32".into()
            }
            Op::Native(Native::Dot4 { masks_left, masks_right }) => {
                let [left, right] = [masks_left, masks_right].map(|is_masked| if is_masked { "u32" } else { "s32" });
                format!("dp4a.{left}.{right}")
            }
            Op::Lane(lane) => {
                operands[0] = self.lanes[args[0]][lane as usize].clone();
                format!("mov.{bits}")
            }
            Op::Native(Native::WriteCell(cell)) => {
                let address = self.cell(cell, &operands[0]);
                return self.line(format!("st.shared.{} {address}, {}", self.bits(args[1]), operands[1]));
            }
            Op::Native(Native::Barrier) => return self.line("bar.sync 0".into()),
            Op::Native(Native::ReadCell(cell)) => {
                operands[0] = self.cell(cell, &operands[0]);
                format!("ld.shared.{bits}")
            }
            Op::Compare(Condition::Eq | Condition::Lt | Condition::Le) => format!("setp.{op}.{ty}"),
            Op::Compare(Condition::Unordered) => format!("setp.nan.{ty}"),
            Op::Compare(Condition::Below) => format!("setp.lt.u{}", from.bits()),
            Op::Select => {
                operands.rotate_left(1);
                format!("selp.{bits}")
            }
            Op::Convert => {
                let rounding = match (from.is_float(), to.is_float()) {
                    (true, false) => ".rzi",
                    (false, true) => ".rn",
                    (true, true) if to == Scalar::F32 => ".rn",
                    _ => "",
                };
                format!("cvt{rounding}.{result}.{ty}")
            }
            Op::Bitcast => format!("mov.b{width}"),
            Op::FromHalf => "cvt.f32.f16".into(),
            Op::ToHalf => {
                operands[0] = self.step(to, "cvt.rn.f16.f32", &operands[0]);
                "cvt.s32.s16".into()
            }
            Op::Offset(element) => {
                operands[1] = self.bytes(element, args[1]);
                "add.s64".into()
            }
            Op::Modify { element, update, orders } => {
                // PTX has the expected value first.
                let values = operands.split_off(2).into_iter().rev();
                operands = std::iter::once(self.address(element, args)).chain(values).collect();
                if orders {
                    self.line("fence.sc.gpu".into());
                }
                // PTX adds only unsigned longs.
                let (name, sign) = if update == Update::Add { ("add".into(), 'u') } else { atomic(update) };
                format!("atom{}.global.{name}.{sign}{width}", if orders { ".acquire.gpu" } else { "" })
            }
            Op::Read(element, region, _) => {
                operands = vec![self.address(element, args)];
                let vector = if self.function.ty(value).is_vector { ".v4" } else { "" };
                format!("{}{vector}.{}", load(region), stored(element))
            }
            Op::Write(element, ..) => {
                let address = self.address(element, args);
                return self.line(format!("st.global.{} {address}, {}", stored(element), operands[2]));
            }
            Op::Shuffle(distance) if width == 64 => {
                let halves = [(); 2].map(|()| self.new_register(Scalar::I32));
                let whole = self.step(to, &format!("mov.{bits}"), &operands[0]);
                self.line(format!("mov.b64 {{{}}}, {whole}", halves.join(", ")));
                let [low, high] = halves.map(|half| self.step(Scalar::I32, SHUFFLE, &shuffled(&half, distance)));
                operands[0] = format!("{{{}, {}}}", low, high);
                "mov.b64".into()
            }
            Op::Shuffle(distance) => {
                operands[0] = shuffled(&self.step(to, &format!("mov.{bits}"), &operands[0]), distance);
                SHUFFLE.into()
            }
            Op::FromWarps => {
                let thread = self.step(Scalar::I32, "mov.u32", "%tid.x");
                let lane = self.step(Scalar::I32, "and.b32", &format!("{thread}, 31"));
                let is_first = self.step(Scalar::Bool, "setp.eq.s32", &format!("{lane}, 0"));
                let own = self.shared_word("shr.u32", &format!("{thread}, 5"));
                self.line(format!("@{is_first} st.shared.{bits} {own}, {}", operands[0]));
                self.line("bar.sync 0".into());
                operands[0] = self.shared_word("and.b32", &format!("{thread}, {}", SHARED_WORDS - 1));
                format!("ld.shared.{bits}")
            }
            other => unreachable!("{other:?} has no place in a GPU kernel"),
        };
        self.line(format!("{opcode} {}, {}", self.name(value), operands.join(", ")))
    }

    /// Emits a step on the way to a value, and returns its register.
    fn step(&mut self, scalar: Scalar, opcode: &str, operands: &str) -> String {
        let register = self.new_register(scalar);
        self.line(format!("{opcode} {register}, {operands}"));
        register
    }

    /// The address of the word of shared memory whose number this step gives.
    fn shared_word(&mut self, opcode: &str, operands: &str) -> String {
        let (word, base) = (self.step(Scalar::I32, opcode, operands), self.step(Scalar::Ptr, "mov.u64", SHARED));
        let bytes = self.step(Scalar::I64, "mul.wide.s32", &format!("{word}, 8"));
        format!("[{}]", self.step(Scalar::Ptr, "add.s64", &format!("{base}, {bytes}")))
    }

    fn cell(&mut self, Cell { offset, stride }: Cell, row: &str) -> String {
        let base = self.step(Scalar::I32, "mov.u32", TABLES);
        format!("[{}+{offset}]", self.step(Scalar::I32, "mad.lo.s32", &format!("{row}, {stride}, {base}")))
    }

    /// The size of so many elements. `ptxas` fuses this with the addition that follows, but splits a `mad.wide`.
    fn bytes(&mut self, element: Element, count: Value) -> String {
        match self.function.integer_of(count) {
            Some(count) => (count * i64::from(element.bytes())).to_string(),
            None => self.step(Scalar::I64, "mul.wide.s32", &format!("{}, {}", self.name(count), element.bytes())),
        }
    }

    /// `args` begin with the pointer and the index.
    fn address(&mut self, element: Element, args: &[Value]) -> String {
        let (pointer, bytes) = (self.name(args[0]), self.bytes(element, args[1]));
        if bytes == "0" {
            return format!("[{pointer}]");
        }
        format!("[{}]", self.step(Scalar::Ptr, "add.s64", &format!("{pointer}, {bytes}")))
    }
}

fn special_register(place: Native) -> &'static str {
    match place {
        Native::BlockInGrid => "%ctaid.x",
        Native::BlockSize => "%ntid.x",
        _ => "%tid.x",
    }
}

fn load(region: Region) -> &'static str {
    if region == Region::Constant { "ld.global.nc" } else { "ld.global" }
}

/// The operands of a shuffle in which the whole warp takes part.
fn shuffled(register: &str, distance: i32) -> String {
    format!("{register}, {distance}, 31, 0xFFFFFFFF")
}
