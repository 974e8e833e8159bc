//! The values that a kernel takes from each launch: the root's arguments, and what fields lead to from them or
//! from statics.
//!
//! No item writes the fields on the way, so each of these is read once, before the items run.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::bytecode::{Axis, ClassId, FieldId, Kind, ObjectId, Sample, ViewArray, ViewKey};
use crate::front::{Outcome, Translator, scalar};
use crate::ir::{Builder, Function, Op, Slot, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The root's receiver, which is never null.
    Body,
    /// The root's parameter at this position, not counting the receiver.
    Argument(usize),
    /// The number of items along an axis, at least 1.
    Extent(Axis),
    /// A `long[1]` for the root's result: its bits, a reference's being its handle. Above 32 bits of a narrower result
    /// there is no meaning.
    Result,
    /// A field of an earlier input, or zero if that is null.
    Field {
        holder: u32,
        field: FieldId,
    },
    /// The length of an earlier input that is an array, or 0 if that is null.
    Length(u32),
    /// An element of such an array, or null if it has none there.
    Element {
        array: u32,
        index: i32,
    },
    Static(FieldId),
    /// A string literal, or a class's array of coverage probes.
    Constant(ObjectId),
    Class(ClassId),
    /// Fresh bits for `Math.random`.
    Seed,
    /// Whether two earlier inputs are one object, as an int.
    AreSame(u32, u32),
    /// An earlier int or long, shifted right with its sign and cut to an int.
    Shifted {
        input: u32,
        shift: u32,
    },
    /// What the launch supplies for one of [`Assumptions::view_arrays`].
    ViewArray {
        number: usize,
        part: u8,
    },
}

/// What a kernel takes for granted of an input. A launch that differs needs another kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    Nothing,
    Null,
    /// It is of exactly this class, or null.
    Class(ClassId),
    /// It is the number with these bits.
    Bits(u64),
}

#[derive(Clone, Debug)]
pub struct Input {
    pub source: Source,
    pub kind: Kind,
    pub assumption: Assumption,
    /// Whether the kernel takes for granted that it is not null.
    pub is_present: bool,
}

/// All that ties the outcome of a translation to the state of the program.
#[derive(Default)]
pub struct Assumptions {
    /// The inputs, numbered as `Op::Input` numbers them.
    pub inputs: Vec<Input>,
    /// Once one of these is initialised, the outcome is out of date.
    pub uninitialized: Vec<ClassId>,
    /// The outcome holds only for this thread, and only while it is inside the initialisers of these.
    pub initializing: Vec<ClassId>,
    /// The outcome is a refusal for want of stack or memory, which says nothing of the next launch.
    pub is_transient: bool,
    /// Whether it calls `StrictMath`, some of which only the CPU can.
    pub calls_strict_math: bool,
    /// Whether the code reads a volatile field or an atomic, which must then be read afresh from time to time.
    pub reads_volatile: bool,
    /// The volatile fields that it reads, and the fields that hold the elements of the atomic arrays that it reads.
    pub volatile_fields: FxHashSet<FieldId>,
    pub atomic_arrays: FxHashSet<FieldId>,
    /// Where the code first reads or writes each volatile field, or each kind of atomic element.
    pub volatile_places: FxHashMap<Slot, String>,
    pub view_arrays: Vec<ViewArray>,
}

pub struct Inputs<'a> {
    pub assumptions: &'a mut Assumptions,
    values: FxHashMap<Source, Value>,
    /// The value that each input has in the launch that is being compiled.
    samples: Vec<Sample>,
}

impl<'a> Inputs<'a> {
    pub fn new(assumptions: &'a mut Assumptions) -> Self {
        Inputs { assumptions, values: FxHashMap::default(), samples: Vec::new() }
    }

    pub fn object(&self, input: u32) -> Option<ObjectId> {
        if let Sample::Object(object) = self.samples[input as usize] { Some(object) } else { None }
    }

    pub fn value(&self, input: u32) -> Value {
        self.values[&self.assumptions.inputs[input as usize].source]
    }

    pub fn key_of(&self, input: u32) -> ViewKey {
        match self.assumptions.inputs[input as usize].source {
            Source::Field { holder, field } => FxBuildHasher.hash_one((self.key_of(holder), field)),
            Source::Element { array, index } => FxBuildHasher.hash_one((self.key_of(array), index)),
            source => FxBuildHasher.hash_one(source),
        }
    }
}

