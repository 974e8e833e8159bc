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
    /// Only exits know their Java lines. This is that of the access's own check, or else of a check next to it.
    pub near: Option<ExitId>,
}

impl Vectorizer<'_> {
    /// Notes that an access takes a slow way as a rule.
    pub(super) fn remark(&mut self, access: Value, kind: SlowAccess) {
        self.is_irregular = true;
        if !self.remarks.iter().any(|remark| remark.access == access) {
            self.remarks.push(Remark { access, kind, near: self.nearest_check(access) });
        }
    }

    fn nearest_check(&self, access: Value) -> Option<ExitId> {
        let (source, insts) = (self.source, Vec::from_iter(self.flow.insts(self.source)));
        let (before, after) = insts.split_at(insts.iter().position(|&inst| inst == access)?);
        let exit = |&inst: &Value| if let Op::Guard(exit) = source.values[inst].op { Some(exit) } else { None };
        let own = before.iter().rfind(|inst| exit(inst).is_some() && checks(source, **inst, access));
        own.into_iter().chain(before.iter().rev()).chain(after).find_map(exit)
    }
}
