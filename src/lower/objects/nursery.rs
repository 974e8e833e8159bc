//! New objects, and the loads and stores of references, in a kernel that uses the heap in place. `abi::nursery` has
//! the layout.
//!
//! ```text
//! set out[i], p   =>   entry = (3 more words of the item's share)
//!                      entry holds: i, out, p, and the entry that was the latest
//! ```

use rustc_hash::FxHashSet;

use super::{Lowering, Place};
use crate::abi::heap::{Supply, ZoneId};
use crate::abi::nursery::{HEADER_WORDS, Nursery, entry, shadow_distance, share};
use crate::ir::{Action, BIAS, Binary, Condition, Edge, Element, HeapOp, Op, Scalar, Slot, Value};

/// One slot of an object that holds a reference.
#[derive(Clone, Copy)]
pub(super) struct Holder {
    pub object: Value,
    pub slot: Slot,
    pub index: Option<Value>,
    pub may_be_old: bool,
    pub may_be_new: bool,
}

impl Lowering<'_> {
    /// Says what the kernel needs of the nursery, if anything, and emits what each item does first.
    pub(super) fn open_nursery(&mut self) -> Option<Nursery> {
        let heap = self.heap();
        let logs = !heap.plan.logged.is_empty();
        if heap.allocated.is_empty() && !logs {
            return None;
        }
        let sets = self.zones.all().zip(&heap.plan.is_in_place).filter(|(_, is_in_place)| **is_in_place);
        let elements: Vec<Element> = sets.flat_map(|(set, _)| set.allocated_elements.iter().copied()).collect();
        let packs = self.zones.has_saved();
        let words = heap.allocated.keys().map(|&class| self.words_of(class));
        let references = |fields: &Vec<u32>| fields.iter().filter(|it| heap.fields[it].1 == Element::Ref).count();
        let nursery = Nursery {
            classes: heap
                .allocated
                .iter()
                .map(|(&id, it)| (id, it.iter().map(|it| heap.fields[it]).collect()))
                .collect(),
            object_words: words.fold(entry::WORDS, i32::max) as usize,
            object_references: heap.allocated.values().map(references).fold(2, usize::max),
            has_arrays: !elements.is_empty(),
            // Without a log, a share serves one item after another, and keeps their references wherever they were.
            has_dense_references: !elements.is_empty() && (!logs || packs || elements.contains(&Element::Ref)),
            has_only_leaves: !packs
                && !elements.contains(&Element::Ref)
                && heap.allocated.values().all(|fields| references(fields) == 0),
            logs,
            searches: !heap.plan.searching.is_empty(),
            budget_inputs: [Supply::ObjectBudget, Supply::ElementBudget].map(|supply| {
                let budget = self.supply(supply);
                self.builder.function.input_of(budget).expect("a supply is an input")
            }),
        };
        let item = self.builder.push(Op::Item, Scalar::I32, &[]);
        let start = *self.share.insert(self.builder.push(Op::Heap(HeapOp::Share), Scalar::Ptr, &[item]));
        if logs {
            let (latest, null) = (self.shadow_word(start, share::LATEST), self.null());
            self.store(Element::Ptr, latest, null);
        } else {
            self.note_reach(start);
        }
        let one = self.builder.int(1);
        self.store_int(start, share::USED, one);
        Some(nursery)
    }

    /// Must precede each step back in a share, whose shadows stay as they are.
    fn note_reach(&mut self, share: Value) {
        let [used, reach] = [share::USED, share::REACH].map(|position| self.load_int(share, position));
        let reach = self.builder.binary(Binary::Max, used, reach);
        self.store_int(share, share::REACH, reach);
    }

    pub(super) fn watermark(&mut self) -> Value {
        match self.share {
            Some(share) => self.load_int(share, share::USED),
            None => self.builder.int(0),
        }
    }

    /// Gives back the words of the nursery that were taken for these zones since the watermark.
    pub(super) fn release(&mut self, watermark: Value, zones: &FxHashSet<ZoneId>) {
        let Some(share) = self.share else { return };
        let (heap, all) = (self.heap(), self.zones);
        let sets = Vec::from_iter(zones.iter().filter(|&&zone| heap.plan.is_in_place[zone]).map(|&zone| all.get(zone)));
        let holds_references = |class: &u32| heap.allocated[class].iter().any(|it| heap.fields[it].1 == Element::Ref);
        if sets.is_empty() {
            return;
        } else if heap.plan.logged.is_empty() {
            self.note_reach(share);
        } else if sets
            .iter()
            .any(|it| it.allocated_elements.contains(&Element::Ref) || it.allocated.iter().any(holds_references))
        {
            self.clear_shadows(share, watermark);
        }
        self.store_int(share, share::USED, watermark);
    }

    /// A kernel that logs leaves no shadow behind, since its budget of objects bounds the references in a share.
    fn clear_shadows(&mut self, share: Value, from: Value) {
        let (used, header, null) = (self.load_int(share, share::USED), self.builder.new_block(), self.null());
        let word = self.builder.function.add_param(header, Scalar::I32.into());
        self.builder.jump(header, &[from]);
        self.builder.block = header;
        let goes_on = self.builder.compare(Condition::Lt, word, used);
        let after = self.builder.fork(goes_on);
        let [shadows, unchecked, _] = self.shadow_word(share, 0);
        self.store(Element::Ptr, [shadows, unchecked, word], null);
        let next = self.builder.binary_with(Binary::Add, word, 1);
        self.builder.jump(header, &[next]);
        self.builder.block = after;
    }

    fn words_of(&self, class: u32) -> i32 {
        let end = |field: &u32| match self.heap().fields[field] {
            (offset, Element::Ref) => shadow_distance(self.heap().layout, offset) + 1,
            (offset, _) => offset / 8 + 1,
        };
        self.heap().allocated[&class].iter().map(end).fold(HEADER_WORDS, i32::max)
    }

    /// The nursery's own ints are stored as handles, so that the passes know them apart from a program's.
    fn load_int(&mut self, pointer: Value, index: i32) -> Value {
        let place = self.unchecked_place(pointer, index);
        let bits = self.load(Element::Ref, place, false);
        self.builder.bitcast(Scalar::I32, bits)
    }

    fn store_int(&mut self, pointer: Value, index: i32, value: Value) {
        let (place, bits) = (self.unchecked_place(pointer, index), self.builder.bitcast(Scalar::Ref, value));
        self.store(Element::Ref, place, bits);
    }

    fn shadow(&mut self, pointer: Value) -> Value {
        self.builder.push(Op::Heap(HeapOp::Shadow), Scalar::Ptr, &[pointer])
    }

    fn shadow_word(&mut self, pointer: Value, index: i32) -> Place {
        let shadow = self.shadow(pointer);
        self.unchecked_place(shadow, index)
    }

    fn narrow(&mut self, pointer: Value) -> Value {
        self.builder.push(Op::Heap(HeapOp::Narrow(0)), Scalar::Ptr, &[pointer])
    }

    /// A lane that is not live may find anything there.
    pub(super) fn load_shadow(&mut self, place: Place) -> Value {
        let found = self.load(Element::Ptr, place, false);
        self.narrow(found)
    }

    /// Returns where the words are, and the reference to an object that starts there. The budgets have vouched for
    /// them.
    fn take_words(&mut self, words: Value) -> [Value; 2] {
        let share = self.share.expect("a kernel that allocates has a nursery");
        let used = self.load_int(share, share::USED);
        let more = self.builder.binary(Binary::Add, used, words);
        self.store_int(share, share::USED, more);
        let builder = &mut self.builder;
        let (base, used) = (builder.bitcast(Scalar::I64, share), builder.convert(Scalar::I64, used));
        let bytes = builder.binary_with(Binary::Shl, used, 3);
        let start = builder.binary(Binary::Add, base, bytes);
        [start, builder.binary_with(Binary::Add, start, BIAS.into())].map(|it| builder.bitcast(Scalar::Ptr, it))
    }

    fn allocate_in_nursery(&mut self, class: u32, words: Value, length: Option<Value>) -> Value {
        let ([_, object], layout) = (self.take_words(words), self.heap().layout);
        let (offset, shift) = layout.class_word();
        let number = self.heap().allocated.range(..class).count() as u32;
        let [id, word] = [number, self.heap().class_words[&class] << shift].map(|bits| self.builder.int(bits as i32));
        for (offset, value) in
            [(0, id), (offset, word)].into_iter().chain(length.map(|it| (layout.length_offset(), it)))
        {
            let place = self.field_place(object, offset, Element::I32);
            self.store(Element::I32, place, value);
        }
        self.narrow(object)
    }

    pub(super) fn new_object(&mut self, class: u32) -> Value {
        let words = self.builder.int(self.words_of(class));
        self.allocate_in_nursery(class, words, None)
    }

    pub(super) fn new_array(&mut self, class: u32, element: Element, length: Value) -> Value {
        let per_word = if element == Element::Ref { 1 } else { i64::from(8 / element.bytes()) };
        let padded = self.builder.binary_with(Binary::Add, length, (i64::from(HEADER_WORDS) + 1) * per_word - 1);
        let words = self.builder.binary_with(Binary::Ushr, padded, per_word.ilog2().into());
        self.allocate_in_nursery(class, words, Some(length))
    }

    /// Where a new object keeps a reference. For an old object it is a place that can be read.
    pub(super) fn shadow_place(&mut self, object: Value, slot: Slot, index: Option<Value>) -> Place {
        if let Slot::Field(field) = slot {
            return self.shadow_word(object, self.heap().layout.shadow_index(self.heap().fields[&field].0));
        }
        let (shadow, is_old, zero) = (self.shadow(object), self.is_old(object), self.builder.int(0));
        let length = self.builder.push(Op::Length, Scalar::I32, &[object]);
        let length = self.builder.select(is_old, zero, length);
        let data = self.builder.push(Op::Heap(HeapOp::Elements(0)), Scalar::Ptr, &[shadow, length]);
        [data, length, index.expect("an element has an index")]
    }

    pub(super) fn is_old(&mut self, object: Value) -> Value {
        let (shadow, null) = (self.shadow(object), self.null());
        self.builder.compare(Condition::Eq, shadow, null)
    }

    /// No item gets to an update whose holder may be old.
    pub(super) fn access_reference(&mut self, inst: Value, holder: Holder, action: Action, values: &[Value]) -> Value {
        let (found, stored) = match action {
            Action::Get { .. } => return self.load_reference(inst, holder),
            Action::Set { .. } => (values[0], values[0]),
            Action::Update(update) => {
                let found = self.load_reference(inst, holder);
                (found, self.builder.updated(update, found, values))
            }
        };
        if holder.may_be_old {
            self.log(holder, stored);
        } else {
            let place = self.shadow_place(holder.object, holder.slot, holder.index);
            self.store(Element::Ptr, place, stored);
        }
        found
    }

    fn load_reference(&mut self, inst: Value, holder: Holder) -> Value {
        let Holder { object, slot, index, may_be_old, may_be_new } = holder;
        let from_new = (may_be_new || !may_be_old).then(|| {
            let place = self.shadow_place(object, slot, index);
            self.load_shadow(place)
        });
        if !may_be_old {
            return from_new.expect("it was loaded");
        }
        let (is_old, null) = (if may_be_new { self.is_old(object) } else { self.builder.truth(true) }, self.null());
        let (old, element) = (self.builder.select(is_old, object, null), self.heap().layout.reference());
        let place = self.place_in(old, slot, element, index);
        // The kernel itself changes no reference on the heap.
        let from_old = self.load(element, place, !self.heap().plan.acquires);
        let found = self.builder.select(is_old, from_old, from_new.unwrap_or(null));
        if self.heap().plan.searching.contains(&inst) { self.search_log(holder, found) } else { found }
    }

    fn key_of(&mut self, Holder { slot, index, .. }: Holder) -> Value {
        match slot {
            Slot::Field(field) => self.builder.int(!self.heap().fields[&field].0),
            Slot::Element(_) => index.expect("an element has an index"),
        }
    }

    /// A holder that proves to be new gets the value itself, and its entry is left out of the log.
    fn log(&mut self, holder: Holder, value: Value) {
        let (words, key) = (self.builder.int(entry::WORDS), self.key_of(holder));
        let ([entry, _], share) = (self.take_words(words), self.share.expect("a kernel that logs has a nursery"));
        let latest = self.shadow_word(share, share::LATEST);
        let earlier = self.load(Element::Ptr, latest, false);
        self.store_int(entry, entry::KEY, key);
        let [earlier_place, holder_place, mut value_place] =
            [entry::EARLIER, entry::HOLDER, entry::VALUE].map(|index| self.shadow_word(entry, index));
        let mut linked = entry;
        if holder.may_be_new {
            let (is_old, own) =
                (self.is_old(holder.object), self.shadow_place(holder.object, holder.slot, holder.index));
            value_place[0] = self.builder.select(is_old, value_place[0], own[0]);
            value_place[2] = self.builder.select(is_old, value_place[2], own[2]);
            linked = self.builder.select(is_old, entry, earlier);
        }
        for (place, held) in
            [(earlier_place, earlier), (holder_place, holder.object), (value_place, value), (latest, linked)]
        {
            self.store(Element::Ptr, place, held);
        }
    }

    pub(super) fn has_empty_log(&mut self) -> Value {
        let (latest, null) = (self.latest_entry(), self.null());
        self.builder.compare(Condition::Eq, latest, null)
    }

    fn latest_entry(&mut self) -> Value {
        let latest = self.shadow_word(self.share.expect("a kernel that logs has a nursery"), share::LATEST);
        self.load_shadow(latest)
    }

    /// Emits a loop that finds the item's latest store to a slot. It gives `otherwise` if there was none.
    fn search_log(&mut self, holder: Holder, otherwise: Value) -> Value {
        let (key, null, latest) = (self.key_of(holder), self.null(), self.latest_entry());
        let [header, test, hit, miss, done] = [(); 5].map(|()| self.builder.new_block());
        let [entry, result] = [header, done].map(|block| self.builder.function.add_param(block, Scalar::Ptr.into()));
        self.builder.jump(header, &[latest]);

        self.builder.block = header;
        let is_through = self.builder.compare(Condition::Eq, entry, null);
        self.builder.branch_along(is_through, [Edge { target: done, args: vec![otherwise] }, test.into()]);

        self.builder.block = test;
        let (place, its_key) = (self.shadow_word(entry, entry::HOLDER), self.load_int(entry, entry::KEY));
        let its_holder = self.load(Element::Ptr, place, false);
        let [has_key, has_holder] =
            [(its_key, key), (its_holder, holder.object)].map(|(a, b)| self.builder.compare(Condition::Eq, a, b));
        let is_it = self.builder.and(has_key, has_holder);
        self.builder.branch(is_it, hit, miss);

        for (block, index, onward) in [(hit, entry::VALUE, done), (miss, entry::EARLIER, header)] {
            self.builder.block = block;
            let place = self.shadow_word(entry, index);
            let found = self.load_shadow(place);
            self.builder.jump(onward, &[found]);
        }
        self.builder.block = done;
        result
    }
}
