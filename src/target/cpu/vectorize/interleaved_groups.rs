//! Finds interleaved access groups: the loads, or the stores, by which each lane touches neighbouring elements at an
//! index of its own, such as the fields of a packed record or part of a row. Together they can move in wide pieces,
//! where each alone would be a gather or a scatter.
//!
//! Its loads all happen at the first of them, and its stores at the last. Stores are placed first, so that no load
//! rises above the point to which a store of its element has sunk.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::loads::PICKED_STRIDES;
use crate::analysis::{Aliases, Evolution, Node, Shape, Shapes, place_of};
use crate::ir::{Block, Function, Linear, Op, Scalar, Value};

/// What one lane moves at once. Shuffles are cheapest within so many bytes.
pub const PIECE_BYTES: usize = 16;
/// The most stores that are interleaved into one run of elements.
const MAX_DENSE_STORES: usize = 4;

pub struct InterleavedGroup {
    /// The accesses in the order in which they run, each with how far its element lies past the lowest.
    pub members: Vec<(Value, usize)>,
    /// Whether they are stores that leave no gap between one lane's elements and the next's.
    pub is_dense: bool,
}

impl InterleavedGroup {
    pub fn last(&self) -> Value {
        self.members[self.members.len() - 1].0
    }
}

#[derive(Default)]
pub struct InterleavedGroups {
    all: Vec<InterleavedGroup>,
    by_member: FxHashMap<Value, usize>,
}

/// An instruction of a region that all lanes run through together, or of a branch within that.
#[derive(Clone, Copy)]
struct RegionInst {
    inst: Value,
    is_certain: bool,
}

/// Whether lanes would make an access one by one, by what their shapes tell.
pub fn is_scattered(function: &Function, shapes: &Shapes, access: Value) -> bool {
    let Some((_, data, index)) = place_of(function, access) else { return false };
    match (shapes.get(index), function.values[access].op) {
        (Shape::Affine(stride), Op::Load { .. }) if shapes.is_uniform(data) => !PICKED_STRIDES.contains(&stride),
        (Shape::Affine(stride), _) if shapes.is_uniform(data) => !(-1..=1).contains(&stride),
        _ => true,
    }
}

impl InterleavedGroups {
    pub fn of(source: &Function, evolution: &Evolution, shapes: &Shapes, lanes: u32, alone: &BTreeSet<u32>) -> Self {
        let (flow, mut interleaved) = (evolution.flow, InterleavedGroups::default());
        if flow.insts(source).filter(|&inst| is_scattered(source, shapes, inst)).nth(1).is_none() {
            return interleaved;
        }
        let (aliases, mut seen) = (Aliases::of(source, flow, alone), BTreeSet::new());
        for &block in &flow.order[1..] {
            if !seen.contains(&block) {
                let blocks = region(evolution, shapes, block);
                seen.extend(blocks.iter().filter(|(_, is_certain)| *is_certain).map(|&(block, _)| block));
                let insts_of = |(block, is_certain): (Block, bool)| {
                    source.blocks[block].insts.iter().map(move |&inst| RegionInst { inst, is_certain })
                };
                let steps = Vec::from_iter(blocks.into_iter().flat_map(insts_of));
                Finder { source, shapes, aliases: &aliases, steps: &steps, lanes }.find(&mut interleaved);
            }
        }
        interleaved
    }

    pub fn of_member(&self, access: Value) -> Option<&InterleavedGroup> {
        self.by_member.get(&access).map(|&number| &self.all[number])
    }
}

/// The blocks from one on, for as long as its paths meet again without a loop between. Each comes with whether all
/// lanes pass through it.
fn region(Evolution { flow, loops, .. }: &Evolution, shapes: &Shapes, mut block: Block) -> Vec<(Block, bool)> {
    let mut blocks = vec![(block, true)];
    while let Some(next) = shapes.divergence.meeting(Node::Block(block)) {
        let onward = &flow.order[flow.position(block) + 1..=flow.position(next)];
        if flow.immediate_dominator(next) != block || onward.iter().any(|&other| loops.headed_by(other).is_some()) {
            break;
        }
        blocks.extend(onward.iter().map(|&other| (other, other == next)));
        block = next;
    }
    blocks
}

/// An access's position among the steps, and the constant in its index.
type Member = (usize, i32);

