//! Turns operations on objects into operations on the arrays that `abi::heap` describes. An object becomes its number
//! in its zone, and each field becomes a column, which is an array that the launcher supplies as a further input.
//!
//! It needs the zones of the function as it is, from `analysis::points_to`.
//!
//! ```text
//! m = get body.mass   =>   column = input(3)
//!                          m = bitcast (load (data column), (length column), (bitcast body))
//! ```

mod descriptors;
mod in_place;
mod nursery;

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use descriptors::{Descriptors, describe_new_arrays};
pub use in_place::Heap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::heap::{INTERLEAVED, InPlace, MAX_STACK_WORDS, Schema, Supply, Zone, ZoneId};
use crate::analysis::{Zones, as_access, releases};
use crate::ir::{
    Action, Binary, Builder, Condition, Element, Flow, Function, ObjectOp, Op, Resource, Saved, Scalar, Slot, Update,
    Value,
};

/// The `data, length, index` of a load or a store.
type Place = [Value; 3];

/// Where an item has its new objects within their columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scratch {
    /// As `abi::heap` says.
    Interleaved,
    /// The items that one thread runs in a row, one at a time, all take the same room, and it has no gaps.
    Shared,
}

impl Scratch {
    /// Whether a kernel allocates in columns, and nothing but the item itself ever looks at those objects.
    pub fn may_be_shared(function: &Function, zones: &Zones, heap: Option<&Heap>) -> bool {
        let is_in_columns =
            |zone| !heap.is_some_and(|it| it.plan.is_in_place[zone]) && !zones.get(zone).allocated.is_empty();
        let allocating = Vec::from_iter((0..zones.all().count()).filter(|&zone| is_in_columns(zone)));
        let is_new = |value: &Value| zones.zone_of(*value).is_some_and(|zone| allocating.contains(&zone));
        let shows_one = |inst| function.is_guard(inst) && function.values[inst].args.iter().any(is_new);
        !allocating.is_empty()
            && allocating.iter().all(|&zone| zones.get(zone).is_private)
            && !Flow::of(function).insts(function).any(shows_one)
    }
}

struct Lowering<'a> {
    scratch: Scratch,
    builder: Builder<'a>,
    zones: &'a Zones,
    schema: Schema,
    supplies: FxHashMap<Supply, Value>,
    next_input: u32,
    heap: Option<&'a Heap>,
    roots_in_place: BTreeMap<u32, ZoneId>,
    /// Where the item's share of the nursery starts.
    share: Option<Value>,
    descriptors: Descriptors,
    releases: FxHashMap<Value, FxHashSet<ZoneId>>,
}

