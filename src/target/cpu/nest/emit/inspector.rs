//! The inspector, which runs ahead of a block of items. It saves their rows, and proves their checks and the plan's
//! provisos. It stores nothing that Java could see, so it can still decline the block.
//!
//! It visits each iteration of a loop only where a table has an entry for each, or where another loop's bounds move
//! with it. Over all other loops it works with intervals.

use std::collections::BTreeMap;

use super::Emitter;
use super::control::Trips;
use super::intervals::Interval;
use super::values::{Counter, Point};
use crate::abi::cpu::worker;
use crate::analysis::nest::{Axes, Axis, Check, Proviso};
use crate::ir::{Binary, Condition, HeapOp, Layout, Op, Region, Scalar, Value, Variable};
use crate::lower::machine::clamp;
use crate::target::cpu::kernel;

/// The most iterations that one visit may make, since the inspector has no safepoint.
const MAX_VISITS: i64 = 1 << 20;

enum Test<'a> {
    Check(&'a Check),
    Proviso(&'a Proviso),
}

impl<'a> Emitter<'a> {
    pub(super) fn save_invariants(&mut self) {
        self.save_and_check(Axes::NONE, &[]);
        for (&data, place) in &self.nest.scratch {
            let length = self.long(place.length, Point::default());
            let start = self.allocate(place.element.scalar(), length);
            self.bind_all([(data, start)]);
        }
        self.forget_pure_values();
    }

    pub(super) fn inspect(&mut self) {
        let (nest, plan) = (self.nest, self.plan);
        let mut groups = Vec::from_iter(self.saved().map(|value| nest.axes(value)).filter(|&axes| axes != Axes::NONE));
        groups.sort();
        groups.dedup();
        groups.into_iter().for_each(|axes| self.fill_tables(axes));
        self.publish_pointers();
        self.report_extents();

        let mut tests: BTreeMap<(Axes, bool), Vec<Test>> = BTreeMap::new();
        for check in nest.checks.iter().filter(|check| !self.is_tabled(check)) {
            tests.entry((self.visited_for_check(check), true)).or_default().push(Test::Check(check));
        }
        let mut provisos: Vec<&Proviso> = Vec::new();
        for proviso in plan.all_provisos() {
            if !provisos.contains(&proviso) {
                provisos.push(proviso);
                tests.entry((self.visited_for(proviso), false)).or_default().push(Test::Proviso(proviso));
            }
        }
        for ((axes, are_checks), tests) in tests {
            if axes.iter().any(|axis| nest.loops[axis].range.is_none()) {
                return self.is_hopeless = true;
            }
            let prove = |this: &mut Self| {
                let proofs = Vec::from_iter(tests.iter().map(|test| match test {
                    Test::Check(check) => this.proof(check.condition, &check.literals),
                    Test::Proviso(proviso) => this.proof_of(proviso),
                }));
                this.code.all(proofs)
            };
            // Most checks that could need a visit hold without one.
            let is_proved = if are_checks && axes != Axes::NONE { prove(self) } else { self.code.truth(false) };
            let is_in_doubt = self.code.not(is_proved);
            self.when(is_in_doubt, false, |this| {
                this.require_few_visits(axes);
                this.visit(axes, false, &mut |this| {
                    let all = prove(this);
                    this.require(all);
                });
            });
        }
        self.work = Default::default();
    }

    /// Finds each loop's extent, and leaves its size for the launcher as `Hints::extents` has them.
    fn report_extents(&mut self) {
        let (nest, first) = (self.nest, self.nest.item_axis().as_u32());
        for axis in nest.loops.keys().filter(|&axis| nest.loops[axis].range.is_some()) {
            let size = match (self.size(axis), nest.width) {
                (size, _) if axis.as_u32() > first => size,
                (_, Some(width)) => self.long(width, Point::default()),
                (_, None) => self.code.long(0),
            };
            self.tell(worker::EXTENTS + axis.as_u32().saturating_sub(first) as usize, size);
        }
    }

    fn saved(&self) -> impl Iterator<Item = Value> + use<'a> {
        let nest = self.nest;
        nest.function.values.keys().filter(|&value| nest.is_saved(value))
    }

    /// Whether a check is made while tables are filled, since it varies just as their values do.
    fn is_tabled(&self, check: &Check) -> bool {
        let (nest, axes) = (self.nest, self.nest.axes(check.condition));
        let is_in_group = axes == Axes::NONE || self.saved().any(|value| nest.axes(value) == axes);
        is_in_group && nest.is_known(check.condition) && check.literals.iter().all(|it| self.is_within(it.0, axes))
    }

    fn is_within(&self, condition: Value, axes: Axes) -> bool {
        !self.nest.is_known(condition) || self.nest.axes(condition).is_subset(axes)
    }

    /// Intervals would lose sight of two things that move together: a counter and another loop's bounds, or the two
    /// sides of a comparison or a difference.
    fn visited_for_check(&self, check: &Check) -> Axes {
        let (nest, axes) = (self.nest, self.nest.axes(check.condition));
        let shared = |value: Value| match nest.function.parts(value) {
            (Op::Compare(_) | Op::Binary(Binary::Sub), &[a, b])
                if nest.function.divisor_of_remainder(value).is_none() =>
            {
                nest.axes(a) & nest.axes(b)
            }
            _ => Axes::NONE,
        };
        let shared: Axes = nest.sources([check.condition], |it| !nest.is_saved(it)).into_iter().map(shared).collect();
        let is_cheap = |&axis: &Axis| nest.loops[axis].range.is_some() && !nest.is_innermost(axis);
        axes & self.behind(axes) | shared.iter().filter(is_cheap).collect()
    }

    /// The axes on which the bounds of these loops depend, however indirectly.
    pub(super) fn behind(&self, axes: Axes) -> Axes {
        let direct: Axes = axes.iter().map(|axis| self.nest.bound_axes(axis)).collect();
        if direct == Axes::NONE { direct } else { direct | self.behind(direct) }
    }

    /// A counter's interval over the block. It must first be asked for outside any loop.
    pub(super) fn extent(&mut self, axis: Axis) -> Interval {
        if self.extents[axis].is_none() {
            let (extent, is_sound) = self.bound(&[], |it| it.counter(axis));
            self.require(is_sound);
            self.extents[axis] = Some(extent);
        }
        self.extents[axis].expect("it has been found")
    }

    /// How many values a counter has in its extent.
    pub(super) fn size(&mut self, axis: Axis) -> Value {
        let Interval { low, high, .. } = self.extent(axis);
        let distance = self.code.binary(Binary::Sub, high, low);
        let size = self.code.binary_with(Binary::Add, distance, 1);
        self.code.binary_with(Binary::Max, size, 0)
    }

    /// How many combinations the counters have, or more than may be visited.
    pub(super) fn volume(&mut self, axes: Axes) -> Value {
        let one = self.code.long(1);
        axes.iter().fold(one, |volume, axis| {
            let size = self.size(axis);
            let volume = self.code.binary(Binary::Mul, volume, size);
            self.code.binary_with(Binary::Min, volume, MAX_VISITS)
        })
    }

    pub(super) fn require_few_visits(&mut self, axes: Axes) {
        let limit = self.code.long(MAX_VISITS);
        // An empty loop further in would hide the length of those around it.
        for last in axes.iter() {
            let volume = self.volume(axes.iter().filter(|&axis| axis <= last).collect());
            let is_small = self.code.less(volume, limit);
            self.require(is_small);
        }
    }

    /// Runs `body` for each iteration of these loops, or for each combination within their extents.
    pub(super) fn visit(&mut self, axes: Axes, covers_extents: bool, body: &mut dyn FnMut(&mut Self)) {
        let Some(axis) = axes.iter().next() else { return body(self) };
        // Whatever this rests on was required for the extent.
        let range = if covers_extents { self.extent(axis) } else { self.bound(&[], |it| it.counter(axis)).0 };
        let (limit, none) = (self.code.binary_with(Binary::Add, range.high, 1), self.code.long(0));
        self.count([range.low, limit], 1, Trips(0.0, Some(none)), |this, position| {
            this.with_counter(axis, Counter::At(position), |this| this.visit(axes - axis.into(), covers_extents, body));
        });
    }

    fn fill_tables(&mut self, axes: Axes) {
        let nest = self.nest;
        self.require_few_visits(axes);
        let (volume, members) = (self.volume(axes), self.saved().filter(|&value| nest.axes(value) == axes));
        let mut tables = Vec::new();
        for value in members.filter(|&value| self.is_recalled(value)).collect::<Vec<_>>() {
            let scalar = nest.function.ty(value).scalar;
            let ends = (scalar == Scalar::I32).then(|| {
                let ends = [i32::MAX, i32::MIN].map(|end| self.code.number(scalar, end.into()));
                ends.map(|end| self.code.variable(end))
            });
            tables.push((value, self.allocate(scalar, volume), ends));
        }
        self.require_room();
        self.visit(axes, true, &mut |this| this.save_and_check(axes, &tables));
        for (value, start, ends) in tables {
            self.workspace.tables.insert(value, start);
            let Some(ends) = ends.map(|ends| ends.map(|end| self.code.get(end))) else { continue };
            let [low, high] = ends.map(|end| self.code.convert(Scalar::I64, end));
            self.workspace.hulls.insert(value, Interval::of_ints(low, high));
            for &(common, _) in nest.common.iter().filter(|it| it.1 == value) {
                let is_same = self.code.compare(Condition::Eq, ends[0], ends[1]);
                self.require(is_same);
                self.bind_all([(common, ends[0])]);
            }
        }
    }

    /// Whether a saved value is needed once its table is full. A row's own reference seldom is.
    fn is_recalled(&self, value: Value) -> bool {
        let nest = self.nest;
        let is_filled_with = |user: Value| nest.is_saved(user) && nest.axes(user) == nest.axes(value);
        nest.function.ty(value).scalar != Scalar::Ptr
            || self.plan.all_provisos().any(|proviso| proviso.compares(nest, value))
            || nest.function.values.iter().any(|(user, inst)| inst.args.contains(&value) && !is_filled_with(user))
    }

    /// Finds the saved values that vary along just these axes, and makes the checks that do, in the program's order.
    fn save_and_check(&mut self, axes: Axes, tables: &[(Value, Value, Option<[Variable; 2]>)]) {
        let nest = self.nest;
        let checks = nest.checks.iter().filter(|check| nest.axes(check.condition) == axes && self.is_tabled(check));
        let mut checks = Vec::from_iter(checks).into_iter().peekable();
        let mut check_up_to = |this: &mut Self, position: usize| {
            let due = std::iter::from_fn(|| checks.next_if(|check| check.position <= position));
            let proofs = Vec::from_iter(due.map(|check| this.proof(check.condition, &check.literals)));
            let all = this.code.all(proofs);
            this.require(all);
        };
        for value in self.saved().filter(|&value| nest.axes(value) == axes) {
            let ((op, args), scalar) = (nest.function.parts(value), nest.function.ty(value).scalar);
            if matches!(op, Op::Heap(HeapOp::Narrow(_))) {
                check_up_to(self, value.as_u32() as usize);
            }
            let args = Vec::from_iter(args.iter().map(|&arg| self.scalar(arg)));
            let found = self.code.here(|builder| match op {
                Op::Heap(HeapOp::Narrow(_)) => args[0],
                Op::Load { element, .. } => {
                    let index = clamp(builder, args[2], args[1]);
                    builder.push(Op::Read(element, Region::Heap, Layout::Indexed), scalar, &[args[0], index])
                }
                _ => builder.push(op, scalar, &args),
            });
            self.bind_all([(value, found)]);
        }
        check_up_to(self, usize::MAX);
        for &(value, start, ends) in tables {
            let (found, index) = (self.scalar(value), self.entry(axes, Point::default()));
            self.code.here(|builder| kernel::write_worker(builder, start, index, found));
            for (end, extreme) in ends.into_iter().flatten().zip([Binary::Min, Binary::Max]) {
                let so_far = self.code.get(end);
                let so_far = self.code.binary(extreme, so_far, found);
                self.code.set(end, so_far);
            }
        }
    }
}
