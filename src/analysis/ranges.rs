//! Value-range analysis: the bounds of every integer in the launches of one [`Specialization`], and the tests that they
//! decide.
//!
//! This is abstract interpretation with widening and narrowing, after Cousot and Cousot (1977). A guard or a branch
//! narrows its operands in the code that it dominates. Unlike scalar evolution it needs no index to be affine, but it
//! knows only numbers: it proves `a[k & 7]` for a length of 8, and nothing of `a[k]` for `k < a.length`.

use cranelift_entity::SecondaryMap;

use super::{Interval, Specialization};
use crate::ir::{Binary, Block, Edge, Flow, Function, Op, Scalar, Terminator, Unary, Value};

/// A value may have been computed ahead of a test that narrows its operands, so it is reckoned again this deep.
const DEPTH: u32 = 5;
/// After so many passes, a loop's parameter that still grows is given up.
const PATIENT_PASSES: usize = 10;
const NARROWING_PASSES: usize = 2;

/// `None` for the values to which no item comes.
type Bounds = SecondaryMap<Value, Option<Interval>>;

/// What is found holds for the items that reach the instruction or the branch, and says nothing of idle lanes.
#[derive(Default)]
pub struct Ranges {
    /// Of each value where it is defined, and for a guard of its condition.
    pub bounds: Bounds,
    /// The operand that a minimum, a maximum, a select or a mask always yields.
    pub equals: SecondaryMap<Value, Option<Value>>,
    /// What the condition of a block's branch always is.
    pub branches: SecondaryMap<Block, Option<bool>>,
}

struct Pass<'a> {
    function: &'a Function,
    flow: &'a Flow,
    specialization: &'a Specialization,
    block: Block,
    found: Ranges,
    /// Each holds in the rest of its block, and in the blocks that that one dominates.
    narrowed: SecondaryMap<Value, Vec<(Block, Interval)>>,
    /// What the edges taken so far have passed for each parameter.
    passed: Bounds,
    is_reached: SecondaryMap<Block, bool>,
}

impl Ranges {
    pub fn of(function: &Function, flow: &Flow, specialization: &Specialization) -> Ranges {
        // What back edges are taken to pass.
        let mut assumed = SecondaryMap::new();
        let run = |assumed: &_| Pass::run(function, flow, specialization, assumed);
        let (mut pass, mut count) = (run(&assumed), 0);
        // This ends, since each parameter is widened a limited number of times.
        while pass.widen(&mut assumed, count < PATIENT_PASSES) {
            (pass, count) = (run(&assumed), count + 1);
        }
        (0..NARROWING_PASSES).fold(pass, |last, _| run(&last.passed)).found
    }

    pub fn always_passes(&self, guard: Value) -> bool {
        self.bounds[guard] == Some(Interval::only(1))
    }
}

impl<'a> Pass<'a> {
    fn run(function: &'a Function, flow: &'a Flow, specialization: &'a Specialization, assumed: &Bounds) -> Self {
        let (found, narrowed, passed, is_reached) = Default::default();
        let mut pass =
            Pass { function, flow, specialization, block: Function::ENTRY, found, narrowed, passed, is_reached };
        pass.is_reached[Function::ENTRY] = true;
        for &block in &flow.order {
            if !pass.is_reached[block] {
                continue;
            }
            pass.block = block;
            let is_header = flow.latches(block).next().is_some();
            for &param in &function.blocks[block].params {
                let sources = [pass.passed[param], assumed[param].filter(|_| is_header)];
                pass.found.bounds[param] = sources.into_iter().flatten().reduce(Interval::join);
            }
            pass.heed_branch_into(block);
            function.blocks[block].insts.iter().for_each(|&inst| pass.visit(inst));
            pass.leave();
        }
        pass
    }

    /// Returns whether a back edge has passed more than was assumed. A bound first moves to one of another parameter of
    /// its loop, as the two ends of a search do, or to zero.
    fn widen(&self, assumed: &mut Bounds, is_patient: bool) -> bool {
        let mut has_grown = false;
        for params in self.flow.order.iter().map(|&block| &self.function.blocks[block].params) {
            for &param in params {
                let (Some(old), Some(new)) = (self.found.bounds[param], self.passed[param]) else { continue };
                if old.covers(new) {
                    continue;
                }
                let all = Interval::all(self.function.ty(param).scalar);
                let others = params.iter().filter_map(|&other| self.found.bounds[other]).map(|other| other.high);
                let high = others.filter(|&high| high >= new.high).fold(all.high, i64::min).max(old.high);
                let low = [old.low, 0, -1].into_iter().filter(|&low| low <= new.low).fold(all.low, i64::max);
                let high = if new.high <= old.high { old.high } else { high };
                assumed[param] = Some(if is_patient { Interval::new(low.min(old.low), high) } else { all });
                has_grown = true;
            }
        }
        has_grown
    }

    fn heed_branch_into(&mut self, block: Block) {
        if let [from] = self.flow.predecessors[block][..]
            && let Terminator::Branch(condition, edges) = &self.function.blocks[from].terminator
        {
            self.learn(*condition, edges[0].target == block);
        }
    }

    fn visit(&mut self, inst: Value) {
        if let (Op::Guard(_), &[condition, ..]) = self.function.parts(inst) {
            self.found.bounds[inst] = Some(self.now(condition, DEPTH));
            self.learn(condition, true);
        } else if self.function.values[inst].op.has_result() {
            self.found.bounds[inst] = Some(self.reckon(inst, 0));
            self.found.equals[inst] = self.chosen_operand(inst);
        }
    }

