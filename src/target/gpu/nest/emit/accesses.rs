//! Loads and stores, under their predicates.

use rustc_hash::FxHashMap;

use super::{Copy, Emitter};
use crate::abi::gpu::VECTOR;
use crate::analysis::nest::Place;
use crate::ir::{Binary, Element, Layout, Op, Region, Scalar, Type, Value};

impl Emitter<'_> {
    pub(super) fn access(&mut self, access: Value, copies: &mut [Copy]) {
        let (nest, place) = (self.nest, self.nest.place(access));
        if self.vector_loads.contains(&access) {
            return copies.chunks_mut(VECTOR as usize).for_each(|lanes| self.load_vector(access, lanes));
        }
        let mut made = FxHashMap::default();
        for copy in copies {
            if nest.is_store(access) {
                let stored = self.value(copy, nest.function.values[access].args[3]);
                match copy.promoted.get_mut(&place.data) {
                    Some(element) => *element = stored,
                    None => self.store(access, copy, stored),
                }
            } else if !copy.values.contains_key(&access) {
                let loaded = match copy.promoted.get(&place.data) {
                    Some(&element) => element,
                    None if nest.is_stored_through(place.data) => self.load_if_active(access, copy),
                    None => {
                        let address = self.safe_address(access, copy);
                        *made.entry(address).or_insert_with(|| self.read(access, place.element, address))
                    }
                };
                copy.values.insert(access, loaded);
            }
        }
    }

    /// The pointer and the index of a load, or element 0 where its predicate fails.
    pub(super) fn safe_address(&mut self, load: Value, copy: &mut Copy) -> [Value; 2] {
        let Place { data, index, .. } = self.nest.place(load);
        let [data, index, holds] = [data, index, self.nest.sites[&load].predicate.value].map(|it| self.value(copy, it));
        let zero = self.code.int(0);
        [data, self.code.select(holds, index, zero)]
    }

    fn region(&self, load: Value) -> Region {
        if self.nest.function.is_constant_load(load) { Region::Constant } else { Region::Heap }
    }

    pub(super) fn read(&mut self, load: Value, element: Element, address: [Value; 2]) -> Value {
        self.code.here(Op::Read(element, self.region(load), Layout::Indexed), element.scalar(), &address)
    }

    fn load_vector(&mut self, load: Value, lanes: &mut [Copy]) {
        let (element, address) = (self.nest.place(load).element, self.safe_address(load, &mut lanes[0]));
        let read = Op::Read(element, self.region(load), Layout::Strided(1));
        let vector = self.code.here(read, Type::vector(element.scalar()), &address);
        for (lane, copy) in (0..).zip(lanes) {
            copy.values.insert(load, self.code.pure(Op::Lane(lane), element.scalar(), &[vector]));
        }
    }

    fn mask(&mut self, access: Value, copy: &mut Copy) -> Value {
        let holds = self.value(copy, self.nest.sites[&access].predicate.value);
        self.code.binary(Binary::And, holds, copy.is_active)
    }

    /// Reads the place of a load or a store. Another thread may be writing what a copy with no work would read.
    pub(super) fn load_if_active(&mut self, access: Value, copy: &mut Copy) -> Value {
        let Place { element, data, index, .. } = self.nest.place(access);
        let (mask, index) = (self.mask(access, copy), self.value(copy, index));
        let zero = self.code.function.constant(element.scalar(), 0);
        self.code.begin_if(mask, &[zero]);
        let loaded = match self.scratch.get(&data) {
            Some(&(cell, first)) => {
                let row = self.code.binary(Binary::Add, first, index);
                self.code.read_cell(cell, row, element.scalar())
            }
            None => {
                let data = self.value(copy, data);
                self.read(access, element, [data, index])
            }
        };
        self.code.end(&[loaded])[0]
    }

    pub(super) fn store(&mut self, store: Value, copy: &mut Copy, stored: Value) {
        let Place { element, data, length, index } = self.nest.place(store);
        let (mask, index) = (self.mask(store, copy), self.value(copy, index));
        self.code.begin_if(mask, &[]);
        match self.scratch.get(&data) {
            Some(&(cell, first)) => {
                let (row, stored) = (self.code.binary(Binary::Add, first, index), self.narrowed(element, stored));
                self.code.write_cell(cell, row, stored);
            }
            None => {
                let [data, length] = [data, length].map(|value| self.value(copy, value));
                self.code.here(Op::Store(element), Scalar::Bool, &[data, length, index, stored]);
            }
        }
        self.code.end(&[]);
    }

    /// What a load would give of a value that was stored.
    fn narrowed(&mut self, element: Element, value: Value) -> Value {
        if !element.is_narrow() {
            return value;
        }
        let spare = 32 - 8 * element.bytes();
        let raised = self.code.with(Binary::Shl, value, spare);
        self.code.with(if element == Element::U16 { Binary::Ushr } else { Binary::Shr }, raised, spare)
    }
}
