//! A loop whose bounds differ among the lanes or the copies that run it in step, as those of a triangle do.
//!
//! The iterations that all of them have run as usual. Those before and after run under masks.

use super::Emitter;
use super::loops::Held;
use super::values::Point;
use crate::analysis::nest::{Axes, Axis};
use crate::ir::{Binary, Condition, Op, Scalar, Value};

impl Emitter<'_> {
    pub(super) fn emit_uneven(&mut self, axis: Axis, held: &[Held]) {
        let range = self.nest.range(axis);
        let [[first, common_start], [common_limit, last]] = [range.start, range.limit].map(|it| self.extremes(it));
        let common_limit = self.code.binary(Binary::Max, common_start, common_limit);
        let head_limit = self.code.binary(Binary::Min, common_start, last);
        if first != common_start {
            self.emit_masked(axis, [first, head_limit], held);
        }
        self.emit_range(axis, [common_start, common_limit], held);
        if self.points(self.nest.axes(range.limit)).len() > 1 || self.strip_among(self.nest.axes(range.limit)).is_some()
        {
            self.emit_masked(axis, [common_limit, last], held);
        }
    }

    /// The least and the greatest that an int is at any point, as longs.
    fn extremes(&mut self, bound: Value) -> [Value; 2] {
        let axes = self.nest.axes(bound);
        [(Binary::Min, i32::MAX), (Binary::Max, i32::MIN)].map(|(extreme, neutral)| {
            let each = Vec::from_iter(self.points(axes).into_iter().map(|point| {
                let (value, neutral) = (self.value(bound, point), self.code.number(Scalar::I32, neutral.into()));
                let present = self.strip_mask(axes, point);
                self.code.select(present, value, neutral)
            }));
            let mut all = each.into_iter().reduce(|a, b| self.code.binary(extreme, a, b)).expect("there is a point");
            if self.code.ty(all).is_vector {
                all = self.code.pure(Op::Reduce(extreme), Scalar::I32, &[all]);
            }
            self.code.convert(Scalar::I64, all)
        })
    }

    fn emit_masked(&mut self, axis: Axis, bounds: [Value; 2], held: &[Held]) {
        let (axes, trips) = (self.nest.bound_axes(axis), self.trips(axis, 1));
        self.masked = self.masked | axis.into();
        self.each(axis, bounds, trips, &mut |this| {
            // What is the same at all points has no mask.
            let masks = Vec::from_iter(this.points(axes).into_iter().map(|point| this.lane_mask(axes, point)));
            let is_wanted = this.code.any(masks);
            this.when(is_wanted, false, |this| _ = this.iterate(axis, held));
        });
        self.masked = self.masked - axis.into();
    }

    /// Whether a point has the present iteration of each masked loop among `loops`. For something that varies along
    /// `axes`, those loops do not count whose bounds differ only along others.
    pub(super) fn uneven_mask(&mut self, loops: Axes, axes: Axes, point: Point) -> Value {
        let in_step = self.tile.map_or(Axes::NONE, |tile| tile.in_step()) & axes;
        let loops = (loops & self.masked).iter().filter(|&axis| self.nest.bound_axes(axis).meets(in_step));
        let tests = Vec::from_iter(Vec::from_iter(loops).into_iter().map(|axis| self.is_in_range(axis, point)));
        self.code.all(tests)
    }

    pub(super) fn is_in_range(&mut self, axis: Axis, point: Point) -> Value {
        let range = self.nest.range(axis);
        let [counter, start, limit] = [range.counter, range.start, range.limit].map(|it| self.value(it, point));
        let tests = [self.code.compare(Condition::Le, start, counter), self.code.less(counter, limit)];
        self.code.all(tests)
    }
}
