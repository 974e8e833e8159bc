//! Guards. The lanes that fail one save their frame states, if they need them, and are no longer alive.

use super::{Mask, Vectorizer};
use crate::abi::cpu::{record, worker};
use crate::ir::{Binary, Condition, DeoptId, Element, Function, Op, Scalar, Value};
use crate::lower::deopt_sites::{locate, needs_site, saved_values};

/// Whether a guard is the bounds check of this load or store.
pub fn checks(source: &Function, guard: Value, access: Value) -> bool {
    let condition = source.parts(source.values[guard].args[0]);
    matches!(source.parts(access), (Op::Load { .. } | Op::Store(_), &[_, length, index, ..])
        if condition == (Op::Compare(Condition::Below), &[index, length]))
}

impl Vectorizer<'_> {
    pub(super) fn guard(&mut self, guard: Value, mask: Mask) {
        let condition = self.source.values[guard].args[0];
        let may_fail = if let Some(holds) = self.surely(condition, true).or_else(|| self.within_shortest(guard, mask)) {
            self.builder.not(holds)
        } else {
            let failing = self.failing(guard, mask);
            self.any(failing)
        };
        if self.shapes.is_uniform(condition) {
            self.when(may_fail, true, |this| this.deopt(guard, mask));
        } else {
            self.when(may_fail, true, |this| this.check_each_lane(Some(guard), mask));
        }
    }

    /// For a bounds check of a uniform index: a scalar condition that it passes in every lane's row.
    fn within_shortest(&mut self, guard: Value, mask: Mask) -> Option<Value> {
        let (Op::Compare(Condition::Below), &[index, length]) = self.source.parts(self.source.values[guard].args[0])
        else {
            return None;
        };
        let shortest = self.shortest_row(guard, [index, length], mask)?;
        let index = self.scalar(index);
        Some(self.builder.compare(Condition::Below, index, shortest))
    }

    /// The least of the lanes' lengths, where an instruction uses them with a uniform index and its loop does not
    /// change them. It is then found before that loop. Under a mask, idle lanes would often have the shortest rows.
    pub(super) fn shortest_row(&mut self, inst: Value, [index, length]: [Value; 2], mask: Mask) -> Option<Value> {
        let inner = self.loops.innermost(self.evolution.homes[inst]?)?;
        let is_length = self.source.values[length].op == Op::Length && self.evolution.is_invariant(inner, length);
        (is_length && mask.is_none() && self.shapes.is_uniform(index) && !self.shapes.is_uniform(length)).then(|| {
            let lengths = self.vector(length);
            self.builder.push(Op::Reduce(Binary::Min), Scalar::I32, &[lengths])
        })
    }

    /// A lane that has failed a test of a class, or gone the other way, must not go on to read the object as that class.
    pub(super) fn narrow(&mut self, inst: Value, mask: Mask) -> Value {
        let reference = self.in_form_of(inst, self.source.values[inst].args[0]);
        let has_passed = match self.shapes.is_uniform(inst) {
            true if self.is_occupied(mask) => return reference,
            true => self.any_live(mask),
            false => self.live_lanes(mask),
        };
        let layout = self.source.heap.expect("only objects that are used in place are narrowed");
        let null = self.builder.function.constant(self.form_of(inst), layout.null);
        self.builder.select(has_passed, reference, null)
    }

    /// The slow form of a varying guard, for code that is out of the way already.
    pub(super) fn check_each_lane(&mut self, guard: Option<Value>, mask: Mask) {
        if let Some(guard) = guard {
            let failing = self.failing(guard, mask);
            self.deopt(guard, Some(failing));
        }
    }

    fn failing(&mut self, guard: Value, mask: Mask) -> Value {
        let holds = self.vector(self.source.values[guard].args[0]);
        let fails = self.builder.not(holds);
        self.restrict(mask, fails)
    }

    /// Deoptimises the live ones among these lanes, which may be none.
    fn deopt(&mut self, guard: Value, lanes: Mask) {
        let Op::Guard(id) = self.source.values[guard].op else { unreachable!("only guards deoptimise") };
        let deopt = &self.source.deopts[id];
        self.retry_if_possible();
        let leaving = self.live_bits(lanes);
        if needs_site(deopt) {
            let some_leave = self.builder.is_nonzero(leaving);
            self.when(some_leave, true, |this| this.save(guard, id, leaving));
        }
        let alive = self.builder.get(self.group.alive);
        let left = self.builder.binary(Binary::Xor, alive, leaving);
        let left = if lanes.is_none() { self.builder.number(Scalar::I64, 0) } else { left };
        self.set_alive(left);
        self.leave_if_vacated(left);
    }

    /// Appends a record to the worker's memory.
    fn save(&mut self, guard: Value, deopt: DeoptId, leaving: Value) {
        let (base, count_word) = (self.worker_word(0), self.builder.int(worker::RECORD_COUNT as i32));
        let count = self.read_worker(Scalar::I64, base, count_word);
        let new_count = self.builder.binary_with(Binary::Add, count, 1);
        self.write_word(base, worker::RECORD_COUNT, new_count);
        let (records, count) = (self.worker_word(worker::RECORDS), self.builder.convert(Scalar::I32, count));
        let offset = self.builder.binary_with(Binary::Mul, count, self.records.words_per_record as i64);
        let record = self.builder.push(Op::Offset(Element::I64), Scalar::Ptr, &[records, offset]);
        let site = self.builder.number(Scalar::I64, self.sites.len() as i64);
        self.write_word(record, record::SITE, site);
        self.write_word(record, record::LANES, leaving);

        let (source, shapes) = (self.source, self.shapes);
        for (index, value) in saved_values(source, guard).enumerate() {
            let saved = if shapes.is_uniform(value) { self.scalar(value) } else { self.vector(value) };
            self.write_word(record, record::VALUES + index * self.records.lanes, saved);
        }
        let state = &source.values[guard].args[1..];
        let locations = locate(source, state, |value| source.input_of(value), |value| shapes.is_uniform(value));
        self.records.sites.push(locations);
        let is_reference = |&position: &usize| source.ty(state[position]).scalar == Scalar::Ptr;
        self.records.references.push((0..state.len()).filter(is_reference).collect());
        self.sites.push(source.deopts[deopt].clone());
    }
}
