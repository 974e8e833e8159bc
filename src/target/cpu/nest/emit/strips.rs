//! The loop that takes the lanes: its strips, their masks, and the values that it carries.

use super::Emitter;
use super::control::Trips;
use super::loops::Held;
use super::values::{Counter, Point, Strip};
use crate::analysis::nest::{Axes, Axis, Place};
use crate::ir::{Binary, Op, Scalar, Type, Value};
use crate::target::cpu::kernel;
use crate::target::cpu::nest::plan::Tile;

/// With so many strips, one more costs little.
const LONG_SPACING: i64 = 16;
/// An innermost loop of no more whole strips than this is written out.
const UNROLLED_STRIPS: i64 = 2;

impl<'a> Emitter<'a> {
    pub(super) fn emit_strips(&mut self, tile: &'a Tile, held: &[Held]) {
        if tile.is_spaced(self.part) {
            return self.emit_spaced(tile);
        } else if tile.top == tile.lanes {
            return self.emit_in_place(tile, held);
        }
        self.with_panels(tile, &mut |this, block| {
            let bounds = if tile.is_ragged(this.nest) { this.hull(tile.lanes) } else { this.bounds(tile.lanes) };
            this.for_each_strip(tile.lanes, bounds, [tile.vectors; 2], &mut |this| {
                this.with_reused_packs(tile, |this| this.emit_iterations(tile.top, Some(block), &[]));
            });
        });
    }

    /// `vectors` are those of a whole strip, and of one that may have idle lanes.
    pub(super) fn for_each_strip(
        &mut self,
        axis: Axis,
        [start, limit]: [Value; 2],
        vectors: [u32; 2],
        body: &mut dyn FnMut(&mut Self),
    ) {
        let [width, last_width] = vectors.map(|vectors| i64::from(vectors * self.plan.lanes));
        let distance = self.code.binary(Binary::Sub, limit, start);
        let strips = self.code.function.integer_of(distance).filter(|it| it % width == 0).map(|it| it / width);
        if let Some(strips @ 0..=UNROLLED_STRIPS) = strips.filter(|_| self.nest.is_innermost(axis)) {
            for strip in 0..strips {
                let first = self.code.binary_with(Binary::Add, start, strip * width);
                self.with_counter(axis, Counter::Lanes(Strip::new(first, limit, vectors[0], true)), |this| body(this));
            }
            return;
        }
        let is_even = strips.is_some();
        // With mask registers, a second copy of the same code would gain nothing.
        let has_whole =
            is_even || width != last_width || !self.plan.machine.has_mask_registers || self.nest.is_innermost(axis);
        let mut middle = start;
        if has_whole {
            middle = self.end_of_whole([start, limit], width);
            let trips = self.trips(axis, width);
            self.count([start, middle], width, trips, |this, first| {
                this.with_counter(axis, Counter::Lanes(Strip::new(first, limit, vectors[0], true)), |this| body(this));
            });
        }
        let few = Trips(1.0, Some(self.code.long(width / last_width)));
        let trips = if has_whole { few } else { self.trips(axis, width) };
        if !is_even {
            self.count([middle, limit], last_width, trips, |this, first| {
                this.with_counter(axis, Counter::Lanes(Strip::new(first, limit, vectors[1], false)), |this| body(this));
            });
        }
    }

    /// Where a range's last whole step of this width ends.
    pub(super) fn end_of_whole(&mut self, [start, limit]: [Value; 2], width: i64) -> Value {
        let distance = self.code.binary(Binary::Sub, limit, start);
        let distance = self.code.binary_with(Binary::Max, distance, 0);
        let steps = self.code.binary_with(Binary::Div, distance, width);
        let covered = self.code.binary_with(Binary::Mul, steps, width);
        self.code.binary(Binary::Add, start, covered)
    }

