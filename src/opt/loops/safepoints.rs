//! Chooses the loops that must watch the clock on the CPU, where a running item keeps the collector waiting.
//!
//! Most loops count between bounds that are the same for the whole launch. The kernel adds up their work once, before
//! its first item, so they need no poll while that is little.

use cranelift_entity::SecondaryMap;

use crate::analysis::{InductionVariable, Loop, Loops};
use crate::ir::{Binary, Builder, Condition, Flow, Function, Op, Scalar, Value};

/// The instructions that an item may run without a poll, which take a few milliseconds.
const MAX_WORK: i64 = 1 << 22;
/// A kernel that folds looks at the clock only after a whole block of items.
const MAX_FOLDED_WORK: i64 = MAX_WORK / 64;
/// Those that a counted loop runs between two polls, which take some tens of microseconds.
pub const STRIP_WORK: usize = 1 << 17;

/// What a variant of a kernel takes for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TripCounts {
    /// Loops whose bounds are fixed for the launch are short. It declines launches in which they are not.
    Short,
    Any,
}

/// Returns a condition of the entry block: that the loops which were left unmarked are too long after all.
///
/// The function must be in loop-simplify form.
pub fn place_safepoints(function: &mut Function, trip_counts: TripCounts) -> Value {
    let flow = Flow::of(function);
    let (loops, homes) = (Loops::of(function, &flow), flow.homes(function));
    let is_fixed =
        |value: Value| homes[value].is_none_or(|home| trip_counts == TripCounts::Short && home == Function::ENTRY);
    let max_work = if function.combiner.is_some() { MAX_FOLDED_WORK } else { MAX_WORK };
    let builder = &mut Builder::new(function, Function::ENTRY);
    // For each loop that needs no poll, its instructions in all iterations, as a long that stops at `max_work`.
    let mut work: SecondaryMap<Loop, Option<Value>> = SecondaryMap::new();
    for (inner, data) in loops.all.iter().rev() {
        let function = &*builder.function;
        let own = || data.blocks.iter().copied().filter(|&block| loops.innermost(block) == Some(inner));
        let size: usize = own().map(|block| function.blocks[block].insts.len() + 1).sum();
        let latches = || flow.predecessors[data.header].iter().filter(|&&from| loops.contains(inner, from));
        let counter = own()
            .filter(|&block| latches().all(|&latch| flow.dominates(block, latch)))
            .filter_map(|block| InductionVariable::tested_in(function, &flow, &loops, inner, block))
            .find(|counter| is_fixed(counter.start) && is_fixed(counter.limit));
        let nested = loops.all.iter().filter(|(_, other)| other.parent == Some(inner)).map(|(other, _)| work[other]);
        if let Some((counter, nested)) = counter.zip(nested.collect::<Option<Vec<Value>>>()) {
            let (each, rounds) = (sum(builder, size as i64, nested), most_rounds(builder, counter));
            let all = builder.binary(Binary::Mul, each, rounds);
            let all = builder.binary_with(Binary::Min, all, max_work);
            work[inner] = (builder.function.integer_of(all) != Some(max_work)).then_some(all);
        }
        if work[inner].is_none() {
            Builder::new(builder.function, data.header).effect(Op::Poll, &[]);
            builder.function.blocks[data.header].insts.rotate_right(1);
        }
    }
    // A constant amount is known to be short, and there would be no other variant to turn to.
    let outermost = loops.all.iter().filter(|(_, data)| data.parent.is_none_or(|parent| work[parent].is_none()));
    let unknown = outermost.filter_map(|(each, _)| work[each]).filter(|&all| builder.function.bits_of(all).is_none());
    let unknown = unknown.collect();
    let total = sum(builder, 0, unknown);
    let is_short = builder.compare_with(Condition::Lt, total, max_work);
    builder.not(is_short)
}

fn sum(builder: &mut Builder, first: i64, others: Vec<Value>) -> Value {
    let first = builder.number(Scalar::I64, first);
    others.into_iter().fold(first, |total, other| builder.binary(Binary::Add, total, other))
}

/// A long from 1 to `MAX_WORK`, which it is if the counter could wrap round instead of passing its limit.
fn most_rounds(builder: &mut Builder, InductionVariable { start, step, limit, .. }: InductionVariable) -> Value {
    let [start, limit] = [start, limit].map(|bound| builder.convert(Scalar::I64, bound));
    let distance = builder.binary(Binary::Sub, limit, start);
    let steps = builder.binary_with(Binary::Div, distance, step);
    let steps = builder.binary_with(Binary::Max, steps, 0);
    let rounds = builder.binary_with(Binary::Add, steps, 1);
    let rounds = builder.binary_with(Binary::Min, rounds, MAX_WORK);
    let beyond = builder.binary_with(Binary::Add, limit, step - i64::from(i32::MIN));
    let (stays_an_int, endless) =
        (builder.compare_with(Condition::Below, beyond, 1 << 32), builder.number(Scalar::I64, MAX_WORK));
    builder.select(stays_an_int, rounds, endless)
}
