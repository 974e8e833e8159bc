//! Emits the accesses of an interleaved access group. Each lane's elements travel as one *piece* of 16 bytes, and
//! pieces are transposed in registers.
//!
//! Elements narrower than a word are packed into words first. Near the end of an array, and for stores when a lane is
//! idle, the members go one by one.

use super::interleaved_groups::{InterleavedGroup, PIECE_BYTES};
use super::loads::PICKED_STRIDES;
use super::{Mask, SlowAccess, Vectorizer};
use crate::analysis::{Shape, place_of};
use crate::ir::{Binary, Condition, Element, Op, Scalar, Type, Value};

/// Where the lanes' pieces lie: `shift` elements past those of an access.
#[derive(Clone, Copy)]
struct Base {
    element: Element,
    /// The data, length and index of that access, in the source.
    operands: [Value; 3],
    shift: i64,
    /// Whether each lane has a row of its own that its loop does not change, so that it is taken apart just once.
    has_fixed_rows: bool,
}

impl Base {
    /// The element in which pieces are transposed, and how many of them a piece has.
    fn words(self) -> (Element, usize) {
        let word = Element::holding(self.element.scalar());
        (word, PIECE_BYTES / word.bytes() as usize)
    }

    fn per_word(self) -> usize {
        (self.words().0.bytes() / self.element.bytes()) as usize
    }
}

impl<'a> Vectorizer<'a> {
    /// `None` if the load must be made alone.
    pub(super) fn load_interleaved(&mut self, load: Value, guard: Option<Value>, mask: Mask) -> Option<Value> {
        let accesses = self.interleaved_with(load)?;
        guard.inspect(|&guard| self.guard(guard, mask));
        if accesses.members[0].0 == load {
            let base = self.base_of(accesses);
            let loaded: Vec<_> = accesses.members.iter().map(|_| self.cleared(self.form_of(load))).collect();
            let shortest = self.shortest_row(load, [base.operands[2], base.operands[1]], mask);
            let fits = self.pieces_fit(base, base.words().1 * base.per_word(), shortest);
            if let Some(length) = shortest.filter(|_| base.has_fixed_rows) {
                self.prefetch_next_rows(base.element, base.operands[0], length, base.operands[2]);
            }
            self.either(fits, true, |this, fits| {
                if !fits {
                    this.retry_if_possible();
                }
                let words = if fits { this.read_pieces(base) } else { Vec::new() };
                for (&(_, offset), &variable) in accesses.members.iter().zip(&loaded) {
                    let value = if fits { this.unpack(base, &words, offset) } else { this.gather_at(base, offset) };
                    this.builder.set(variable, value);
                }
                None
            });
            for (&(member, _), variable) in accesses.members.iter().zip(loaded) {
                self.values[member] = Some(self.builder.get(variable));
            }
            self.remark(load, SlowAccess::Tiled);
        }
        self.values[load]
    }

    /// Returns false if the store must be made alone.
    pub(super) fn store_interleaved(&mut self, store: Value, guard: Option<Value>, mask: Mask) -> bool {
        let Some(accesses) = self.interleaved_with(store) else { return false };
        guard.inspect(|&guard| self.guard(guard, mask));
        if accesses.last() != store {
            return true;
        }
        let (source, base, mut members) = (self.source, self.base_of(accesses), accesses.members.clone());
        members.sort_by_key(|&(_, offset)| offset);
        // The guards of all the members have been passed, so the elements of a live lane are in bounds.
        let is_full = self.are_all_live(mask);
        self.either(is_full, mask.is_none(), |this, is_full| {
            if !is_full {
                for args in members.iter().map(|&(member, _)| &source.values[member].args) {
                    this.scatter(base.element, [args[0], args[2], args[3]], mask);
                }
                return None;
            }
            let values: Vec<Value> =
                members.iter().map(|&(member, _)| this.vector(source.values[member].args[3])).collect();
            if accesses.is_dense {
                let start = this.piece_of_lane(base, 0);
                this.builder.effect(Op::Weave(base.element), &[&[start], &values[..]].concat());
            } else {
                this.write_pieces(base, &values);
            }
            None
        });
        if !accesses.is_dense {
            self.remark(store, SlowAccess::Scatter);
        }
        true
    }

