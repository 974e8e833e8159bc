//! What stands for each value of the nest at the point that has been reached.
//!
//! A value is emitted when it is first asked for, once for each copy and each vector along which it varies. So jammed
//! copies share whatever they have in common.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Emitter;
use crate::analysis::nest::{Axes, Axis};
use crate::ir::{Binary, Condition, Element, Layout, Op, Region, Routine, Scalar, Type, Value};
use crate::target::cpu::kernel;

/// One of the jammed copies, and one of a strip's vectors.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Point {
    pub copy: u32,
    pub vector: u32,
    /// Only that vector's first lane is wanted, as a scalar. The value must be known.
    pub is_first_lane: bool,
}

/// Where a loop stands, in longs.
#[derive(Clone)]
pub enum Counter {
    At(Value),
    Jammed(Vec<Value>),
    Lanes(Strip),
}

#[derive(Clone, Copy)]
pub struct Strip {
    pub first: Value,
    /// It is above `first`. The lanes from it on are idle.
    pub limit: Value,
    pub vectors: u32,
    /// Whether none is.
    pub is_whole: bool,
    /// The iterations from one lane to the next, if they are not neighbours.
    pub spacing: Option<Value>,
}

impl Strip {
    pub fn new(first: Value, limit: Value, vectors: u32, is_whole: bool) -> Strip {
        Strip { first, limit, vectors, is_whole, spacing: None }
    }
}

#[derive(Default)]
pub struct Bindings {
    pub counters: SecondaryMap<Axis, Option<Counter>>,
    /// The loads, the carried values and so on, with a layer for each open scope.
    layers: Vec<FxHashMap<(Value, Point), Value>>,
    /// The pure values, as they are and as longs, since the bindings last changed.
    pure: [FxHashMap<(Value, Point), Value>; 2],
}

