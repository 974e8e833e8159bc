//! How many lanes suit a kernel.

use super::{Grouping, Loops, Shape, Shapes};
use crate::ir::{Flow, Function, Scalar};

pub struct Width {
    pub lanes: u32,
    /// The size of the values on which the kernel spends most of its time.
    pub element_bits: u32,
}

/// The function must be in loop form, with its loops closed.
pub fn choose_lanes(function: &Function, register_bits: u32) -> Width {
    let flow = Flow::of(function);
    let loops = Loops::of(function, &flow);
    let shapes = Shapes::of(function, &flow, &loops, Grouping { lanes: register_bits / 32, by_rows: true });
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
    let registers: u32 = std::env::var("REGS").map_or(2, |r| r.parse().unwrap());
    Width { lanes: registers * register_bits / element_bits, element_bits }
}