    /// Accesses whose index moves by one from lane to lane as a rule are faster as ordinary vector accesses.
    fn interleaved_with(&mut self, access: Value) -> Option<&'a InterleavedGroup> {
        let accesses = self.interleaved.of_member(access)?;
        let (op, operands) = (self.source.values[access].op, self.base_of(accesses).operands);
        let is_near = |stride: i32| if op.writes() { stride.abs() == 1 } else { PICKED_STRIDES.contains(&stride) };
        self.strided_in_array(operands).is_none_or(|(strided, _)| !is_near(strided.stride)).then_some(accesses)
    }

    fn base_of(&self, accesses: &InterleavedGroup) -> Base {
        let (first, offset) = accesses.members[0];
        let (element, data, index) = place_of(self.source, first).expect("members are accesses");
        let inner = self.evolution.homes[first].and_then(|home| self.loops.innermost(home));
        let has_fixed_rows =
            !self.shapes.is_uniform(data) && inner.is_some_and(|it| self.evolution.is_invariant(it, data));
        Base {
            element,
            operands: [data, self.source.values[first].args[1], index],
            shift: -(offset as i64),
            has_fixed_rows,
        }
    }

    /// A scalar condition: in every lane, so many elements lie within the array.
    fn pieces_fit(&mut self, Base { operands, shift, .. }: Base, count: usize, shortest: Option<Value>) -> Value {
        if let Some(length) = shortest {
            let (index, limit) = (self.scalar(operands[2]), self.builder.room(length, count as i64));
            let first = self.builder.binary_with(Binary::Add, index, shift);
            return self.builder.compare(Condition::Below, first, limit);
        }
        let is_affine = self.shapes.get(operands[2]) != Shape::Varying && self.shapes.is_uniform(operands[0]);
        if let Some((mut strided, [_, length])) = is_affine.then(|| self.strided_in_array(operands)).flatten() {
            strided.first = self.builder.binary_with(Binary::Add, strided.first, shift);
            let limit = self.builder.room(length, count as i64);
            return self.fits(strided, limit);
        }
        let [lengths, indices] = [operands[1], operands[2]].map(|operand| self.vector(operand));
        let (limit, indices) =
            (self.builder.room(lengths, count as i64), self.builder.binary_with(Binary::Add, indices, shift));
        let some_overrun = self.any_beyond(indices, limit);
        self.builder.not(some_overrun)
    }

    /// The data and the index must have been spilled, and the piece must be in bounds.
    fn piece_of_lane(&mut self, base: Base, lane: usize) -> Value {
        let Base { element, operands: [data, _, index], shift, has_fixed_rows } = base;
        let number = self.builder.int(lane as i32);
        let (base, stride) = match self.shapes.get(index) {
            // One address then serves all the lanes. Where they are all in bounds, no index has wrapped.
            Shape::Affine(stride) if stride.checked_mul(self.lanes()).is_some() => (self.scalar(index), stride),
            _ => (self.lane_of(index, 1, number), 0),
        };
        let (rows, base) = (self.scalar(data), self.builder.binary_with(Binary::Add, base, shift));
        let data = match has_fixed_rows {
            true => self.builder.push(Op::Lane(lane as u32), Scalar::Ptr, &[rows]),
            false => self.lane_of(data, 0, number),
        };
        let first = self.builder.push(Op::Offset(element), Scalar::Ptr, &[data, base]);
        let distance = self.builder.int(stride * lane as i32);
        self.builder.push(Op::Offset(element), Scalar::Ptr, &[first, distance])
    }

    fn spill_place(&mut self, Base { operands: [data, _, index], has_fixed_rows, .. }: Base) {
        self.spill(&[if has_fixed_rows { index } else { data }, index]);
    }

    /// The pieces that one vector holds before it is transposed: that of every `count`th lane from `row` on.
    fn pieces_of_row(&mut self, base: Base, row: usize) -> Vec<Value> {
        (row..self.lanes() as usize).step_by(base.words().1).map(|lane| self.piece_of_lane(base, lane)).collect()
    }

    fn read_pieces(&mut self, base: Base) -> Vec<Value> {
        let (word, count) = base.words();
        self.spill_place(base);
        let row = |row| {
            let pieces = self.pieces_of_row(base, row);
            self.builder.push(Op::ReadPieces(base.element), Type::vector(word.scalar()), &pieces)
        };
        let rows = (0..count).map(row).collect();
        self.transposed(rows)
    }

    fn write_pieces(&mut self, base: Base, values: &[Value]) {
        self.spill_place(base);
        let words = values.chunks(base.per_word()).map(|parts| self.pack(base.element, parts)).collect();
        for (row, vector) in self.transposed(words).into_iter().enumerate() {
            let pieces = self.pieces_of_row(base, row);
            self.builder.effect(Op::WritePieces(base.element), &[&[vector], &pieces[..]].concat());
        }
    }

    /// Transposes each square that the vectors form, side by side, with as many lanes as there are vectors.
    pub(super) fn transposed(&mut self, mut vectors: Vec<Value>) -> Vec<Value> {
        let (span, ty) = (vectors.len() as u32, self.builder.ty(vectors[0]));
        for _ in 0..span.ilog2() {
            let halves = [0, 1].into_iter().flat_map(|first| vectors.chunks(2).map(move |pair| (first, pair)));
            vectors =
                halves.map(|(first, pair)| self.builder.push(Op::Unzip { span, unit: 1, first }, ty, pair)).collect();
        }
        vectors
    }

    fn unpack(&mut self, base: Base, words: &[Value], offset: usize) -> Value {
        let (word, bits) = (words[offset / base.per_word()], i64::from(base.element.bytes()) * 8);
        if !base.element.is_narrow() {
            return word;
        }
        let start = self.builder.number(Type::vector(Scalar::I32), (offset % base.per_word()) as i64 * bits);
        self.narrow_part(base.element, word, start)
    }

    fn pack(&mut self, element: Element, parts: &[Value]) -> Value {
        let (bits, builder) = (i64::from(element.bytes()) * 8, &mut self.builder);
        let append = |higher, part| {
            let raised = builder.binary_with(Binary::Shl, higher, bits);
            let part = builder.binary_with(Binary::And, part, (1 << bits) - 1);
            builder.binary(Binary::Or, raised, part)
        };
        parts.iter().rev().copied().reduce(append).expect("a word has parts")
    }

    fn gather_at(
        &mut self,
        Base { element, operands: [data, length, index], shift, .. }: Base,
        offset: usize,
    ) -> Value {
        let indices = self.vector(index);
        let indices = self.builder.binary_with(Binary::Add, indices, shift + offset as i64);
        self.gather_from(element, [data, length], indices)
    }
}