    /// The length of the runs into which a range is cut for so many lanes or copies.
    pub(super) fn spacing(&mut self, [start, limit]: [Value; 2], ways: i64) -> Value {
        let count = self.code.binary(Binary::Sub, limit, start);
        let count = self.code.binary_with(Binary::Add, count, ways - 1);
        let spacing = self.code.binary_with(Binary::Div, count, ways);
        // Rows that are a power of two apart would share a set of the cache.
        let is_long = self.code.binary_with(Binary::Div, spacing, LONG_SPACING);
        let odd = self.code.binary_with(Binary::Min, is_long, 1);
        self.code.binary(Binary::Or, spacing, odd)
    }

    /// Each lane takes a run of neighbouring items, one in each strip.
    fn emit_spaced(&mut self, tile: &Tile) {
        let ([start, limit], width) = (self.bounds(tile.lanes), i64::from(tile.vectors * self.plan.lanes));
        let spacing = self.spacing([start, limit], width);
        let (end, trips) = (self.code.binary(Binary::Add, start, spacing), self.trips(tile.lanes, width));
        self.count([start, end], 1, trips, |this, first| {
            let strip = Strip { spacing: Some(spacing), ..Strip::new(first, limit, tile.vectors, false) };
            this.with_counter(tile.lanes, Counter::Lanes(strip), |this| this.emit_body(tile.lanes));
        });
    }

    /// For a loop that has not moved.
    fn emit_in_place(&mut self, tile: &'a Tile, held: &[Held]) {
        let (nest, axis) = (self.nest, tile.lanes);
        let (reducing, ordered): (Vec<Held>, Vec<Held>) = held
            .iter()
            .cloned()
            .partition(|(carried, _)| !tile.recurrences.ordered.iter().any(|it| it.param == carried.param));
        let operators = tile.recurrences.reductions.iter().map(|&(_, operator)| operator);
        let partial = Vec::from_iter(
            reducing.iter().zip(operators.clone()).map(|(held, op)| self.spread(held, op, tile.vectors)),
        );
        let vectors = [tile.vectors, if nest.is_innermost(axis) { 1 } else { tile.vectors }];
        self.between_cuts(tile, &mut |this, bounds| {
            this.for_each_strip(axis, bounds, vectors, &mut |this| {
                for load in tile.streams_of_copies(this.part) {
                    this.points(nest.axes(load)).into_iter().for_each(|point| this.prefetch_ahead(load, point));
                }
                this.with_reused_packs(tile, |this| this.emit_body(axis));
                this.reduce_in_lanes(axis, &partial);
                this.finish_in_order(tile, &ordered);
            });
        });
        for (((_, totals), (_, parts)), operator) in reducing.iter().zip(&partial).zip(operators) {
            for (&(_, total), parts) in totals.iter().zip(parts.chunks(tile.vectors as usize)) {
                let parts = Vec::from_iter(parts.iter().map(|&(_, part)| self.code.get(part)));
                let all =
                    parts.into_iter().reduce(|a, b| self.code.binary(operator, a, b)).expect("a strip has vectors");
                let (start, all) = (self.code.get(total), self.across_lanes(operator, all));
                let all = self.code.binary(operator, start, all);
                self.code.set(total, all);
            }
        }
    }

    /// Runs `body` for each part of the loop's range. A part ends where a store has got to an element that all lanes
    /// load, or to the first whole vector of memory.
    fn between_cuts(&mut self, tile: &Tile, body: &mut dyn FnMut(&mut Self, [Value; 2])) {
        let bounds @ [start, limit] = self.bounds(tile.lanes);
        if tile.cuts.is_empty() && tile.aligned.is_none() {
            return body(self, bounds);
        }
        let cuts = self.with_counter(tile.lanes, Counter::At(start), |this| {
            Vec::from_iter(tile.cuts.iter().map(|accesses| {
                let [loaded, first_stored] = accesses.map(|access| this.nest.place(access).index);
                let (loaded, first_stored) =
                    (this.long(loaded, Point::default()), this.wide(first_stored, Point::default()));
                let distance = this.code.binary(Binary::Sub, loaded, first_stored);
                let position = this.code.binary(Binary::Add, start, distance);
                this.code.binary_with(Binary::Add, position, 1)
            }))
        });
        let (position, parts) = (self.code.variable(start), self.code.long(2 * (cuts.len() as i64 + 1)));
        self.repeat(Trips(1.0, Some(parts)), |this| {
            let from = this.code.get(position);
            let aligned = tile.aligned.map(|store| this.next_aligned(tile.lanes, store, from));
            let to = cuts.iter().chain(&aligned).fold(limit, |to, &cut| {
                let (is_ahead, nearer) = (this.code.less(from, cut), this.code.binary(Binary::Min, to, cut));
                this.code.select(is_ahead, nearer, to)
            });
            body(this, [from, to]);
            this.code.set(position, to);
            this.code.less(to, limit)
        });
    }

