//! The pieces of `abi::cpu` that every CPU kernel emits: the worker's words, the clock, and the call at a safepoint.

use crate::abi::cpu::{Decline, MAX_LANES, worker};
use crate::ir::{
    Argument, Binary, Block, Builder, Condition, Element, Layout, Op, Region, Scalar, Terminator, Unary, Value,
    Variable,
};

/// The word at which one of the worker's vectors of scratch memory starts.
pub fn scratch(position: usize) -> usize {
    worker::SCRATCH + position * MAX_LANES as usize
}

/// A pointer into the worker's memory.
pub fn worker_word(builder: &mut Builder, word: usize) -> Value {
    let (base, words) = (builder.push(Op::Argument(Argument::Worker), Scalar::Ptr, &[]), builder.int(word as i32));
    builder.push(Op::Offset(Element::I64), Scalar::Ptr, &[base, words])
}

/// One of the words that the launcher sets before a call.
pub fn worker_value(builder: &mut Builder, word: usize, scalar: Scalar) -> Value {
    let (base, index) = (worker_word(builder, 0), builder.int(word as i32));
    read_worker(builder, scalar, base, index)
}

pub fn read_worker(builder: &mut Builder, scalar: Scalar, base: Value, index: Value) -> Value {
    builder.push(Op::Read(Element::holding(scalar), Region::Worker, Layout::Indexed), scalar, &[base, index])
}

/// Writes a scalar or a whole vector to the worker's memory, at an index that counts elements of its own type.
pub fn write_worker(builder: &mut Builder, base: Value, index: Value, value: Value) {
    let ty = builder.ty(value);
    let layout = if ty.is_vector { Layout::Strided(1) } else { Layout::Indexed };
    builder.effect(Op::Write(Element::holding(ty.scalar), Region::Worker, layout), &[base, index, value]);
}

pub fn read_clock(builder: &mut Builder, clock: Value) -> Value {
    let zero = builder.int(0);
    builder.push(Op::Read(Element::I64, Region::Clock, Layout::Indexed), Scalar::I64, &[clock, zero])
}

/// Ends the builder's block. It goes to `onward` while the clock is short of `overdue`, and otherwise calls the
/// safepoint handler and goes to `afresh`.
pub fn poll(builder: &mut Builder, (clock, overdue): (Value, Variable), onward: Block, afresh: Block) {
    let [stop, abandon] = [(); 2].map(|()| builder.cold_block());
    let (now, limit) = (read_clock(builder, clock), builder.get(overdue));
    let has_time = builder.compare(Condition::Lt, now, limit);
    builder.branch(has_time, onward, stop);

    builder.block = stop;
    let args = [(worker::PARK, Scalar::Ptr), (worker::PARK_CONTEXT, Scalar::I64)];
    let args = args.map(|(word, scalar)| worker_value(builder, word, scalar));
    let limit = builder.push(Op::Call, Scalar::I64, &args);
    builder.set(overdue, limit);
    let has_failed = builder.compare_with(Condition::Lt, limit, 0);
    builder.branch(has_failed, abandon, afresh);

    builder.block = abandon;
    decline(builder, Decline::Abandoned);
}

pub fn decline(builder: &mut Builder, reason: Decline) {
    let result = builder.int(reason as i32);
    builder.terminate(Terminator::Return(Some(result)));
}

/// Begins a loop over the set bits of a long, from the lowest. The builder goes on in its body, which
/// [`LaneLoop::end`] ends.
pub fn begin_lane_loop(builder: &mut Builder, lanes: Value) -> LaneLoop {
    let (step, after, remaining) = (builder.new_block(), builder.new_block(), builder.variable(lanes));
    let is_wanted = builder.is_nonzero(lanes);
    builder.branch(is_wanted, step, after);
    builder.block = step;
    let bits = builder.get(remaining);
    let lane = builder.unary(Unary::TrailingZeros, bits);
    LaneLoop { lane: builder.convert(Scalar::I32, lane), bits, remaining, step, after }
}

pub struct LaneLoop {
    pub lane: Value,
    bits: Value,
    remaining: Variable,
    step: Block,
    after: Block,
}

impl LaneLoop {
    pub fn end(self, builder: &mut Builder) {
        let lower = builder.binary_with(Binary::Sub, self.bits, 1);
        let rest = builder.and(self.bits, lower);
        builder.set(self.remaining, rest);
        let has_more = builder.is_nonzero(rest);
        builder.branch(has_more, self.step, self.after);
        builder.block = self.after;
    }
}
