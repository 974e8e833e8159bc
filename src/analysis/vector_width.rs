//! Chooses the vectorisation factor: how many lanes suit a kernel.

use super::{Grouping, Loops, Node, Shape, Shapes};
use crate::ir::{Flow, Function, Op, Scalar};

/// Sizes of a kernel, in instructions.
const TINY: usize = 80;
const SMALL: usize = 200;
const LARGE: usize = 1200;
pub const HUGE: usize = 4000;
/// A loop is tangled if lanes leave it at different times, and may part at more than so many of its branches.
const TANGLED: usize = 16;

#[derive(Clone, Copy)]
pub struct Width {
    pub lanes: u32,
    /// The size of the values on which the kernel spends most of its time.
    pub element_bits: u32,
    /// Whether twice the lanes might be faster.
    pub may_double: bool,
    /// Whether it is too large for lanes.
    pub is_huge: bool,
    /// Whether lanes would spend most of their time waiting for each other, so that scalar code should come first.
    pub is_tangled: bool,
}

/// The function must be in loop-simplify form and LCSSA.
pub fn choose_lanes(function: &Function, register_bits: u32) -> Width {
    let flow = Flow::of(function);
    let loops = Loops::of(function, &flow);
    let shapes = Shapes::of(function, &flow, &loops, Grouping { lanes: (register_bits / 32).max(1), by_rows: true });
    let (mut narrow, mut wide) = (0u64, 0u64);
    for &block in &flow.order {
        let weight = 8u64.pow(loops.around(block).take(8).count() as u32);
        for &inst in function.blocks[block].insts.iter().filter(|&&inst| shapes.get(inst) == Shape::Varying) {
            match function.ty(inst).scalar {
                Scalar::Bool => {}
                scalar if scalar.bits() == 64 => wide += weight,
                _ => narrow += weight,
            }
        }
    }
    let element_bits = if wide > narrow { 64 } else { 32 };
    let size = flow.insts(function).count();
    let mut in_step = loops.all.keys().map(|each| !shapes.divergence.is_divergent(Node::Loop(each))).peekable();
    let calls_by_lane = |inst| matches!(function.values[inst].op, Op::Apply(_)) && !shapes.is_uniform(inst);
    // Several registers a value hide latency, most of all in a loop. They also lengthen the wait for a loop's slowest
    // lane, and the compilation.
    let registers = match size {
        // So little work between folds would mostly be the cost of starting groups.
        ..=TINY if function.combiner.is_some() && in_step.peek().is_none() => 4,
        ..=SMALL if in_step.peek().is_some() && in_step.all(|is_in_step| is_in_step) => 4,
        // The lanes of a group share the cost of each mispredicted branch to a routine.
        ..=LARGE if flow.insts(function).any(calls_by_lane) => 4,
        ..=LARGE => 2,
        _ => 1,
    };
    let lanes = if size > HUGE { 1 } else { (registers * register_bits / element_bits).max(1) };
    let is_tangled = loops.all.iter().any(|(each, data)| {
        let parts = data.blocks.iter().filter(|&&block| shapes.divergence.is_divergent(Node::Block(block)));
        shapes.divergence.is_divergent(Node::Loop(each)) && parts.count() > TANGLED
    });
    Width { lanes, element_bits, may_double: size <= LARGE, is_huge: size > HUGE, is_tangled }
}
