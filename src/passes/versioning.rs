//! Takes index checks out of counted loops. A test before the loop proves them for every round and chooses a copy
//! that has none. The original stays, as cold code, for items that may throw and for the rounds left over.
//!
//! A loop that polls gets a second copy that does not, for when it has few rounds.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::polls::STRIP_WORK;
use super::rounds::copy_round;
use crate::analysis::{Counter, Loop, Loops};
use crate::ir::{Binary, Block, Builder, Condition, Edge, Flow, Function, Op, Scalar, Value};

/// Larger loops gain too little for the code that a copy adds.
const MAX_LOOP_SIZE: usize = 400;
/// A loop is unrolled as far as these allow.
const UNROLLED_SIZE: usize = 240;
const MAX_UNROLLED_ROUNDS: usize = 16;

/// An int that is `first` in the first round and then moves by `step` in each.
#[derive(Clone, Copy)]
struct Line {
    first: Value,
    step: Value,
}

/// A load or store whose address moves by a fixed number of elements in each round.
struct Walk {
    access: Value,
    advance: Op,
    start: Value,
    step: Value,
}

struct Versioner<'a> {
    /// In the preheader.
    builder: Builder<'a>,
    loops: &'a Loops,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    inner: Loop,
    counter: Counter,
    unrolls: bool,
    lines: FxHashMap<Value, Option<Line>>,
}

/// The function must be in loop form, with its loops closed. They stay closed, but need normalising again.
///
/// `unrolls` is for targets whose own compilers leave that to us.
pub fn version_loops(function: &mut Function, unrolls: bool) {
    let flow = Flow::of(function);
    let (loops, homes) = (&Loops::of(function, &flow), &flow.homes(function));
    for (inner, data) in loops.all.iter().filter(|(_, data)| data.has_guard) {
        let size: usize = data.blocks.iter().map(|&block| function.blocks[block].insts.len()).sum();
        if size > MAX_LOOP_SIZE || loops.all.values().any(|other| other.parent == Some(inner)) {
            continue;
        }
        let is_invariant = |value: Value| homes[value].is_none_or(|home| !loops.contains(inner, home));
        let Some(counter) = Counter::tested_in(function, &flow, loops, inner, data.header)
            .filter(|counter| is_invariant(counter.limit))
        else {
            continue;
        };
        let mut blocks = data.blocks.clone();
        blocks.sort_by_key(|&block| flow.position(block));
        let builder = Builder::new(function, flow.immediate_dominator(data.header));
        Versioner { builder, loops, homes, inner, counter, unrolls, lines: FxHashMap::default() }
            .version(&blocks, size);
    }
}

