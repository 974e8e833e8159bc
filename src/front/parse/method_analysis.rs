//! Dataflow analyses of one method's bytecode, such as liveness, which the translator needs before it reads the method.

use fixedbitset::FixedBitSet;

use super::cfg::Graph;
use super::monitors::Blocks;
use crate::bytecode::{Code, Instruction, Method};

pub struct MethodAnalysis {
    /// The control-flow graph, without exception handlers.
    pub graph: Graph,
    /// What lies ahead of each instruction, itself included.
    pub ahead: Vec<Ahead>,
    pub blocks: Blocks,
    /// Why no frame of this method can be finished on the JVM, if that is so.
    pub obstacle: Option<&'static str>,
}

#[derive(Clone, PartialEq)]
pub struct Ahead {
    /// The locals that may be read before they are written, by a handler too. A frame that is inside a call needs
    /// those of the call, not those of the instruction after it.
    pub live: FixedBitSet,
    /// If false, every path throws. Only under `is_in_try` can the method still catch that and return.
    pub may_return: bool,
    /// Whether a handler covers the instruction, or might for all that is known.
    pub is_in_try: bool,
    /// False only if every path that returns, with nothing thrown, passes the instruction.
    pub is_conditional: bool,
}

/// The state of the backward dataflow analysis at one instruction.
#[derive(Clone, PartialEq)]
struct Future {
    live: FixedBitSet,
    returns: bool,
    returns_after_catching: bool,
}

impl MethodAnalysis {
    /// Returns `None` if the method is too large.
    pub fn of(method: &Method) -> Option<MethodAnalysis> {
        let code = method.code.as_ref()?;
        let graph = Graph::of(&code.instructions)?;
        let is_conditional = conditional(&code.instructions);
        let ahead = futures(code).into_iter().enumerate().map(|(pc, future)| {
            let is_in_try = code.has_unknown_handlers || code.handlers_at(pc).next().is_some();
            let may_return = future.returns || (future.returns_after_catching && !is_in_try);
            Ahead { live: future.live, may_return, is_in_try, is_conditional: is_conditional[pc] }
        });
        Some(MethodAnalysis {
            graph,
            ahead: ahead.collect(),
            blocks: Blocks::of(code),
            obstacle: method.obstacle_to_resuming(),
        })
    }
}

fn futures(code: &Code) -> Vec<Future> {
    let live = FixedBitSet::with_capacity(code.local_count);
    let nothing = Future { live, returns: false, returns_after_catching: false };
    let mut futures = vec![nothing.clone(); code.instructions.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (pc, instruction) in code.instructions.iter().enumerate().rev() {
            let mut here = nothing.clone();
            for next in instruction.successors(pc).into_iter().map(|next| &futures[next]) {
                here.live.union_with(&next.live);
                here.returns |= next.returns;
                here.returns_after_catching |= next.returns_after_catching;
            }
            match *instruction {
                Instruction::Store(_, local) => here.live.remove(local),
                Instruction::Load(_, local) | Instruction::Increment(local, _) => here.live.insert(local),
                Instruction::Return(_) | Instruction::Subroutine => here.returns = true,
                _ => {}
            }
            for handler in code.handlers_at(pc).map(|handler| &futures[handler.target]) {
                here.live.union_with(&handler.live);
                here.returns_after_catching |= handler.returns || handler.returns_after_catching;
            }
            changed |= here != futures[pc];
            futures[pc] = here;
        }
    }
    futures
}

/// Takes one path to a return. An instruction on it is unconditional unless a detour from before it rejoins after it.
fn conditional(code: &[Instruction]) -> Vec<bool> {
    let end = code.len();
    let successors = |pc: usize| match code.get(pc) {
        Some(Instruction::Return(_) | Instruction::Subroutine) => vec![end],
        other => other.map(|instruction| instruction.successors(pc)).unwrap_or_default(),
    };
    let (mut came_from, mut pending) = (vec![None; end + 1], vec![0]);
    while let Some(pc) = pending.pop() {
        for next in successors(pc) {
            if next != 0 && came_from[next].is_none() {
                came_from[next] = Some(pc);
                pending.push(next);
            }
        }
    }
    let mut path: Vec<usize> = std::iter::successors(came_from[end].map(|_| end), |&pc| came_from[pc]).collect();
    path.reverse();
    let mut step_of = vec![None; end + 1];
    path.iter().enumerate().for_each(|(step, &pc)| step_of[pc] = Some(step));

    let (mut is_conditional, mut seen, mut furthest) = (vec![true; end + 1], FixedBitSet::with_capacity(end + 1), 0);
    for (step, &pc) in path.iter().enumerate() {
        is_conditional[pc] = furthest > step;
        pending = successors(pc);
        while let Some(next) = pending.pop() {
            match step_of[next] {
                Some(rejoined) => furthest = furthest.max(rejoined),
                None if !seen.put(next) => pending.extend(successors(next)),
                None => {}
            }
        }
    }
    is_conditional
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bytecode::{Operands, Relation};

    #[test]
    fn a_branch_that_only_throws_leaves_the_other_unconditional() {
        use Instruction::{Goto, Nop, Return, Throw};
        let branch = |target| Instruction::If { operands: Operands::IntAndZero, relation: Relation::Eq, target };
        let code = [branch(2), Throw, Nop, branch(5), Nop, branch(8), Nop, Goto(5), Return(None)];
        assert_eq!(conditional(&code)[..9], [false, true, false, false, true, false, true, true, false]);
    }
}
