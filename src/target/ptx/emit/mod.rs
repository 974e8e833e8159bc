//! Emits PTX, for NVIDIA's driver. Version 6.3 and `sm_70` have every instruction that is needed, and all later drivers
//! and GPUs take them.

mod operations;

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;

use crate::abi::{ENTRY, FOLD};
use crate::ir::{Block, Function, Scalar, Terminator, Type, Value, Verified};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub parameters: usize,
    pub shared_bytes: u32,
    /// The size of every block, if the kernel is written for one.
    pub threads: Option<u32>,
}

/// The kinds of register: how each is declared, and how its names begin.
const CLASSES: [(&str, &str); 5] = [("pred", "%p"), ("b32", "%r"), ("b64", "%rd"), ("f32", "%f"), ("f64", "%fd")];

/// The shared memory of a kernel that folds, with a word for each warp.
const SHARED: &str = "totals";
const SHARED_WORDS: i32 = FOLD / 32;

/// The shared memory that holds every `Cell`.
const TABLES: &str = "tables";

/// The module's table of doubles.
const POOL: &str = "doubles";

fn class(scalar: Scalar) -> usize {
    match scalar {
        Scalar::Bool => 0,
        Scalar::I32 | Scalar::Ref => 1,
        Scalar::I64 | Scalar::Ptr => 2,
        Scalar::F32 => 3,
        Scalar::F64 => 4,
    }
}

struct Writer<'a> {
    verified: &'a Verified<'a>,
    function: &'a Function,
    body: String,
    pool: IndexSet<u64>,
    counts: [usize; CLASSES.len()],
    registers: SecondaryMap<Value, String>,
    /// The registers of each vector.
    lanes: SecondaryMap<Value, Vec<String>>,
    /// Edges write a block parameter here, and the block copies it. So no edge overwrites a value that is still wanted.
    arrivals: SecondaryMap<Value, String>,
}

pub fn write(verified: &Verified, options: Options) -> String {
    let (body, pool, counts, registers, lanes, arrivals) = Default::default();
    let mut writer = Writer { verified, function: verified.function, body, pool, counts, registers, lanes, arrivals };
    writer.module(options)
}

impl Writer<'_> {
    fn module(&mut self, options: Options) -> String {
        let (function, order) = (self.function, &self.verified.flow.order);
        for data in order.iter().map(|&block| &function.blocks[block]) {
            for &param in &data.params {
                self.arrivals[param] = self.new_register(function.ty(param).scalar);
            }
            for &value in data.params.iter().chain(&data.insts).filter(|&&value| function.values[value].op.has_result())
            {
                let Type { scalar, is_vector } = function.ty(value);
                self.registers[value] = if is_vector {
                    self.lanes[value] = (0..function.lanes).map(|_| self.new_register(scalar)).collect();
                    format!("{{{}}}", self.lanes[value].join(", "))
                } else {
                    self.new_register(scalar)
                };
            }
        }
        let mut layout = order.clone();
        layout.sort_by_key(|&block| function.blocks[block].is_cold);
        for (position, &block) in layout.iter().enumerate() {
            self.block(block, layout.get(position + 1).copied());
        }

        let mut text = String::from(".version 6.3\n.target sm_70\n.address_size 64\n\n");
        if !self.pool.is_empty() {
            let doubles: Vec<_> = self.pool.iter().map(|bits| format!("0d{bits:016X}")).collect();
            text += &format!(".const .align 8 .f64 {POOL}[{}] = {{{}}};\n\n", doubles.len(), doubles.join(", "));
        }
        let parameters: Vec<_> =
            (0..options.parameters).map(|position| format!("    .param .u64 param{position}")).collect();
        let bound = options.threads.map_or(String::new(), |threads| format!(".maxntid {threads}\n"));
        text += &format!(".visible .entry {ENTRY}(\n{}\n)\n{bound}{{\n", parameters.join(",\n"));
        if function.combiner.is_some() {
            text += &format!("    .shared .align 8 .b8 {SHARED}[{}];\n", 8 * SHARED_WORDS);
        }
        if options.shared_bytes > 0 {
            text += &format!("    .shared .align 16 .b8 {TABLES}[{}];\n", options.shared_bytes);
        }
        for ((ty, prefix), count) in CLASSES.iter().zip(self.counts).filter(|(_, count)| *count > 0) {
            text += &format!("    .reg .{ty} {prefix}<{count}>;\n");
        }
        text += &format!("{}}}\n", self.body);
        text
    }

    fn block(&mut self, block: Block, next: Option<Block>) {
        let (data, flow) = (&self.function.blocks[block], &self.verified.flow);
        self.body += &format!("B{}:\n", flow.position(block));
        if data.is_cold && flow.latches(block).next().is_some() {
            self.line(".pragma \"nounroll\"".into());
        }
        for &param in &data.params {
            self.line(format!("mov.{} {}, {}", self.bits(param), self.name(param), self.arrivals[param]));
        }
        data.insts.iter().for_each(|&inst| self.instruction(inst));
        for edge in data.terminator.edges() {
            for (&param, &arg) in self.function.blocks[edge.target].params.iter().zip(&edge.args) {
                self.line(format!("mov.{} {}, {}", self.bits(param), self.arrivals[param], self.name(arg)));
            }
        }
        let last = match &data.terminator {
            Terminator::Return(_) => return self.line("ret".into()),
            Terminator::Jump(edge) => edge.target,
            Terminator::Branch(condition, [yes, no]) => {
                let (sense, taken, other) = if Some(yes.target) == next { ("!", no, yes) } else { ("", yes, no) };
                self.line(format!("@{sense}{} bra B{}", self.name(*condition), flow.position(taken.target)));
                other.target
            }
        };
        if Some(last) != next {
            self.line(format!("bra B{}", flow.position(last)));
        }
    }

    fn line(&mut self, instruction: String) {
        self.body += &format!("    {instruction};\n");
    }

    fn new_register(&mut self, scalar: Scalar) -> String {
        self.counts[class(scalar)] += 1;
        format!("{}{}", CLASSES[class(scalar)].1, self.counts[class(scalar)] - 1)
    }

    /// The type with which a value is moved.
    fn bits(&self, value: Value) -> &'static str {
        CLASSES[class(self.function.ty(value).scalar)].0
    }

    fn name(&self, value: Value) -> String {
        match (self.function.bits_of(value), self.function.ty(value).scalar) {
            (None, _) => self.registers[value].clone(),
            (Some(bits), Scalar::F32) => format!("0f{bits:08X}"),
            (Some(bits), Scalar::F64) => format!("0d{bits:016X}"),
            (Some(bits), Scalar::I32) => (bits as i32).to_string(),
            (Some(bits), Scalar::I64) => format!("0x{bits:X}"),
            (Some(bits), _) => bits.to_string(),
        }
    }
}
