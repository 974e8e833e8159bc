//! An int that is the same for all of a launch's items, in a form that the launcher can work out.

use std::collections::BTreeMap;

/// Repeated multiplication would otherwise grow an offset without bound.
const MAX_TERMS: usize = 8;
const MAX_FACTORS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Factor {
    /// An input that is an int.
    Input(u32),
    /// Of an input that is an array, and 0 if it is null.
    Length(u32),
}

/// A polynomial. Sums and products of ints wrap alike in any order, so it has the very value that the kernel computes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Offset {
    /// Each product's factors in order, and its coefficient, which is not zero.
    terms: BTreeMap<Vec<Factor>, i32>,
}

impl From<i32> for Offset {
    fn from(constant: i32) -> Offset {
        Offset { terms: (constant != 0).then_some((Vec::new(), constant)).into_iter().collect() }
    }
}

impl From<Factor> for Offset {
    fn from(factor: Factor) -> Offset {
        Offset { terms: [(vec![factor], 1)].into() }
    }
}

impl Offset {
    pub fn as_constant(&self) -> Option<i32> {
        self.terms.keys().all(Vec::is_empty).then(|| self.terms.values().sum())
    }

    /// `None` if the result is too large to keep, as for [`Offset::times`].
    pub fn plus(&self, other: &Offset) -> Option<Offset> {
        Offset::sum(self.terms.clone().into_iter().chain(other.terms.clone()))
    }

    pub fn times(&self, other: &Offset) -> Option<Offset> {
        Offset::sum(self.terms.iter().flat_map(|(left, &a)| {
            other.terms.iter().map(move |(right, &b)| ([&left[..], right].concat(), a.wrapping_mul(b)))
        }))
    }

    pub fn evaluate(&self, value_of: impl Fn(Factor) -> i32) -> i32 {
        let product = |(factors, &coefficient): (&Vec<Factor>, &i32)| {
            factors.iter().map(|&factor| value_of(factor)).fold(coefficient, i32::wrapping_mul)
        };
        self.terms.iter().map(product).fold(0, i32::wrapping_add)
    }

    fn sum(products: impl Iterator<Item = (Vec<Factor>, i32)>) -> Option<Offset> {
        let mut terms: BTreeMap<Vec<Factor>, i32> = BTreeMap::new();
        for (mut factors, coefficient) in products {
            factors.sort_unstable();
            let total = terms.entry(factors).or_default();
            *total = total.wrapping_add(coefficient);
        }
        terms.retain(|_, coefficient| *coefficient != 0);
        let is_small = terms.len() <= MAX_TERMS && terms.keys().all(|factors| factors.len() <= MAX_FACTORS);
        is_small.then_some(Offset { terms })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_wraps_as_the_ints_that_it_stands_for() {
        let (x, y) = (Offset::from(Factor::Input(0)), Offset::from(Factor::Length(1)));
        let offset = x.plus(&i32::MAX.into()).unwrap().times(&y.plus(&x).unwrap()).unwrap();
        for (x, y) in [(3, 4), (i32::MIN, 1), (-70_000, i32::MAX)] {
            let value = offset.evaluate(|factor| if factor == Factor::Input(0) { x } else { y });
            assert_eq!(value, x.wrapping_add(i32::MAX).wrapping_mul(y.wrapping_add(x)));
        }
    }

    #[test]
    fn terms_cancel_and_growth_is_bounded() {
        let x = Offset::from(Factor::Input(0));
        assert_eq!(x.as_constant(), None);
        assert_eq!(x.plus(&5.into()).unwrap().plus(&x.times(&(-1).into()).unwrap()), Some(5.into()));
        assert_eq!(std::iter::successors(Some(x), |power| power.times(power)).take(9).count(), 3);
    }
}
