//! Atomic updates. They act as if the live lanes under the mask took turns, in the order of their items.
//!
//! Cores that share a counter spend their time passing its cache line around. So lanes that update one element combine
//! their values first, and where nothing could tell, the update is [privatised](super::privatisation).

use rustc_hash::FxHashSet;

use super::groups::scratch;
use super::privatisation::PrivateCopy;
use super::{Mask, Vectorizer};
use crate::ir::{Args, Binary, Condition, Function, Layout, Op, Region, Scalar, Type, Unary, Update, Value, Variable};

/// The position of a lane's value among the spilled operands. Its result takes that place.
pub const VALUE: usize = 2;

#[derive(Default)]
pub struct Plan {
    /// The atomics whose results nothing uses.
    pub unused: FxHashSet<Value>,
    /// In the program's order.
    pub copies: Vec<(Value, PrivateCopy)>,
    /// A condition, once a kernel with copies has begun its items.
    pub are_copies_used: Option<Value>,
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
        self.atomics.unused = unused;
        self.privatize(&atomics);
    }

    pub(super) fn atomic(&mut self, atomic: Value, mask: Mask) -> Value {
        let Some(&(_, copy)) = self.atomics.copies.iter().find(|(each, _)| *each == atomic) else {
            return self.update_shared(atomic, mask);
        };
        self.update_copy(atomic, copy, mask);
        self.builder.number(self.form_of(atomic), 0)
    }

    pub(super) fn update_shared(&mut self, atomic: Value, mask: Mask) -> Value {
        let (op, args) = self.source.parts(atomic);
        let operands: Args = [args[0]].iter().chain(&args[2..]).copied().collect();
        let is_unused = self.atomics.unused.contains(&atomic);
        let combiner = self.combiner(atomic).filter(|_| operands[..VALUE].iter().all(|&at| self.shapes.is_uniform(at)));
        if let Some(combiner) = combiner.filter(|_| is_unused && !matches!(op, Op::Atomic { orders: true, .. })) {
            let total = self.total(atomic, combiner, mask);
            let index = self.scalar(args[2]);
            self.publish(atomic, index, total);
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
                let index = this.scalar(args[2]);
                let first = this.modify_by(atomic, index, total);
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

    pub(super) fn combiner(&self, atomic: Value) -> Option<Binary> {
        update_of(self.source, atomic)?.combiner()
    }

    /// The value with which an update changes nothing.
    pub(super) fn identity(&mut self, atomic: Value) -> Value {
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
    pub(super) fn total(&mut self, atomic: Value, combiner: Binary, mask: Mask) -> Value {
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

    pub(super) fn accumulate(&mut self, variable: Variable, combiner: Binary, value: Value) {
        let old = self.builder.get(variable);
        let new = self.builder.binary(combiner, old, value);
        self.builder.set(variable, new);
    }

    /// A total to which no lane added is left out, since then no lane has checked the place.
    pub(super) fn publish(&mut self, atomic: Value, index: Value, total: Value) {
        let nothing = self.identity(atomic);
        let is_idle = self.builder.compare(Condition::Eq, total, nothing);
        let matters = self.builder.not(is_idle);
        self.when(matters, false, |this| _ = this.modify_by(atomic, index, total));
    }

    /// Updates an element of the one array that all the lanes name.
    fn modify_by(&mut self, atomic: Value, index: Value, total: Value) -> Value {
        let data = self.scalar(self.source.values[atomic].args[0]);
        self.modify(atomic, &[data, index, total])
    }

    fn modify(&mut self, atomic: Value, operands: &[Value]) -> Value {
        let Op::Atomic { element, update, orders } = self.source.values[atomic].op else {
            unreachable!("the caller matched an atomic")
        };
        self.builder.push(Op::Modify { element, update, orders }, element.scalar(), operands)
    }
}
