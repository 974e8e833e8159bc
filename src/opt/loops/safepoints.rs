//! Places safepoints in the loops that may run for long on the CPU, where a running item keeps the collector waiting.
//!
//! Most loops count between bounds that are the same for the whole launch. The kernel adds up their work once, before
//! its first item, so they need no safepoint while that is little. The pass needs loop-simplify form.
//!
//! ```text
//! loop(k):                         loop(k):
//!     next = load a[k]                 poll
//!     more = lt 0, next        =>      next = load a[k]
//!     branch more, body, done          ...
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::expand::most_iterations;
use crate::analysis::{Evolution, Loop, Loops};
use crate::ir::{Binary, Builder, Condition, Flow, Function, Op, Scalar, Value};

/// The instructions that an item may run without a safepoint, which take a few milliseconds.
const MAX_WORK: i64 = 1 << 22;
/// A kernel that folds looks at the clock only after a whole block of items.
const MAX_FOLDED_WORK: i64 = MAX_WORK / 64;
/// The instructions that a counted loop runs between two safepoints, which take some tens of microseconds.
pub const STRIP_WORK: usize = 1 << 17;
/// What a load counts as if its address comes from the last iteration, since each lane may then wait for memory.
const CHASE_WORK: usize = 256;

/// What a variant of a kernel takes for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TripCounts {
    /// Loops whose bounds are fixed for the launch are short. It declines launches in which they are not.
    Short,
    Any,
}

/// Returns a condition of the entry block: that the loops which were left unmarked are too long after all.
pub fn place_safepoints(function: &mut Function, trip_counts: TripCounts) -> Value {
    let flow = &Flow::of(function);
    let loops = &Loops::of(function, flow);
    let evolution = Evolution::of(function, flow, loops);
    let is_known =
        |it: Value| evolution.homes[it].is_none() || trip_counts == TripCounts::Short && evolution.is_fixed(it);
    let max_work = if function.combiner.is_some() { MAX_FOLDED_WORK } else { MAX_WORK };
    let builder = &mut Builder::new(function, Function::ENTRY);
    // For each loop that needs no safepoint, its instructions in all iterations, as a long that stops at `max_work`.
    let mut work: SecondaryMap<Loop, Option<Value>> = SecondaryMap::new();
    for (inner, data) in loops.all.iter().rev() {
        let function = &*builder.function;
        let size = work_of(function, &evolution, inner);
        let test = evolution.bounding_test(function, inner, is_known);
        let nested = loops.all.iter().filter(|(_, other)| other.parent == Some(inner)).map(|(other, _)| work[other]);
        if let Some((test, nested)) = test.zip(nested.collect::<Option<Vec<Value>>>()) {
            let (each, iterations) = (sum(builder, size as i64, nested), most_iterations(builder, test, MAX_WORK));
            let all = builder.binary(Binary::Mul, each, iterations);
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

/// The instructions of one iteration, apart from those of inner loops.
pub fn work_of(function: &Function, evolution: &Evolution, inner: Loop) -> usize {
    let header = evolution.loops.all[inner].header;
    let mut carried = FxHashSet::from_iter(function.blocks[header].params.iter().copied());
    evolution.induction_variables(function, inner).for_each(|variable| _ = carried.remove(&variable.param));
    let mut work = 0;
    for block in evolution.loops.own_blocks(inner).map(|block| &function.blocks[block]) {
        work += block.insts.len() + 1;
        for &inst in &block.insts {
            let (op, args) = function.parts(inst);
            if args.iter().any(|arg| carried.contains(arg)) {
                carried.insert(inst);
                work += if matches!(op, Op::Load { .. }) { CHASE_WORK } else { 0 };
            }
        }
        for edge in block.terminator.edges().iter().filter(|edge| edge.target != header) {
            let pairs = edge.args.iter().zip(&function.blocks[edge.target].params);
            carried.extend(Vec::from_iter(pairs.filter(|(arg, _)| carried.contains(arg)).map(|(_, &param)| param)));
        }
    }
    work
}

fn sum(builder: &mut Builder, first: i64, others: Vec<Value>) -> Value {
    let first = builder.number(Scalar::I64, first);
    others.into_iter().fold(first, |total, other| builder.binary(Binary::Add, total, other))
}
