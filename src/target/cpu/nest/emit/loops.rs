//! Emits the nest's loops, in the order that their tiles give, and the statements inside them.

use super::Emitter;
use super::control::Trips;
use super::values::{Counter, Point};
use crate::analysis::nest::{Axis, Carried, Statement};
use crate::ir::{Binary, Value, Variable};
use crate::target::cpu::nest::plan::Tile;

/// A carried value, with a variable for each of its points.
pub type Held = (Carried, Vec<(Point, Variable)>);

impl Emitter<'_> {
    pub(super) fn emit_loop(&mut self, axis: Axis) {
        let (data, around) = (&self.nest.loops[axis], self.tile);
        self.tile = around.or_else(|| self.tiles.iter().find(|tile| tile.outermost() == axis));
        let held = Vec::from_iter(
            data.carried
                .iter()
                .enumerate()
                .map(|(position, &carried)| self.hold(carried, data.range.is_none() && position == 0)),
        );
        let predicate = data.predicate.value;
        let points = self.points(self.nest.axes(predicate));
        let entering = Vec::from_iter(points.into_iter().map(|point| self.value(predicate, point)));
        let is_entered = self.code.any(entering.iter().copied());
        self.when(is_entered, false, |this| {
            if entering == [is_entered] {
                let always = this.code.truth(true);
                this.bind_all([(predicate, always)]);
                this.forget_pure_values();
            }
            match this.tile.filter(|tile| tile.top == axis && this.bindings.counters[tile.lanes].is_none()) {
                Some(tile) => this.emit_strips(tile, &held),
                None => this.emit_iterations(axis, None, &held),
            }
        });
        for (carried, variables) in held {
            for (point, variable) in variables {
                let result = self.code.get(variable);
                self.bind(carried.result, point, result);
            }
        }
        self.tile = around;
    }

    /// Only lanes that are not idle may keep a loop running.
    fn hold(&mut self, carried: Carried, keeps_running: bool) -> Held {
        let axes = self.nest.axes(carried.param);
        let variables = self.points(axes).into_iter().map(|point| {
            let mut start = self.value(carried.start, point);
            if keeps_running {
                let present = self.lane_mask(axes, point);
                start = self.code.all([start, present]);
            }
            let start = if self.strip_among(axes).is_some() { self.code.splat(start) } else { start };
            (point, self.code.variable(start))
        });
        (carried, Vec::from_iter(variables))
    }

    /// For any loop but one whose strips are still to be counted. `block` is the part of its range to run, if not all.
    pub(super) fn emit_iterations(&mut self, axis: Axis, block: Option<[Value; 2]>, held: &[Held]) {
        if self.bindings.counters[axis].is_some() {
            return self.emit_body(axis);
        }
        let cells = self.load_cells(axis);
        if self.nest.loops[axis].range.is_none() {
            self.repeat(Trips(self.plan.sizes.trips[axis], None), |this| {
                let nexts = this.iterate(axis, held);
                this.code.any(nexts.into_iter().next().expect("the first value says whether to go on"))
            });
        } else if self.tile.is_some_and(|tile| tile.is_uneven(self.nest, axis)) {
            self.emit_uneven(axis, held);
        } else {
            let bounds = block.unwrap_or_else(|| self.bounds(axis));
            match self.tile.filter(|tile| tile.jammed == Some(axis)) {
                Some(tile) => self.for_each_group(tile, bounds, &mut |this| this.emit_body(axis)),
                None => self.emit_range(axis, bounds, held),
            }
        }
        self.store_cells(cells);
    }

    pub(super) fn emit_range(&mut self, axis: Axis, bounds: [Value; 2], held: &[Held]) {
        self.with_streamed_packs(axis, bounds, &mut |this| _ = this.iterate(axis, held));
    }

    /// Runs `body` for each group of the jammed loop's copies.
    pub(super) fn for_each_group(&mut self, tile: &Tile, bounds: [Value; 2], body: &mut dyn FnMut(&mut Self)) {
        let axis = tile.jammed.expect("it has copies");
        let (last, trips) = (self.code.binary_with(Binary::Sub, bounds[1], 1), self.trips(axis, tile.copies.into()));
        let spacing = (!tile.streams_of_copies(self.part).is_empty()).then(|| self.spacing(bounds, tile.copies.into()));
        let (end, step) = match spacing {
            Some(spacing) => (self.code.binary(Binary::Add, bounds[0], spacing), 1),
            None => (bounds[1], tile.copies.into()),
        };
        self.count([bounds[0], end], step, trips, |this, first| {
            // A copy that is past the end repeats another of its group. In step with that, it stores the same values.
            let copies = (0..tile.copies.into()).map(|copy| match spacing {
                _ if copy == 0 => first,
                Some(spacing) => {
                    let distance = this.code.binary_with(Binary::Mul, spacing, copy);
                    let position = this.code.binary(Binary::Add, first, distance);
                    let is_past = this.code.less(last, position);
                    this.code.select(is_past, first, position)
                }
                None => {
                    let position = this.code.binary_with(Binary::Add, first, copy);
                    this.code.binary(Binary::Min, position, last)
                }
            });
            let copies = Counter::Jammed(copies.collect());
            this.with_counter(axis, copies, |this| body(this));
        });
    }

    /// Runs `body` with a loop's counter at each place in a range.
    pub(super) fn each(&mut self, axis: Axis, bounds: [Value; 2], trips: Trips, body: &mut dyn FnMut(&mut Self)) {
        let mut at = |this: &mut Self, position| this.with_counter(axis, Counter::At(position), |this| body(this));
        match bounds.map(|bound| self.code.function.integer_of(bound)) {
            [Some(start), Some(limit)] if self.tile.is_some_and(|tile| tile.unrolled.contains(axis)) => {
                for position in start..limit {
                    let position = self.code.long(position);
                    at(self, position);
                }
            }
            _ => self.count(bounds, 1, trips, at),
        }
    }

    /// One iteration. Returns what it leaves in each variable.
    pub(super) fn iterate(&mut self, axis: Axis, held: &[Held]) -> Vec<Vec<Value>> {
        self.advance(axis, held, |this| this.emit_body(axis))
    }

    /// The same, with `body` for the loop's statements.
    pub(super) fn advance(&mut self, axis: Axis, held: &[Held], body: impl FnOnce(&mut Self)) -> Vec<Vec<Value>> {
        for (carried, variables) in held {
            for &(point, variable) in variables {
                let current = self.code.get(variable);
                self.bind(carried.param, point, current);
            }
        }
        body(self);
        let mut advance = |carried: &Carried, (point, variable): (Point, Variable)| {
            let [next, current] = [carried.next, carried.param].map(|value| self.value(value, point));
            let is_active = self.uneven_mask(axis.into(), self.nest.axes(carried.param), point);
            let next = self.code.select(is_active, next, current);
            self.code.set(variable, next);
            next
        };
        held.iter().map(|(carried, variables)| variables.iter().map(|&each| advance(carried, each)).collect()).collect()
    }

    /// The start and the limit of a loop that has the same at every point.
    pub(super) fn bounds(&mut self, axis: Axis) -> [Value; 2] {
        let range = self.nest.range(axis);
        [range.start, range.limit].map(|bound| self.long(bound, Point::default()))
    }

    /// Bounds that cover a loop's own in every iteration of the loops around it that are not open.
    pub(super) fn hull(&mut self, axis: Axis) -> [Value; 2] {
        let (hull, _) = self.bound(&[], |it| it.counter(axis));
        [hull.low, self.code.binary_with(Binary::Add, hull.high, 1)]
    }

    /// For a loop that takes `step` of a counter's values at a time.
    pub(super) fn trips(&mut self, axis: Axis, step: i64) -> Trips {
        let size = self.size(axis);
        let most = self.code.binary_with(Binary::Add, size, step - 1);
        let most = self.code.binary_with(Binary::Shr, most, step.ilog2().into());
        Trips((self.plan.sizes.trips[axis] / step as f64).ceil(), (!self.nest.slides(axis)).then_some(most))
    }

    pub(super) fn emit_body(&mut self, axis: Axis) {
        let is_wanted = match self.tile.filter(|tile| tile.top == axis && tile.is_ragged(self.nest)) {
            Some(tile) => self.meets_strip(tile),
            None => return self.emit_statements(axis),
        };
        self.when(is_wanted, false, |this| this.emit_statements(axis));
    }

    /// A load waits for its first use, unless a loop or a store that might change it comes first.
    fn emit_statements(&mut self, axis: Axis) {
        let (nest, mut waiting) = (self.nest, Vec::new());
        if axis == nest.item_axis() {
            self.import();
        }
        for &statement in self.part.body(axis) {
            let is_due = |&mut load: &mut Value| match statement {
                Statement::Access(access) => {
                    nest.is_store(access) && !self.is_cell(access) && nest.may_conflict(access, load)
                }
                Statement::Loop(_) => true,
            };
            for load in Vec::from_iter(waiting.extract_if(.., is_due)) {
                self.points(nest.axes(load)).into_iter().for_each(|point| _ = self.value(load, point));
            }
            match statement {
                Statement::Loop(inner) => self.emit_loop(inner),
                Statement::Access(access) if self.is_cell(access) => self.access_cell(access),
                Statement::Access(store) if nest.is_store(store) => self.store(store),
                Statement::Access(load) if self.tile.is_some_and(|tile| tile.copies_ahead(load)) => {}
                Statement::Access(load) => waiting.push(load),
            }
        }
        if axis == nest.item_axis() {
            self.export();
        }
    }
}
