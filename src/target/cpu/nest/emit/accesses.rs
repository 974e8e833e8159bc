//! Loads and stores. None has a check of its own, so each touches only the elements that its mask allows.

use super::Emitter;
use super::values::Point;
use crate::analysis::nest::{Axes, Axis, Place};
use crate::ir::{Binary, Condition, Layout, Op, Region, Scalar, Type, Value, Variable};
use crate::target::cpu::nest::plan::Cell;

/// An element that is in variables, one for each point.
pub struct HeldCell<'a> {
    cell: &'a Cell,
    variables: Vec<(Point, Variable)>,
    /// Whether the loop has stored to it: for all points at once or, if some loop is uneven, for each.
    dirty: Vec<Variable>,
}

impl<'a> Emitter<'a> {
    /// The axes along which an access's mask may vary. A store is made only for iterations that the program has.
    fn mask_axes(&self, access: Value) -> Axes {
        let stored_in = self.tile.filter(|_| self.nest.is_store(access)).map(|tile| [tile.lanes, tile.top]);
        let open = stored_in.into_iter().flatten().filter(|&axis| self.bindings.counters[axis].is_some());
        self.nest.axes(access) | open.collect()
    }

    fn mask(&mut self, access: Value, point: Point) -> Value {
        let predicate = self.value(self.nest.sites[&access].predicate.value, point);
        let present = self.lane_mask(self.mask_axes(access), point);
        self.code.all([predicate, present])
    }

    /// The mask as the last operand of a read or a write, unless it lets every lane through.
    fn with_mask(&mut self, args: &[Value], mask: Value) -> Vec<Value> {
        let mask = (self.code.function.bits_of(mask) != Some(1)).then(|| self.code.splat(mask));
        args.iter().copied().chain(mask).collect()
    }

    /// The index of a scalar access, or of a vector's first lane.
    pub(super) fn first_index(&mut self, access: Value, point: Point) -> Value {
        let index = self.nest.place(access).index;
        let is_exact = self.nest.is_known(index) && self.nest.sites[&access].is_checked;
        if is_exact { self.wide(index, point) } else { self.long(index, point) }
    }

    /// The address so many elements after that. The array must be the same in all lanes.
    pub(super) fn address(&mut self, access: Value, point: Point, distance: i64) -> Value {
        let Place { element, data, .. } = self.nest.place(access);
        let (data, first) = (self.value(data, point), self.first_index(access, point));
        let index = self.code.binary_with(Binary::Add, first, distance);
        self.code.here(|builder| builder.push(Op::Offset(element), Scalar::Ptr, &[data, index]))
    }

    pub(super) fn load(&mut self, load: Value, point: Point) -> Value {
        let (nest, mask) = (self.nest, self.mask(load, point));
        let Some((axis, strip)) = self.strip_among(nest.address_axes(load)) else {
            return self.load_one(load, point, mask);
        };
        if strip.spacing.is_some() {
            return self.gather(load, point, mask);
        } else if nest.stride(load, axis) == Some(1) {
            let first = self.first_index(load, point);
            return self.read_row(load, point, first, mask);
        } else if let Some(stride) = nest.short_stride(load, axis) {
            return self.read_strided(load, point, stride, mask);
        }
        let Some(term) = nest.clamped_term(load, axis) else { return self.gather(load, point, mask) };
        let (first_lane, numbers) = (Point { is_first_lane: true, ..point }, self.lane_numbers(Point::default()));
        let (terms, first_term) = (self.value(term, point), self.value(term, first_lane));
        let expected = self.code.binary(Binary::Add, first_term, numbers);
        let is_expected = self.code.compare(Condition::Eq, terms, expected);
        let strays = self.code.not(is_expected);
        let present = self.lane_mask(axis.into(), point);
        let strays = self.code.all([strays, present]);
        self.read_or_gather(load, point, mask, strays, |this| {
            let first = this.long(nest.place(load).index, first_lane);
            this.read_row(load, point, first, mask)
        })
    }