impl Versioner<'_> {
    /// `blocks` are the loop's, in order, so the header is first and the latch last.
    fn version(mut self, blocks: &[Block], size: usize) {
        let (last_round, mut is_safe) = self.last_round();
        let mut proved = Vec::new();
        // The header runs once more than the body, with the counter past its limit.
        for inst in
            blocks[1..].iter().flat_map(|&block| self.builder.function.blocks[block].insts.clone()).collect::<Vec<_>>()
        {
            if let (Op::Guard(_), &[condition, ..]) = self.builder.function.parts(inst)
                && let Some(holds) = self.holds_throughout(condition, last_round)
            {
                is_safe = self.builder.and(is_safe, holds);
                proved.push(inst);
            }
        }
        if proved.is_empty() {
            return;
        }
        let mut in_bounds: Vec<[Value; 2]> = proved.iter().filter_map(|&guard| self.checked_by(guard)).collect();
        for place @ [index, length] in self.shifted_places(blocks, &in_bounds) {
            if let Some(holds) = self.stays_below(index, length, last_round) {
                is_safe = self.builder.and(is_safe, holds);
                in_bounds.push(place);
            }
        }
        let rounds = if self.unrolls { 1 << (UNROLLED_SIZE / size).clamp(1, MAX_UNROLLED_ROUNDS).ilog2() } else { 1 };
        let builder = &mut self.builder;
        let count = builder.binary_with(Binary::Add, last_round, 1);
        let (count, step) = (builder.convert(Scalar::I32, count), self.counter.step);
        let whole = builder.binary_with(Binary::And, count, -rounds);
        let distance = builder.binary_with(Binary::Mul, whole, step);
        let stop = builder.binary(Binary::Add, self.counter.start, distance);
        let checked = builder.function.blocks[builder.block].terminator.edges()[0].clone();
        let walks = self.walks(blocks, &in_bounds);
        let mut unchecked = self.unchecked_loop(blocks, &proved, &walks, rounds, stop, checked.args.clone());
        let function = &*self.builder.function;
        if let Some(&poll) = function.blocks[blocks[0]].insts.iter().find(|&&inst| function.values[inst].op == Op::Poll)
        {
            // The loops of a sparse matrix's rows are so short that even setting up a strip would show.
            proved.push(poll);
            let short = self.unchecked_loop(blocks, &proved, &walks, rounds, stop, checked.args.clone());
            let choice = self.builder.new_block();
            let builder = &mut Builder::new(self.builder.function, choice);
            let is_short = builder.compare_with(Condition::Lt, last_round, (STRIP_WORK / size) as i64);
            builder.branch_along(is_short, [short, unchecked]);
            unchecked = choice.into();
        }
        self.builder.branch_along(is_safe, [unchecked, checked]);
        blocks.iter().for_each(|&block| self.builder.function.blocks[block].is_cold = true);
    }

    /// The number of the last round as a long, and whether there is one and the counter gets past it without wrapping.
    fn last_round(&mut self) -> (Value, Value) {
        let (Counter { start, step, limit, includes_limit, .. }, builder) = (&self.counter, &mut self.builder);
        let (low, high) = if *step > 0 { (*start, *limit) } else { (*limit, *start) };
        let is_entered = builder.compare(if *includes_limit { Condition::Le } else { Condition::Lt }, low, high);
        let [start, limit] = [*start, *limit].map(|bound| builder.convert(Scalar::I64, bound));
        let last = builder.binary_with(Binary::Sub, limit, if *includes_limit { 0 } else { step.signum() });
        let distance = builder.binary(Binary::Sub, last, start);
        let beyond = builder.binary_with(Binary::Add, last, step - i64::from(i32::MIN));
        let stays_an_int = builder.compare_with(Condition::Below, beyond, 1 << 32);
        (builder.binary_with(Binary::Div, distance, *step), builder.and(is_entered, stays_an_int))
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.loops.contains(self.inner, home))
    }

    /// The index and the length of an index check.
    fn checked_by(&self, guard: Value) -> Option<[Value; 2]> {
        let function = &*self.builder.function;
        let (Op::Compare(Condition::Below), &[index, length]) = function.parts(function.values[guard].args[0]) else {
            return None;
        };
        Some([index, length])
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

    fn holds_throughout(&mut self, condition: Value, last_round: Value) -> Option<Value> {
        if self.is_invariant(condition) {
            return self.builder.function.bits_of(condition).is_none().then_some(condition);
        }
        let (Op::Compare(Condition::Below), &[index, length]) = self.builder.function.parts(condition) else {
            return None;
        };
        self.stays_below(index, length, last_round)
    }

    /// An index that is in bounds in the first round and the last, reckoned without wrapping, is so in between.
    fn stays_below(&mut self, index: Value, length: Value, last_round: Value) -> Option<Value> {
        let line = self.line(index).filter(|_| self.is_invariant(length))?;
        let builder = &mut self.builder;
        let [first, step, long_length] = [line.first, line.step, length].map(|int| builder.convert(Scalar::I64, int));
        let distance = builder.binary(Binary::Mul, step, last_round);
        let last = builder.binary(Binary::Add, first, distance);
        let ends = [(line.first, length), (last, long_length)]
            .map(|(end, length)| builder.compare(Condition::Below, end, length));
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

    /// Builds the loop without the proved guards, and returns the edge that enters it. It runs `rounds` of the
    /// original's at a time, until the counter is at `stop`, and then leaves the rest to the original.
    fn unchecked_loop(
        &mut self,
        blocks: &[Block],
        proved: &[Value],
        walks: &[Walk],
        rounds: i64,
        stop: Value,
        mut args: Vec<Value>,
    ) -> Edge {
        args.extend(walks.iter().map(|walk| walk.start));
        let (head, first_round) = (self.builder.new_block(), self.builder.new_block());
        let builder = &mut Builder::new(self.builder.function, head);
        let mut carried: Vec<Value> =
            args.iter().map(|&arg| builder.function.add_param(head, builder.ty(arg))).collect();
        let params = builder.function.blocks[blocks[0]].params.clone();
        let counter = carried[params.iter().position(|&param| param == self.counter.param).expect("it is a parameter")];
        let (low, high) = if self.counter.step > 0 { (counter, stop) } else { (stop, counter) };
        let goes_on = builder.compare(Condition::Lt, low, high);
        builder.branch_along(
            goes_on,
            [first_round.into(), Edge { target: blocks[0], args: carried[..params.len()].to_vec() }],
        );
        builder.block = first_round;
        for _ in 0..rounds {
            let pointers = carried.split_off(params.len());
            let walked = walks.iter().map(|walk| walk.access).zip(pointers.iter().copied()).collect();
            carried = copy_round(builder, blocks, params.iter().copied().zip(carried).collect(), proved, &walked);
            let advance =
                |(walk, &pointer): (&Walk, &Value)| builder.push(walk.advance, Scalar::Ptr, &[pointer, walk.step]);
            carried.extend(walks.iter().zip(&pointers).map(advance));
        }
        builder.jump(head, &carried);
        Edge { target: head, args }
    }

    /// The accesses whose addresses are worth carrying from round to round.
    fn walks(&mut self, blocks: &[Block], in_bounds: &[[Value; 2]]) -> Vec<Walk> {
        let function = &*self.builder.function;
        let insts: Vec<Value> = blocks.iter().flat_map(|&block| function.blocks[block].insts.clone()).collect();
        let walk = |access: Value| {
            let (Op::Load { element, speculative: false, .. } | Op::Store(element), &[data, length, index, ..]) =
                self.builder.function.parts(access)
            else {
                return None;
            };
            let is_proved = in_bounds.contains(&[index, length]);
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
