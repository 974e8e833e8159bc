//! The operands at which instructions are most likely to differ.

use crate::probes::Kind;

pub fn of(kind: Kind, is_thorough: bool) -> Vec<u64> {
    match kind {
        Kind::Pred => vec![0, 1],
        Kind::Count => vec![0, 1, 15, 31, 32, 33, 63, 64, 65, 255, 256, 1 << 31, u32::MAX.into()],
        Kind::B32 => integers(32, is_thorough),
        Kind::B64 => integers(64, is_thorough),
        Kind::F32 => {
            let own = [f32::MAX, f32::MIN_POSITIVE, 1.0 + f32::EPSILON, f32::NAN, -f32::NAN].map(f32::to_bits);
            let common = floats(is_thorough).into_iter().map(|value| (value as f32).to_bits());
            let subnormals_and_signalling_nan = [1, 0x807F_FFFF, 0x7F80_0001];
            common.chain(own).chain(subnormals_and_signalling_nan).map(u64::from).collect()
        }
        Kind::F64 => {
            let own = [f64::MAX, f64::MIN_POSITIVE, 1.0 + f64::EPSILON, f64::NAN, -f64::NAN];
            let subnormals_and_signalling_nan = [1, 0x800F_FFFF_FFFF_FFFF, 0x7FF0_0000_0000_0001];
            floats(is_thorough).into_iter().chain(own).map(f64::to_bits).chain(subnormals_and_signalling_nan).collect()
        }
    }
}

fn integers(bits: u32, is_thorough: bool) -> Vec<u64> {
    let sign = 1 << (bits - 1);
    let mut values = vec![0, 1, 7, u64::MAX, 7u64.wrapping_neg(), sign, sign - 1, 0x9E37_79B9_7F4A_7C15];
    if is_thorough {
        values.extend([2, 0x80, 0xFF, 0x8000, 0xFFFF, sign + 1]);
        // These lie halfway between two floats, or just past it.
        values.extend([(1 << 24) + 1, (1 << 24) + 3]);
        if bits == 64 {
            values.extend([1 << 31, 1 << 32, (1 << 53) + 1, (1 << 60) + (1 << 36) + 1]);
        }
    }
    values.into_iter().map(|value| value & u64::MAX >> (64 - bits)).collect()
}

fn floats(is_thorough: bool) -> Vec<f64> {
    let mut values = vec![0.0, -0.0, -1.0, 0.1, f64::NEG_INFINITY];
    if is_thorough {
        values.extend([0.5, -0.5, 1.5, 2.5, 3.0, f64::INFINITY, 1e-40, 1.0 + 2f64.powi(-24)]);
        values.extend([2f64.powi(31), -(2f64.powi(31)) - 1.0, 2f64.powi(63), -1e19]);
    }
    values
}
