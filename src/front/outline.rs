//! What the translator knows of a method before it reads it.

use fixedbitset::FixedBitSet;

use super::graph::Graph;
use crate::bytecode::{Code, Instruction};

pub struct Outline {
    pub graph: Graph,
    /// What lies ahead of each instruction, itself included.
    pub ahead: Vec<Ahead>,
    /// JVMTI gives no exception tables. Handlers show as code that no jump reaches.
    pub has_handlers: bool,
}

#[derive(Clone, PartialEq)]
pub struct Ahead {
    /// The locals that may be read before they are written.
    pub live: FixedBitSet,
    pub may_return: bool,
    pub may_loop: bool,
    pub needs_java_frame: bool,
}

impl Outline {
    /// `None` if the method is too large.
    pub fn of(code: &Code) -> Option<Outline> {
        let graph = Graph::of(&code.instructions)?;
        let nothing = Ahead {
            live: FixedBitSet::with_capacity(code.local_count),
            may_return: false,
            may_loop: false,
            needs_java_frame: false,
        };
        let mut ahead = vec![nothing.clone(); code.instructions.len()];
        let backwards = || graph.order.iter().rev().flat_map(|&node| graph.nodes[node].instructions.clone().rev());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for pc in backwards() {
                let instruction = &code.instructions[pc];
                let mut here = nothing.clone();
                for next in instruction.successors(pc) {
                    here.live.union_with(&ahead[next].live);
                    here.may_return |= ahead[next].may_return;
                    here.may_loop |= ahead[next].may_loop || next <= pc;
                    here.needs_java_frame |= ahead[next].needs_java_frame;
                }
                match *instruction {
                    Instruction::Store(_, local) => here.live.remove(local),
                    Instruction::Load(_, local) | Instruction::Increment(local, _) => here.live.insert(local),
                    Instruction::Return(_) | Instruction::Subroutine => here.may_return = true,
                    _ => {}
                }
                here.needs_java_frame |= instruction.needs_java_frame();
                changed |= here != ahead[pc];
                ahead[pc] = here;
            }
        }
        let mut reached = FixedBitSet::with_capacity(code.instructions.len());
        reached.extend(backwards());
        Some(Outline { has_handlers: !reached.is_full(), graph, ahead })
    }
}
