//! Atomic updates. They act as if the live lanes under the mask took turns, in the order of their items.
//!
//! Cores that share a counter spend their time passing its cache line around. So lanes that update one element combine
//! their values first, and where nothing in the kernel could tell, they keep a tally that goes to memory when the
//! kernel returns.

use rustc_hash::FxHashSet;

use super::groups::scratch;
use super::{Mask, Vectorizer};
use crate::analysis::origins;
use crate::ir::{Args, Binary, Condition, Function, Layout, Op, Region, Scalar, Type, Unary, Update, Value, Variable};

/// The position of a lane's value among the spilled operands. Its result takes that place.
const VALUE: usize = 2;

#[derive(Default)]
pub struct Plan {
    /// The atomics whose results nothing uses.
    unused: FxHashSet<Value>,
    tallies: Vec<(Value, Variable)>,
}

fn update_of(source: &Function, inst: Value) -> Option<Update> {
    if let Op::Atomic { update, .. } = source.values[inst].op { Some(update) } else { None }
}

impl Vectorizer<'_> {
    pub(super) fn plan_atomics(&mut self) {
        let (source, flow) = (self.source, self.flow);
        let atomics: Vec<Value> = flow.insts(source).filter(|&inst| update_of(source, inst).is_some()).collect();
        if atomics.is_empty() {
            return;
        }
        let mut unused: FxHashSet<Value> = atomics.iter().copied().collect();
        flow.order.iter().flat_map(|&block| source.uses(block)).for_each(|used| _ = unused.remove(&used));

        let (origins, homes) = (origins(source, flow), flow.homes(source));
        for atomic in atomics.into_iter().filter(|atomic| unused.contains(atomic)) {
            let (op, args) = source.parts(atomic);
            let could_tell = |other: Value| match source.parts(other) {
                (Op::Atomic { orders: true, .. }, _) => true,
                (same, _) if same == op && unused.contains(&other) => false,
                (Op::Load { .. } | Op::Store(_) | Op::Atomic { .. }, &[data, ..]) => {
                    origins[data].overlap(&origins[args[0]])
                }
                _ => false,
            };
            let is_fixed = [args[0], args[2]].iter().all(|&arg| homes[arg].is_none_or(|home| home == Function::ENTRY));
            if is_fixed && self.combiner(atomic).is_some() && !flow.insts(source).any(could_tell) {
                let nothing = self.identity(atomic);
                self.atomics.tallies.push((atomic, self.builder.variable(nothing)));
            }
        }
        self.atomics.unused = unused;
    }

    /// Adds each tally to its element. It must be emitted before every return of the kernel.
    pub(super) fn publish_tallies(&mut self) {
        for (atomic, tally) in self.atomics.tallies.clone() {
            let total = self.builder.get(tally);
            self.publish(atomic, total);
        }
    }

    pub(super) fn atomic(&mut self, atomic: Value, mask: Mask) -> Value {
        let (op, args) = self.source.parts(atomic);
        let operands: Args = [args[0]].iter().chain(&args[2..]).copied().collect();
        let is_unused = self.atomics.unused.contains(&atomic);
        let combiner = self.combiner(atomic).filter(|_| operands[..VALUE].iter().all(|&at| self.shapes.is_uniform(at)));
        if let Some(combiner) = combiner.filter(|_| is_unused && !matches!(op, Op::Atomic { orders: true, .. })) {
            let total = self.total(atomic, combiner, mask);
            match self.atomics.tallies.iter().find(|(tallied, _)| *tallied == atomic) {
                Some(&(_, tally)) => self.accumulate(tally, combiner, total),
                None => self.publish(atomic, total),
            }
            return self.builder.number(self.form_of(atomic), 0);
        }
        if self.lanes() == 1 {
            let operands: Args = operands.iter().map(|&operand| self.scalar(operand)).collect();
            return self.modify(atomic, &operands);
        }

        // Idle lanes get their own value back, since any other bits might be no handle.
        let (results, values) = (self.worker_word(scratch(VALUE)), self.vector(operands[VALUE]));
        self.spill(&operands);
        self.write_word(results, 0, values);
        let Op::Atomic { element, .. } = op else { unreachable!("the caller matched an atomic") };
        let give = |this: &mut Self, lane, result| {
            this.builder.effect(Op::Write(element, Region::Worker, Layout::Indexed), &[results, lane, result])
        };
        if let Some(combiner) = combiner {
            let (total, is_wanted) = (self.total(atomic, combiner, mask), self.any_live(mask));
            self.when(is_wanted, false, |this| {
                let first = this.modify_by(atomic, total);
                let held = this.builder.variable(first);
                this.for_each_live_lane(mask, |this, lane| {
                    let (value, before) = (this.lane_of(operands[VALUE], VALUE, lane), this.builder.get(held));
                    give(this, lane, before);
                    this.accumulate(held, combiner, value);
                });
            });
        } else {
            self.is_irregular = true;
            self.for_each_live_lane(mask, |this, lane| {
                let own: Args = operands.iter().zip(0..).map(|(&value, at)| this.lane_of(value, at, lane)).collect();
                let before = this.modify(atomic, &own);
                give(this, lane, before);
            });
        }
        let (read, zero) = (Op::Read(element, Region::Worker, Layout::Strided(1)), self.builder.int(0));
        self.builder.push(read, self.form_of(atomic), &[results, zero])
    }

    fn combiner(&self, atomic: Value) -> Option<Binary> {
        update_of(self.source, atomic)?.combiner()
    }

    /// The value with which an update changes nothing.
    fn identity(&mut self, atomic: Value) -> Value {
        let ty = self.source.ty(atomic);
        let least = i64::MIN >> (64 - ty.scalar.bits());
        let identity = match self.combiner(atomic) {
            Some(Binary::Min) => !least,
            Some(Binary::Max) => least,
            _ => 0,
        };
        self.builder.number(ty, identity)
    }

    /// The values of the live lanes under the mask, combined.
    fn total(&mut self, atomic: Value, combiner: Binary, mask: Mask) -> Value {
        let (value, ty) = (self.source.values[atomic].args[3], self.source.ty(atomic));
        if self.lanes() == 1 {
            return self.scalar(value);
        }
        let live = self.live_bits(mask);
        if combiner == Binary::Add && self.shapes.is_uniform(value) {
            let (count, each) = (self.builder.unary(Unary::BitCount, live), self.scalar(value));
            let count = self.builder.convert(ty.scalar, count);
            return self.builder.binary(Binary::Mul, count, each);
        }
        let (values, nothing) = (self.vector(value), self.identity(atomic));
        let live = self.builder.push(Op::BitsToMask, Type::vector(Scalar::Bool), &[live]);
        let nothing = self.builder.splat(nothing);
        let counted = self.builder.select(live, values, nothing);
        self.builder.push(Op::Reduce(combiner), ty, &[counted])
    }

    fn accumulate(&mut self, variable: Variable, combiner: Binary, value: Value) {
        let old = self.builder.get(variable);
        let new = self.builder.binary(combiner, old, value);
        self.builder.set(variable, new);
    }

    /// A total to which no lane added is left out, since then no lane has checked the place.
    fn publish(&mut self, atomic: Value, total: Value) {
        let nothing = self.identity(atomic);
        let is_idle = self.builder.compare(Condition::Eq, total, nothing);
        let matters = self.builder.not(is_idle);
        self.when(matters, false, |this| _ = this.modify_by(atomic, total));
    }

    /// Updates the one place that all the lanes name.
    fn modify_by(&mut self, atomic: Value, total: Value) -> Value {
        let [data, index] = [0, 2].map(|position| self.scalar(self.source.values[atomic].args[position]));
        self.modify(atomic, &[data, index, total])
    }

    fn modify(&mut self, atomic: Value, operands: &[Value]) -> Value {
        let Op::Atomic { element, update, orders } = self.source.values[atomic].op else {
            unreachable!("the caller matched an atomic")
        };
        self.builder.push(Op::Modify { element, update, orders }, element.scalar(), operands)
    }
}