    /// The first iteration from this one on in which a store's vector would not straddle two others.
    fn next_aligned(&mut self, axis: Axis, store: Value, from: Value) -> Value {
        let Place { element, data, .. } = self.nest.place(store);
        let (data, index) = self.with_counter(axis, Counter::At(from), |this| {
            (this.scalar(data), this.first_index(store, Point::default()))
        });
        let start = self.code.here(|builder| builder.bitcast(Scalar::I64, data));
        let start = self.code.binary_with(Binary::Shr, start, element.bytes().ilog2().into());
        let (place, code) = (self.code.binary(Binary::Add, start, index), &mut self.code);
        let before = code.binary_with(Binary::Mul, place, -1);
        let distance = code.binary_with(Binary::And, before, i64::from(self.plan.lanes) - 1);
        code.binary(Binary::Add, from, distance)
    }

    /// Gives each lane of a reduction a value of its own, which changes nothing in the total.
    fn spread(&mut self, (carried, totals): &Held, operator: Binary, vectors: u32) -> Held {
        let mut parts = Vec::new();
        for &(point, total) in totals {
            let start = self.code.get(total);
            let start = if matches!(operator, Binary::Add | Binary::Xor) {
                self.code.number(self.code.ty(start), 0)
            } else {
                start
            };
            let start = self.code.splat(start);
            parts.extend((0..vectors).map(|vector| (Point { vector, ..point }, self.code.variable(start))));
        }
        (*carried, parts)
    }

    fn reduce_in_lanes(&mut self, axis: Axis, partial: &[Held]) {
        let (_, strip) = self.strip_among(axis.into()).expect("it has the lanes");
        for (carried, parts) in partial {
            if self.add_dot_products(axis, *carried, parts).is_some() {
                continue;
            }
            for &(point, part) in parts.iter().filter(|(point, _)| point.vector < strip.vectors) {
                let current = self.code.get(part);
                self.bind(carried.param, point, current);
                let (next, present) = (self.value(carried.next, point), self.lane_mask(axis.into(), point));
                let next = self.code.select(present, next, current);
                self.code.set(part, next);
            }
        }
    }

    fn across_lanes(&mut self, operator: Binary, mut vector: Value) -> Value {
        let (ty, lanes) = (self.code.ty(vector), self.plan.lanes);
        if ty.scalar.is_integer() && matches!(operator, Binary::Add | Binary::Min | Binary::Max) {
            return self.code.pure(Op::Reduce(operator), ty.scalar, &[vector]);
        }
        for _ in 0..lanes.ilog2() {
            let [evens, odds] =
                [0, 1].map(|first| self.code.pure(Op::Unzip { span: lanes, unit: 1, first }, ty, &[vector; 2]));
            vector = self.code.binary(operator, evens, odds);
        }
        self.code.pure(Op::Lane(0), ty.scalar, &[vector])
    }

