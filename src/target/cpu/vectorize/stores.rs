//! Stores. Each writes exactly the elements that live lanes under the mask name, and never their neighbours.

use super::{Mask, SlowAccess, Vectorizer};
use crate::analysis::Shape;
use crate::ir::{Element, Layout, Op, Region, Scalar, Type, Value};

impl Vectorizer<'_> {
    /// `guard` is the store's bounds check, if that has not been emitted yet.
    pub(super) fn store(&mut self, store: Value, guard: Option<Value>, mask: Mask) {
        let (Op::Store(element), &[data, length, index, value]) = self.source.parts(store) else {
            unreachable!("the caller matched a store")
        };
        if self.store_interleaved(store, guard, mask) {
            return;
        }
        let strided = self.strided_in_array([data, length, index]);
        let Some((strided, [start, limit])) = strided.filter(|(strided, _)| strided.stride.abs() == 1) else {
            guard.inspect(|&guard| self.guard(guard, mask));
            if !self.shapes.is_uniform(store) {
                self.remark(store, SlowAccess::Scatter);
                return self.scatter(element, [data, index, value], mask);
            }
            let operands = [data, index, value].map(|operand| self.scalar(operand));
            let is_wanted = self.has_live_lane(mask);
            return self.when(is_wanted, false, |this| this.write(element, Layout::Indexed, &operands));
        };

        let values = self.vector(value);
        // No other thread uses a whole group's scratch memory, so the idle lanes may store what is there.
        let blend =
            mask.filter(|_| strided.stride == 1 && self.is_scratch(data) && self.shapes.get(index) == Shape::Affine(1));
        let (fits, is_full) = (self.fits(strided, limit), self.are_all_live(mask.filter(|_| blend.is_none())));
        let is_whole = self.builder.and(fits, is_full);
        self.either(is_whole, mask.is_none() || blend.is_some(), |this, is_whole| {
            if is_whole {
                let values = blend.map_or(values, |mask| {
                    let old = this.read(element, Layout::Strided(1), &[start, strided.first]);
                    this.builder.select(mask, values, old)
                });
                this.write(element, Layout::Strided(strided.stride), &[start, strided.first, values]);
                return None;
            }
            this.unless(fits, |this| this.check_each_lane(guard, mask));
            if this.shapes.is_uniform(data) && this.shapes.get(index) == Shape::Affine(1) && !element.is_narrow() {
                let writing = this.live_bits(mask);
                let is_wanted = this.builder.is_nonzero(writing);
                this.when(is_wanted, false, |this| {
                    let lanes = this.builder.push(Op::BitsToMask, Type::vector(Scalar::Bool), &[writing]);
                    this.write(element, Layout::Strided(1), &[start, strided.first, values, lanes]);
                });
            } else {
                this.scatter(element, [data, index, value], mask);
            }
            None
        });
    }

    fn is_scratch(&self, data: Value) -> bool {
        matches!(self.source.parts(data), (Op::Data, &[array])
            if self.source.input_of(array).is_some_and(|input| self.source.scratch.contains(&input)))
    }

    fn unless(&mut self, usual: Value, body: impl FnOnce(&mut Self)) {
        let is_unusual = self.builder.not(usual);
        self.when(is_unusual, true, body);
    }

    fn write(&mut self, element: Element, layout: Layout, args: &[Value]) {
        self.builder.effect(Op::Write(element, Region::Heap, layout), args);
    }

    pub(super) fn scatter(&mut self, element: Element, operands: [Value; 3], mask: Mask) {
        self.spill(&operands);
        self.for_each_live_lane(mask, |this, lane| {
            let args = [0, 1, 2].map(|position| this.lane_of(operands[position], position, lane));
            this.write(element, Layout::Indexed, &args);
        });
    }
}
