//! Divergence analysis: where lanes that entered together take different paths, and where they meet again.
//!
//! The function must be in loop-simplify form. Each loop body, and the function's own, is seen as an acyclic graph in
//! which an inner loop is one node. Joins are found by spreading a label down each side of a branch, after Rosemann,
//! Moll and Hack, "An Abstract Interpretation for SPMD Divergence on Reducible Control Flow Graphs" (2021).

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::{Loop, Loops};
use crate::ir::{Block, Flow, Function};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Block(Block),
    Loop(Loop),
}

/// What lies between a node and the first block that all its paths share.
#[derive(Default)]
struct Region {
    between: Vec<Block>,
    /// The blocks that paths from two of its successors reach first.
    joins: Vec<Block>,
    leaves_loop: bool,
    meeting: Option<Block>,
}

pub struct Divergence<'a> {
    function: &'a Function,
    flow: &'a Flow,
    loops: &'a Loops,
    divergent: FxHashSet<Node>,
    is_mixed: SecondaryMap<Block, bool>,
    /// The position of the last divergent node whose lanes are still apart at each block.
    split_at: SecondaryMap<Block, Option<usize>>,
}

impl<'a> Divergence<'a> {
    /// Starts with every branch uniform.
    pub fn new(function: &'a Function, flow: &'a Flow, loops: &'a Loops) -> Self {
        let (is_mixed, split_at) = (SecondaryMap::new(), SecondaryMap::new());
        Divergence { function, flow, loops, divergent: FxHashSet::default(), is_mixed, split_at }
    }

    /// Notes that lanes may leave a node by different ways. Returns whether that changed anything.
    pub fn mark(&mut self, node: Node) -> bool {
        if !self.divergent.insert(node) {
            return false;
        }
        let (spread, position) = (self.spread(node), self.position(node));
        spread.joins.iter().for_each(|&join| self.is_mixed[join] = true);
        spread.between.iter().for_each(|&block| self.split_at[block] = self.split_at[block].max(Some(position)));
        if let Node::Loop(left) = node {
            self.loops.all[left].exits.iter().for_each(|&exit| self.is_mixed[exit] = true);
        }
        if let Some(around) = self.region(node).filter(|_| spread.leaves_loop) {
            self.mark(Node::Loop(around));
        }
        true
    }

    /// For a loop: whether lanes may leave it in different iterations or by different edges.
    pub fn is_divergent(&self, node: Node) -> bool {
        self.divergent.contains(&node)
    }

    /// Whether lanes may arrive by different edges, or at different times, so that the parameters must be blended.
    pub fn is_mixed(&self, block: Block) -> bool {
        self.is_mixed[block]
    }

    /// The node that dominates a block most closely in the block's own loop body. The block must not head a loop.
    pub fn parent(&self, block: Block) -> Node {
        let dominator = self.flow.immediate_dominator(block);
        let left = self.loops.around(dominator).take_while(|&around| !self.loops.contains(around, block)).last();
        left.map_or(Node::Block(dominator), Node::Loop)
    }

    /// Whether a block may get some of its parent's lanes without the others.
    pub fn is_partial(&self, block: Block) -> bool {
        self.split_at[block] >= Some(self.position(self.parent(block)))
    }

    /// The first block that every lane reaches from a node, in the same iteration of the loop around it.
    pub fn meeting(&self, node: Node) -> Option<Block> {
        self.spread(node).meeting
    }

    fn position(&self, node: Node) -> usize {
        self.flow.position(match node {
            Node::Block(block) => block,
            Node::Loop(inner) => self.loops.all[inner].header,
        })
    }

    fn region(&self, node: Node) -> Option<Loop> {
        match node {
            Node::Block(block) => self.loops.innermost(block),
            Node::Loop(inner) => self.loops.all[inner].parent,
        }
    }

    fn successors(&self, node: Node) -> Vec<Block> {
        match node {
            Node::Block(block) => self.function.successors(&[block]).collect(),
            Node::Loop(inner) => self.loops.all[inner].exits.clone(),
        }
    }

    fn spread(&self, source: Node) -> Region {
        let region = self.region(source);
        let mut spread = Region::default();
        // The label of each block that paths have reached and not yet left, by position.
        let mut frontier: BTreeMap<usize, Block> = BTreeMap::new();
        let mut some_path_ended = false;
        let (mut node, mut label) = (source, None);
        loop {
            let successors = self.successors(node);
            some_path_ended |= successors.is_empty();
            for target in successors {
                let leaves = region.is_some_and(|around| !self.loops.contains(around, target));
                if leaves || region.is_some_and(|around| self.loops.all[around].header == target) {
                    spread.leaves_loop |= leaves;
                    some_path_ended = true;
                    continue;
                }
                let label = label.unwrap_or(target);
                let known = frontier.entry(self.flow.position(target)).or_insert(label);
                if *known != label {
                    *known = target;
                    spread.joins.push(target);
                }
            }
            let Some((position, next_label)) = frontier.pop_first() else { return spread };
            let block = self.flow.order[position];
            if frontier.is_empty() && !some_path_ended {
                spread.meeting = Some(block);
                return spread;
            }
            spread.between.push(block);
            (node, label) = (self.loops.headed_by(block).map_or(Node::Block(block), Node::Loop), Some(next_label));
        }
    }
}
