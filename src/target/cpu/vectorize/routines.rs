//! Calls of the JVM's maths routines, one for each live lane that has no estimate.

use super::groups::scratch;
use super::{Mask, Vectorizer};
use crate::ir::{Args, Condition, Element, Layout, Op, Region, Routine, Scalar, Type, Value};

impl Vectorizer<'_> {
    pub(super) fn apply(&mut self, inst: Value, routine: Routine, mask: Mask) -> Value {
        let args = self.source.parts(inst).1;
        let (call, operands) = (Op::CallRoutine(routine), &args[1..]);
        if self.shapes.is_uniform(inst) {
            // One call costs no more than one estimate.
            let operands: Args = operands.iter().map(|&operand| self.scalar(operand)).collect();
            return self.builder.push(call, Scalar::F64, &operands);
        }
        let estimates = self.vector(args[0]);
        let lacks = self.builder.compare(Condition::Unordered, estimates, estimates);
        let wanting = Some(self.restrict(mask, lacks));
        let (is_wanted, results) = (self.any_live(wanting), self.worker_word(scratch(operands.len())));
        let patched = self.either(is_wanted, false, |this, is_wanted| {
            if !is_wanted {
                return Some(estimates);
            }
            this.spill(operands);
            this.write_word(results, 0, estimates);
            this.for_each_live_lane(wanting, |this, lane| {
                let own: Args = operands.iter().zip(0..).map(|(&value, at)| this.lane_of(value, at, lane)).collect();
                let result = this.builder.push(call, Scalar::F64, &own);
                this.write_worker(results, lane, result);
            });
            let (read, zero) = (Op::Read(Element::F64, Region::Worker, Layout::Strided(1)), this.builder.int(0));
            Some(this.builder.push(read, Type::vector(Scalar::F64), &[results, zero]))
        });
        patched.expect("both arms give a value")
    }
}
