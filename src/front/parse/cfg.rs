//! A method's basic blocks, copied where needed so that every loop has one entry.
//!
//! Loops are found from a depth-first search, as in Havlak, "Nesting of Reducible and Irreducible Loops" (1997).

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytecode::Instruction;
use crate::front::MAX_INSTRUCTIONS;

/// Each copy of a loop costs a search of the whole graph.
const MAX_COPIES: usize = 256;

#[derive(Clone)]
pub struct Node {
    pub instructions: Range<usize>,
    /// In the order of [`Instruction::successors`] for the last instruction.
    pub successors: Vec<usize>,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    /// The reachable nodes in reverse postorder.
    pub order: Vec<usize>,
    /// For each loop header, the other nodes of its loop.
    pub loops: FxHashMap<usize, Vec<usize>>,
}

impl Graph {
    /// `None` if untangling the loops takes more copies than a kernel could hold.
    pub fn of(code: &[Instruction]) -> Option<Graph> {
        let mut nodes = basic_blocks(code);
        let mut size = code.len();
        for _ in 0..=MAX_COPIES {
            if size > MAX_INSTRUCTIONS {
                break;
            }
            let search = Search::of(&nodes);
            match search.loops() {
                Ok(loops) => return Some(Graph { nodes, order: search.order, loops }),
                Err((header, body)) => {
                    let size_of = |&node: &usize| nodes[node].instructions.len() + nodes[node].successors.len();
                    size += body.iter().map(size_of).sum::<usize>();
                    copy_for_side_entries(&mut nodes, header, &body);
                }
            }
        }
        None
    }
}

fn basic_blocks(code: &[Instruction]) -> Vec<Node> {
    let mut starts = vec![0, code.len()];
    for (pc, instruction) in code.iter().enumerate() {
        let successors = instruction.successors(pc);
        if successors != [pc + 1] || matches!(instruction, Instruction::Goto(_) | Instruction::Switch { .. }) {
            starts.extend(successors.into_iter().chain([pc + 1]));
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let node_at = |pc| starts.partition_point(|&start| start < pc);
    let node = |bounds: &[usize]| {
        let last = bounds[1] - 1;
        let successors = code[last].successors(last).into_iter().map(node_at).collect();
        Node { instructions: bounds[0]..bounds[1], successors }
    };
    starts.windows(2).map(node).collect()
}

/// Gives edges that enter `body` from outside the loop a copy of it, from which only the header leads back in.
fn copy_for_side_entries(nodes: &mut Vec<Node>, header: usize, body: &[usize]) {
    let copies: FxHashMap<usize, usize> = body.iter().copied().zip(nodes.len()..).collect();
    body.iter().for_each(|&node| nodes.push(nodes[node].clone()));
    for (index, node) in nodes.iter_mut().enumerate() {
        if index != header && !copies.contains_key(&index) {
            node.successors.iter_mut().for_each(|next| *next = copies.get(next).copied().unwrap_or(*next));
        }
    }
}

struct Search {
    order: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
    /// When each node was entered and left. Its descendants were entered in between.
    span: Vec<Range<usize>>,
}

impl Search {
    fn of(nodes: &[Node]) -> Search {
        let mut predecessors = vec![Vec::new(); nodes.len()];
        let mut span = vec![0..0; nodes.len()];
        let (mut order, mut clock) = (Vec::new(), 1);
        let mut path = vec![(0, nodes[0].successors.iter())];
        while let Some((node, unvisited)) = path.last_mut() {
            if let Some(&next) = unvisited.next() {
                predecessors[next].push(*node);
                if next != 0 && span[next].start == 0 {
                    span[next].start = clock;
                    clock += 1;
                    path.push((next, nodes[next].successors.iter()));
                }
            } else {
                span[*node].end = clock;
                order.push(*node);
                path.pop();
            }
        }
        order.reverse();
        Search { order, predecessors, span }
    }

    /// Every loop, or else the outermost one that has a second entry.
    fn loops(&self) -> Result<FxHashMap<usize, Vec<usize>>, (usize, Vec<usize>)> {
        let mut loops = FxHashMap::default();
        for &header in &self.order {
            let is_below = |node: &usize| self.span[header].contains(&self.span[*node].start);
            let mut pending: Vec<usize> = self.predecessors[header].iter().copied().filter(is_below).collect();
            if pending.is_empty() {
                continue;
            }
            let (mut seen, mut body, mut has_side_entry) = (FxHashSet::from_iter([header]), Vec::new(), false);
            while let Some(node) = pending.pop() {
                if !is_below(&node) {
                    has_side_entry = true;
                } else if seen.insert(node) {
                    body.push(node);
                    pending.extend(&self.predecessors[node]);
                }
            }
            if has_side_entry {
                return Err((header, body));
            }
            loops.insert(header, body);
        }
        Ok(loops)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bytecode::{Operands, Relation};

    fn branch(target: usize) -> Instruction {
        Instruction::If { operands: Operands::IntAndZero, relation: Relation::Eq, target }
    }

    #[test]
    fn a_loop_with_two_entries_is_peeled_into_one() {
        let graph = Graph::of(&[branch(2), Instruction::Nop, branch(1), Instruction::Return(None)]).unwrap();
        assert_eq!((graph.order.len(), graph.loops.len()), (5, 1));
    }

    #[test]
    fn a_hopeless_tangle_is_refused() {
        let cases: Vec<_> = (0..24).map(|target| (target as i32, target)).collect();
        assert!(Graph::of(&vec![Instruction::Switch { cases, default: 0 }; 24]).is_none());
    }
}