    /// It reads all the elements between the lanes', and those of idle lanes, wherever the array has them.
    fn read_strided(&mut self, load: Value, point: Point, stride: i64, mask: Value) -> Value {
        let Place { element, data, length, .. } = self.nest.place(load);
        let (data, first, length) = (self.value(data, point), self.first_index(load, point), self.long(length, point));
        let last = self.code.binary_with(Binary::Add, first, i64::from(self.plan.lanes) * stride - stride.signum());
        let ([low, high], zero) = (if stride > 0 { [first, last] } else { [last, first] }, self.code.long(0));
        let overruns = [self.code.less(low, zero), self.code.compare(Condition::Le, length, high)];
        let (overruns, ty) = (self.code.any(overruns), self.vector_type(load));
        let read = Op::Read(element, Region::Heap, Layout::Strided(stride as i32));
        self.read_or_gather(load, point, mask, overruns, |this| this.code.here(|it| it.push(read, ty, &[data, first])))
    }

    /// Gathers if `is_irregular` holds in any lane, which is rare.
    fn read_or_gather(
        &mut self,
        load: Value,
        point: Point,
        mask: Value,
        is_irregular: Value,
        read: impl Fn(&mut Self) -> Value,
    ) -> Value {
        let (is_irregular, zero) = (self.code.any([is_irregular]), self.code.number(self.vector_type(load), 0));
        let result = self.code.variable(zero);
        self.either(is_irregular, |this, is_irregular| {
            let loaded = if is_irregular { this.gather(load, point, mask) } else { read(this) };
            this.code.set(result, loaded);
        });
        self.code.get(result)
    }

    /// Where no lane wants it, the first element is read in its place.
    fn load_one(&mut self, load: Value, point: Point, mask: Value) -> Value {
        let Place { element, data, length, .. } = self.nest.place(load);
        let (data, mut index) = (self.value(data, point), self.first_index(load, point));
        if !self.nest.function.is_unchecked(length) {
            let (is_wanted, zero) = (self.code.any([mask]), self.code.long(0));
            index = self.code.select(is_wanted, index, zero);
        }
        self.code.here(|builder| {
            builder.push(Op::Read(element, Region::Heap, Layout::Indexed), element.scalar(), &[data, index])
        })
    }

    fn read_row(&mut self, access: Value, point: Point, first: Value, mask: Value) -> Value {
        let Place { element, data, .. } = self.nest.place(access);
        let data = self.value(data, point);
        let (read, args) = (Op::Read(element, Region::Heap, Layout::Strided(1)), self.with_mask(&[data, first], mask));
        self.code.here(|builder| builder.push(read, Type::vector(element.scalar()), &args))
    }

    fn gather(&mut self, load: Value, point: Point, mask: Value) -> Value {
        let Place { element, data, index, .. } = self.nest.place(load);
        let [data, index] = [data, index].map(|operand| self.value(operand, point));
        let (args, ty) = ([data, self.code.splat(index), self.code.splat(mask)], self.vector_type(load));
        self.code.here(|builder| builder.push(Op::Read(element, Region::Heap, Layout::Indexed), ty, &args))
    }

    pub(super) fn store(&mut self, store: Value) {
        let value = self.nest.function.values[store].args[3];
        for point in self.points(self.mask_axes(store)) {
            let value = self.value(value, point);
            let mask = self.mask(store, point);
            self.write(store, point, value, mask);
        }
    }

    fn write(&mut self, store: Value, point: Point, value: Value, mask: Value) {
        let Place { element, data, index, .. } = self.nest.place(store);
        let data = self.value(data, point);
        match self.strip_among(self.lanes_around(store)) {
            None => {
                let (write, index) =
                    (Op::Write(element, Region::Heap, Layout::Indexed), self.first_index(store, point));
                self.when(mask, false, |this| this.code.here(|builder| builder.effect(write, &[data, index, value])));
            }
            Some((axis, strip)) if strip.spacing.is_none() && self.nest.stride(store, axis) == Some(1) => {
                let args = [data, self.first_index(store, point), self.code.splat(value)];
                self.write_row(store, args, mask);
            }
            Some(_) => {
                let index = self.value(index, point);
                let [index, value, mask] = [index, value, mask].map(|operand| self.code.splat(operand));
                let write = Op::Write(element, Region::Heap, Layout::Indexed);
                self.code.here(|builder| builder.effect(write, &[data, index, value, mask]));
            }
        }
    }

