//! A launch as a *nest*: a tree of loops whose outermost ones count the items, with no branches and no guards.
//!
//! Each branch has become a predicate on the loads, stores and loops under it, and each guard a [`Check`] that must be
//! proved before any of the nest runs. Pure values belong to no loop. They only say which *axes*, or loops, they vary
//! along, so a back end may run the loops in any order that [`dependence`] allows.
//!
//! A value is *known* if it can be had before the nest runs. That includes the *saved* loads, such as a matrix's rows,
//! which are read once and kept, so that the nest uses the very values that were checked.

mod axes;
mod counting;
mod dependence;
mod extraction;
mod predicates;
mod recurrences;
mod stores;

pub use axes::{Axes, Axis};
use cranelift_entity::{PrimaryMap, SecondaryMap};
pub use dependence::{Proviso, greatest_common_divisor};
pub use extraction::grid_widths;
use indexmap::IndexMap;
pub use predicates::{Literal, Predicate};
pub use recurrences::Recurrences;

use crate::ir::{Binary, Builder, Element, Function, HeapOp, Linear, Op, Scalar, Value};

/// How many values are examined for one index.
const MAX_STEPS: u32 = 60;

#[derive(Clone)]
pub struct Nest {
    /// It holds the values, and no control flow.
    pub function: Function,
    /// In preorder. The first counts items or, in a grid, its rows.
    pub loops: PrimaryMap<Axis, NestLoop>,
    /// If the items are the cells of a grid, its width. The second loop then counts its columns.
    pub width: Option<Value>,
    /// Each load and store, in the program's order.
    pub sites: IndexMap<Value, Site>,
    pub checks: Vec<Check>,
    /// Placeholders that each stand for a saved int, which is taken to be the same wherever it is read.
    pub common: Vec<(Value, Value)>,
    /// The pointers to the arrays that an item makes for itself, each with a place in it. Items that run at once would
    /// share them.
    pub scratch: IndexMap<Value, Place>,
    axes: SecondaryMap<Value, Axes>,
    is_known: SecondaryMap<Value, bool>,
}

#[derive(Clone)]
pub struct NestLoop {
    pub parent: Option<Axis>,
    /// `None` if the loop runs until its first carried value, a condition, is false. It then runs at least once.
    pub range: Option<Range>,
    pub predicate: Predicate,
    pub carried: Vec<Carried>,
    pub body: Vec<Statement>,
}

/// The counter is an int that rises by one from `start` to below `limit`. Both are known.
#[derive(Clone, Copy)]
pub struct Range {
    pub counter: Value,
    pub start: Value,
    pub limit: Value,
}

/// A value that each iteration leaves for the next. `result` stands for it after the loop.
#[derive(Clone, Copy)]
pub struct Carried {
    pub param: Value,
    pub start: Value,
    pub next: Value,
    pub result: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Statement {
    /// A store, or a load that is not saved.
    Access(Value),
    Loop(Axis),
}

#[derive(Clone)]
pub struct Site {
    pub axis: Axis,
    pub predicate: Predicate,
    /// Whether a check proves that its index is in bounds without wrapping. If not, the predicate keeps it in bounds.
    pub is_checked: bool,
}

/// A condition that must hold wherever the literals do.
#[derive(Clone)]
pub struct Check {
    pub condition: Value,
    pub literals: Vec<Literal>,
    /// The number of the first value that comes after it in the program.
    pub position: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub element: Element,
    pub data: Value,
    pub length: Value,
    pub index: Value,
}

impl Nest {
    /// The loop whose body is an item's code.
    pub fn item_axis(&self) -> Axis {
        Axis::from_u32(self.width.is_some().into())
    }

    pub fn item_axes(&self) -> Axes {
        self.around(self.item_axis()).collect()
    }

    pub fn axes(&self, value: Value) -> Axes {
        self.axes[value]
    }

    pub fn is_known(&self, value: Value) -> bool {
        self.is_known[value]
    }

    /// Whether a value is known, and is not mere arithmetic: it comes from memory that may change or move.
    pub fn is_saved(&self, value: Value) -> bool {
        self.is_known[value]
            && matches!(self.function.values[value].op, Op::Load { .. } | Op::Length | Op::Data | Op::Heap(_))
    }

    /// The stores, and the loads that are not saved.
    pub fn accesses(&self) -> impl Iterator<Item = Value> {
        self.sites.keys().copied().filter(|&access| !self.is_known[access])
    }

    pub fn accesses_in(&self, loops: Axes) -> impl Iterator<Item = Value> {
        self.accesses().filter(move |access| loops.contains(self.sites[access].axis))
    }

    pub fn is_stored_through(&self, data: Value) -> bool {
        self.accesses().any(|access| self.is_store(access) && self.place(access).data == data)
    }

