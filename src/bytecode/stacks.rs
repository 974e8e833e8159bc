//! What the operand stack holds before each instruction.

use super::Kind::{Int, Reference};
use super::{Code, Constant, Dispatch, Instruction, Kind, Malformed, Operands, Signature};

/// `None` is the upper half of a long or a double, or a slot on which paths disagree.
pub type Stack = Vec<Option<Kind>>;

impl Instruction {
    /// What it pops, deepest first, and what it pushes. A shuffle's operands have no fixed kinds, and are left out.
    pub(super) fn effect(&self) -> Result<Signature, Malformed> {
        let holder = |is_static: bool| (!is_static).then_some(Reference).into_iter();
        let (parameters, result): (Vec<Kind>, _) = match self {
            Self::Nop | Self::Increment(..) | Self::Shuffle(_) | Self::Goto(_) | Self::Subroutine => (vec![], None),
            Self::Null | Self::String(_) | Self::Class(_) | Self::New(_) => (vec![], Some(Reference)),
            Self::Number(number) => (vec![], Some(number.kind())),
            Self::Constant(constant) => match &**constant {
                Constant::Dynamic(dynamic) => (vec![], Some(Kind::of(&dynamic.descriptor)?)),
                _ => (vec![], Some(Reference)),
            },
            Self::Load(kind, _) => (vec![], Some(*kind)),
            Self::Store(kind, _) => (vec![*kind], None),
            Self::Arithmetic(kind, op) => (vec![*kind, if op.is_shift() { Int } else { *kind }], Some(*kind)),
            Self::Negate(kind) => (vec![*kind], Some(*kind)),
            Self::Convert { from, to } => (vec![*from], Some(*to)),
            Self::Compare { kind, .. } => (vec![*kind; 2], Some(Int)),
            Self::If { operands: Operands::IntAndZero, .. } | Self::Switch { .. } => (vec![Int], None),
            Self::If { operands: Operands::Ints, .. } => (vec![Int; 2], None),
            Self::If { operands: Operands::References, .. } => (vec![Reference; 2], None),
            Self::If { operands: Operands::ReferenceAndNull, .. } | Self::Throw | Self::Monitor { .. } => {
                (vec![Reference], None)
            }
            Self::Return(kind) => (Vec::from_iter(*kind), None),
            Self::ArrayLoad(kind) => (vec![Reference, Int], Some(*kind)),
            Self::ArrayStore(kind) => (vec![Reference, Int, *kind], None),
            Self::ArrayLength | Self::InstanceOf(_) => (vec![Reference], Some(Int)),
            Self::CheckCast(_) => (vec![Reference], Some(Reference)),
            Self::NewArray { dimensions, .. } => (vec![Int; *dimensions], Some(Reference)),
            Self::GetField { field, is_static } => (holder(*is_static).collect(), Some(Kind::of(&field.descriptor)?)),
            Self::PutField { field, is_static } => {
                (holder(*is_static).chain([Kind::of(&field.descriptor)?]).collect(), None)
            }
            Self::Invoke(dispatch, method) => {
                let Signature { parameters, result } = Signature::parse(&method.descriptor)?;
                (holder(*dispatch == Dispatch::Static).chain(parameters).collect(), result)
            }
            Self::InvokeDynamic(site) => Signature::parse(&site.descriptor).map(|it| (it.parameters, it.result))?,
        };
        Ok(Signature { parameters: parameters.into_iter().map(on_stack).collect(), result: result.map(on_stack) })
    }
}

/// The kind that a value has on the stack, where the types narrower than `int` are ints.
pub fn on_stack(kind: Kind) -> Kind {
    if matches!(kind, Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short) { Int } else { kind }
}

pub fn push(stack: &mut Stack, kind: Kind) {
    stack.push(Some(kind));
    stack.extend(kind.is_wide().then_some(None));
}

/// For each instruction its stack, or `None` if it cannot be reached from any of the `starts`.
pub fn stacks(code: &Code, starts: Vec<(usize, Stack)>) -> Result<Vec<Option<Stack>>, Malformed> {
    let (mut stacks, mut pending) = (vec![None::<Stack>; code.instructions.len()], starts);
    while let Some((pc, mut stack)) = pending.pop() {
        if let Some(known) = &stacks[pc] {
            stack = known.iter().zip(stack).map(|(&known, new)| known.filter(|_| known == new)).collect();
            if stack == *known {
                continue;
            }
        }
        stacks[pc] = Some(stack.clone());
        let instruction = &code.instructions[pc];
        let effect = instruction.effect()?;
        stack.truncate(stack.len() - effect.slots());
        effect.result.into_iter().for_each(|kind| push(&mut stack, kind));
        if let Instruction::Shuffle(shuffle) = instruction {
            shuffle.apply(&mut stack);
        }
        pending.extend(instruction.successors(pc).into_iter().map(|next| (next, stack.clone())));
        pending.extend(code.handlers_at(pc).map(|handler| (handler.target, vec![Some(Reference)])));
    }
    Ok(stacks)
}