/// `described` are the zones as a launcher sees them. Supplies are numbered after the `input_count` inputs. With
/// `heap`, the zones that its plan names are used in place.
pub fn lower_objects(
    function: &mut Function,
    zones: &Zones,
    described: Vec<Zone>,
    input_count: usize,
    heap: Option<&Heap>,
    scratch: Scratch,
) -> Schema {
    let flow = Flow::of(function);
    for (suspension, frame_state) in (0..).zip(&mut function.suspensions) {
        (0..)
            .zip(&mut frame_state.operands)
            .for_each(|(operand, it)| it.zone = zones.zone_of_saved(Saved { suspension, operand }));
    }
    let releases = releases(function, &flow, zones, heap.map(|heap| &heap.plan));
    let descriptors = describe_new_arrays(function, &flow);
    let (builder, schema) = (
        Builder::new(function, Function::ENTRY),
        Schema { zones: described, apart: zones.apart(), ..Schema::default() },
    );
    let ((supplies, roots_in_place, share), next_input) = (Default::default(), input_count as u32);
    let (mut lowering, mut nursery) = (
        Lowering {
            scratch,
            builder,
            zones,
            schema,
            supplies,
            next_input,
            heap,
            roots_in_place,
            share,
            descriptors,
            releases,
        },
        None,
    );
    if heap.is_some() {
        lowering.retype_references(&flow);
    }
    let mut replacements: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for &block in &flow.order {
        lowering.builder.block = block;
        let data = &mut lowering.builder.function.blocks[block];
        let (insts, terminator) = (std::mem::take(&mut data.insts), data.terminator.clone());
        if heap.is_some() && flow.position(block) == 1 {
            nursery = lowering.open_nursery();
        }
        for inst in insts {
            let known = lowering.lower_either_way(inst).map(Some);
            let in_place = known.or_else(|| heap.and_then(|_| lowering.lower_in_place(inst)));
            replacements[inst] = in_place.unwrap_or_else(|| lowering.lower(inst));
            if replacements[inst].is_none() {
                lowering.builder.function.blocks[lowering.builder.block].insts.push(inst);
            }
        }
        lowering.builder.terminate(terminator);
    }
    let resolve = |value| std::iter::successors(Some(value), |&old| replacements[old]).last().unwrap_or(value);
    let Lowering { builder, mut schema, roots_in_place: roots, .. } = lowering;
    Flow::of(builder.function).order.iter().for_each(|&block| builder.function.map_uses(block, resolve));
    builder.function.scratch = schema.supplies.keys().copied().filter(|&input| schema.is_scratch(input)).collect();
    if let Some(Heap { plan, class_words, .. }) = heap {
        let zones = std::mem::take(&mut schema.zones);
        if plan.is_in_place.contains(&false) {
            let blank = Zone { is_private: true, ..Zone::default() };
            let pairs = zones.iter().zip(&plan.is_in_place);
            schema.zones = pairs.map(|(zone, &is_in_place)| if is_in_place { &blank } else { zone }.clone()).collect();
        }
        schema.apart.clear();
        let (apart, classes) = (plan.apart.clone(), class_words.keys().copied().collect());
        schema.in_place = Some(InPlace { zones, roots, apart, classes, nursery });
    }
    schema
}

