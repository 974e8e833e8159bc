//! HSAIL 1.0, in the full profile and the large model.
//!
//! HSAIL has only so many registers. They are reused, and values that still find none live in the spill segment.

mod liveness;
mod operations;
mod registers;

use rustc_hash::FxHashMap;

use crate::abi::gpu::HSAIL_ENTRY;
use crate::ir::{Block, Edge, Function, Scalar, Terminator, Value, Verified};
use registers::{Allocation, Class, Location, SCRATCH_REGISTERS};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub parameters: usize,
}

struct Writer<'a> {
    verified: &'a Verified<'a>,
    function: &'a Function,
    body: String,
    allocation: Allocation,
    /// By class, how many scratch registers are in use.
    scratch: [usize; Class::ALL.len()],
}

pub fn write(verified: &Verified, options: Options) -> String {
    let (function, allocation) = (verified.function, Allocation::of(verified.function, &verified.flow));
    let mut writer = Writer { verified, function, body: String::new(), allocation, scratch: Default::default() };
    writer.module(options)
}

impl Writer<'_> {
    fn module(&mut self, options: Options) -> String {
        let mut layout = self.verified.flow.order.clone();
        layout.sort_by_key(|&block| self.function.blocks[block].is_cold);
        for (position, &block) in layout.iter().enumerate() {
            self.block(block, layout.get(position + 1).copied());
        }

        // With `$default` in place of `$near`, the device would choose the rounding.
        let mut text = String::from("module &sunda:1:0:$full:$large:$near;\n\n");
        let parameters: Vec<_> =
            (0..options.parameters).map(|position| format!("    kernarg_u64 %param{position}")).collect();
        text += &format!("prog kernel {HSAIL_ENTRY}(\n{}\n)\n{{\n", parameters.join(",\n"));
        for (class, count) in Class::ALL.into_iter().zip(self.allocation.counts) {
            if count > class.limit() {
                text += &format!("    spill_u64 %spilled_{}[{}];\n", class.letter(), count - class.limit());
            }
        }
        text += &format!("{}}};\n", self.body);
        text
    }

    fn block(&mut self, block: Block, next: Option<Block>) {
        let data = &self.function.blocks[block];
        self.body += &format!("{}:\n", self.label(block));
        for &inst in &data.insts {
            self.instruction(inst);
            self.scratch = Default::default();
        }
        let (condition, [yes, no]) = match &data.terminator {
            Terminator::Return(_) => return self.line("ret".into()),
            Terminator::Jump(edge) => return self.follow(edge, next),
            Terminator::Branch(condition, edges) => (self.operand(*condition), edges),
        };
        if Some(yes.target) == next && no.args.is_empty() {
            let opposite = self.step(Scalar::Bool, "not_b1", &condition);
            self.line(format!("cbr_b1 {opposite}, {}", self.label(no.target)));
            self.follow(yes, next)
        } else if yes.args.is_empty() {
            self.line(format!("cbr_b1 {condition}, {}", self.label(yes.target)));
            self.follow(no, next)
        } else {
            // An edge's moves may overwrite what only the other edge needs, so they come after the branch.
            let taken = format!("{}_taken", self.label(block));
            self.line(format!("cbr_b1 {condition}, {taken}"));
            self.follow(no, None);
            self.body += &format!("{taken}:\n");
            self.follow(yes, next)
        }
    }

    /// Passes an edge's arguments as if all at once, and goes to its target.
    fn follow(&mut self, edge: &Edge, next: Option<Block>) {
        let pairs = self.function.blocks[edge.target].params.iter().zip(&edge.args);
        let (constants, variables): (Vec<_>, Vec<_>) =
            pairs.partition(|(_, arg)| self.allocation.places[**arg].is_none());
        let mut moves: Vec<_> = variables.iter().map(|&(&param, &arg)| (self.place(param), self.place(arg))).collect();
        moves.retain(|(to, from)| to != from);
        let mut readers: FxHashMap<Location, usize> = FxHashMap::default();
        moves.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
        let mut saved: Option<(Location, String)> = None;
        while let Some(&(first, _)) = moves.first() {
            self.scratch = Default::default();
            let Some(ready) = moves.iter().position(|(to, _)| readers.get(to).is_none_or(|&count| count == 0)) else {
                // Only cycles are left. One is broken, and is then finished before another needs the register.
                let (value, copy) = (self.load(first), self.scratch_register(first.class, SCRATCH_REGISTERS - 1));
                self.line(format!("mov_b{} {copy}, {value}", first.class.bits()));
                saved = Some((first, copy));
                readers.remove(&first);
                continue;
            };
            let (to, from) = moves.remove(ready);
            readers.entry(from).and_modify(|count| *count -= 1);
            let value = match &saved {
                Some((origin, copy)) if *origin == from => copy.clone(),
                _ => self.load(from),
            };
            self.define(to, &format!("mov_b{}", to.class.bits()), &value);
        }
        for (&param, &arg) in constants {
            self.scratch = Default::default();
            let (to, value) = (self.place(param), self.operand(arg));
            self.define(to, &format!("mov_b{}", to.class.bits()), &value);
        }
        self.scratch = Default::default();
        if Some(edge.target) != next {
            self.line(format!("br {}", self.label(edge.target)));
        }
    }

    fn label(&self, block: Block) -> String {
        format!("@B{}", self.verified.flow.position(block))
    }

    fn line(&mut self, instruction: String) {
        self.body += &format!("    {instruction};\n");
    }

    fn place(&self, value: Value) -> Location {
        self.allocation.places[value].expect("each result and parameter has a place")
    }

    /// A literal, or a register that holds the value.
    fn operand(&mut self, value: Value) -> String {
        match (self.function.bits_of(value), self.function.ty(value).scalar) {
            (None, _) => self.load(self.place(value)),
            (Some(bits), Scalar::F32) => format!("0F{bits:08X}"),
            (Some(bits), Scalar::F64) => format!("0D{bits:016X}"),
            (Some(bits), Scalar::I32) => (bits as i32).to_string(),
            (Some(bits), _) => (bits as i64).to_string(),
        }
    }

    fn load(&mut self, place: Location) -> String {
        let Some(slot) = spill_address(place) else { return register(place) };
        match place.class {
            Class::Double => self.step(Scalar::I64, "ld_spill_u64", &slot),
            Class::Single => self.step(Scalar::I32, "ld_spill_u32", &slot),
            Class::Condition => {
                let number = self.step(Scalar::I32, "ld_spill_u32", &slot);
                self.step(Scalar::Bool, "cvt_b1_u32", &number)
            }
        }
    }

    /// Emits the instruction that gives a place its value.
    fn define(&mut self, place: Location, opcode: &str, operands: &str) {
        let Some(slot) = spill_address(place) else {
            return self.line(format!("{opcode} {}, {operands}", register(place)));
        };
        let mut result = self.new_scratch(place.class);
        self.line(format!("{opcode} {result}, {operands}"));
        if place.class == Class::Condition {
            result = self.step(Scalar::I32, "cvt_u32_b1", &result);
        }
        self.line(format!("st_spill_u{} {result}, {slot}", place.class.bits().max(32)))
    }

    /// Emits a step on the way to a value, and returns its register, which lasts until the next instruction.
    fn step(&mut self, scalar: Scalar, opcode: &str, operands: &str) -> String {
        let register = self.new_scratch(Class::of(scalar));
        self.line(format!("{opcode} {register}, {operands}"));
        register
    }

    fn new_scratch(&mut self, class: Class) -> String {
        self.scratch[class as usize] += 1;
        self.scratch_register(class, self.scratch[class as usize] - 1)
    }

    fn scratch_register(&self, class: Class, index: usize) -> String {
        assert!(index < SCRATCH_REGISTERS, "an instruction takes too many steps");
        register(Location { class, number: self.allocation.counts[class as usize].min(class.limit()) + index })
    }
}

fn register(place: Location) -> String {
    format!("${}{}", place.class.letter(), place.number)
}

fn spill_address(place: Location) -> Option<String> {
    place.spill_slot().map(|slot| format!("[%spilled_{}][{}]", place.class.letter(), 8 * slot))
}