    pub fn is_store(&self, access: Value) -> bool {
        self.function.values[access].op.writes()
    }

    pub fn is_scratch(&self, access: Value) -> bool {
        self.scratch.contains_key(&self.place(access).data)
    }

    pub fn place(&self, access: Value) -> Place {
        let (Op::Load { element, .. } | Op::Store(element), &[data, length, index, ..]) = self.function.parts(access)
        else {
            unreachable!("only loads and stores have places")
        };
        Place { element, data, length, index }
    }

    pub fn address_axes(&self, access: Value) -> Axes {
        let Place { data, index, .. } = self.place(access);
        self.axes[data] | self.axes[index]
    }

    /// A loop and those around it, from the inside out.
    pub fn around(&self, axis: Axis) -> impl Iterator<Item = Axis> {
        std::iter::successors(Some(axis), |&inner| self.loops[inner].parent)
    }

    /// A loop and those inside it.
    pub fn within(&self, outer: Axis) -> Axes {
        self.loops.keys().filter(|&axis| self.around(axis).any(|each| each == outer)).collect()
    }

    /// These loops, and all that lie inside or around one of them.
    pub fn related(&self, loops: Axes) -> Axes {
        loops.iter().map(|axis| self.within(axis) | self.around(axis).collect()).collect()
    }

    /// The loop whose counter a value is.
    pub fn axis_of(&self, value: Value) -> Option<Axis> {
        self.axes[value].iter().last().filter(|&axis| self.loops[axis].range.is_some_and(|it| it.counter == value))
    }

    pub fn is_innermost(&self, axis: Axis) -> bool {
        self.loops.values().all(|other| other.parent != Some(axis))
    }

    /// The range of a loop that has one.
    pub fn range(&self, axis: Axis) -> Range {
        self.loops[axis].range.expect("the loop counts")
    }

    pub fn constant_trips(&self, axis: Axis) -> Option<i64> {
        let Range { start, limit, .. } = self.loops[axis].range?;
        Some(self.function.integer_of(limit)? - self.function.integer_of(start)?)
    }

    /// Those along which a loop's bounds vary.
    pub fn bound_axes(&self, axis: Axis) -> Axes {
        self.loops[axis].range.map_or(Axes::NONE, |range| self.axes[range.start] | self.axes[range.limit])
    }

    /// Whether both of a loop's bounds move, so that the values its counter may have say little of its length.
    pub fn slides(&self, axis: Axis) -> bool {
        self.loops[axis]
            .range
            .is_some_and(|range| [range.start, range.limit].iter().all(|&it| self.axes[it] != Axes::NONE))
    }

    /// How many elements an access moves on in each iteration of a loop, if that is a constant.
    pub fn stride(&self, access: Value, axis: Axis) -> Option<i64> {
        let Place { data, index, .. } = self.place(access);
        let stride = self.step(index, axis, &mut { MAX_STEPS })?;
        let is_plain = stride == 0 || self.is_known[index] && self.sites[&access].is_checked;
        (is_plain && !self.axes[data].contains(axis)).then_some(stride)
    }

    /// What each iteration of a loop adds to an integer, if its [ring operations](Self::is_ring_operation) do not wrap.
    /// Addresses are computed in that way, also for iterations that a branch skips.
    fn step(&self, value: Value, axis: Axis, steps: &mut u32) -> Option<i64> {
        if !self.axes[value].contains(axis) {
            return Some(0);
        } else if self.loops[axis].range?.counter == value {
            return Some(1);
        }
        *steps = steps.checked_sub(1).filter(|_| self.is_ring_operation(value))?;
        let (Op::Binary(op), &[a, b]) = self.function.parts(value) else { return None };
        let mut step = |operand| self.step(operand, axis, steps);
        match (op, self.function.integer_of(a), self.function.integer_of(b)) {
            (Binary::Add, ..) => step(a)?.checked_add(step(b)?),
            (Binary::Sub, ..) => step(a)?.checked_sub(step(b)?),
            (Binary::Mul, _, Some(factor)) => step(a)?.checked_mul(factor),
            (Binary::Mul, Some(factor), _) => step(b)?.checked_mul(factor),
            (Binary::Shl, _, Some(count)) => step(a)?.checked_mul(1 << count),
            _ => None,
        }
    }

    /// The stride of a load whose lanes are picked from a few neighbouring vectors, or reversed.
    pub fn short_stride(&self, load: Value, axis: Axis) -> Option<i64> {
        let is_bounded = !self.is_store(load) && !self.function.is_unchecked(self.place(load).length);
        self.stride(load, axis).filter(|stride| is_bounded && matches!(stride, -1 | 2..=4))
    }

