//! Loads the fields of objects that are used in place, where each lane has an object of its own. One *piece* of 16
//! bytes from each object serves all the fields in it, which would otherwise be a gather each.
//!
//! A piece ends with its last field's word, so it reaches back into the header and never past the object. Only fields
//! that the kernel never changes share one, so all can be loaded with the first.

use rustc_hash::FxHashMap;

use super::interleaved_groups::PIECE_BYTES;
use super::{SlowAccess, Vectorizer};
use crate::analysis::Shapes;
use crate::ir::{BIAS, Binary, Element, Flow, Function, HeapOp, Op, Scalar, Type, Value};

const WORD_BYTES: i32 = 8;

/// A load, its element, and its distance in bytes from the reference.
type Member = (Value, Element, i32);

/// For each load that is made from a piece, the piece's members. The first comes before the others on every path.
#[derive(Default)]
pub struct FieldPieces(FxHashMap<Value, Vec<Member>>);

/// Where the piece of these members ends.
fn end_of<'a>(members: impl Iterator<Item = &'a Member>) -> i32 {
    members.map(|&(.., offset)| (offset.div_euclid(WORD_BYTES) + 1) * WORD_BYTES).max().expect("a piece has members")
}

impl FieldPieces {
    pub fn of(source: &Function, flow: &Flow, shapes: &Shapes, lanes: u32) -> FieldPieces {
        let homes = flow.homes(source);
        let mut by_object: FxHashMap<Value, Vec<Vec<Member>>> = FxHashMap::default();
        for load in flow.insts(source).filter(|_| lanes >= 4) {
            let (Op::Load { element, is_constant: true, .. }, &[object, length, index]) = source.parts(load) else {
                continue;
            };
            let is_field = source.is_unchecked(length) && !shapes.is_uniform(object);
            let Some(index) = source.integer_of(index).filter(|_| is_field) else { continue };
            let member = (load, element, index as i32 * element.bytes() as i32);
            // With compact headers an object may be a single word.
            if member.2 < WORD_BYTES - BIAS {
                continue;
            }
            let has_room = |piece: &&mut Vec<Member>| {
                let start = end_of(piece.iter().chain([&member])) - PIECE_BYTES as i32;
                piece.iter().chain([&member]).all(|&(.., offset)| offset >= start)
                    && homes[piece[0].0].zip(homes[load]).is_some_and(|(first, own)| flow.dominates(first, own))
            };
            let pieces = by_object.entry(object).or_default();
            match pieces.iter_mut().find(has_room) {
                Some(piece) => piece.push(member),
                None => pieces.push(vec![member]),
            }
        }
        let pieces = by_object.into_values().flatten();
        FieldPieces(pieces.flat_map(|piece| piece.clone().into_iter().map(move |it| (it.0, piece.clone()))).collect())
    }
}

impl Vectorizer<'_> {
    /// `None` if the load is no such field's.
    pub(super) fn load_field(&mut self, load: Value) -> Option<Value> {
        let members = self.field_pieces.0.get(&load)?;
        if members[0].0 == load {
            let (object, start) = (self.source.values[load].args[0], end_of(members.iter()) - PIECE_BYTES as i32);
            // Ints are transposed within each half of a register, whereas narrowing longs would cross the halves.
            let has_longs = members.iter().any(|&(_, element, _)| element.bytes() == WORD_BYTES as u32);
            let unit = if has_longs { Element::I64 } else { Element::I32 };
            let (units, bytes) = (self.read_units(object, start, unit), unit.bytes() as i32);
            for &(member, element, offset) in members {
                let (found, within) = (units[((offset - start) / bytes) as usize], (offset - start) % bytes);
                self.values[member] = Some(self.part_of(found, within, element));
            }
            self.remark(load, SlowAccess::Gather);
        }
        self.values[load]
    }

    /// The ints or longs of the piece at this distance from each lane's reference.
    fn read_units(&mut self, object: Value, start: i32, unit: Element) -> Vec<Value> {
        self.spill(&[object]);
        let (start, lanes, count) = (self.builder.int(start), self.lanes(), PIECE_BYTES / unit.bytes() as usize);
        let row = |row: i32| {
            let piece = |lane: i32| {
                let lane = self.builder.int(lane);
                let object = self.lane_of(object, 0, lane);
                self.builder.push(Op::Offset(Element::I8), Scalar::Ptr, &[object, start])
            };
            let pieces: Vec<Value> = (row..lanes).step_by(count).map(piece).collect();
            self.builder.push(Op::ReadPieces(unit), Type::vector(unit.scalar()), &pieces)
        };
        let rows = (0..count as i32).map(row).collect();
        self.transposed(rows)
    }

    fn part_of(&mut self, unit: Value, within: i32, element: Element) -> Value {
        let mut bits = unit;
        if element.bytes() < WORD_BYTES as u32 && self.builder.ty(unit).scalar == Scalar::I64 {
            let half = self.builder.binary_with(Binary::Shr, unit, i64::from(within / 4) * 32);
            bits = self.builder.convert(Scalar::I32, half);
        }
        match element {
            _ if element.is_narrow() => {
                let start = self.builder.number(Type::vector(Scalar::I32), i64::from(within % 4) * 8);
                self.narrow_part(element, bits, start)
            }
            Element::Oop | Element::CompressedOop => {
                self.builder.push(Op::Heap(HeapOp::Decode), Type::vector(Scalar::Ptr), &[bits])
            }
            _ => self.builder.bitcast(element.scalar(), bits),
        }
    }
}
