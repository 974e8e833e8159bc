//! Uniformity analysis: how each value varies across the lanes of a group of consecutive items.
//!
//! `n` is uniform, `2 * i + n` is affine with a stride of 2, and `a[i]` is varying. Strides follow the rules of scalar
//! evolution. They are found by a fixed point of their own, since they also depend on which branches diverge.

use cranelift_entity::SecondaryMap;

use super::{Divergence, Loops, Node, constant_step};
use crate::ir::{Binary, Flow, Function, Op, Scalar, Terminator, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Each lane has the one before it plus this stride, wrapping as ints do. Only `I32` values have other strides
    /// than zero.
    Affine(i32),
    Varying,
}

impl Shape {
    pub const UNIFORM: Shape = Shape::Affine(0);
}

/// Which items may share a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grouping {
    pub lanes: u32,
    /// No group crosses a multiple of a launch-time divisor of the index, so that `i / w` is uniform and `i % w`
    /// affine. Large constant divisors are always treated so.
    pub by_rows: bool,
}

pub struct Shapes<'a> {
    shapes: SecondaryMap<Value, Option<Shape>>,
    grouping: Grouping,
    pub divergence: Divergence<'a>,
    /// The widths of the rows that groups must keep within.
    pub row_widths: Vec<RowWidth>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowWidth {
    Constant(i32),
    /// A value of the entry block.
    Launch(Value),
}

impl<'a> Shapes<'a> {
    /// The function must be in loop-simplify form and LCSSA.
    pub fn of(function: &'a Function, flow: &'a Flow, loops: &'a Loops, grouping: Grouping) -> Self {
        let divergence = Divergence::new(function, flow, loops);
        let mut this = Shapes { shapes: SecondaryMap::new(), grouping, divergence, row_widths: Vec::new() };
        for value in function.values.keys().filter(|&value| function.bits_of(value).is_some()) {
            this.shapes[value] = Some(Shape::UNIFORM);
        }
        let homes = flow.homes(function);
        let is_fixed = |value| homes[value] == Some(Function::ENTRY);
        // Optimistic: a loop's parameters start as what enters the loop, and only ever get worse.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &flow.order {
                let data = &function.blocks[block];
                for (index, &param) in data.params.iter().enumerate() {
                    let incoming = flow.incoming(function, block, index).filter_map(|arg| this.shapes[arg]);
                    let shape = incoming.reduce(meet).filter(|_| !this.divergence.is_mixed(block));
                    changed |= this.lower(param, shape.unwrap_or(Shape::Varying));
                }
                for &inst in &data.insts {
                    let shape = this.of_row(function, inst, is_fixed);
                    changed |= this.lower(inst, shape.unwrap_or_else(|| this.of_inst(function, inst)));
                }
                if matches!(data.terminator, Terminator::Branch(condition, _) if !this.is_uniform(condition)) {
                    changed |= this.divergence.mark(Node::Block(block));
                }
            }
        }
        this
    }

    pub fn get(&self, value: Value) -> Shape {
        self.shapes[value].expect("definitions are visited before uses")
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.get(value) == Shape::UNIFORM
    }

    fn lower(&mut self, value: Value, shape: Shape) -> bool {
        let new = Some(self.shapes[value].map_or(shape, |old| meet(old, shape)));
        std::mem::replace(&mut self.shapes[value], new) != new
    }

    /// The shape of a row or a column number.
    fn of_row(&mut self, function: &Function, inst: Value, is_fixed: impl Fn(Value) -> bool) -> Option<Shape> {
        let (Op::Binary(op), &[index, operand]) = function.parts(inst) else { return None };
        if function.values[index].op != Op::Item || self.grouping.lanes == 1 {
            return None;
        }
        let lanes = i64::from(self.grouping.lanes);
        let constant = |width: i64| {
            let wastes_few_lanes = width >= 4 * lanes || (width > 0 && width % lanes == 0);
            i32::try_from(width).ok().filter(|_| wastes_few_lanes).map(RowWidth::Constant)
        };
        let (width, shape) = match (op, function.integer_of(operand)) {
            (Binary::Div, None) if self.grouping.by_rows && is_fixed(operand) => {
                (RowWidth::Launch(operand), Shape::UNIFORM)
            }
            (Binary::Div, Some(width)) if self.grouping.by_rows && width > lanes / 2 => {
                (RowWidth::Constant(width as i32), Shape::UNIFORM)
            }
            (Binary::Div, Some(width)) => (constant(width)?, Shape::UNIFORM),
            (Binary::Shr | Binary::Ushr, Some(count @ 0..31)) => (constant(1 << count)?, Shape::UNIFORM),
            (Binary::And, Some(mask)) if mask & (mask + 1) == 0 => (constant(mask + 1)?, Shape::Affine(1)),
            _ => return None,
        };
        if !self.row_widths.contains(&width) {
            self.row_widths.push(width);
        }
        Some(shape)
    }

    fn of_inst(&self, function: &Function, inst: Value) -> Shape {
        let (op, args) = function.parts(inst);
        if op == Op::Item {
            return Shape::Affine((self.grouping.lanes > 1).into());
        }
        if matches!(op, Op::Atomic { .. }) && self.grouping.lanes > 1 {
            return Shape::Varying;
        }
        if matches!(op, Op::Fold | Op::HasTotal) || args.iter().all(|&arg| self.is_uniform(arg)) {
            return Shape::UNIFORM;
        }
        let stride = |value| if let Shape::Affine(stride) = self.get(value) { Some(stride) } else { None };
        let combined = match (op, args) {
            _ if function.ty(inst).scalar != Scalar::I32 => None,
            (Op::Binary(op), &[a, b]) => stride(a)
                .zip(stride(b))
                .and_then(|both| constant_step(op, Scalar::I32, both.into(), function.integer_of(b))),
            (Op::Select, &[choice, a, b]) if self.is_uniform(choice) && stride(a) == stride(b) => stride(a),
            _ => None,
        };
        combined.map_or(Shape::Varying, Shape::Affine)
    }
}

fn meet(a: Shape, b: Shape) -> Shape {
    if a == b { a } else { Shape::Varying }
}
