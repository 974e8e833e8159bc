//! Finds a method's `synchronized` blocks.

use fixedbitset::FixedBitSet;

use crate::bytecode::{Code, Instruction};

#[derive(Default)]
pub struct Blocks {
    /// The instructions before which the method holds a lock.
    pub within: FixedBitSet,
    /// For each instruction that takes or gives up a lock, the local that holds the object all the while.
    pub locals: Vec<(usize, usize)>,
}

impl Blocks {
    /// There are none unless they nest, as those of every compiler do.
    pub fn of(code: &Code) -> Blocks {
        let has_any = code.instructions.iter().any(|it| matches!(it, Instruction::Monitor { .. }));
        has_any.then(|| Self::nested(&code.instructions)).flatten().unwrap_or_default()
    }

    fn nested(code: &[Instruction]) -> Option<Blocks> {
        let (mut blocks, mut seen, mut pending) = (Blocks::default(), vec![None; code.len()], vec![(0, Vec::new())]);
        while let Some((pc, mut held)) = pending.pop() {
            match seen[pc].replace(held.clone()) {
                Some(earlier) if earlier == held => continue,
                Some(_) => return None,
                None if held.is_empty() => {}
                None => blocks.within.grow_and_insert(pc),
            }
            match code[..=pc] {
                [
                    ..,
                    Instruction::Store(_, local) | Instruction::Load(_, local),
                    Instruction::Monitor { enters: true },
                ] => {
                    held.push(local);
                    blocks.locals.push((pc, local));
                }
                [.., Instruction::Monitor { enters: true }] => return None,
                [.., Instruction::Monitor { enters: false }] => blocks.locals.push((pc, held.pop()?)),
                [.., Instruction::Store(_, local)] if held.contains(&local) => return None,
                [.., Instruction::Return(_)] if !held.is_empty() => return None,
                _ => {}
            }
            pending.extend(code[pc].successors(pc).into_iter().map(|next| (next, held.clone())));
        }
        Some(blocks)
    }
}