    /// Without mask registers a masked store takes some ten times as long as another, so it is avoided where it can be.
    fn write_row(&mut self, store: Value, args: [Value; 3], mask: Value) {
        let write = Op::Write(self.nest.place(store).element, Region::Heap, Layout::Strided(1));
        let put = |this: &mut Self, args: &[Value]| this.code.here(|builder| builder.effect(write, args));
        if !self.code.ty(mask).is_vector {
            return self.when(mask, false, |this| put(this, &args));
        }
        let masked = self.with_mask(&args, mask);
        if self.plan.machine.has_mask_registers {
            return put(self, &masked);
        }
        let is_wanted = self.code.any([mask]);
        self.when(is_wanted, false, |this| {
            let idle = this.code.not(mask);
            let is_partial = this.code.here(|builder| builder.push(Op::Any, Scalar::Bool, &[idle]));
            this.either(is_partial, |this, is_partial| put(this, if is_partial { &masked } else { &args }));
        });
    }

    fn lanes_around(&self, store: Value) -> Axes {
        self.nest.around(self.nest.sites[&store].axis).collect()
    }

    /// Loads the cells that are held throughout a loop, and returns how many.
    pub(super) fn load_cells(&mut self, axis: Axis) -> usize {
        let cells =
            Vec::from_iter(self.tile.iter().flat_map(|tile| &tile.cells).filter(|cell| cell.throughout == axis));
        for &cell in &cells {
            let variables = self.points(self.mask_axes(cell.store)).into_iter().map(|point| {
                let (first, mask) = (self.first_index(cell.store, point), self.mask(cell.store, point));
                let loaded = self.read_row(cell.store, point, first, mask);
                (point, self.code.variable(loaded))
            });
            let (variables, mut never) = (Vec::from_iter(variables), self.code.truth(false));
            let tile = self.tile.expect("the cell is its");
            let uneven = self.nest.within(axis).iter().filter(|&inner| tile.is_uneven(self.nest, inner));
            let axes: Axes = uneven.map(|inner| self.nest.bound_axes(inner)).collect();
            if axes.contains(tile.lanes) {
                never = self.code.splat(never);
            }
            let count = if axes == Axes::NONE { 1 } else { variables.len() };
            let dirty = Vec::from_iter((0..count).map(|_| self.code.variable(never)));
            self.cells.push(HeldCell { cell, variables, dirty });
        }
        cells.len()
    }

    pub(super) fn store_cells(&mut self, count: usize) {
        for HeldCell { cell, variables, dirty } in self.cells.split_off(self.cells.len() - count) {
            let dirty = Vec::from_iter(dirty.into_iter().map(|variable| self.code.get(variable)));
            for ((point, variable), &is_dirty) in variables.into_iter().zip(dirty.iter().cycle()) {
                let (value, mask) = (self.code.get(variable), self.mask(cell.store, point));
                if self.code.ty(is_dirty).is_vector {
                    let mask = self.code.all([mask, is_dirty]);
                    self.write(cell.store, point, value, mask);
                } else {
                    self.when(is_dirty, false, |this| this.write(cell.store, point, value, mask));
                }
            }
        }
    }

    pub(super) fn is_cell(&self, access: Value) -> bool {
        self.cells.iter().any(|held| held.cell.accesses.contains(&access))
    }

    pub(super) fn access_cell(&mut self, access: Value) {
        let held = self.cells.iter().find(|held| held.cell.accesses.contains(&access)).expect("it is a cell's");
        let (variables, dirty) = (held.variables.clone(), held.dirty.clone());
        let (inside, axes) = (self.nest.within(held.cell.throughout), self.mask_axes(access));
        let Some(&stored) = self.nest.function.values[access].args.get(3) else {
            return variables.into_iter().for_each(|(point, variable)| {
                let current = self.code.get(variable);
                self.bind(access, point, current);
            });
        };
        for ((point, variable), &dirty) in variables.into_iter().zip(dirty.iter().cycle()) {
            let (value, is_active) = (self.value(stored, point), self.uneven_mask(inside, axes, point));
            let [old, was_dirty] = [variable, dirty].map(|variable| self.code.get(variable));
            let (value, is_dirty) =
                (self.code.select(is_active, value, old), self.code.binary(Binary::Or, was_dirty, is_active));
            self.code.set(variable, value);
            self.code.set(dirty, is_dirty);
        }
    }
}