impl Emitter<'_> {
    /// What `body` binds lasts until it returns.
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.bindings.layers.push(FxHashMap::default());
        let result = body(self);
        self.bindings.layers.pop();
        self.bindings.pure = Default::default();
        result
    }

    pub(super) fn with_counter<T>(&mut self, axis: Axis, counter: Counter, body: impl FnOnce(&mut Self) -> T) -> T {
        let old = self.bindings.counters[axis].replace(counter);
        self.bindings.pure = Default::default();
        let result = self.scoped(body);
        self.bindings.counters[axis] = old;
        result
    }

    pub(super) fn bind(&mut self, value: Value, point: Point, emitted: Value) {
        if self.bindings.layers.is_empty() {
            self.bindings.layers.push(FxHashMap::default());
        }
        let key = (value, self.own_point(value, point));
        self.bindings.layers.last_mut().expect("there is one").insert(key, emitted);
    }

    pub(super) fn bind_all(&mut self, pairs: impl IntoIterator<Item = (Value, Value)>) {
        pairs.into_iter().for_each(|(value, emitted)| self.bind(value, Point::default(), emitted));
    }

    /// For after a value has been bound anew.
    pub(super) fn forget_pure_values(&mut self) {
        self.bindings.pure = Default::default();
    }

    /// The loop among these that has the lanes, if any.
    pub(super) fn strip_among(&self, axes: Axes) -> Option<(Axis, Strip)> {
        axes.iter().find_map(|axis| match self.bindings.counters[axis] {
            Some(Counter::Lanes(strip)) => Some((axis, strip)),
            _ => None,
        })
    }

    fn copies_among(&self, axes: Axes) -> Option<u32> {
        axes.iter().find_map(|axis| match &self.bindings.counters[axis] {
            Some(Counter::Jammed(copies)) => Some(copies.len() as u32),
            _ => None,
        })
    }

    /// The points at which something that varies along these axes differs, in the program's order.
    pub(super) fn points(&self, axes: Axes) -> Vec<Point> {
        let vectors = self.strip_among(axes).map_or(1, |(_, strip)| strip.vectors);
        let of_copy = |copy| (0..vectors).map(move |vector| Point { copy, vector, is_first_lane: false });
        (0..self.copies_among(axes).unwrap_or(1)).flat_map(of_copy).collect()
    }

    fn own_point(&self, value: Value, point: Point) -> Point {
        let axes = self.nest.axes(value);
        let copy = if self.copies_among(axes).is_some() { point.copy } else { 0 };
        if self.strip_among(axes).is_some() { Point { copy, ..point } } else { Point { copy, ..Point::default() } }
    }

    /// A value that is the same at every point.
    pub(super) fn scalar(&mut self, value: Value) -> Value {
        self.value(value, Point::default())
    }

    /// It may be a scalar even if the value varies along the lanes.
    pub(super) fn value(&mut self, value: Value, point: Point) -> Value {
        let (nest, point) = (self.nest, self.own_point(value, point));
        let mut known = self.bindings.layers.iter().rev().chain(&self.bindings.pure[..1]);
        if let Some(&emitted) = known.find_map(|layer| layer.get(&(value, point))) {
            return emitted;
        }
        let ((op, args), scalar) = (nest.function.parts(value), nest.function.ty(value).scalar);
        let emitted = match op {
            Op::Const(bits) => self.code.function.constant(scalar, bits),
            Op::Param => self.counter(self.nest.axis_of(value).expect("other parameters are bound"), point),
            _ if self.buffers.contains_key(&value) => self.unpack(value, point),
            _ if self.panels.contains_key(&value) => self.read_panel(value, point),
            _ if nest.is_saved(value) => self.recall(value, point),
            Op::Load { .. } => self.load(value, point),
            _ => {
                let args = Vec::from_iter(args.iter().map(|&arg| self.value(arg, point)));
                if let Op::Apply(routine) = op {
                    self.apply(value, routine, &args, point)
                } else {
                    self.code.lanewise(op, scalar, &args)
                }
            }
        };
        if op.is_pure() && !matches!(op, Op::Apply(_)) || nest.is_known(value) {
            self.bindings.pure[0].insert((value, point), emitted);
        } else {
            self.bind(value, point, emitted);
        }
        emitted
    }

    /// A known int as a long, without wrapping, in a vector's first lane.
    pub(super) fn wide(&mut self, value: Value, point: Point) -> Value {
        let point = self.own_point(value, Point { is_first_lane: true, ..point });
        if let Some(&emitted) = self.bindings.pure[1].get(&(value, point)) {
            return emitted;
        }
        let emitted = match (self.nest.function.parts(value), self.nest.axis_of(value)) {
            (_, Some(axis)) => self.position(axis, point),
            ((Op::Binary(op), &[a, b]), _) if self.nest.is_ring_operation(value) => {
                let [a, b] = [a, b].map(|operand| self.wide(operand, point));
                self.code.binary(op, a, b)
            }
            _ => self.long(value, point),
        };
        *self.bindings.pure[1].entry((value, point)).or_insert(emitted)
    }

    /// An int as Java has it, made a long.
    pub(super) fn long(&mut self, value: Value, point: Point) -> Value {
        let emitted = self.value(value, point);
        self.code.convert(Scalar::I64, emitted)
    }

    /// A counter as a long, in a vector's first lane.
    pub(super) fn position(&mut self, axis: Axis, point: Point) -> Value {
        match self.bindings.counters[axis].as_ref().expect("a value is used only inside its loops") {
            Counter::At(at) => *at,
            Counter::Jammed(copies) => copies[point.copy as usize],
            &Counter::Lanes(strip) => {
                let lane = self.code.long((point.vector * self.plan.lanes).into());
                self.position_of_lane(strip, lane)
            }
        }
    }

    /// The iteration that a lane stands for, as a number or a vector of the same type.
    pub(super) fn position_of_lane(&mut self, strip: Strip, lane: Value) -> Value {
        let distance = self.distance_of_lane(strip, lane);
        let first = self.code.convert(self.code.ty(lane).scalar, strip.first);
        self.code.binary(Binary::Add, first, distance)
    }

    /// How far that is from the first lane's.
    pub(super) fn distance_of_lane(&mut self, strip: Strip, lane: Value) -> Value {
        let Some(spacing) = strip.spacing else { return lane };
        let spacing = self.code.convert(self.code.ty(lane).scalar, spacing);
        self.code.binary(Binary::Mul, lane, spacing)
    }

    fn counter(&mut self, axis: Axis, point: Point) -> Value {
        let Some((_, strip)) = self.strip_among(axis.into()).filter(|_| !point.is_first_lane) else {
            let position = self.position(axis, point);
            return self.code.convert(Scalar::I32, position);
        };
        let numbers = self.lane_numbers(point);
        self.position_of_lane(strip, numbers)
    }

    /// Each lane's number in its strip.
    pub(super) fn lane_numbers(&mut self, point: Point) -> Value {
        let numbers = self.code.pure(Op::Iota, Type::vector(Scalar::I32), &[]);
        self.code.binary_with(Binary::Add, numbers, (point.vector * self.plan.lanes).into())
    }

    /// Calls one of the JVM's maths routines for each lane that has no estimate.
    fn apply(&mut self, value: Value, routine: Routine, args: &[Value], point: Point) -> Value {
        let lacks = self.code.compare(Condition::Unordered, args[0], args[0]);
        if !args.iter().any(|&arg| self.code.ty(arg).is_vector) {
            return self.code.here(|builder| builder.push(Op::CallRoutine(routine), Scalar::F64, &args[1..]));
        }
        let present = self.lane_mask(self.nest.axes(value), point);
        let wanting = self.code.all([lacks, present]);
        let (args, wanting) = (Vec::from_iter(args.iter().map(|&arg| self.code.splat(arg))), self.code.splat(wanting));
        let (result, is_wanted) = (self.code.variable(args[0]), self.code.any([wanting]));
        self.when(is_wanted, true, |this| {
            this.code.here(|builder| {
                let zero = builder.int(0);
                let slots = Vec::from_iter((0..args.len()).map(|at| kernel::worker_word(builder, kernel::scratch(at))));
                slots.iter().zip(&args).for_each(|(&slot, &arg)| kernel::write_worker(builder, slot, zero, arg));
                let bits = builder.push(Op::MaskToBits, Scalar::I64, &[wanting]);
                let lanes = kernel::begin_lane_loop(builder, bits);
                let own = slots[1..].iter().map(|&slot| kernel::read_worker(builder, Scalar::F64, slot, lanes.lane));
                let own = Vec::from_iter(own);
                let exact = builder.push(Op::CallRoutine(routine), Scalar::F64, &own);
                kernel::write_worker(builder, slots[0], lanes.lane, exact);
                lanes.end(builder);
                let read = Op::Read(Element::F64, Region::Worker, Layout::Strided(1));
                let patched = builder.push(read, Type::vector(Scalar::F64), &[slots[0], zero]);
                builder.set(result, patched);
            })
        });
        self.code.get(result)
    }
}
