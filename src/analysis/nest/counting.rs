//! The loops of a nest that count between known bounds. Each gets one counter that rises by one, and its other
//! induction variables become formulas in that.

use super::extraction::{Arrival, Extractor};
use super::predicates::Paths;
use super::{Axes, Axis, Carried, Range};
use crate::analysis::{ExitTest, Loop};
use crate::ir::{Binary, Edge, Linear, Op, Scalar, Value};

/// With bounds and a step within these, a trip count can be worked out in ints.
const MAX_BOUND: i64 = 1 << 29;
const MAX_STEP: i64 = 1 << 20;

impl Extractor<'_> {
    /// The test of a loop that nothing else ends, if its bounds can be known. The loop is entered with `args`.
    pub fn counted(&mut self, inner: Loop, args: &[Value]) -> Option<ExitTest> {
        let (source, data) = (self.source, &self.evolution.loops.all[inner]);
        let test = self.evolution.header_test_or_equality(source, inner)?;
        let body = Vec::from_iter(data.blocks.iter().copied().filter(|&block| block != data.header));
        self.classify_boldly();
        let (header, settled) = (&source.blocks[data.header].insts, self.settled(inner));
        let is_known = |value: Value| {
            settled.contains(&value) || self.evolution.is_invariant(inner, value) && self.is_known(value)
        };
        let suits = source.successors(&body).all(|target| self.evolution.loops.contains(inner, target))
            && header.iter().all(|&inst| source.values[inst].op.is_pure() || settled.contains(&inst))
            && test.variable.step.abs() <= MAX_STEP
            && self.nest.is_known(args[test.variable.position]);
        (suits && is_known(test.limit)).then_some(test)
    }

    fn is_known(&self, value: Value) -> bool {
        self.source.bits_of(value).is_some() || self.values[value].is_some_and(|it| self.nest.is_known(it))
    }

    /// The instructions of a loop's header that take only known values from outside it.
    fn settled(&self, inner: Loop) -> Vec<Value> {
        let mut settled = Vec::new();
        for &inst in &self.source.blocks[self.evolution.loops.all[inner].header].insts {
            let (op, args) = self.source.parts(inst);
            let is_known =
                |arg: &Value| settled.contains(arg) || self.evolution.is_invariant(inner, *arg) && self.is_known(*arg);
            if !op.writes() && !matches!(op, Op::Apply(_)) && args.iter().all(is_known) {
                settled.push(inst);
            }
        }
        settled
    }

    pub fn add_counted(
        &mut self,
        inner: Loop,
        test: ExitTest,
        parent: Axis,
        args: &[Value],
        paths: &Paths,
    ) -> Option<Vec<Arrival>> {
        let (header, settled) = (&self.source.blocks[self.evolution.loops.all[inner].header], self.settled(inner));
        settled.iter().try_for_each(|&inst| self.add_inst(inst, parent, paths))?;
        self.hoisted.extend(settled.iter().filter_map(|&inst| self.values[inst]));
        let (position, step) = (test.variable.position, self.int(test.variable.step));
        let range = self.range(inner, test, args[position], paths);
        let axis = self.add_loop(Some(inner), Some(parent), Some(range), paths);
        let end = self.binary(Binary::Max, range.start, range.limit);
        let [now, last] = [range.counter, end].map(|count| match test.variable.step {
            1 if range.start == args[position] => count,
            _ => self.advanced(args[position], step, count),
        });
        let carried: Vec<Carried> = args.iter().map(|&arg| self.carry(axis, arg)).collect();

        // The header's arithmetic is done in each iteration, and once more after the last.
        let take = |this: &mut Self, values: Vec<Value>, own: Value, stays: bool| -> Option<Edge> {
            header.params.iter().zip(values).for_each(|(&param, value)| this.values[param] = Some(value));
            this.values[test.variable.param] = Some(own);
            let mut others = header.insts.iter().filter(|inst| !settled.contains(inst));
            others.try_for_each(|&inst| this.add_inst(inst, axis, paths))?;
            let mut edges = header.terminator.edges().iter();
            edges.find(|edge| this.evolution.loops.contains(inner, edge.target) == stays).map(|edge| this.edge(edge))
        };
        let inward = take(self, carried.iter().map(|it| it.param).collect(), now, true)?;
        let (back, _) = self.add_blocks(Some(inner), axis, vec![(inward, paths.clone())])?.pop()?;
        self.nest.loops[axis].carried.iter_mut().zip(back.args).for_each(|(carried, next)| carried.next = next);
        self.nest.loops[axis].carried.remove(position);
        self.replace_induction_variables(axis, end);
        Some(vec![(take(self, carried.iter().map(|it| it.result).collect(), last, false)?, paths.clone())])
    }

    /// It adds the checks that the variable gets to its limit without wrapping.
    fn range(&mut self, inner: Loop, test: ExitTest, start: Value, paths: &Paths) -> Range {
        let (limit, step, includes) = (self.get(test.limit), test.variable.step, i64::from(test.includes_limit));
        let counter = self.nest.function.placeholder(Scalar::I32.into());
        let require_less = |this: &mut Self, a, b, holds: bool| {
            let is_less = this.less(a, b);
            let condition = if holds { is_less } else { this.not(is_less) };
            this.check(condition, paths);
        };
        if self.evolution.header_test(self.source, inner).is_none() {
            require_less(self, limit, start, false);
        }
        let [zero, extra, greatest, low, high, size, rounding] =
            [0, includes, i32::MAX.into(), -MAX_BOUND, MAX_BOUND, step.abs(), includes + step.abs() - 1]
                .map(|number| self.int(number));
        if step == 1 {
            if test.includes_limit {
                require_less(self, limit, greatest, true);
            }
            let limit = self.binary(Binary::Add, limit, extra);
            let Some(length) = self.steadier_length(start, limit) else { return Range { counter, start, limit } };
            let [low, high] = [-2 * MAX_BOUND, 2 * MAX_BOUND].map(|number| self.int(number));
            for (a, b) in [(low, start), (start, high), (low, length), (length, high)] {
                require_less(self, a, b, true);
            }
            return Range { counter, start: zero, limit: length };
        }
        for (a, b) in [(low, start), (start, high), (low, limit), (limit, high)] {
            require_less(self, a, b, true);
        }
        let (from, to) = if step > 0 { (start, limit) } else { (limit, start) };
        let distance = self.binary(Binary::Sub, to, from);
        let distance = self.binary(Binary::Add, distance, rounding);
        Range { counter, start: zero, limit: self.binary(Binary::Div, distance, size) }
    }

    /// The distance between two bounds that both move, if it moves along fewer axes, as a window's length does.
    fn steadier_length(&mut self, start: Value, limit: Value) -> Option<Value> {
        self.classify_boldly();
        let nest = &self.nest;
        let length = nest.polynomial(limit)?.binary(Binary::Sub, nest.polynomial(start)?)?;
        let axes: Axes = length.terms.iter().flat_map(|(factors, _)| factors).map(|&it| nest.axes(it)).collect();
        (!(nest.axes(start) & nest.axes(limit)).is_subset(axes)).then_some(())?;
        let zero = self.int(0);
        Some(length.monomials().fold(zero, |sum, (factors, coefficient)| {
            let coefficient = self.int(coefficient);
            let product = factors.into_iter().fold(coefficient, |product, it| self.binary(Binary::Mul, product, it));
            self.binary(Binary::Add, sum, product)
        }))
    }

    fn advanced(&mut self, start: Value, step: Value, count: Value) -> Value {
        let distance = self.binary(Binary::Mul, count, step);
        self.binary(Binary::Add, start, distance)
    }

    /// `end` is the counter's value after the loop.
    fn replace_induction_variables(&mut self, axis: Axis, end: Value) {
        self.classify_boldly();
        let Range { counter, start: first, .. } = self.nest.range(axis);
        for carried @ Carried { param, start, next, result } in std::mem::take(&mut self.nest.loops[axis].carried) {
            let is_invariant = |value| !self.nest.axes(value).contains(axis);
            let mut form = Linear::down_to(&self.nest.function, next, &is_invariant);
            let is_int = self.nest.function.ty(param).scalar == Scalar::I32;
            let is_settled = |&(term, _): &(Value, i64)| is_invariant(term) && self.nest.is_known(term);
            if !is_int || form.remove(&param) != Some(1) || !form.terms.iter().all(is_settled) {
                self.nest.loops[axis].carried.push(carried);
                continue;
            }
            // The step is right only if nothing stores to what it loads, which is so of saved loads.
            self.hoisted.extend(form.terms.iter().map(|term| term.0));
            let mut step = self.int(form.constant);
            for (term, coefficient) in form.terms {
                let coefficient = self.int(coefficient);
                step = self.advanced(step, coefficient, term);
            }
            for (value, count) in [(param, counter), (result, end)] {
                let count = self.binary(Binary::Sub, count, first);
                let distance = self.binary(Binary::Mul, count, step);
                self.nest.function.redefine(value, Op::Binary(Binary::Add), &[start, distance]);
            }
        }
    }
}
