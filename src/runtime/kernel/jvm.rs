//! Answers the compiler's questions about the JVM's maths and its heap.

use crate::bytecode::{Member, Unresolved};
use crate::front::{Implementation, JvmMaths};
use crate::ir::{HeapLayout, Routine};
use crate::jvm::{Env, Heap, MathCode};
use crate::pipeline::JvmHeap;

impl JvmHeap for Env<'_> {
    fn layout(&self) -> Result<HeapLayout, String> {
        Heap::of(*self).map(|heap| heap.layout)
    }
}

impl JvmMaths for Env<'_> {
    fn implementation(&self, method: &Member) -> Result<Implementation, Unresolved> {
        Ok(match self.math_code(method)? {
            MathCode::Routine { address, is_jni, estimates } => Implementation::Routine {
                routine: Routine { address, is_jni },
                estimates: estimates.and_then(|class| class.to_str().ok()),
            },
            MathCode::Bytecode => Implementation::Bytecode,
            MathCode::Unknown => Implementation::Unknown,
        })
    }

    fn apply(&self, method: &Member, operands: [f64; 2]) -> Result<f64, Unresolved> {
        self.apply_math(method, operands)
    }
}
