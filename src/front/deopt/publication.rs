//! Volatile writes and atomic updates, in a kernel that logs its stores of references. Another thread that sees such a
//! write must see the item's earlier stores, and a log reaches the heap only when its item has left the kernel.

use crate::front::{Translator, Way};
use crate::ir::{Cause, ObjectOp, Op, Scalar, Value};

impl Translator<'_> {
    /// Must precede such a write to a real object, while the instruction's operands are on the stack.
    pub fn check_publication(&mut self, holder: Value) {
        if matches!(self.speculations.way, Way::InPlace { logs: true, .. }) && self.allocated_class(holder).is_none() {
            let may_publish = self.builder.push(Op::Object(ObjectOp::MayPublish), Scalar::Bool, &[]);
            self.guard(may_publish, Cause::Publishes, None, false);
        }
    }
}