    fn leave(&mut self) {
        match &self.function.blocks[self.block].terminator {
            Terminator::Branch(condition, edges) => {
                let decided = self.now(*condition, DEPTH).single().map(|holds| holds == 1);
                self.found.branches[self.block] = decided;
                for (edge, holds) in edges.iter().zip([true, false]) {
                    if decided != Some(!holds) {
                        self.follow(edge);
                    }
                }
            }
            other => other.edges().iter().for_each(|edge| self.follow(edge)),
        }
    }

    fn follow(&mut self, edge: &Edge) {
        self.is_reached[edge.target] = true;
        for (&param, &arg) in self.function.blocks[edge.target].params.iter().zip(&edge.args) {
            let new = self.now(arg, 1);
            self.passed[param] = Some(self.passed[param].map_or(new, |old| old.join(new)));
        }
    }

    fn learn(&mut self, condition: Value, holds: bool) {
        self.narrowed[condition].push((self.block, Interval::only(holds.into())));
        match (self.function.parts(condition), holds) {
            ((Op::Unary(Unary::Not), &[opposite]), _) => self.learn(opposite, !holds),
            ((Op::Binary(Binary::And), both), true) | ((Op::Binary(Binary::Or), both), false) => {
                for &each in both {
                    if self.now(each, 0).single().is_none() {
                        self.learn(each, holds);
                    }
                }
            }
            ((Op::Compare(test), &[a, b]), _) if !self.function.ty(a).scalar.is_float() => {
                let left = self.now(a, DEPTH).given(test, self.now(b, DEPTH), holds);
                for (value, bounds) in [a, b].into_iter().zip(left) {
                    if self.function.bits_of(value).is_none() {
                        self.narrowed[value].push((self.block, bounds));
                    }
                }
            }
            _ => {}
        }
    }

    /// Of a value that was defined earlier, at the point that has been reached.
    fn now(&self, value: Value, depth: u32) -> Interval {
        let (function, scalar) = (self.function, self.function.ty(value).scalar);
        if let Some(bits) = function.bits_of(value).filter(|_| !scalar.is_float()) {
            return Interval::only(function.integer_of(value).unwrap_or(bits as i64));
        }
        let mut bounds = self.found.bounds[value].unwrap_or(Interval::all(scalar));
        if let Some((_, narrowed)) = self.narrowed[value].iter().rfind(|(at, _)| self.flow.dominates(*at, self.block)) {
            bounds = bounds.within(*narrowed);
        }
        if depth > 0 && bounds.single().is_none() { bounds.within(self.reckon(value, depth - 1)) } else { bounds }
    }

    /// From the operands, as they are now.
    fn reckon(&self, inst: Value, depth: u32) -> Interval {
        let (function, specialization, scalar) = (self.function, self.specialization, self.function.ty(inst).scalar);
        let (of, all) = (|value| self.now(value, depth), Interval::all(scalar));
        match function.parts(inst) {
            _ if scalar.is_float() || scalar == Scalar::Ptr => all,
            (Op::Item | Op::FirstItem, _) => Interval::new(0, specialization.last_item.unwrap_or(i32::MAX - 1).into()),
            (Op::Input(input), _) if specialization.lengths.get(&input) > Some(&0) => Interval::new(1, all.high),
            (Op::Input(input), _) => specialization.values.get(&input).map_or(all, |&value| Interval::only(value)),
            (Op::Length, &[array]) => {
                let known = function.input_of(array).and_then(|input| specialization.lengths.get(&input));
                known.map_or(Interval::new(0, all.high), |&length| Interval::only(length.into()))
            }
            (Op::Load { element, .. }, _) => Interval::of_element(element),
            (Op::Select, &[choice, a, b]) => match self.now(choice, 0).single() {
                Some(holds) => of(if holds == 1 { a } else { b }),
                None => self.arm(choice, a, true, depth).join(self.arm(choice, b, false, depth)),
            },
            _ => Interval::of_arithmetic(function, inst, of),
        }
    }

    /// A select's operand, which is narrowed if the condition compares it.
    fn arm(&self, choice: Value, arm: Value, holds: bool, depth: u32) -> Interval {
        match self.function.parts(choice) {
            (Op::Compare(test), &[a, b]) if arm == a || arm == b => {
                self.now(a, depth).given(test, self.now(b, depth), holds)[usize::from(arm == b)]
            }
            _ => self.now(arm, depth),
        }
    }

    fn chosen_operand(&self, inst: Value) -> Option<Value> {
        match self.function.parts(inst) {
            (Op::Select, &[choice, a, b]) => {
                self.now(choice, DEPTH).single().map(|holds| if holds == 1 { a } else { b })
            }
            _ if !self.function.ty(inst).scalar.is_integer() => None,
            (Op::Binary(op @ (Binary::Min | Binary::Max)), &[a, b]) => {
                let is_at_most = |x, y| self.now(x, DEPTH).high <= self.now(y, DEPTH).low;
                let (less, more) = [(a, b), (b, a)].into_iter().find(|&(x, y)| is_at_most(x, y))?;
                Some(if op == Binary::Min { less } else { more })
            }
            (Op::Binary(Binary::And), &[a, mask]) => {
                let low_bits =
                    self.function.integer_of(mask).filter(|&mask| mask > 0 && mask & mask.wrapping_add(1) == 0)?;
                Interval::new(0, low_bits).covers(self.now(a, DEPTH)).then_some(a)
            }
            _ => None,
        }
    }
}
