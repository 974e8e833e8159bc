//! The specialisation of a launch, read off the very words and buffers that its kernel is given.

use crate::abi::Buffer;
use crate::analysis::Specialization;
use crate::pipeline::Analyzed;
use crate::runtime::marshal::Marshalled;

/// It may be used only while the arrays are pinned, since it compares their addresses.
pub struct Arguments<'a, 'e> {
    pub marshalled: &'a Marshalled<'e>,
    pub buffers: &'a [Buffer],
}

/// The part of a launch's specialisation that needs no pins.
pub fn sizes(analyzed: &Analyzed, marshalled: &Marshalled) -> Specialization {
    let (arguments, shapes) = (Arguments { marshalled, buffers: &[] }, Vec::from_iter(marshalled.shapes()));
    Specialization {
        values: analyzed.uses.integers.iter().map(|&(input, bits)| (input, arguments.value(input, bits))).collect(),
        lengths: analyzed.uses.arrays.iter().map(|&input| (input, shapes[arguments.handle(input)].length)).collect(),
        last_item: Some(marshalled.item_count() - 1),
        ..Specialization::default()
    }
}

impl Arguments<'_, '_> {
    pub fn specialization(&self, analyzed: &Analyzed) -> Specialization {
        let arrays = || analyzed.uses.arrays.iter().copied();
        Specialization {
            lengths: arrays().map(|input| (input, self.buffers[self.handle(input)].length)).collect(),
            alone: arrays().filter(|&input| self.is_alone(analyzed, input)).collect(),
            ..sizes(analyzed, self.marshalled)
        }
    }

    /// It allocates nothing, since every slice asks.
    pub fn satisfy(&self, analyzed: &Analyzed, specialization: &Specialization) -> bool {
        let holds = |&(input, bits): &(u32, u32)| {
            specialization.values.get(&input).is_none_or(|&it| it == self.value(input, bits))
        };
        specialization.last_item.is_none_or(|last| self.marshalled.item_count() - 1 <= last)
            && analyzed.uses.integers.iter().all(holds)
            && specialization.lengths.iter().all(|(&input, &length)| self.buffers[self.handle(input)].length == length)
            && specialization.alone.iter().all(|&input| self.is_alone(analyzed, input))
    }

    fn value(&self, input: u32, bits: u32) -> i64 {
        let word = self.marshalled.inputs[input as usize];
        if bits == 32 { (word as i32).into() } else { word as i64 }
    }

    fn handle(&self, input: u32) -> usize {
        self.marshalled.inputs[input as usize] as u32 as usize
    }

    fn is_alone(&self, analyzed: &Analyzed, input: u32) -> bool {
        let handle = self.handle(input);
        let own = self.buffers[handle].elements();
        let overlaps = |other: &&Buffer| other.address < own.end && own.start < other.elements().end;
        let element = analyzed.uses.inputs[&input].and_then(|usage| usage.element);
        let may_be_row =
            analyzed.schema.in_place.as_ref().zip(element).is_some_and(|(it, element)| it.reaches(element));
        own.is_empty()
            || self.marshalled.is_plain_array(handle)
                && !may_be_row
                && analyzed.uses.arrays.iter().all(|&other| other == input || self.handle(other) != handle)
                && self.buffers.iter().filter(overlaps).count() == 1
    }
}
