//! An index as a sum of multiples, so that two indices can be seen to differ by a constant.

use std::collections::BTreeMap;

use crate::ir::{Binary, Function, Op, Value};

/// How many values are examined for one index. The rest stay whole, as terms.
const MAX_STEPS: u32 = 40;

/// All of it wraps as ints do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    /// The factor of each value, which is not zero.
    pub terms: BTreeMap<Value, i32>,
    pub constant: i32,
}

impl Sum {
    pub fn of(function: &Function, int: Value) -> Sum {
        let mut sum = Sum::default();
        sum.add(function, int, 1, &mut { MAX_STEPS });
        sum.terms.retain(|_, factor| *factor != 0);
        sum
    }

    /// How far this lies past another, if that is a constant.
    pub fn beyond(&self, other: &Sum) -> Option<i32> {
        (self.terms == other.terms).then(|| self.constant.wrapping_sub(other.constant))
    }

    fn add(&mut self, function: &Function, int: Value, factor: i32, steps: &mut u32) {
        *steps = steps.saturating_sub(1);
        let constant = |value| function.integer_of(value).map(|constant| constant as i32);
        match function.parts(int) {
            (Op::Const(bits), _) => self.constant = self.constant.wrapping_add(factor.wrapping_mul(bits as i32)),
            (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[a, b]) if *steps > 0 => {
                self.add(function, a, factor, steps);
                self.add(function, b, if op == Binary::Add { factor } else { factor.wrapping_neg() }, steps);
            }
            (Op::Binary(op @ (Binary::Mul | Binary::Shl)), &[a, b]) if *steps > 0 && constant(b).is_some() => {
                let by = constant(b).map_or(0, |b| if op == Binary::Mul { b } else { 1i32.wrapping_shl(b as u32) });
                self.add(function, a, factor.wrapping_mul(by), steps);
            }
            _ => {
                let known = self.terms.entry(int).or_default();
                *known = known.wrapping_add(factor);
            }
        }
    }
}
