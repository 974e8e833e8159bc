//! The kernel's own arms and loops, and the safepoints in those.
//!
//! A loop polls if it is expected to run for long. The others are counted up, and the kernel declines a block in which
//! they are long after all.

use super::Emitter;
use crate::ir::{Binary, Value};
use crate::target::cpu::kernel;

/// The instructions that a loop is expected to run before it is given a safepoint, and those that it may run without.
const LONG: f64 = (1 << 20) as f64;
const MAX_WORK: i64 = 1 << 24;

/// How often a loop goes round: in a typical launch, and at most in this block. The latter is a long of the kernel's
/// own level, and is `None` if the loop is to poll in any case.
#[derive(Clone, Copy)]
pub struct Trips(pub f64, pub Option<Value>);

/// The loops that have been closed inside the one that is open.
#[derive(Default)]
pub struct Work {
    /// The instructions that they have, and that they are expected to run.
    size: usize,
    expected: f64,
    /// What those without a safepoint run at most.
    most: Vec<Value>,
    polls: bool,
    /// For the whole kernel: the work between two safepoints.
    stretches: Vec<Value>,
}

impl Emitter<'_> {
    pub(super) fn when(&mut self, condition: Value, is_rare: bool, body: impl FnOnce(&mut Self)) {
        if let Some(holds) = self.code.function.bits_of(condition) {
            if holds != 0 {
                self.scoped(body);
            }
            return;
        }
        let (inside, after) = self.code.here(|builder| {
            let (inside, after) =
                (if is_rare { builder.cold_block() } else { builder.new_block() }, builder.new_block());
            builder.branch(condition, inside, after);
            (inside, after)
        });
        self.code.open(inside);
        self.scoped(body);
        self.code.here(|builder| builder.jump(after, &[]));
        self.code.close(after);
    }

    /// Emits `arm` for each side of a condition that seldom holds.
    pub(super) fn either(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool)) {
        let (sides, after) = self.code.here(|builder| {
            let (fork, rare, usual, after) =
                (builder.block, builder.cold_block(), builder.new_block(), builder.new_block());
            builder.branch(condition, rare, usual);
            ([(usual, false, fork), (rare, true, after)], after)
        });
        for (block, holds, onward) in sides {
            self.code.open(block);
            self.scoped(|this| arm(this, holds));
            self.code.here(|builder| builder.jump(after, &[]));
            self.code.close(onward);
        }
    }

    /// Runs `body` with a long that goes from `start` to below `limit`.
    pub(super) fn count(
        &mut self,
        [start, limit]: [Value; 2],
        step: i64,
        trips: Trips,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let (is_entered, distance) = (self.code.less(start, limit), self.code.binary(Binary::Sub, limit, start));
        if self.code.function.integer_of(distance).is_some_and(|distance| distance <= step) {
            return self.when(is_entered, false, |this| body(this, start));
        }
        self.when(is_entered, false, |this| {
            let counter = this.code.variable(start);
            this.repeat(trips, |this| {
                let current = this.code.get(counter);
                body(this, current);
                let next = this.code.binary_with(Binary::Add, current, step);
                this.code.set(counter, next);
                this.code.less(next, limit)
            });
        });
    }

    /// Runs `body` until it gives a condition that fails.
    pub(super) fn repeat(&mut self, Trips(expected, most): Trips, body: impl FnOnce(&mut Self) -> Value) {
        let (header, after) = self.code.here(|builder| {
            let (header, after) = (builder.new_block(), builder.new_block());
            builder.jump(header, &[]);
            (header, after)
        });
        let (mut outer, first) = (std::mem::take(&mut self.work), self.code.function.values.len());
        self.code.open(header);
        let goes_on = self.scoped(body);
        let (size, inner) = (self.code.function.values.len() - first, std::mem::take(&mut self.work));
        let expected = expected * ((size - inner.size) as f64 + inner.expected);
        let own = self.code.long((size - inner.size) as i64);
        let each = inner.most.into_iter().fold(own, |sum, more| self.code.binary(Binary::Add, sum, more));
        let most = most.filter(|_| !inner.polls && expected < LONG);
        let watch = self.watch;
        self.code.here(|builder| match most {
            Some(_) => builder.branch(goes_on, header, after),
            None => {
                builder.go_on_if(goes_on, after);
                kernel::poll(builder, watch, header, header);
            }
        });
        self.code.close(after);
        outer.stretches.extend(inner.stretches.into_iter().chain(most.is_none().then_some(each)));
        outer.most.extend(most.map(|trips| {
            let all = self.code.binary(Binary::Mul, trips, each);
            self.code.binary_with(Binary::Min, all, MAX_WORK)
        }));
        let (size, expected, polls) = (outer.size + size, outer.expected + expected, outer.polls || most.is_none());
        self.work = Work { size, expected, polls, ..outer };
    }

    /// Declines a block that would keep the collector waiting.
    pub(super) fn require_brevity(&mut self) {
        let (Work { most, stretches, .. }, limit) = (std::mem::take(&mut self.work), self.code.long(MAX_WORK));
        let are_short = Vec::from_iter(most.into_iter().chain(stretches).map(|work| self.code.less(work, limit)));
        let all = self.code.all(are_short);
        self.require(all);
    }
}
