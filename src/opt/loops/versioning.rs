//! Takes index checks out of counted loops. A test before the loop proves them for every iteration and chooses a copy
//! that has none. The original stays, as cold code, for items that may throw and for the iterations left over.
//!
//! A loop that polls gets a second copy that does not, for when it has few iterations. Where copies are unrolled, a small
//! loop without checks gets one too, and checks of loaded indices are made for a whole stretch of iterations at once.

mod copies;
mod early;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use self::copies::{Original, Tier, Walk};
use self::early::{Early, Round};
use super::safepoints::STRIP_WORK;
use crate::analysis::index_into_far_table;
use crate::analysis::{InductionVariable, Loop, Loops};
use crate::ir::{Binary, Block, Builder, Condition, Flow, Function, Op, Scalar, Terminator, Value};

/// Larger loops gain too little for the code that a copy adds.
const MAX_LOOP_SIZE: usize = 400;
/// A loop is unrolled as far as these allow.
const UNROLLED_SIZE: usize = 240;
const MAX_UNROLLED_ROUNDS: usize = 16;
/// A loop that has neither loads nor checks gains only its own test, and is unrolled so many times less.
const ARITHMETIC_THRIFT: usize = 2;
/// What a long stretch leaves over goes to one that is so many times shorter.
const TIER_RATIO: i64 = 4;

/// An int that is `first` in the first iteration and then moves by `step` in each.
#[derive(Clone, Copy)]
struct Line {
    first: Value,
    step: Value,
}

struct Versioner<'a> {
    /// In the preheader.
    builder: Builder<'a>,
    flow: &'a Flow,
    loops: &'a Loops,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    inner: Loop,
    counter: InductionVariable,
    unrolls: bool,
    lines: FxHashMap<Value, Option<Line>>,
}

/// The function must be in loop-simplify form and LCSSA. They stay closed, but need normalising again.
///
/// `unrolls` is for targets whose own compilers leave that to us.
pub fn version_loops(function: &mut Function, unrolls: bool) {
    let flow = &Flow::of(function);
    let (loops, homes) = (&Loops::of(function, flow), &flow.homes(function));
    for (inner, data) in loops.all.iter().filter(|(_, data)| data.has_guard || unrolls) {
        let size: usize = data.blocks.iter().map(|&block| function.blocks[block].insts.len()).sum();
        let is_cold = function.blocks[data.header].is_cold;
        if size > MAX_LOOP_SIZE || is_cold || loops.all.values().any(|other| other.parent == Some(inner)) {
            continue;
        }
        let is_invariant = |value: Value| homes[value].is_none_or(|home| !loops.contains(inner, home));
        let Some(counter) = header_counter(function, flow, loops, inner).filter(|counter| is_invariant(counter.limit))
        else {
            continue;
        };
        let mut blocks = data.blocks.clone();
        blocks.sort_by_key(|&block| flow.position(block));
        let builder = Builder::new(function, flow.immediate_dominator(data.header));
        Versioner { builder, flow, loops, homes, inner, counter, unrolls, lines: FxHashMap::default() }
            .version(&blocks, size);
    }
}

/// The counter that a loop's header tests. It is right only if it does not start past its limit.
pub fn header_counter(function: &Function, flow: &Flow, loops: &Loops, inner: Loop) -> Option<InductionVariable> {
    InductionVariable::tested_in(function, flow, loops, inner, loops.all[inner].header)
        .or_else(|| meeting_counter(function, flow, loops, inner))
}

/// A counter that rises by one until it equals its limit, as an iterator's does.
fn meeting_counter(function: &Function, flow: &Flow, loops: &Loops, inner: Loop) -> Option<InductionVariable> {
    let header = loops.all[inner].header;
    let Terminator::Branch(test, edges) = &function.blocks[header].terminator else { return None };
    let (Op::Compare(Condition::Eq), &[a, b]) = function.parts(*test) else { return None };
    let counter = |(param, limit): (Value, Value)| {
        let index = function.blocks[header].params.iter().position(|&each| each == param)?;
        let [start, next] = flow.incoming(function, header, index).collect::<Vec<_>>()[..] else { return None };
        let (Op::Binary(Binary::Add), &[base, step]) = function.parts(next) else { return None };
        (base == param && function.integer_of(step) == Some(1) && function.ty(param).scalar == Scalar::I32)
            .then_some(InductionVariable { param, start, step: 1, limit, includes_limit: false })
    };
    let leaves_if_equal = edges.each_ref().map(|edge| loops.contains(inner, edge.target)) == [false, true];
    [(a, b), (b, a)].into_iter().find_map(counter).filter(|_| leaves_if_equal)
}

