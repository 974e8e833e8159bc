//! The control-flow graph of a function: order, predecessors and dominators.
//!
//! Dominators follow Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).

use cranelift_entity::SecondaryMap;

use super::{Block, Function, Value};

/// It holds until an edge changes.
pub struct Flow {
    /// The reachable blocks in reverse postorder: each comes after its predecessors, back edges aside.
    pub order: Vec<Block>,
    /// One entry for each reachable edge.
    pub predecessors: SecondaryMap<Block, Vec<Block>>,
    position: SecondaryMap<Block, usize>,
    /// By position in `order`: the position of the block's immediate dominator.
    dominator: Vec<usize>,
    /// By position: the range that the block's subtree takes in a preorder of the dominator tree.
    subtree: Vec<(usize, usize)>,
}

impl Flow {
    pub fn of(function: &Function) -> Flow {
        let order = reverse_postorder(function);
        let mut position = SecondaryMap::new();
        let mut predecessors: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        for (index, &block) in order.iter().enumerate() {
            position[block] = index;
            function.blocks[block].terminator.edges().iter().for_each(|edge| predecessors[edge.target].push(block));
        }

        // Control flow is reducible, so back edges do not matter and one pass is enough.
        let mut dominator = vec![0; order.len()];
        for (index, &block) in order.iter().enumerate().skip(1) {
            let forward = predecessors[block].iter().map(|&from| position[from]).filter(|&from| from < index);
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    if a > b { a = dominator[a] } else { b = dominator[b] }
                }
                a
            };
            dominator[index] = forward.reduce(meet).expect("a reachable block has a forward edge");
        }

        let mut size = vec![1; order.len()];
        (1..order.len()).rev().for_each(|index| size[dominator[index]] += size[index]);
        let mut subtree = vec![(0, 1); order.len()];
        for index in 1..order.len() {
            let start = subtree[dominator[index]].1;
            subtree[dominator[index]].1 += size[index];
            subtree[index] = (start, start + 1);
        }
        Flow { order, predecessors, position, dominator, subtree }
    }

    pub fn position(&self, block: Block) -> usize {
        self.position[block]
    }

    /// The entry block is its own immediate dominator.
    pub fn immediate_dominator(&self, block: Block) -> Block {
        self.order[self.dominator[self.position[block]]]
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, end) = self.subtree[self.position[above]];
        (start..end).contains(&self.subtree[self.position[below]].0)
    }

    /// Every reachable instruction, in an order that puts definitions before uses.
    pub fn insts<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Value> + 'a {
        function.insts_in(&self.order)
    }

    /// The block that defines each value. Constants have none.
    pub fn homes(&self, function: &Function) -> SecondaryMap<Value, Option<Block>> {
        let mut homes = SecondaryMap::new();
        for &block in &self.order {
            let data = &function.blocks[block];
            data.params.iter().chain(&data.insts).for_each(|&value| homes[value] = Some(block));
        }
        homes
    }

    /// The predecessors that a block dominates, which make it the header of a loop.
    pub fn latches(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors[block].iter().copied().filter(move |&from| self.dominates(block, from))
    }

    /// What each edge into `block` passes for its parameter number `index`.
    pub fn incoming<'a>(&'a self, function: &'a Function, block: Block, index: usize) -> impl Iterator<Item = Value> {
        let edges = self.predecessors[block].iter().flat_map(|&from| function.blocks[from].terminator.edges());
        edges.filter(move |edge| edge.target == block).map(move |edge| edge.args[index])
    }
}

fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut seen: SecondaryMap<Block, bool> = SecondaryMap::new();
    let mut order = Vec::new();
    let edges = |block: Block| function.blocks[block].terminator.edges().iter().rev();
    let mut path = vec![(Function::ENTRY, edges(Function::ENTRY))];
    while let Some((block, unvisited)) = path.last_mut() {
        if let Some(edge) = unvisited.find(|edge| !std::mem::replace(&mut seen[edge.target], true)) {
            path.push((edge.target, edges(edge.target)));
        } else {
            order.push(*block);
            path.pop();
        }
    }
    order.reverse();
    order
}
