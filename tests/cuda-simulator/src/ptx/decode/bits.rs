//! Logic, shifts and bit fields. A shift's count is clamped to the width, never masked.

use super::*;
use crate::ptx::tokens::Literal;
use Type::{B32, U32};

impl Instruction<'_, '_, '_> {
    pub(super) fn bits(&mut self) -> Parsed {
        let (name, ty) = (self.name, self.ty()?);
        macro_rules! logic {
            ($($closure:tt)*) => { typed!(ty, [Pred bool, B16 u16, B32 u32, B64 u64], $($closure)*) };
        }
        let (compute, result, sources): (_, _, &[Type]) = match name {
            "and" => (logic!(|a, b| a & b), ty, &[ty, ty]),
            "or" => (logic!(|a, b| a | b), ty, &[ty, ty]),
            "xor" => (logic!(|a, b| a ^ b), ty, &[ty, ty]),
            "not" => (logic!(|a| !a), ty, &[ty]),
            "cnot" => (typed!(ty, [B16 u16, B32 u32, B64 u64], |a| a == 0), ty, &[ty]),
            "shl" => (typed!(ty, [B16 u16, B32 u32, B64 u64], |a, count: u32| a.unbounded_shl(count)), ty, &[ty, U32]),
            "shr" if ty.is_bits() => {
                (typed!(ty, [B16 u16, B32 u32, B64 u64], |a, count: u32| a.unbounded_shr(count)), ty, &[ty, U32])
            }
            "shr" => (typed!(ty, Integers, |a, count: u32| a.unbounded_shr(count)), ty, &[ty, U32]),
            "popc" => (typed!(ty, BitWords, |a| a.count_ones()), U32, &[ty]),
            "clz" => (typed!(ty, BitWords, |a| a.leading_zeros()), U32, &[ty]),
            "brev" => (typed!(ty, BitWords, |a| a.reverse_bits()), ty, &[ty]),
            "bfind" if self.flag("shiftamt") => {
                (typed!(ty, Words, |a| highest_bit(a.into()).map_or(u32::MAX, |bit| T::BITS - 1 - bit)), U32, &[ty])
            }
            "bfind" => (typed!(ty, Words, |a| highest_bit(a.into()).unwrap_or(u32::MAX)), U32, &[ty]),
            _ => {
                let extract = typed!(ty, Words, |a, start: u8, length: u8| {
                    let spare = T::BITS.saturating_sub(length.into());
                    a.unbounded_shr(start.into()).unbounded_shl(spare).unbounded_shr(spare)
                });
                (extract, ty, &[ty, U32, U32])
            }
        };
        self.simple(compute?, result, sources)
    }

    pub(super) fn insert_field(&mut self) -> Parsed {
        let ty = self.ty()?;
        let compute = typed!(ty, BitWords, |field, base, place: u16| {
            let [start, length] = place.to_le_bytes().map(u32::from);
            let mask = (!T::MAX.unbounded_shl(length)).unbounded_shl(start);
            base & !mask | field.unbounded_shl(start) & mask
        })?;
        let sources = self.sources(&[ty, ty, U32, U32])?;
        let place = self.body.step(|start, length, _| start & 0xFF | length << 8, &sources[2..]);
        self.finish(compute, ty, &[sources[0], sources[1], place])
    }

    pub(super) fn funnel_shift(&mut self) -> Parsed {
        let (ty, direction, mode) = (self.ty()?, self.required(&["l", "r"])?, self.required(&["clamp", "wrap"])?);
        let compute = match (direction, mode) {
            ("l", "wrap") => typed!(ty, [B32 u32], |low, high, count| join(low, high) << (count % 32) >> 32),
            ("l", _) => typed!(ty, [B32 u32], |low, high, count| join(low, high) << count.min(32) >> 32),
            (_, "wrap") => typed!(ty, [B32 u32], |low, high, count| join(low, high) >> (count % 32)),
            _ => typed!(ty, [B32 u32], |low, high, count| join(low, high) >> count.min(32)),
        }?;
        self.simple(compute, ty, &[ty, ty, U32])
    }

    pub(super) fn permute(&mut self) -> Parsed {
        let compute = typed!(self.ty()?, [B32 u32], |low, high, selectors| {
            let bytes = join(low, high).to_le_bytes();
            u32::from_le_bytes([0, 4, 8, 12].map(|shift| {
                let (byte, spreads_sign) = (bytes[(selectors >> shift) as usize % 8], selectors >> shift & 8 != 0);
                if spreads_sign { (byte as i8 >> 7) as u8 } else { byte }
            }))
        })?;
        self.simple(compute, B32, &[B32; 3])
    }

    pub(super) fn look_up_logic(&mut self) -> Parsed {
        let compute = typed!(self.ty()?, [B32 u32], |a, b, rest: u64| {
            let (c, table) = (rest as u32, rest >> 32);
            let term = |row: u32, bit: u32, input: u32| if row & bit == 0 { !input } else { input };
            let rows = (0..8).filter(|row| table >> row & 1 == 1);
            rows.fold(0, |result, row| result | term(row, 4, a) & term(row, 2, b) & term(row, 1, c))
        })?;
        if !matches!(self.operands.last(), Some(Operand::Literal(Literal::Integer(0..=255)))) {
            return Err("arguments mismatch: the table must be a literal byte".into());
        }
        let sources = self.sources(&[B32; 4])?;
        let rest = self.body.step(|c, table, _| join(c as u32, table as u32), &sources[2..]);
        self.finish(compute, B32, &[sources[0], sources[1], rest])
    }
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The highest that differs from the sign.
fn highest_bit(value: i128) -> Option<u32> {
    (value ^ value >> 127).checked_ilog2()
}
