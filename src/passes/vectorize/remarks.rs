//! The accesses that lanes make slowly, for whoever wants to know why a kernel is not faster.

use super::Vectorizer;
use super::guards::checks;
use crate::ir::{ExitId, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlowAccess {
    Gather,
    Scatter,
    /// A load from rows that are transposed a block at a time.
    Tiled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remark {
    /// In the source function.
    access: Value,
    pub kind: SlowAccess,
    /// Only exits know their Java lines. This is that of the access's own check, or else of the last one before it.
    pub near: Option<ExitId>,
}

impl Vectorizer<'_> {
    /// Emits a load or a store with `emit`, and makes a remark if that takes a slow way as a rule.
    pub(super) fn remarking<T>(&mut self, access: Value, emit: impl FnOnce(&mut Self) -> T) -> T {
        let (was_irregular, known) = (std::mem::take(&mut self.is_irregular), self.builder.function.values.len());
        let emitted = emit(self);
        if self.is_irregular && !self.remarks.iter().any(|remark| remark.access == access) {
            let mut new = self.builder.function.values.values().skip(known);
            let kind = match self.source.values[access].op {
                Op::Store(_) => SlowAccess::Scatter,
                _ if new.any(|inst| matches!(inst.op, Op::Transpose(_))) => SlowAccess::Tiled,
                _ => SlowAccess::Gather,
            };
            self.remarks.push(Remark { access, kind, near: self.check_before(access) });
        }
        self.is_irregular |= was_irregular;
        emitted
    }

    fn check_before(&self, access: Value) -> Option<ExitId> {
        let source = self.source;
        let before = self.flow.insts(source).take_while(|&inst| inst != access);
        let guards = before.filter_map(|inst| match source.values[inst].op {
            Op::Guard(exit) => Some((checks(source, inst, access), exit)),
            _ => None,
        });
        guards.max_by_key(|&(is_own, _)| is_own).map(|(_, exit)| exit)
    }
}
