//! Takes index checks out of counted loops. A test before the loop proves them for every round and chooses a copy
//! that has none. The original stays, as cold code, for items that may throw.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::{Loop, Loops};
use crate::ir::{Binary, Block, Builder, Condition, Edge, Flow, Function, Op, Scalar, Terminator, Value};

/// Larger loops gain too little for the code that a copy adds.
const MAX_LOOP_SIZE: usize = 400;

/// A parameter of the header that moves by a constant, and that the header tests before each round.
struct Counter {
    param: Value,
    start: Value,
    step: i64,
    limit: Value,
    includes_limit: bool,
}

/// An int that is `first` in the first round and then moves by `step` in each.
#[derive(Clone, Copy)]
struct Line {
    first: Value,
    step: Value,
}

struct Versioner<'a> {
    /// In the preheader.
    builder: Builder<'a>,
    loops: &'a Loops,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    inner: Loop,
    counter: Counter,
    lines: FxHashMap<Value, Option<Line>>,
}

/// The function must be in loop form, with its loops closed. They stay closed, but need normalising again.
///
/// With `walks_pointers`, a load in the copy gets a pointer of its own that moves with each round.
pub fn version_loops(function: &mut Function, walks_pointers: bool) {
    let flow = Flow::of(function);
    let (loops, homes) = (&Loops::of(function, &flow), &flow.homes(function));
    for (inner, data) in loops.all.iter().filter(|(_, data)| data.has_guard) {
        let size: usize = data.blocks.iter().map(|&block| function.blocks[block].insts.len()).sum();
        if size > MAX_LOOP_SIZE || loops.all.values().any(|other| other.parent == Some(inner)) {
            continue;
        }
        let is_invariant = |value: Value| homes[value].is_none_or(|home| !loops.contains(inner, home));
        let Some(counter) = find_counter(function, &flow, loops, inner).filter(|counter| is_invariant(counter.limit))
        else {
            continue;
        };
        let mut blocks = data.blocks.clone();
        blocks.sort_by_key(|&block| flow.position(block));
        let builder = Builder::new(function, flow.immediate_dominator(data.header));
        Versioner { builder, loops, homes, inner, counter, lines: FxHashMap::default() }
            .version(&blocks, walks_pointers);
    }
}

fn find_counter(function: &Function, flow: &Flow, loops: &Loops, inner: Loop) -> Option<Counter> {
    let header = loops.all[inner].header;
    let Terminator::Branch(test, edges) = &function.blocks[header].terminator else { return None };
    let [stays_if_true, stays_if_false] = edges.each_ref().map(|edge| loops.contains(inner, edge.target));
    let (Op::Compare(Condition::Lt), &[low, high]) = function.parts(*test) else { return None };
    let counter = |(index, &param): (usize, &Value)| {
        let [start, next] = flow.incoming(function, header, index).collect::<Vec<_>>()[..] else { return None };
        let (Op::Binary(Binary::Add), &[base, step]) = function.parts(next) else { return None };
        let step = function.integer_of(step).filter(|_| base == param && function.ty(param).scalar == Scalar::I32)?;
        // Rising, the loop goes on while `counter < limit`, or until `limit < counter`. Falling is the reverse.
        let (tested, limit) = if (step > 0) == stays_if_true { (low, high) } else { (high, low) };
        (tested == param).then_some(Counter { param, start, step, limit, includes_limit: stays_if_false })
    };
    function.blocks[header].params.iter().enumerate().find_map(counter).filter(|_| stays_if_true != stays_if_false)
}