/// The index and the length of an index check.
fn checked_place(function: &Function, guard: Value) -> Option<[Value; 2]> {
    let (Op::Compare(Condition::Below), &[index, length]) = function.parts(function.values[guard].args[0]) else {
        return None;
    };
    Some([index, length])
}

impl Versioner<'_> {
    /// `blocks` are the loop's, in order, so the header is first and the latch last.
    fn version(mut self, blocks: &[Block], size: usize) {
        let (last_round, mut is_safe) = self.last_round();
        let mut proved = Vec::new();
        // The header runs once more than the body, with the counter past its limit.
        for inst in self.insts(&blocks[1..]) {
            if let (Op::Guard(_), &[condition, ..]) = self.builder.function.parts(inst)
                && let Some(holds) = self.holds_throughout(condition, last_round)
            {
                is_safe = self.builder.and(is_safe, holds);
                proved.push(inst);
            }
        }
        let mut in_bounds: Vec<[Value; 2]> =
            proved.iter().filter_map(|&guard| checked_place(self.builder.function, guard)).collect();
        for place @ [index, length] in self.shifted_places(blocks, &in_bounds) {
            if let Some(holds) = self.stays_below(index, length, last_round) {
                is_safe = self.builder.and(is_safe, holds);
                in_bounds.push(place);
            }
        }
        let count = self.builder.binary_with(Binary::Add, last_round, 1);
        let count = self.builder.convert(Scalar::I32, count);
        let tiers = self.tiers(blocks, size, count);
        let is_unrolled = tiers[0].rounds > 1;
        let mut early = if is_unrolled { self.early(blocks, &proved, &in_bounds) } else { Early::default() };
        for load in std::mem::take(&mut early.unproved) {
            match self.load_stays_in_bounds(load, last_round) {
                Some(holds) => is_safe = self.builder.and(is_safe, holds),
                None => early.unproved.push(load),
            }
        }
        // Each way out of an unrolled loop costs a card more than the counter's test does.
        let data = &self.loops.all[self.inner];
        let edges = blocks.iter().flat_map(|&block| self.builder.function.blocks[block].terminator.edges());
        let is_plain = !data.has_guard && edges.filter(|edge| !blocks.contains(&edge.target)).count() == 1;
        if proved.is_empty() && early.guards.is_empty() && !(is_plain && is_unrolled) {
            return;
        }
        let checked = self.builder.function.blocks[self.builder.block].terminator.edges()[0].clone();
        let (walks, counter) = (&self.walks(blocks, &in_bounds), self.counter);
        let copy = |builder: &mut Builder, dropped: &[Value]| {
            Original { blocks, counter, dropped, early: &early, walks }.copy(builder, &tiers, checked.args.clone())
        };
        let mut unchecked = copy(&mut self.builder, &proved);
        let function = &*self.builder.function;
        if let Some(&poll) = function.blocks[blocks[0]].insts.iter().find(|&&inst| function.values[inst].op == Op::Poll)
        {
            // The loops of a sparse matrix's rows are so short that even setting up a strip would show.
            proved.push(poll);
            let short = copy(&mut self.builder, &proved);
            let choice = self.builder.new_block();
            let builder = &mut Builder::new(self.builder.function, choice);
            let is_short = builder.compare_with(Condition::Lt, last_round, (STRIP_WORK / size) as i64);
            builder.branch_along(is_short, [short, unchecked]);
            unchecked = choice.into();
        }
        self.builder.branch_along(is_safe, [unchecked, checked]);
        blocks.iter().for_each(|&block| self.builder.function.blocks[block].is_cold = true);
    }

    /// The number of the last iteration as a long, and whether there is one and the counter gets past it without wrapping.
    fn last_round(&mut self) -> (Value, Value) {
        let (InductionVariable { start, step, limit, includes_limit, .. }, builder) =
            (&self.counter, &mut self.builder);
        let (low, high) = if *step > 0 { (*start, *limit) } else { (*limit, *start) };
        let is_entered = builder.compare(if *includes_limit { Condition::Le } else { Condition::Lt }, low, high);
        let [start, limit] = [*start, *limit].map(|bound| builder.convert(Scalar::I64, bound));
        let last = builder.binary_with(Binary::Sub, limit, if *includes_limit { 0 } else { step.signum() });
        let distance = builder.binary(Binary::Sub, last, start);
        let beyond = builder.binary_with(Binary::Add, last, step - i64::from(i32::MIN));
        let stays_an_int = match step.abs() == 1 && !includes_limit {
            true => builder.truth(true),
            false => builder.compare_with(Condition::Below, beyond, 1 << 32),
        };
        (builder.binary_with(Binary::Div, distance, *step), builder.and(is_entered, stays_an_int))
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.loops.contains(self.inner, home))
    }

    /// Whether every iteration that goes on to another runs this instruction.
    fn is_in_every_round(&self, blocks: &[Block], inst: Value) -> bool {
        self.homes[inst].is_some_and(|home| self.flow.dominates(home, blocks[blocks.len() - 1]))
    }

    fn insts(&self, blocks: &[Block]) -> Vec<Value> {
        blocks.iter().flat_map(|&block| &self.builder.function.blocks[block].insts).copied().collect()
    }

    /// The copies for a loop of `count` rounds, longest first.
    fn tiers(&mut self, blocks: &[Block], size: usize, count: Value) -> Vec<Tier> {
        let is_arithmetic = |&inst: &Value| self.builder.function.values[inst].op.is_pure();
        let thrift = if self.insts(blocks).iter().all(is_arithmetic) { ARITHMETIC_THRIFT } else { 1 };
        let most = if self.unrolls { (UNROLLED_SIZE / size).min(MAX_UNROLLED_ROUNDS) / thrift } else { 1 };
        let known = self.builder.function.integer_of(count);
        let longest = 1 << known.unwrap_or(i64::MAX).min(most as i64).max(1).ilog2();
        let shorter = longest / TIER_RATIO;
        let has_rest = shorter > 1 && known.is_none_or(|count| count % longest >= shorter);
        let tier = |rounds: i64| {
            let whole = self.builder.binary_with(Binary::And, count, -rounds);
            let distance = self.builder.binary_with(Binary::Mul, whole, self.counter.step);
            Tier { rounds, stop: self.builder.binary(Binary::Add, self.counter.start, distance) }
        };
        std::iter::once(longest).chain(has_rest.then_some(shorter)).map(tier).collect()
    }

    /// A guard that only some rounds reach may well fail in the others, so it is not tested early.
    fn early(&self, blocks: &[Block], proved: &[Value], in_bounds: &[[Value; 2]]) -> Early {
        let (insts, stores) = (&self.insts(blocks), self.loops.all[self.inner].stores);
        let round = Round { insts, counter: self.counter.param, stores, in_bounds };
        let is_wanted = |guard| !proved.contains(&guard) && self.is_in_every_round(blocks, guard);
        Early::of(self.builder.function, &round, |value| self.is_invariant(value), is_wanted)
    }

    /// The indices and lengths of the accesses to rows that share an array. They have no check of their own: each is
    /// a fixed start plus an index that is checked against its row's length.
    fn shifted_places(&self, blocks: &[Block], checked: &[[Value; 2]]) -> Vec<[Value; 2]> {
        let function = &*self.builder.function;
        let is_checked = |value: Value| checked.iter().any(|&[index, _]| index == value);
        let place = |&access: &Value| {
            let (Op::Load { speculative: false, .. } | Op::Store(_), &[_, length, index, ..]) = function.parts(access)
            else {
                return None;
            };
            let (Op::Binary(Binary::Add), &[a, b]) = function.parts(index) else { return None };
            let is_shifted = self.is_invariant(a) && is_checked(b) || self.is_invariant(b) && is_checked(a);
            (is_shifted && !is_checked(index)).then_some([index, length])
        };
        blocks[1..].iter().flat_map(|&block| &function.blocks[block].insts).filter_map(place).collect()
    }

    /// For a load whose check has been proved by other means. One that is speculative anyway may be out of bounds.
    fn load_stays_in_bounds(&mut self, load: Value, last_round: Value) -> Option<Value> {
        let (Op::Load { speculative: false, .. }, &[_, length, index]) = self.builder.function.parts(load) else {
            return None;
        };
        self.stays_below(index, length, last_round)
    }

    fn holds_throughout(&mut self, condition: Value, last_round: Value) -> Option<Value> {
        if self.is_invariant(condition) {
            return self.builder.function.bits_of(condition).is_none().then_some(condition);
        }
        match self.builder.function.parts(condition) {
            (Op::Compare(Condition::Below), &[index, length]) => self.stays_below(index, length, last_round),
            (Op::Compare(Condition::Lt), &[low, high]) => self.stays_less(low, high, last_round),
            _ => None,
        }
    }

    /// The first value of an int that moves along a line, and its last as a long, reckoned without wrapping.
    fn ends(&mut self, value: Value, last_round: Value) -> Option<[Value; 2]> {
        if self.builder.ty(value).scalar != Scalar::I32 {
            return None;
        }
        let line = self.line(value)?;
        let builder = &mut self.builder;
        let [first, step] = [line.first, line.step].map(|int| builder.convert(Scalar::I64, int));
        let distance = builder.binary(Binary::Mul, step, last_round);
        Some([line.first, builder.binary(Binary::Add, first, distance)])
    }

    fn stays_less(&mut self, low: Value, high: Value, last_round: Value) -> Option<Value> {
        let [first, last] = self.ends(low, last_round).filter(|_| self.is_invariant(high))?;
        let builder = &mut self.builder;
        let (long_high, below_ints) =
            (builder.convert(Scalar::I64, high), builder.number(Scalar::I64, i64::from(i32::MIN) - 1));
        let [starts, ends, fits] =
            [(first, high), (last, long_high), (below_ints, last)].map(|(a, b)| builder.compare(Condition::Lt, a, b));
        let both = builder.and(starts, ends);
        Some(builder.and(both, fits))
    }

    /// An index that is in bounds in the first iteration and the last is so in between.
    fn stays_below(&mut self, index: Value, length: Value, last_round: Value) -> Option<Value> {
        let [first, last] = self.ends(index, last_round).filter(|_| self.is_invariant(length))?;
        let (step, builder) = (self.line(index)?.step, &mut self.builder);
        // The usual case needs no longs, which matters where loops are short.
        let at_end = match builder.function.integer_of(step) {
            Some(1) => (builder.convert(Scalar::I32, last_round), builder.binary(Binary::Sub, length, first)),
            _ => (last, builder.convert(Scalar::I64, length)),
        };
        let ends = [(first, length), at_end].map(|(end, length)| builder.compare(Condition::Below, end, length));
        Some(builder.and(ends[0], ends[1]))
    }

    fn line(&mut self, value: Value) -> Option<Line> {
        if let Some(&known) = self.lines.get(&value) {
            return known;
        }
        let line = match self.builder.function.parts(value) {
            _ if self.is_invariant(value) => Some(Line { first: value, step: self.builder.int(0) }),
            _ if value == self.counter.param => {
                Some(Line { first: self.counter.start, step: self.builder.int(self.counter.step as i32) })
            }
            (Op::Binary(op), &[a, b]) => self.combine(op, a, b),
            _ => None,
        };
        self.lines.insert(value, line);
        line
    }

    fn combine(&mut self, op: Binary, a: Value, b: Value) -> Option<Line> {
        let (left, right) = (self.line(a)?, self.line(b)?);
        let step = match op {
            Binary::Add | Binary::Sub => self.builder.binary(op, left.step, right.step),
            Binary::Mul | Binary::Shl if self.is_invariant(b) => self.builder.binary(op, left.step, b),
            Binary::Mul if self.is_invariant(a) => self.builder.binary(op, right.step, a),
            _ => return None,
        };
        Some(Line { first: self.builder.binary(op, left.first, right.first), step })
    }

    /// The accesses whose addresses are worth carrying from round to round. The index must not wrap, and one that is
    /// used in every iteration cannot, since it is in bounds each time.
    fn walks(&mut self, blocks: &[Block], in_bounds: &[[Value; 2]]) -> Vec<Walk> {
        let mut insts = self.insts(blocks);
        // A CPU looks ahead of these, for which it needs their places in their arrays.
        let indices = insts.iter().filter_map(|&load| index_into_far_table(self.builder.function, load));
        let indices = Vec::from_iter(indices.filter(|_| !self.unrolls));
        insts.retain(|access| !indices.contains(access));
        let walk = |access: Value| {
            let (Op::Load { element, speculative: false, .. } | Op::Store(element), &[data, length, index, ..]) =
                self.builder.function.parts(access)
            else {
                return None;
            };
            let is_proved = in_bounds.contains(&[index, length]) || self.is_in_every_round(blocks, access);
            let line = self.line(index).filter(|_| is_proved && self.is_invariant(data))?;
            let advance = Op::Offset(element);
            Some(Walk {
                access,
                advance,
                start: self.builder.push(advance, Scalar::Ptr, &[data, line.first]),
                step: line.step,
            })
        };
        insts.into_iter().filter_map(walk).collect()
    }
}
