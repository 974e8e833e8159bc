//! Finds the guards of a loop that can be tested some iterations ahead, as that of `x[column[k]]` can, and tests them
//! together.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Versioner, checked_place};
use crate::ir::{Binary, Block, Builder, Condition, Function, Op, Scalar, Unary, Value};

/// The most of one iteration. What is computed early holds registers for all the iterations of a batch.
const MAX_EARLY_INSTS: usize = 12;

/// Instructions that are safe for any iteration once the earlier stages' conditions hold for it, and the conditions
/// that they yield.
#[derive(Default)]
pub struct Stage {
    pub insts: Vec<Value>,
    pub conditions: Vec<Value>,
}

#[derive(Default)]
pub struct Early {
    pub stages: Vec<Stage>,
    pub guards: Vec<Value>,
    /// The loads that no check is known to cover, and that must therefore become speculative.
    pub unproved: Vec<Value>,
}

impl Versioner<'_> {
    /// `proved` are the guards that need no test, and `in_bounds` the indices and lengths for which none can fail.
    pub(super) fn early(&self, blocks: &[Block], proved: &[Value], in_bounds: &[[Value; 2]]) -> Early {
        let (function, variable, mut early) = (&*self.builder.function, self.variable.param, Early::default());
        // The first stage in which each value can be had, and in which each place can be read.
        let mut stage_of: FxHashMap<Value, usize> = [(variable, 0)].into_iter().collect();
        let mut readable: FxHashMap<[Value; 2], usize> = in_bounds.iter().map(|&place| (place, 0)).collect();
        let mut needed = FxHashSet::default();
        for inst in function.insts_in(blocks) {
            let latest = |values: &[Value]| {
                let mut varying = values.iter().filter(|&&value| !self.is_invariant(value));
                varying.try_fold(0, |latest, value| Some(latest.max(*stage_of.get(value)?)))
            };
            let stage = match function.parts(inst) {
                // A guard that only some iterations reach may well fail in the others, so it is not tested early.
                (Op::Guard(_), &[condition, ..])
                    if !proved.contains(&inst) && self.is_in_every_iteration(blocks, inst) =>
                {
                    let Some(&stage) = stage_of.get(&condition) else { continue };
                    let more = self.with_sources(condition, needed.clone());
                    if more.len() <= MAX_EARLY_INSTS {
                        needed = more;
                        early.guards.push(inst);
                        early.stage(stage).conditions.push(condition);
                        readable.extend(checked_place(function, inst).map(|place| (place, stage + 1)));
                    }
                    continue;
                }
                (Op::Load { element, is_constant, .. }, args @ &[_, length, index])
                    if is_constant || !self.evolution.loops.all[self.inner].stores[element as usize] =>
                {
                    let checked = readable.get(&[index, length]).copied();
                    early.unproved.extend(checked.is_none().then_some(inst));
                    latest(args).map(|stage| stage.max(checked.unwrap_or(0)))
                }
                (op, args) if op.is_pure() => latest(args),
                _ => None,
            };
            stage_of.extend(stage.map(|stage| (inst, stage)));
        }
        early.unproved.retain(|load| needed.contains(load));
        for inst in function.insts_in(blocks).filter(|inst| needed.contains(inst)) {
            early.stage(stage_of[&inst]).insts.push(inst);
        }
        early
    }

    /// Adds a value to a set, with all that it is computed from within the loop.
    fn with_sources(&self, value: Value, mut all: FxHashSet<Value>) -> FxHashSet<Value> {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if value != self.variable.param && !self.is_invariant(value) && all.insert(value) {
                pending.extend(&self.builder.function.values[value].args);
            }
        }
        all
    }
}

impl Early {
    fn stage(&mut self, number: usize) -> &mut Stage {
        self.stages.resize_with(self.stages.len().max(number + 1), Stage::default);
        &mut self.stages[number]
    }
}

/// Whether all the conditions hold. Of the indices into one array only the greatest is tested, and of the references
/// that must not be null only the least, since a GPU finds an extreme of three in one instruction.
pub fn all_hold(builder: &mut Builder, conditions: &[Value]) -> Value {
    let (mut greatest, mut least) = (IndexMap::<Value, Value>::new(), None);
    let mut holds = builder.truth(true);
    for &condition in conditions {
        if let (Op::Compare(Condition::Below), &[index, length]) = builder.function.parts(condition) {
            let so_far = greatest.entry(length).or_insert(index);
            let is_greater = builder.compare(Condition::Below, *so_far, index);
            *so_far = builder.select(is_greater, index, *so_far);
        } else if let Some(reference) = tested_for_null(builder.function, condition) {
            let number = builder.bitcast(Scalar::I32, reference);
            least = Some(least.map_or(number, |so_far| builder.binary(Binary::UnsignedMin, so_far, number)));
        } else {
            holds = builder.and(holds, condition);
        }
    }
    let mut tests: Vec<Value> = least.map(|least| builder.is_nonzero(least)).into_iter().collect();
    tests.extend(greatest.into_iter().map(|(length, index)| builder.compare(Condition::Below, index, length)));
    tests.into_iter().fold(holds, |holds, test| builder.and(holds, test))
}

fn tested_for_null(function: &Function, condition: Value) -> Option<Value> {
    let (Op::Unary(Unary::Not), &[is_null]) = function.parts(condition) else { return None };
    let (Op::Compare(Condition::Eq), &[reference, null]) = function.parts(is_null) else { return None };
    (function.ty(null).scalar == Scalar::Ref && function.bits_of(null) == Some(0)).then_some(reference)
}
