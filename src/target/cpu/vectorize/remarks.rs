//! The accesses that lanes make slowly, for whoever wants to know why a kernel is not faster.

use super::Vectorizer;
use super::guards::checks;
use crate::ir::{DeoptId, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlowAccess {
    Gather,
    Scatter,
    /// A load from rows that are transposed a block at a time.
    Tiled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The load or store, in the source function.
    access: Value,
    pub kind: SlowAccess,
    /// Only deopts know their Java lines. This is the place of the access's own check, or else of one next to it.
    pub near: Option<String>,
}

impl Vectorizer<'_> {
    /// Notes that an access takes a slow way as a rule.
    pub(super) fn remark(&mut self, access: Value, kind: SlowAccess) {
        self.is_irregular = true;
        if !self.remarks.iter().any(|remark| remark.access == access) {
            let near = self.nearest_check(access).map(|deopt| self.source.deopts[deopt].place.clone());
            self.remarks.push(Remark { access, kind, near });
        }
    }

    fn nearest_check(&self, access: Value) -> Option<DeoptId> {
        let (source, insts) = (self.source, Vec::from_iter(self.flow.insts(self.source)));
        let (before, after) = insts.split_at(insts.iter().position(|&inst| inst == access)?);
        let deopt = |&inst: &Value| if let Op::Guard(deopt) = source.values[inst].op { Some(deopt) } else { None };
        let own = before.iter().rfind(|inst| deopt(inst).is_some() && checks(source, **inst, access));
        own.into_iter().chain(before.iter().rev()).chain(after).find_map(deopt)
    }
}
