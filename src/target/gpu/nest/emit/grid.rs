//! Gives threads the points of a nest's grid.

use super::super::plan::Grid;
use super::{Copy, Emitter};
use crate::abi::gpu::{Extent, Geometry};
use crate::analysis::nest::Axis;
use crate::ir::{Argument, Binary, Op, Scalar, Value};

const BLOCK: u32 = 256;

/// The values that a dimension's counters have in this grid.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: Value,
    pub size: Value,
    pub extent: Extent,
}

impl<'a> Emitter<'a> {
    pub(super) fn grid(&self) -> &'a Grid {
        self.plan.grid.as_ref().expect("the schedule has a grid")
    }

    pub(super) fn run_points(&mut self) -> Geometry {
        let (spans, fastest) = (self.spans(), self.grid().fastest);
        let thread = self.given(Op::Argument(Argument::Thread));
        let offsets = self.unravel(thread, &Vec::from_iter(spans.iter().map(|span| span.size)), fastest);
        let copy = self.copy_at(&spans, &offsets);
        self.code.begin_if(copy.is_active, &[]);
        let is_active = self.code.function.constant(Scalar::Bool, 1);
        self.run_grid(&mut [Copy { is_active, ..copy }]);
        self.code.end(&[]);
        let sides = spans.iter().map(|span| (span.extent, 1)).collect();
        Geometry { threads: BLOCK, sides, tiles_per_block: BLOCK }
    }

    pub(super) fn run_grid(&mut self, copies: &mut [Copy]) {
        self.pinned = self.grid().loops();
        self.run(&self.nest.loops[Axis::OUTERMOST].body, copies);
    }

    pub(super) fn spans(&mut self) -> Vec<Span> {
        let inputs = self.inputs + self.nest.common.len() as u32;
        let others = (inputs..).step_by(2).take(self.grid().dimensions.len() - 1);
        let mut spans = Vec::from_iter(others.map(|input| {
            let [first, size] = [input, input + 1].map(|input| self.given(Op::Input(input)));
            Span { first, size, extent: Extent::Input(input + 1) }
        }));
        let [begin, end] = [Argument::Begin, Argument::End].map(|bound| self.given(Op::Argument(bound)));
        let (width, extent) = match self.nest.width {
            Some(_) => (spans[0].size, Extent::Rows(inputs + 1)),
            None => (self.code.int(1), Extent::Items),
        };
        let last = self.code.with(Binary::Sub, end, 1);
        let [first, last] = [begin, last].map(|item| self.code.binary(Binary::Div, item, width));
        let distance = self.code.binary(Binary::Sub, last, first);
        spans.insert(0, Span { first, size: self.code.with(Binary::Add, distance, 1), extent });
        spans
    }

    /// The digits of a number in a mixed radix, of which one is the lowest. The highest may pass its size.
    pub(super) fn unravel(&mut self, mut number: Value, sizes: &[Value], lowest: usize) -> Vec<Value> {
        let order = Vec::from_iter([lowest].into_iter().chain((0..sizes.len()).rev().filter(|&it| it != lowest)));
        let mut digits = sizes.to_vec();
        for &position in &order[..order.len() - 1] {
            let quotient = self.code.binary(Binary::Div, number, sizes[position]);
            let whole = self.code.binary(Binary::Mul, quotient, sizes[position]);
            (digits[position], number) = (self.code.binary(Binary::Sub, number, whole), quotient);
        }
        digits[order[order.len() - 1]] = number;
        digits
    }

    /// The copy that is so far along each span.
    pub(super) fn copy_at(&mut self, spans: &[Span], offsets: &[Value]) -> Copy {
        let (nest, mut copy) = (self.nest, Copy::new(self.code.function.constant(Scalar::Bool, 1)));
        let mut conditions = Vec::new();
        for ((loops, span), &offset) in self.grid().dimensions.iter().zip(spans).zip(offsets) {
            let last = self.code.with(Binary::Sub, span.size, 1);
            let clamped = self.code.binary(Binary::Min, offset, last);
            let counter = self.code.binary(Binary::Add, span.first, clamped);
            copy.values.extend(loops.iter().map(|axis| (nest.range(axis).counter, counter)));
            conditions.push(self.code.less(offset, span.size));
            for axis in (*loops - nest.item_axes()).iter() {
                let [start, limit] = self.bounds(axis, &mut copy);
                conditions.push(self.code.is_within(counter, start, limit));
            }
        }
        if nest.width.is_some() {
            let [row, column] = [Axis::OUTERMOST, nest.item_axis()].map(|axis| copy.values[&nest.range(axis).counter]);
            let row_start = self.code.binary(Binary::Mul, row, spans[1].size);
            let item = self.code.binary(Binary::Add, row_start, column);
            let [begin, end] = [Argument::Begin, Argument::End].map(|bound| self.given(Op::Argument(bound)));
            conditions.push(self.code.is_within(item, begin, end));
        }
        copy.is_active = conditions.into_iter().fold(copy.is_active, |all, it| self.code.binary(Binary::And, all, it));
        copy
    }
}