struct Finder<'a> {
    source: &'a Function,
    shapes: &'a Shapes<'a>,
    aliases: &'a Aliases<'a>,
    steps: &'a [RegionInst],
    lanes: u32,
}

impl Finder<'_> {
    fn find(&self, found: &mut InterleavedGroups) {
        let source = self.source;
        // Accesses that differ only by a constant, each with its place.
        let mut kins: Vec<(Value, Linear, Vec<Member>)> = Vec::new();
        for (position, &RegionInst { inst, is_certain }) in self.steps.iter().enumerate() {
            let (op, args) = source.parts(inst);
            if !is_certain || matches!(op, Op::Atomic { .. }) || !is_scattered(source, self.shapes, inst) {
                continue;
            }
            // A piece could reach past an object's last field, and references must be decoded.
            let is_reference = place_of(source, inst).is_some_and(|(element, ..)| element.scalar() == Scalar::Ptr);
            if is_reference || source.is_unchecked(args[1]) {
                continue;
            }
            let sum = Linear::of(source, args[2]);
            let is_kin = |(first, known, _): &&mut (Value, Linear, _)| {
                let (other, others) = source.parts(*first);
                other.writes() == op.writes()
                    && place_of(source, *first).map(|it| it.0) == place_of(source, inst).map(|it| it.0)
                    && others[..2] == args[..2]
                    && known.distance_from(&sum).is_some()
            };
            match kins.iter_mut().find(is_kin) {
                Some((.., places)) => places.push((position, sum.constant as i32)),
                None => kins.push((inst, sum.clone(), vec![(position, sum.constant as i32)])),
            }
        }
        kins.sort_by_key(|&(first, ..)| !source.values[first].op.writes());
        for (first, _, mut places) in kins {
            places.sort_by_key(|&(_, constant)| constant);
            let mut rest = &places[..];
            while let [_, later @ ..] = rest {
                let new = self.at_start(first, rest, found);
                rest = new.as_ref().map_or(later, |new| &rest[new.members.len()..]);
                if let Some(new) = new {
                    found.by_member.extend(new.members.iter().map(|&(member, _)| (member, found.all.len())));
                    found.all.push(new);
                }
            }
        }
    }

    /// `places` are in the order of their constants, and `like` is one of their accesses.
    fn at_start(&self, like: Value, places: &[Member], found: &InterleavedGroups) -> Option<InterleavedGroup> {
        let source = self.source;
        let ((element, data, index), is_store) = (place_of(source, like)?, source.values[like].op.writes());
        let dense_stride = match self.shapes.get(index) {
            Shape::Affine(stride) if is_store && self.shapes.is_uniform(data) => usize::try_from(stride).ok(),
            _ => None,
        };
        let dense_stride = dense_stride.filter(|&stride| stride <= MAX_DENSE_STORES);
        let size = dense_stride.unwrap_or(PIECE_BYTES / element.bytes() as usize);
        let offsets = places.iter().map(|&(position, constant)| (position, constant.abs_diff(places[0].1) as usize));
        let mut members: Vec<(usize, usize)> = offsets.take_while(|&(_, offset)| offset < size).collect();
        let is_whole = members.iter().map(|&(_, offset)| offset).eq(0..size);
        if members.len() < 2 || is_store && !is_whole || self.lanes < 4 {
            return None;
        }
        members.sort_unstable();
        let (first, last) = (members[0].0, members[members.len() - 1].0);
        let can_move = |&(position, _): &(usize, usize)| {
            let is_in_the_way = |inst: Value| self.aliases.may_overlap(source, self.steps[position].inst, inst);
            let passed = if is_store { &self.steps[position + 1..=last] } else { &self.steps[first..position] };
            passed.iter().all(|&RegionInst { inst, .. }| match found.of_member(inst) {
                _ if is_store => !source.is_guard(inst) && !is_in_the_way(inst),
                _ if !source.values[inst].op.writes() => true,
                Some(sunk) if sunk.last() == inst => !sunk.members.iter().any(|&(store, _)| is_in_the_way(store)),
                _ => !is_in_the_way(inst),
            })
        };
        let placed = || members.iter().map(|&(position, offset)| (self.steps[position].inst, offset)).collect();
        members.iter().all(can_move).then(|| InterleavedGroup { members: placed(), is_dense: dense_stride.is_some() })
    }
}