impl Versioner<'_> {
    /// `blocks` are the loop's, in order, so the header is first and the latch last.
    fn version(mut self, blocks: &[Block], walks_pointers: bool) {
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
        let checked = self.builder.function.blocks[self.builder.block].terminator.edges()[0].clone();
        let unchecked = self.copy(blocks, &proved, checked.args.clone(), walks_pointers);
        self.builder.branch_along(is_safe, [unchecked, checked]);
        blocks.iter().for_each(|&block| self.builder.function.blocks[block].is_cold = true);
    }

    /// The number of the last round as a long, and whether the counter gets past it without wrapping.
    fn last_round(&mut self) -> (Value, Value) {
        let (Counter { start, step, limit, includes_limit, .. }, builder) = (&self.counter, &mut self.builder);
        let [start, limit] = [*start, *limit].map(|bound| builder.convert(Scalar::I64, bound));
        let last = builder.binary_with(Binary::Sub, limit, if *includes_limit { 0 } else { step.signum() });
        let distance = builder.binary(Binary::Sub, last, start);
        let beyond = builder.binary_with(Binary::Add, last, step - i64::from(i32::MIN));
        (builder.binary_with(Binary::Div, distance, *step), builder.compare_with(Condition::Below, beyond, 1 << 32))
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.loops.contains(self.inner, home))
    }

    /// An index that is in bounds in the first round and the last, reckoned without wrapping, is so in between.
    fn holds_throughout(&mut self, condition: Value, last_round: Value) -> Option<Value> {
        if self.is_invariant(condition) {
            return self.builder.function.bits_of(condition).is_none().then_some(condition);
        }
        let (Op::Compare(Condition::Below), &[index, length]) = self.builder.function.parts(condition) else {
            return None;
        };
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

    /// Copies the loop without the proved guards, and returns the edge that enters the copy.
    fn copy(&mut self, blocks: &[Block], proved: &[Value], mut args: Vec<Value>, walks_pointers: bool) -> Edge {
        let twins: FxHashMap<Block, Block> = blocks.iter().map(|&block| (block, self.builder.new_block())).collect();
        let (header, latch) = (twins[&blocks[0]], twins[&blocks[blocks.len() - 1]]);
        let checked_by =
            |function: &Function, guard: Value| function.values[function.values[guard].args[0]].args.clone();
        let proved_places: Vec<_> = proved.iter().map(|&guard| checked_by(self.builder.function, guard)).collect();
        let mut copies: FxHashMap<Value, Value> = FxHashMap::default();
        let mut walks = Vec::new();
        for &block in blocks {
            let (original, twin) = (self.builder.function.blocks[block].clone(), twins[&block]);
            for &param in &original.params {
                copies.insert(param, self.builder.function.add_param(twin, self.builder.ty(param)));
            }
            for &value in original.insts.iter().filter(|inst| !proved.contains(inst)) {
                let mut inst = self.builder.function.values[value].clone();
                if let (Op::Load { element, speculative: false, .. }, &[data, length, index]) =
                    (inst.op, &inst.args[..])
                    && walks_pointers
                    && self.is_invariant(data)
                    && proved_places.iter().any(|place| place[..] == [index, length])
                    && let Some(line) = self.line(index)
                {
                    args.push(self.builder.push(Op::Offset(element), Scalar::Ptr, &[data, line.first]));
                    (inst.args[0], inst.args[2]) =
                        (self.builder.function.add_param(header, Scalar::Ptr.into()), self.builder.int(0));
                    walks.push((Op::Offset(element), [inst.args[0], line.step]));
                }
                inst.args.iter_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
                copies.insert(
                    value,
                    Builder::new(self.builder.function, twin).push_verbatim(inst.op, inst.ty, &inst.args),
                );
            }
            let mut terminator = original.terminator;
            terminator.map_uses(|used| copies.get(&used).copied().unwrap_or(used));
            terminator
                .edges_mut()
                .iter_mut()
                .for_each(|edge| edge.target = twins.get(&edge.target).copied().unwrap_or(edge.target));
            self.builder.function.blocks[twin].terminator = terminator;
        }
        for (advance, operands) in walks {
            let next = Builder::new(self.builder.function, latch).push(advance, Scalar::Ptr, &operands);
            self.builder.function.blocks[latch].terminator.edges_mut()[0].args.push(next);
        }
        Edge { target: header, args }
    }
}
