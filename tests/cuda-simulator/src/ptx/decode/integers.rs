//! Integer arithmetic. It wraps unless it says `.sat`.

use super::*;

impl Instruction<'_, '_, '_> {
    pub(super) fn add_or_subtract(&mut self) -> Parsed {
        let (ty, adds) = (self.ty()?, self.name.starts_with("add"));
        if self.name.ends_with('c') || self.modifiers.contains(&"cc") {
            let sources = self.sources(&[ty, ty])?;
            return self.with_carry(adds, ty, sources[0], sources[1]);
        }
        let compute = match (adds, self.flag("sat")) {
            (true, false) => typed!(ty, Integers, |a, b| a.wrapping_add(b)),
            (false, false) => typed!(ty, Integers, |a, b| a.wrapping_sub(b)),
            (true, true) => typed!(ty, [S32 i32], |a, b| a.saturating_add(b)),
            (false, true) => typed!(ty, [S32 i32], |a, b| a.saturating_sub(b)),
        }?;
        self.simple(compute, ty, &[ty, ty])
    }

    /// A name that ends in `c` reads the carry flag, and `.cc` writes it.
    fn with_carry(&mut self, adds: bool, ty: Type, a: Slot, b: Slot) -> Parsed {
        macro_rules! unsigned {
            ($($closure:tt)*) => { typed!(ty, [U32 u32, S32 u32, U64 u64, S64 u64], $($closure)*)? };
        }
        let (result, carry_out) = if adds {
            (
                unsigned!(|a, b, carry: bool| a.wrapping_add(b).wrapping_add(carry.into())),
                unsigned!(|a, b, carry: bool| a.checked_add(b).and_then(|it| it.checked_add(carry.into())).is_none()),
            )
        } else {
            (
                unsigned!(|a, b, carry: bool| a.wrapping_sub(b).wrapping_sub(carry.into())),
                unsigned!(|a, b, carry: bool| a.checked_sub(b).and_then(|it| it.checked_sub(carry.into())).is_none()),
            )
        };
        let flag = self.body.carry;
        let carry_in = if self.name.ends_with('c') { flag } else { self.body.constant(0) };
        let result = self.body.step(result, &[a, b, carry_in]);
        if self.flag("cc") {
            self.body.compute(carry_out, flag, &[a, b, carry_in]);
        }
        self.finish(COPY, ty, &[result])
    }

    pub(super) fn multiply(&mut self) -> Parsed {
        let (ty, half) = (self.ty()?, self.required(&["lo", "hi", "wide"])?);
        let result = match (half, ty) {
            ("wide", Type::U16) => Type::U32,
            ("wide", Type::S16) => Type::S32,
            ("wide", Type::U32) => Type::U64,
            ("wide", Type::S32) => Type::S64,
            _ => ty,
        };
        // Each of these adds its third operand, which is zero for `mul`.
        let compute = match (half, self.name.ends_with("24")) {
            ("lo", false) => typed!(ty, Integers, |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
            ("hi", false) => typed!(ty, Integers, |a, b, c| {
                ((i128::from(a).wrapping_mul(b.into()) >> T::BITS) as T).wrapping_add(c)
            }),
            (_, false) => typed!(ty, [U16 u16, S16 i16, U32 u32, S32 i32], |a, b, c: i64| {
                i64::from(a).wrapping_mul(b.into()).wrapping_add(c)
            }),
            ("lo", true) => typed!(ty, [U32 u32, S32 i32], |a, b, c| {
                (a << 8 >> 8).wrapping_mul(b << 8 >> 8).wrapping_add(c)
            }),
            ("hi", true) => typed!(ty, [U32 u32, S32 i32], |a, b, c| {
                (((i64::from(a << 8 >> 8) * i64::from(b << 8 >> 8)) >> 16) as T).wrapping_add(c)
            }),
            _ => Err("unexpected modifier '.wide'".into()),
        }?;
        let zero = self.body.constant(0);
        if self.name.starts_with("mul") {
            let sources = self.sources(&[ty, ty])?;
            return self.finish(compute, result, &[sources[0], sources[1], zero]);
        }
        let sources = self.sources(&[ty, ty, result])?;
        if half != "wide" && (self.name == "madc" || self.modifiers.contains(&"cc")) {
            let product = self.body.step(compute, &[sources[0], sources[1], zero]);
            return self.with_carry(true, ty, product, sources[2]);
        }
        self.finish(compute, result, &sources)
    }

    /// Each of the two types says whether its operand's bytes have a sign.
    pub(super) fn dot_product(&mut self) -> Parsed {
        let signs = [self.ty()?, self.ty()?];
        let compute = match signs {
            [Type::S32, Type::S32] => typed!(Type::U32, [U32 u32], |a, b, c| dot_bytes([true, true], a, b, c)),
            [Type::S32, Type::U32] => typed!(Type::U32, [U32 u32], |a, b, c| dot_bytes([true, false], a, b, c)),
            [Type::U32, Type::S32] => typed!(Type::U32, [U32 u32], |a, b, c| dot_bytes([false, true], a, b, c)),
            [Type::U32, Type::U32] => typed!(Type::U32, [U32 u32], |a, b, c| dot_bytes([false, false], a, b, c)),
            _ => Err("dp4a takes two types of 32 bits".into()),
        }?;
        self.simple(compute, Type::U32, &[Type::U32; 3])
    }

    pub(super) fn integer(&mut self) -> Parsed {
        let ty = self.ty()?;
        // Division by zero does not trap, and its result is unspecified.
        let (compute, arity) = match self.name {
            "div" => (typed!(ty, Integers, |a, b| if b == 0 { !0 } else { a.wrapping_div(b) }), 2),
            "rem" => (typed!(ty, Integers, |a, b| if b == 0 { !0 } else { a.wrapping_rem(b) }), 2),
            "min" => (typed!(ty, Integers, |a, b| a.min(b)), 2),
            "max" => (typed!(ty, Integers, |a, b| a.max(b)), 2),
            "abs" => (typed!(ty, Signed, |a| a.wrapping_abs()), 1),
            "neg" => (typed!(ty, Signed, |a| a.wrapping_neg()), 1),
            _ => (typed!(ty, Integers, |a, b, c| c.wrapping_add(a.abs_diff(b) as T)), 3),
        };
        self.simple(compute?, ty, &[ty; 3][..arity])
    }
}

fn dot_bytes(are_signed: [bool; 2], a: u32, b: u32, sum: u32) -> u32 {
    let widen = |byte: u8, is_signed: bool| if is_signed { i32::from(byte as i8) } else { byte.into() };
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs.fold(sum, |sum, (a, b)| sum.wrapping_add_signed(widen(a, are_signed[0]) * widen(b, are_signed[1])))
}