    /// Takes the recurrences that must keep their order through a strip, one lane at a time.
    fn finish_in_order(&mut self, tile: &Tile, ordered: &[Held]) {
        if ordered.is_empty() {
            return;
        }
        let (axis, lanes) = (tile.lanes, self.plan.lanes);
        let (_, strip) = self.strip_among(axis.into()).expect("it has the lanes");
        let (width, mut slots) = (i64::from(strip.vectors * lanes), Vec::new());
        for &term in &tile.recurrences.terms {
            let (scalar, count) = (self.nest.function.ty(term).scalar, self.code.long(width));
            for point in self.points(self.nest.axes(term)) {
                if point.vector == 0 {
                    slots.push((
                        term,
                        point,
                        self.allocate(if scalar == Scalar::Bool { Scalar::I32 } else { scalar }, count),
                    ));
                }
                let (mut value, index) = (self.value(term, point), self.code.long((point.vector * lanes).into()));
                if scalar == Scalar::Bool {
                    let [one, zero] = [1, 0].map(|number| self.code.number(Scalar::I32, number));
                    value = self.code.select(value, one, zero);
                }
                let (value, slot) = (self.code.splat(value), slots[slots.len() - 1].2);
                self.code.here(|builder| kernel::write_worker(builder, slot, index, value));
            }
        }
        let end = self.code.binary_with(Binary::Add, strip.first, width);
        let end = if strip.is_whole { end } else { self.code.binary(Binary::Min, end, strip.limit) };
        let trips = Trips(width as f64, Some(self.code.long(width)));
        self.count([strip.first, end], 1, trips, |this, position| {
            this.with_counter(axis, Counter::At(position), |this| {
                let lane = this.code.binary(Binary::Sub, position, strip.first);
                for &(term, point, slot) in &slots {
                    let value = this.code.here(|builder| match this.nest.function.ty(term).scalar {
                        Scalar::Bool => {
                            let number = kernel::read_worker(builder, Scalar::I32, slot, lane);
                            builder.is_nonzero(number)
                        }
                        scalar => kernel::read_worker(builder, scalar, slot, lane),
                    });
                    this.bind(term, point, value);
                }
                this.advance(axis, ordered, |_| {});
            });
        });
    }

    /// The lanes that stand for an iteration, for something that varies along these axes. It may be a scalar.
    pub(super) fn lane_mask(&mut self, axes: Axes, point: Point) -> Value {
        let masks = [self.strip_mask(axes, point), self.uneven_mask(self.masked, axes, point)];
        self.code.all(masks)
    }

    /// The same, whatever the loops inside the lanes' own.
    pub(super) fn strip_mask(&mut self, axes: Axes, point: Point) -> Value {
        let Some((axis, strip)) = self.strip_among(axes) else { return self.code.truth(true) };
        let mut tests = Vec::new();
        if !strip.is_whole {
            let count = self.code.binary(Binary::Sub, strip.limit, strip.first);
            let count = self.code.binary_with(Binary::Min, count, i32::MAX.into());
            let (numbers, count) = (self.lane_numbers(point), self.code.convert(Scalar::I32, count));
            let distances = self.distance_of_lane(strip, numbers);
            tests.push(self.code.less(distances, count));
        }
        // What does not vary with the bounds has been checked for all of them together.
        if self.tile.is_some_and(|tile| tile.lanes == axis && tile.is_ragged(self.nest) && axes.contains(tile.top)) {
            tests.push(self.is_in_range(axis, point));
        }
        let all = self.code.all(tests);
        if self.code.function.bits_of(all) == Some(1) { self.code.truth(true) } else { all }
    }

    /// Whether any copy's own range has an iteration in the strip.
    pub(super) fn meets_strip(&mut self, tile: &Tile) -> Value {
        let ((_, strip), range) =
            (self.strip_among(tile.lanes.into()).expect("it has the lanes"), self.nest.range(tile.lanes));
        let end = self.code.binary_with(Binary::Add, strip.first, (strip.vectors * self.plan.lanes).into());
        let meetings = self.points(tile.top.into()).into_iter().map(|point| {
            let [start, limit] = [range.start, range.limit].map(|bound| self.long(bound, point));
            let ends = [self.code.less(start, end), self.code.less(strip.first, limit)];
            self.code.all(ends)
        });
        let meetings = Vec::from_iter(meetings);
        self.code.any(meetings)
    }

    pub(super) fn vector_type(&self, value: Value) -> Type {
        Type::vector(self.nest.function.ty(value).scalar)
    }
}
