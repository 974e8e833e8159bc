//! The tests of a launch that are about two accesses, or about alignment.

use super::super::plan::{Affine, Difference, Spread, have_same_bounds};
use super::inspector::Inspector;
use crate::abi::gpu::{ALIGNED_BYTES, VECTOR};
use crate::analysis::Interval;
use crate::analysis::nest::{Axes, Axis, greatest_common_divisor as gcd};
use crate::ir::{Binary, Polynomial, Scalar, Value};

impl Inspector<'_> {
    /// Whether two accesses never touch one element, in any two items.
    pub fn are_apart(&mut self, accesses: [Value; 2]) -> bool {
        let places = accesses.map(|access| self.plan.nest.place(access));
        let ([one, other], [a, b]) = (places.map(|it| self.arrays(it.data)), places.map(|it| self.bounds(it.index)));
        let are_disjoint = one.zip(other).is_some_and(|(a, b)| a.iter().all(|it| b.binary_search(it).is_err()));
        are_disjoint || a.high < b.low || b.high < a.low
    }

    pub fn have_one_range(&mut self, loops: Axes) -> bool {
        let nest = &self.plan.nest;
        let mut fixed = |axis| [nest.range(axis).start, nest.range(axis).limit].map(|it| self.bounds(it).single());
        loops.iter().zip(loops.iter().skip(1)).all(|(one, other)| {
            have_same_bounds(nest, [one, other]) || !fixed(one).contains(&None) && fixed(one) == fixed(other)
        })
    }

    /// Whether a load is in bounds even where its predicate fails.
    pub fn is_always_in_bounds(&mut self, load: Value) -> bool {
        let place = self.plan.nest.place(load);
        let index = self.bounds(place.index);
        index.low >= 0 && index.high < self.bounds(place.length).low
    }

    /// Whether no two threads of one item touch the same element through these two accesses.
    pub fn is_independent(&mut self, Difference { sides, offset, parallel }: &Difference) -> bool {
        let ([Some(left), Some(right)], offset) = (sides.each_ref().map(|it| self.fix(it)), self.polynomial(offset))
        else {
            return false;
        };
        let (shared, left_only): (Vec<_>, Vec<_>) = left.iter().copied().partition(|term| right.contains(term));
        let negated = |&(axis, coefficient): &(Axis, i64)| (axis, -coefficient);
        let unshared = [left_only, right.iter().filter(|term| !left.contains(term)).map(negated).collect()].concat();
        let add = |sum: Interval, (axis, coefficient): (Axis, i64)| {
            let term = self.extent(axis).binary(Binary::Mul, Interval::only(coefficient), Scalar::I64);
            sum.binary(Binary::Add, term, Scalar::I64)
        };
        let rest = unshared.iter().copied().fold(offset, add);
        let whole = shared.iter().flat_map(|term| [*term, negated(term)]).fold(rest, add);
        // Polynomials are right only modulo the size of an int.
        if !Interval::all(Scalar::I32).covers(whole) {
            return false;
        } else if whole.low > 0 || whole.high < 0 {
            return true;
        }

        // The terms must be digits in a mixed radix, from the first parallel one up. Each has a weight and a reach.
        let weight = unshared.iter().map(|term| term.1.abs()).fold(offset.single().map_or(1, i64::abs), gcd).max(1);
        let mut digits = vec![(weight, rest.low.abs().max(rest.high.abs()) / weight, false)];
        digits.extend(shared.iter().map(|&(axis, by)| (by.abs(), self.size(axis) - 1, parallel.contains(axis))));
        let are_all_shared = digits.iter().filter(|digit| digit.2).count() == parallel.iter().count();
        digits.retain(|digit| digit.1 > 0);
        digits.sort_unstable();
        let (mut below, mut is_deciding) = (0i128, false);
        are_all_shared
            && digits.into_iter().all(|(weight, reach, is_parallel)| {
                is_deciding |= is_parallel;
                let is_above = i128::from(weight) > below;
                below += i128::from(weight) * i128::from(reach);
                is_above || !is_deciding
            })
    }

    /// The coefficients, if they are ints that stay the same throughout the launch.
    fn fix(&mut self, affine: &Affine) -> Option<Vec<(Axis, i64)>> {
        let mut fix = |coefficient| self.polynomial(coefficient).cut_to(Scalar::I32).single();
        affine.iter().map(|(axis, coefficient)| Some((*axis, fix(coefficient)?))).collect()
    }

    /// Whether a loop's iterations come in whole vectors, and each of its vector loads starts on a multiple of its size.
    pub fn is_aligned(&mut self, spread: &Spread) -> bool {
        let (nest, range) = (&self.plan.nest, self.plan.nest.range(spread.axis));
        let mut loads = spread.vector_loads(nest).map(|load| nest.place(load)).peekable();
        loads.peek().is_none()
            || [range.start, range.limit].iter().all(|&it| self.is_whole(nest.polynomial(it), None))
                && loads.all(|place| {
                    let is_long =
                        self.bounds(place.length).low * i64::from(place.element.bytes()) >= ALIGNED_BYTES as i64;
                    is_long && self.is_whole(nest.polynomial(place.index), Some(range.counter))
                })
    }

    /// Whether a polynomial is always a multiple of a vector's lanes, given that `counter` is.
    fn is_whole(&mut self, polynomial: Option<Polynomial<Value>>, counter: Option<Value>) -> bool {
        let mut zeros = |factor: Value| match self.members(factor) {
            _ if Some(factor) == counter => VECTOR.ilog2(),
            members => members.and_then(|it| it.iter().map(|member| member.trailing_zeros()).min()).unwrap_or(0),
        };
        polynomial.is_some_and(|polynomial| {
            polynomial.monomials().all(|(factors, coefficient)| {
                coefficient.trailing_zeros() + factors.into_iter().map(&mut zeros).sum::<u32>() >= VECTOR.ilog2()
            })
        })
    }
}