impl Lowering<'_> {
    /// The replacement of an instruction whose objects may be in columns or in place, if it is such a one.
    fn lower_either_way(&mut self, inst: Value) -> Option<Value> {
        match self.builder.function.parts(inst) {
            (Op::Object(ObjectOp::Watermark { .. }), _) => Some(self.watermark()),
            (Op::Object(ObjectOp::Release), &[watermark, ..]) => {
                let zones = self.releases.remove(&inst);
                zones.iter().for_each(|zones| self.release(watermark, zones));
                Some(self.builder.truth(zones.is_some()))
            }
            _ => None,
        }
    }

    /// Returns an instruction's replacement, or `None` if it stays. One without a result is replaced by any value.
    fn lower(&mut self, inst: Value) -> Option<Value> {
        let (function, zones) = (&mut *self.builder.function, self.zones);
        if let Some((slot, action, args)) = as_access(function, inst) {
            let Some(zone) = zones.zone_of(args[0]) else {
                // The object is null, so no item gets here.
                let is_plain = !matches!(function.parts(inst).0, Op::Object(_));
                return (!is_plain).then(|| function.constant(function.ty(inst), 0));
            };
            return Some(self.access(inst, zone, slot, action, &args));
        }
        let (op, args) = (function.values[inst].op, function.values[inst].args.clone());
        Some(match (op, &args[..]) {
            (Op::Input(input), _) => {
                self.schema.roots.extend(zones.zone_of(inst).map(|zone| (input, zone)));
                return None;
            }
            (Op::Bitcast, &[returned]) if function.ty(returned).scalar == Scalar::Ref => {
                self.schema.result = zones.zone_of(returned);
                return None;
            }
            (Op::Guard(deopt), [_, state @ ..]) => {
                let operands = function.deopts[deopt].frame_state.operands.iter_mut();
                operands.zip(state).for_each(|(operand, &value)| operand.zone = zones.zone_of(value));
                return None;
            }
            (Op::Length, [array]) if self.descriptors.contains_key(array) => self.descriptors[array][1],
            (Op::Length, &[array]) => self.read_column(zones.zone_of(array)?, Supply::Lengths, array),
            // They are compared as numbers, so that no analysis takes them for handles whose identities matter.
            (Op::Compare(condition), &[a, b]) if zones.zone_of(a).and(zones.zone_of(b)).is_some() => {
                let [a, b] = [a, b].map(|reference| self.number_of(reference));
                self.builder.compare(condition, a, b)
            }
            (Op::Object(op @ (ObjectOp::ClassOf(_) | ObjectOp::HashOf)), &[object])
                if function.bits_of(object).is_some() =>
            {
                self.builder.int(if op == ObjectOp::HashOf { 0 } else { -1 })
            }
            (Op::Object(ObjectOp::ClassOf(_)), &[object]) => {
                self.read_column(zones.zone_of(object)?, Supply::Classes, object)
            }
            (Op::Object(ObjectOp::HashOf), &[object]) => {
                self.read_column(zones.zone_of(object)?, Supply::Hashes, object)
            }
            (Op::Object(ObjectOp::New(class)), &[count]) => self.allocate(zones.zone_of(inst)?, class, count),
            (Op::Object(ObjectOp::NewArray(class, element)), &[count, start, length]) => {
                let zone = zones.zone_of(inst)?;
                let (array, start) = (self.allocate(zone, class, count), self.place(Supply::ElementBudget, start));
                self.write_column(Supply::Starts(zone), array, start);
                self.write_column(Supply::Lengths(zone), array, length);
                self.supply(Supply::NewElements(zone, element));
                array
            }
            (Op::Object(ObjectOp::Budget(Resource::Objects)), _) => self.supply(Supply::ObjectBudget),
            (Op::Object(ObjectOp::Budget(Resource::Stack)), _) => {
                let elements = self.supply(Supply::ElementBudget);
                let half = self.builder.binary_with(Binary::Shr, elements, 1);
                self.builder.binary_with(Binary::Min, half, MAX_STACK_WORDS.into())
            }
            (Op::Object(ObjectOp::Budget(_)), _) => self.supply(Supply::ElementBudget),
            (Op::Object(ObjectOp::Draw), &[counter]) => {
                function.draws = true;
                counter
            }
            (Op::Object(ObjectOp::Pack(_)), &[reference]) => {
                let number = self.number_of(reference);
                self.builder.convert(Scalar::I64, number)
            }
            (Op::Object(ObjectOp::Unpack(_)), &[word]) => {
                let number = self.builder.convert(Scalar::I32, word);
                self.builder.bitcast(Scalar::Ref, number)
            }
            _ => return None,
        })
    }

    fn supply(&mut self, supply: Supply) -> Value {
        *self.supplies.entry(supply).or_insert_with(|| {
            let is_int = matches!(
                supply,
                Supply::FirstNew(_) | Supply::ObjectBudget | Supply::ElementBudget | Supply::BlockMask
            );
            let (input, scalar) = (self.next_input, if is_int { Scalar::I32 } else { Scalar::Ref });
            self.schema.supplies.insert(input, supply);
            self.next_input += 1;
            Builder::new(self.builder.function, Function::ENTRY).push(Op::Input(input), scalar, &[])
        })
    }

    fn number_of(&mut self, reference: Value) -> Value {
        self.builder.bitcast(Scalar::I32, reference)
    }

    fn element_of(&mut self, array: Value, index: Value) -> Vec<Value> {
        vec![
            self.builder.push(Op::Data, Scalar::Ptr, &[array]),
            self.builder.push(Op::Length, Scalar::I32, &[array]),
            index,
        ]
    }

    fn entry(&mut self, column: Supply, object: Value) -> Vec<Value> {
        let (column, number) = (self.supply(column), self.number_of(object));
        self.element_of(column, number)
    }

    /// Reads an entry of a column of ints that only an allocation writes.
    fn read_column(&mut self, zone: ZoneId, column: fn(ZoneId) -> Supply, object: Value) -> Value {
        let (place, is_constant) = (self.entry(column(zone), object), self.zones.get(zone).allocated.is_empty());
        self.builder.push(Op::Load { element: Element::I32, speculative: false, is_constant }, Scalar::I32, &place)
    }

    fn write_column(&mut self, column: Supply, object: Value, value: Value) {
        let place = self.entry(column, object);
        self.builder.effect(Op::Store(Element::I32), &[&place[..], &[value]].concat());
    }

    /// Where the item has this unit of a budget.
    fn place(&mut self, budget: Supply, unit: Value) -> Value {
        let (budget, mask, shift) = (self.supply(budget), self.supply(Supply::BlockMask), INTERLEAVED.ilog2().into());
        let builder = &mut self.builder;
        if self.scratch == Scratch::Shared {
            let (first, last) = (builder.push(Op::FirstItem, Scalar::I32, &[]), (INTERLEAVED - 1).into());
            let mask = builder.chain(mask, &[(Binary::Shl, shift), (Binary::Or, last)]);
            let position = builder.and(first, mask);
            let start = builder.binary(Binary::Mul, position, budget);
            return builder.binary(Binary::Add, start, unit);
        }
        let item = builder.push(Op::Item, Scalar::I32, &[]);
        let (block, lane) = (
            builder.binary_with(Binary::Ushr, item, shift),
            builder.binary_with(Binary::And, item, (INTERLEAVED - 1).into()),
        );
        let block = builder.and(block, mask);
        let first = builder.binary(Binary::Mul, block, budget);
        let unit = builder.binary(Binary::Add, first, unit);
        let row = builder.binary_with(Binary::Shl, unit, shift);
        builder.binary(Binary::Add, row, lane)
    }

    fn allocate(&mut self, zone: ZoneId, class: u32, count: Value) -> Value {
        let (first, place) = (self.supply(Supply::FirstNew(zone)), self.place(Supply::ObjectBudget, count));
        let number = self.builder.binary(Binary::Add, first, place);
        let (object, class) = (self.builder.bitcast(Scalar::Ref, number), self.builder.int(class as i32));
        self.write_column(Supply::Classes(zone), object, class);
        if self.zones.get(zone).is_hashed {
            let none = self.builder.int(0);
            self.write_column(Supply::Hashes(zone), object, none);
        }
        object
    }

    /// The operands of a load or store for an element of an array in a zone.
    fn backed(&mut self, zone: ZoneId, element: Element, array: Value, index: Value) -> Vec<Value> {
        let shift = if self.scratch == Scratch::Shared { 0 } else { INTERLEAVED.ilog2() };
        let (set, shift) = (self.zones.get(zone), self.builder.int(shift as i32));
        let may_be_new = set.allocated_elements.contains(&element);
        let unit = self.descriptors.get(&array).map(|&[unit, _]| unit);
        let start = match unit {
            Some(unit) => self.place(Supply::ElementBudget, unit),
            None => self.read_column(zone, Supply::Starts, array),
        };
        let (backing, shift) = if may_be_new && (unit.is_some() || set.is_private) {
            (self.supply(Supply::NewElements(zone, element)), shift)
        } else {
            let place = self.entry(Supply::Backing(zone, element), array);
            let load = Op::Load { element: Element::Ref, speculative: false, is_constant: true };
            let (old, packed) = (self.builder.push(load, Scalar::Ref, &place), self.builder.int(0));
            if may_be_new {
                let (first_new, fresh) =
                    (self.supply(Supply::FirstNew(zone)), self.supply(Supply::NewElements(zone, element)));
                let is_old = self.builder.compare(Condition::Lt, place[2], first_new);
                (self.builder.select(is_old, old, fresh), self.builder.select(is_old, packed, shift))
            } else {
                (old, packed)
            }
        };
        let offset = self.builder.binary(Binary::Shl, index, shift);
        let index = self.builder.binary(Binary::Add, start, offset);
        self.element_of(backing, index)
    }

    fn access(&mut self, inst: Value, zone: ZoneId, slot: Slot, action: Action, args: &[Value]) -> Value {
        let (set, function) = (self.zones.get(zone), &*self.builder.function);
        let (usage, is_fresh) = (&set.slots[&slot], self.zones.is_own(args[0]));
        let speculative = matches!(function.parts(inst).0, Op::Load { speculative: true, .. });
        let values = &args[1 + usize::from(matches!(slot, Slot::Element(_)))..];
        let scalar = function.ty(values.first().copied().unwrap_or(inst)).scalar;
        let (element, mut operands) = match slot {
            Slot::Field(field) => (Element::holding(scalar), self.entry(Supply::Field(zone, field), args[0])),
            Slot::Element(element) => (element, self.backed(zone, element, args[0], args[1])),
        };
        operands.extend(values);

        let is_shared = usage.is_written() && !set.is_private;
        let is_marked = is_shared && usage.is_marked && !is_fresh;
        if is_marked && matches!(action, Action::Set { .. } | Action::Update(Update::Exchange)) {
            self.mark(zone, slot, args, None);
        }
        // An item that finds another's new object must find it whole, even if the two race.
        let holds_new = self.zones.target(usage).is_some_and(|target| !self.zones.get(target).allocated.is_empty());
        let is_ordered = |is_volatile: bool| is_shared && usage.is_read && (is_volatile || holds_new && !is_fresh);
        let (update, orders) = match action {
            Action::Get { is_volatile } if is_ordered(is_volatile) => {
                operands.extend([self.builder.number(scalar, 0); 2]);
                (Update::CompareExchange, true)
            }
            Action::Get { .. } => {
                // An array of primitives may be written under another name.
                let is_unaliased = matches!(slot, Slot::Field(_) | Slot::Element(Element::Ref));
                let is_constant = is_unaliased && !usage.is_written() && set.allocated.is_empty();
                return self.builder.push(Op::Load { element, speculative, is_constant }, scalar, &operands);
            }
            Action::Set { is_volatile } if is_ordered(is_volatile) => (Update::Exchange, true),
            Action::Set { .. } => return self.builder.push(Op::Store(element), Scalar::Bool, &operands),
            Action::Update(update) if set.is_private => return self.update_privately(element, update, &operands),
            Action::Update(update) => (update, usage.is_read || self.zones.used[inst] || update.combiner().is_none()),
        };
        let found = self.builder.push(Op::Atomic { element, update, orders }, scalar, &operands);
        if is_marked && action == Action::Update(Update::CompareExchange) {
            let bits = if scalar == Scalar::Ref { Scalar::I32 } else { scalar };
            let [found, expected] = [found, values[1]].map(|value| self.builder.bitcast(bits, value));
            let has_stored = self.builder.compare(Condition::Eq, found, expected);
            self.mark(zone, slot, args, Some(has_stored));
        }
        found
    }

    /// Notes that an entry is stored; see [`Supply::FieldMarks`]. `args` start with the object, and an element's index.
    /// Where `has_stored` fails, it is null's spare mark that is set.
    fn mark(&mut self, zone: ZoneId, slot: Slot, args: &[Value], has_stored: Option<Value>) {
        let ([zero, one], number) = ([0, 1].map(|value| self.builder.int(value)), self.number_of(args[0]));
        let has_stored = has_stored.unwrap_or_else(|| self.builder.truth(true));
        let (marks, index) = match slot {
            Slot::Field(field) => (self.supply(Supply::FieldMarks(zone, field)), None),
            Slot::Element(element) => (self.supply(Supply::ElementMarks(zone, element)), Some(args[1])),
        };
        let first_new = self.supply(Supply::FirstNew(zone));
        let is_old = self.builder.compare(Condition::Lt, number, first_new);
        let counts = self.builder.and(is_old, has_stored);
        let mut position = self.builder.select(counts, number, zero);
        if let Some(index) = index {
            let (load, entry) = (
                Op::Load { element: Element::I32, speculative: false, is_constant: false },
                self.element_of(marks, position),
            );
            let (start, index) =
                (self.builder.push(load, Scalar::I32, &entry), self.builder.select(counts, index, zero));
            position = self.builder.binary(Binary::Add, start, index);
        }
        let place = self.element_of(marks, position);
        self.builder.effect(Op::Store(Element::I32), &[&place[..], &[one]].concat());
    }

    /// What no other item can reach needs no atomic instruction.
    fn update_privately(&mut self, element: Element, update: Update, operands: &[Value]) -> Value {
        let (place, values) = operands.split_at(3);
        let old =
            self.builder.push(Op::Load { element, speculative: false, is_constant: false }, element.scalar(), place);
        let new = self.builder.updated(update, old, values);
        self.builder.effect(Op::Store(element), &[place, &[new]].concat());
        old
    }
}