    /// If an access moves on by one in most iterations, as at a clamped or wrapped index: the term of its index that does.
    pub fn clamped_term(&self, access: Value, axis: Axis) -> Option<Value> {
        let Place { data, index, .. } = self.place(access);
        let varies = |value: Value| self.axes[value].contains(axis);
        let is_term = |value: Value| !varies(value) || !self.is_ring_operation(value);
        let mut terms = Linear::down_to(&self.function, index, &is_term).terms;
        terms.retain(|&(term, _)| varies(term));
        let [(term, 1)] = terms[..] else { return None };
        let is_step = |value: Value| match self.function.parts(value) {
            (Op::Binary(Binary::Mul), &[quotient, _]) => self.function.values[quotient].op == Op::Binary(Binary::Div),
            (op, _) => !matches!(op, Op::Binary(Binary::Shl | Binary::Shr | Binary::Ushr)) && !self.is_saved(value),
        };
        let is_division = self.function.values[term].op == Op::Binary(Binary::Div);
        let steps = self.sources([term], varies).into_iter().filter(|&value| varies(value)).all(is_step);
        (self.is_known[index] && !varies(data) && steps && !is_division).then_some(term)
    }

    /// The values from which these are computed, themselves included, as far back as `goes_through` allows.
    pub fn sources(&self, roots: impl IntoIterator<Item = Value>, goes_through: impl Fn(Value) -> bool) -> Vec<Value> {
        let (mut pending, mut found) = (Vec::from_iter(roots), indexmap::IndexSet::new());
        while let Some(value) = pending.pop() {
            if found.insert(value) && goes_through(value) {
                pending.extend(&self.function.values[value].args);
            }
        }
        Vec::from_iter(found)
    }

    /// The same nest for launches in which each loop over a row is as long for every row. `None` if none could differ.
    pub fn as_rectangular(&self) -> Option<Nest> {
        let mut nest = self.clone();
        for (axis, range) in self.loops.iter().filter_map(|(axis, data)| Some((axis, data.range?))) {
            let form = Linear::of(&self.function, range.limit);
            if let [(length, 1)] = form.terms[..]
                && self.is_saved(length)
                && self.axes[length] != Axes::NONE
                && self.axes[range.start] == Axes::NONE
            {
                let common = nest.function.placeholder(Scalar::I32.into());
                let builder = &mut Builder::new(&mut nest.function, Function::ENTRY);
                let limit = builder.binary_with(Binary::Add, common, form.constant);
                nest.loops[axis].range = Some(Range { limit, ..range });
                nest.common.push((common, length));
            }
        }
        nest.classify(|_, load| self.is_known[load]);
        (!nest.common.is_empty()).then_some(nest)
    }

    /// Finds the axes of all values, and those that are known. `saves` is asked of each load from a known place.
    fn classify(&mut self, saves: impl Fn(&Nest, Value) -> bool) {
        (self.axes, self.is_known) = Default::default();
        let items = self.item_axes();
        for (axis, Range { counter, start, limit }) in self.loops.iter().filter_map(|(at, it)| Some((at, it.range?))) {
            (self.axes[counter], self.is_known[counter]) = (axis.into(), true);
            if items.contains(axis) {
                (self.is_known[start], self.is_known[limit]) = (true, true);
            }
        }
        self.common.iter().for_each(|&(common, _)| self.is_known[common] = true);
        while self.propagate(&saves, false) {}
        // Only a load that is not saved waits for its predicate.
        while self.propagate(&saves, true) {}
    }

    /// Returns whether anything changed.
    fn propagate(&mut self, saves: &impl Fn(&Nest, Value) -> bool, has_predicates: bool) -> bool {
        let before = (self.axes.clone(), self.is_known.clone());
        for value in self.function.values.keys() {
            let (op, args) = self.function.parts(value);
            self.axes[value] = args.iter().fold(self.axes[value], |all, &arg| all | self.axes[arg]);
            self.is_known[value] |= args.iter().all(|&arg| self.is_known[arg])
                && match op {
                    Op::Load { .. } => saves(self, value),
                    Op::Heap(HeapOp::Narrow(_) | HeapOp::Decode) => true,
                    Op::Apply(_) | Op::Leaf(_) => false,
                    _ => op.is_pure(),
                };
            if let Some(site) = self.sites.get(&value).filter(|_| has_predicates && !self.is_known[value]) {
                self.axes[value] = self.axes[value] | self.axes[site.predicate.value];
            }
        }
        for (axis, data) in &self.loops {
            for &Carried { param, start, next, result } in &data.carried {
                self.axes[param] = self.axes[start] | self.axes[next] | self.bound_axes(axis) | axis.into();
                self.axes[result] = self.axes[param] - axis.into();
            }
        }
        (&before.0, &before.1) != (&self.axes, &self.is_known)
    }
}
