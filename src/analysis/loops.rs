//! The natural loops of a function, and how they nest.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::ir::{Block, Element, Flow, Function, Op};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// Its blocks, and those of the loops inside it.
    pub blocks: Vec<Block>,
    /// The blocks outside that an edge from inside reaches, each once.
    pub exits: Vec<Block>,
    /// See [`stored_elements`].
    pub stores: [bool; Element::COUNT],
    pub has_guard: bool,
}

pub struct Loops {
    /// A loop comes before those inside it.
    pub all: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

/// By element: whether these blocks store any, or order their loads after the stores of other items.
pub fn stored_elements(function: &Function, blocks: &[Block]) -> [bool; Element::COUNT] {
    let ops = function.insts_in(blocks).map(|inst| function.values[inst].op);
    ops.filter(|op| op.has_effect())
        .map(Op::clobbers)
        .fold([false; Element::COUNT], |all, more| std::array::from_fn(|each| all[each] || more[each]))
}

impl Loops {
    pub fn of(function: &Function, flow: &Flow) -> Loops {
        let mut loops = Loops { all: PrimaryMap::new(), innermost: SecondaryMap::new() };
        for &header in &flow.order {
            let mut pending: Vec<Block> = flow.latches(header).collect();
            if pending.is_empty() {
                continue;
            }
            let this = Some(loops.all.next_key());
            let parent = std::mem::replace(&mut loops.innermost[header], this);
            let mut blocks = vec![header];
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut loops.innermost[block], this) != this {
                    blocks.push(block);
                    pending.extend(&flow.predecessors[block]);
                }
            }
            let mut exits: Vec<_> = function.successors(&blocks).filter(|&to| loops.innermost[to] != this).collect();
            exits.sort_unstable();
            exits.dedup();
            let stores = stored_elements(function, &blocks);
            let has_guard = function.insts_in(&blocks).any(|inst| function.is_guard(inst));
            loops.all.push(LoopData { header, parent, blocks, exits, stores, has_guard });
        }
        loops
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops around a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&inner| self.all[inner].parent)
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.around(block).any(|each| each == outer)
    }

    /// Whether no other loop is inside it.
    pub fn is_innermost(&self, inner: Loop) -> bool {
        self.all.values().all(|other| other.parent != Some(inner))
    }

    /// The blocks of a loop that are in no loop inside it.
    pub fn own_blocks(&self, inner: Loop) -> impl Iterator<Item = Block> {
        self.all[inner].blocks.iter().copied().filter(move |&block| self.innermost[block] == Some(inner))
    }

    /// In reverse postorder, so the header is first. In loop-simplify form the latch of an innermost loop is last.
    pub fn blocks_in_order(&self, flow: &Flow, inner: Loop) -> Vec<Block> {
        let mut blocks = self.all[inner].blocks.clone();
        blocks.sort_by_key(|&block| flow.position(block));
        blocks
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&inner| self.all[inner].header == block)
    }
}