impl Translator<'_> {
    pub fn input(&mut self, source: Source, kind: Kind, object: Option<ObjectId>) -> Value {
        self.sampled_input(source, kind, object.map_or(Sample::Unknown, Sample::Object))
    }

    pub fn sampled_input(&mut self, source: Source, kind: Kind, sample: Sample) -> Value {
        let Inputs { assumptions, values, samples } = &mut self.inputs;
        *values.entry(source).or_insert_with(|| {
            let op = Op::Input(samples.len() as u32);
            assumptions.inputs.push(Input { source, kind, assumption: Assumption::Nothing, is_present: false });
            samples.push(sample);
            Builder::new(self.builder.function, Function::ENTRY).push(op, scalar(kind), &[])
        })
    }

    pub fn source_of(&self, value: Value) -> Option<Source> {
        Some(self.inputs.assumptions.inputs[self.builder.function.input_of(value)? as usize].source)
    }

    /// Whether a value is a constant or an input, and so is defined at every point of the code.
    pub fn is_everywhere(&self, value: Value) -> bool {
        matches!(self.builder.function.parts(value).0, Op::Const(_) | Op::Input(_))
    }

    pub fn assume_bits(&mut self, value: Value, bits: u64) {
        let input = self.builder.function.input_of(value).expect("only inputs carry assumptions");
        self.inputs.assumptions.inputs[input as usize].assumption = Assumption::Bits(bits);
    }

    /// Ties the kernel to the number that an input has now, and returns that. Any other value is returned as it is.
    pub fn specialize(&mut self, value: Value) -> Value {
        let Some(input) = self.builder.function.input_of(value) else { return value };
        let (inputs, program) = (&self.inputs, &*self.program);
        let bits = match inputs.assumptions.inputs[input as usize].source {
            Source::Field { holder, field } => inputs.object(holder).map(|it| program.read_number_of(it, field).bits()),
            Source::AreSame(a, b) => inputs.object(a).zip(inputs.object(b)).map(|(a, b)| program.are_same(a, b).into()),
            _ => None,
        };
        let assumption = &mut self.inputs.assumptions.inputs[input as usize].assumption;
        // Another thread may have changed it since it was first looked at.
        if let (Assumption::Nothing, Some(bits)) = (*assumption, bits) {
            *assumption = Assumption::Bits(bits);
        }
        let Assumption::Bits(bits) = *assumption else { return value };
        self.builder.function.constant(self.builder.ty(value), bits)
    }

    /// The same for whether two references are one object, as a condition. `None` unless both are inputs.
    pub fn specialize_sameness(&mut self, a: Value, b: Value) -> Option<Value> {
        let source = Source::AreSame(self.builder.function.input_of(a)?, self.builder.function.input_of(b)?);
        let flag = self.input(source, Kind::Int, None);
        let flag = self.specialize(flag);
        Some(self.builder.is_nonzero(flag))
    }

    /// If the reference is an input that is not null now, ties the kernel to that.
    pub fn assume_present(&mut self, reference: Value) {
        if let Some(input) = self.builder.function.input_of(reference) {
            self.inputs.assumptions.inputs[input as usize].is_present = self.inputs.object(input).is_some();
        }
    }

    /// Ties the kernel to an input's being an array of no elements.
    pub fn assume_empty(&mut self, array: Value) {
        let input = self.builder.function.input_of(array).expect("only inputs carry assumptions");
        let length = self.input(Source::Length(input), Kind::Int, None);
        self.assume_bits(length, 0);
        if !self.builder.function.empty_arrays.contains(&input) {
            self.builder.function.empty_arrays.push(input);
        }
    }

    /// Ties the kernel to the class that an input has now, and returns that class, or `None` for null.
    pub fn assume_class(&mut self, input: u32) -> Outcome<Option<ClassId>> {
        let class = match self.inputs.samples[input as usize] {
            Sample::Object(object) => Some(self.ask(|program, _| program.class_of(object))?),
            Sample::Class(class) => Some(class),
            Sample::Unknown => None,
        };
        self.inputs.assumptions.inputs[input as usize].assumption = class.map_or(Assumption::Null, Assumption::Class);
        Ok(class)
    }
}
