//! LLVM's textual IR, for the CPU device.
//!
//! A mask is a vector of integers that are all ones or all zeros. Without mask registers LLVM would otherwise pack
//! and unpack every mask that crosses a block.

mod interleaving;
mod memory;
mod operations;

use std::fmt::{self, Write};

use cranelift_entity::EntityRef;

use crate::abi::ENTRY;
use crate::ir::{Argument, Block, Function, Op, Scalar, Terminator, Type, Value, Verified};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The width of a mask's lanes: 1 where there are mask registers, and else that of the data most often blended.
    pub mask_bits: u32,
}

struct Writer<'a> {
    verified: &'a Verified<'a>,
    function: &'a Function,
    options: Options,
    text: String,
    temporaries: usize,
}

pub fn write(verified: &Verified, options: Options) -> String {
    let mut writer = Writer { verified, function: verified.function, options, text: String::new(), temporaries: 0 };
    writer.module().expect("writing to a string cannot fail");
    writer.text
}

impl Writer<'_> {
    fn module(&mut self) -> fmt::Result {
        writeln!(self.text, "define i32 @{ENTRY}(ptr %launch, ptr %worker, i32 %begin, i32 %end) nounwind #0 {{")?;
        for &block in &self.verified.flow.order {
            self.block(block)?;
        }
        writeln!(self.text, "}}\n")?;
        let attributes = r#""min-legal-vector-width"="512" "prefer-vector-width"="512" "probe-stack"="inline-asm""#;
        // In a recursion's dispatch, a table of jumps is predicted badly, and LLVM would pack the calls' values in
        // vectors.
        let recurses = !self.function.suspensions.is_empty() && self.function.lanes == 1;
        let attributes =
            [attributes, if recurses { r#" noimplicitfloat "no-jump-tables"="true""# } else { "" }].concat();
        // Else a spilled vector would straddle two cache lines.
        writeln!(self.text, "attributes #0 = {{ alignstack=64 {attributes} }}")?;
        writeln!(self.text, "!0 = !{{!\"branch_weights\", i32 1, i32 4000}}")?;
        writeln!(self.text, "!1 = !{{!\"branch_weights\", i32 4000, i32 1}}")?;
        self.alias_tags()
    }

    fn block(&mut self, block: Block) -> fmt::Result {
        let (function, flow) = (self.function, &self.verified.flow);
        let data = &function.blocks[block];
        writeln!(self.text, "b{}:", flow.position(block))?;
        if block == Function::ENTRY {
            for (variable, &ty) in &function.variables {
                writeln!(self.text, "  %{variable} = alloca {}", self.ty(ty))?;
            }
        }
        for (index, &param) in data.params.iter().enumerate() {
            let sources = flow.incoming(function, block, index).zip(&flow.predecessors[block]);
            let sources: Vec<_> =
                sources.map(|(arg, &from)| format!("[{}, {}]", self.name(arg), self.label(from))).collect();
            self.define(param, format!("phi {} {}", self.ty(function.ty(param)), sources.join(", ")))?;
        }
        data.insts.iter().try_for_each(|&inst| self.instruction(inst))?;
        let line = match &data.terminator {
            Terminator::Jump(edge) => format!("br label {}", self.label(edge.target)),
            Terminator::Branch(condition, [yes, no]) => {
                let weights = match [yes, no].map(|edge| function.blocks[edge.target].is_cold) {
                    [true, false] => ", !prof !0",
                    [false, true] => ", !prof !1",
                    _ => "",
                };
                let (yes, no) = (self.label(yes.target), self.label(no.target));
                format!("br {}, label {yes}, label {no}{weights}", self.typed(*condition))
            }
            Terminator::Return(Some(result)) => format!("ret {}", self.typed(*result)),
            Terminator::Return(None) => "unreachable".into(),
        };
        writeln!(self.text, "  {line}")
    }

    fn label(&self, block: Block) -> String {
        format!("%b{}", self.verified.flow.position(block))
    }

    fn define(&mut self, value: Value, expression: String) -> fmt::Result {
        writeln!(self.text, "  %v{} = {expression}", value.index())
    }

    /// Emits a step on the way to a value. Returns its type and name.
    fn step(&mut self, ty: &str, expression: String) -> String {
        self.temporaries += 1;
        self.text += &format!("  %t{} = {expression}\n", self.temporaries);
        format!("{ty} %t{}", self.temporaries)
    }

    fn vector_of(&self, lane: &str) -> String {
        format!("<{} x {lane}>", self.function.lanes)
    }

    fn lane_type(&self, ty: Type) -> String {
        match ty.scalar {
            Scalar::Bool if ty.is_vector => format!("i{}", self.options.mask_bits),
            Scalar::F32 => "float".into(),
            Scalar::F64 => "double".into(),
            Scalar::Ptr => "ptr".into(),
            integer => format!("i{}", integer.bits()),
        }
    }

    fn ty(&self, ty: Type) -> String {
        if ty.is_vector { self.vector_of(&self.lane_type(ty)) } else { self.lane_type(ty) }
    }

    fn name(&self, value: Value) -> String {
        let ty = self.function.ty(value);
        match self.function.values[value].op {
            Op::Const(bits) => {
                let lane = match ty.scalar {
                    Scalar::Bool => (-(bits as i64)).to_string(),
                    Scalar::I32 | Scalar::Ref => (bits as i32).to_string(),
                    Scalar::I64 => (bits as i64).to_string(),
                    Scalar::F32 => format!("bitcast (i32 u0x{bits:08X} to float)"),
                    Scalar::F64 => format!("0x{bits:016X}"),
                    Scalar::Ptr if bits == 0 => "null".into(),
                    Scalar::Ptr => format!("inttoptr (i64 {bits} to ptr)"),
                };
                if ty.is_vector { format!("splat ({} {lane})", self.lane_type(ty)) } else { lane }
            }
            Op::Iota => lane_list((0..self.function.lanes as i32).collect()),
            Op::Argument(Argument::Launch) => "%launch".into(),
            Op::Argument(Argument::Worker) => "%worker".into(),
            Op::Argument(Argument::Begin) => "%begin".into(),
            Op::Argument(Argument::End) => "%end".into(),
            Op::Argument(other) => unreachable!("a CPU kernel has no {other:?}"),
            _ => format!("%v{}", value.index()),
        }
    }

    fn typed(&self, value: Value) -> String {
        format!("{} {}", self.ty(self.function.ty(value)), self.name(value))
    }

    /// A condition or a mask as LLVM's own instructions want it, in bits.
    fn predicate(&mut self, value: Value) -> String {
        if !self.function.ty(value).is_vector {
            return self.typed(value);
        }
        self.step(&self.vector_of("i1"), format!("icmp slt {}, zeroinitializer", self.typed(value)))
    }

    /// The reverse of `predicate`.
    fn widen_predicate(&self, bits: &str, ty: Type) -> String {
        let cast = if ty.is_vector && self.options.mask_bits > 1 { "sext" } else { "bitcast" };
        format!("{cast} {bits} to {}", self.ty(ty))
    }
}

fn lane_list(numbers: Vec<i32>) -> String {
    format!("<{}>", numbers.iter().map(|number| format!("i32 {number}")).collect::<Vec<_>>().join(", "))
}
