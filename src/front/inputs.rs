//! The values that a kernel takes from each launch: the body, and whatever fields lead to from it or from statics.
//!
//! Kernels write no fields, so each of these is read once, before the items run.

use rustc_hash::FxHashMap;

use super::{Stop, Translator, scalar};
use crate::bytecode::{ClassId, FieldId, Kind, ObjectId};
use crate::ir::{Builder, Function, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Body,
    /// A field of an earlier input, or zero if that is null.
    Field {
        holder: u32,
        field: FieldId,
    },
    Static(FieldId),
    String(ObjectId),
    /// Fresh bits for `Math.random`.
    Seed,
}

/// What a kernel takes for granted of a reference input. A launch that differs needs another kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    Nothing,
    Null,
    /// It is of exactly this class, or null.
    Class(ClassId),
}

#[derive(Clone, Debug)]
pub struct Input {
    pub source: Source,
    pub kind: Kind,
    pub assumption: Assumption,
    /// Whether it is an array, of any dimensions, of booleans. Bytecode does not tell those from arrays of bytes.
    pub holds_booleans: bool,
}

/// All that ties the outcome of a translation to the state of the program.
#[derive(Default)]
pub struct Assumptions {
    /// Numbered as `Op::Input` numbers them.
    pub inputs: Vec<Input>,
    /// Once one of these is initialised, the outcome is out of date.
    pub uninitialized: Vec<ClassId>,
}

pub struct Inputs<'a> {
    pub assumptions: &'a mut Assumptions,
    values: FxHashMap<Source, Value>,
    /// What each input holds in the launch at hand, if it is an object.
    objects: Vec<Option<ObjectId>>,
}

impl<'a> Inputs<'a> {
    pub fn new(assumptions: &'a mut Assumptions) -> Self {
        Inputs { assumptions, values: FxHashMap::default(), objects: Vec::new() }
    }

    pub fn object(&self, input: u32) -> Option<ObjectId> {
        self.objects[input as usize]
    }
}

impl Translator<'_> {
    pub(super) fn input(&mut self, source: Source, kind: Kind, object: Option<ObjectId>) -> Value {
        let Inputs { assumptions, values, objects } = &mut self.inputs;
        *values.entry(source).or_insert_with(|| {
            let op = Op::Input(objects.len() as u32);
            assumptions.inputs.push(Input { source, kind, assumption: Assumption::Nothing, holds_booleans: false });
            objects.push(object);
            Builder::new(self.builder.function, Function::ENTRY).push(op, scalar(kind), &[])
        })
    }

    pub(super) fn as_input(&self, value: Value) -> Option<u32> {
        if let (Op::Input(input), _) = self.builder.function.parts(value) { Some(input) } else { None }
    }

    /// Notes a type, as a descriptor, that a value is known to have.
    pub(super) fn note_type(&mut self, value: Value, descriptor: &str) {
        if let Some(input) = self.as_input(value) {
            self.inputs.assumptions.inputs[input as usize].holds_booleans |= descriptor.ends_with("[Z");
        }
    }

    /// Ties the kernel to the class that an input has now, and returns that class, or `None` for null.
    pub(super) fn assume_class(&mut self, input: u32) -> Result<Option<ClassId>, Stop> {
        let class =
            self.inputs.object(input).map(|object| self.ask(|program, _| program.class_of(object))).transpose()?;
        self.inputs.assumptions.inputs[input as usize].assumption = class.map_or(Assumption::Null, Assumption::Class);
        Ok(class)
    }
}
