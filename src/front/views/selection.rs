//! A buffer or segment that the item chooses among a few inputs, as in `flip ? a : b` or `chunks[k]`.
//!
//! Only an input can have a view array. So the call is translated once for each, behind a test of which it is.

use indexmap::IndexSet;

use crate::bytecode::{Dispatch, Kind, Member, Sample};
use crate::front::{Outcome, Source, Translator};
use crate::ir::{Element, Op, Value};

const MAX_CHOICES: usize = 16;
/// How many values are followed back from one receiver.
const MAX_STEPS: usize = 64;

pub const UNKNOWN_VIEW: &str = "a buffer or segment that is not one of a few that all items share, nor a slice of one";

impl Translator<'_> {
    /// Translates a call, if its receiver at this depth of the stack is such a choice.
    pub fn call_on_choice(&mut self, depth: usize, dispatch: Dispatch, name: &Member) -> Outcome<bool> {
        let receiver = self.state.peek(depth);
        if self.is_everywhere(receiver) || self.state.virtuals.contains_key(&receiver) {
            return Ok(false);
        }
        let Some(choices) = self.choices_of(receiver) else { return Ok(false) };
        if !choices.iter().any(|&choice| self.may_be_off_heap(choice)) {
            return Ok(false);
        }
        self.check_present(receiver)?;
        let tests: Vec<Value> = choices.iter().map(|&choice| self.are_same(receiver, choice)).collect();
        self.first_of(&tests, &mut |this, arm| {
            // A later iteration of a loop may bring another, and so may a store to the array.
            let Some(&choice) = choices.get(arm) else { return Err(this.unsupported(UNKNOWN_VIEW.into())) };
            this.state.poke(depth, choice);
            this.invoke(dispatch, name)
        })?;
        Ok(true)
    }

    /// The inputs that a reference may be, as far as the code has been read.
    fn choices_of(&mut self, reference: Value) -> Option<Vec<Value>> {
        let (mut met, mut next) = (IndexSet::from([reference]), 0);
        while let Some(&value) = met.get_index(next) {
            let function = &*self.builder.function;
            let sources = match function.parts(value) {
                _ if next > MAX_STEPS => return None,
                (Op::Const(_) | Op::Input(_), _) => Vec::new(),
                (Op::Select, &[_, a, b]) => vec![a, b],
                (Op::Param, _) => {
                    let edges = function.blocks.values().flat_map(|block| block.terminator.edges());
                    let pairs = edges.flat_map(|edge| function.blocks[edge.target].params.iter().zip(&edge.args));
                    pairs.filter(|(param, _)| **param == value).map(|(_, arg)| *arg).collect()
                }
                (Op::Load { element: Element::Ref, .. }, &[data, ..]) => {
                    self.elements_of(function.input_of(function.parts(data).1[0])?)?
                }
                _ => return None,
            };
            met.extend(sources);
            next += 1;
        }
        let choices = Vec::from_iter(met.into_iter().filter(|&value| self.source_of(value).is_some()));
        (choices.len() <= MAX_CHOICES).then_some(choices)
    }

    /// Makes an input of each element of a short array, and ties the kernel to its length.
    fn elements_of(&mut self, array: u32) -> Option<Vec<Value>> {
        let elements = self.program.read_elements(self.inputs.object(array)?, MAX_CHOICES)?;
        let length = self.input(Source::Length(array), Kind::Int, None);
        self.assume_bits(length, elements.len() as u64);
        let element = |(index, object): (i32, Option<_>)| {
            let sample = object.map_or(Sample::Unknown, Sample::Object);
            self.sampled_input(Source::Element { array, index }, Kind::Reference, sample)
        };
        Some((0..).zip(elements).map(element).collect())
    }

    /// A heap buffer needs no view array, and so may be any object.
    fn may_be_off_heap(&mut self, input: Value) -> bool {
        let object = self.builder.function.input_of(input).and_then(|input| self.inputs.object(input));
        let class = object.and_then(|object| self.program.class_of(object).ok());
        class.is_some_and(|class| !self.program.class_name(class).contains("/Heap"))
    }
}
