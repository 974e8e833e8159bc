//! Checks a function's structure and types. A failure here is a bug in Sunda, never in the user's code.

use cranelift_entity::SecondaryMap;

use super::Scalar::{Bool, F64, I32, I64, Ptr, Ref};
use super::{
    Binary, Condition, Element, Flow, Function, HeapOp, Layout, Level, ObjectOp, Op, Scalar, Terminator, Type, Unary,
    Update, Value,
};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

/// Proof that a function passed [`verify`].
#[non_exhaustive]
pub struct Verified<'f> {
    pub function: &'f Function,
    pub flow: Flow,
}

pub fn verify(function: &Function, level: Level) -> Result<Verified<'_>, Invalid> {
    let flow = Flow::of(function);
    let homes = flow.homes(function);
    let mut defined: SecondaryMap<Value, bool> = SecondaryMap::new();
    for &block in &flow.order {
        let data = &function.blocks[block];
        let fail = |problem: String| Err(Invalid(format!("in block {}, {problem}", flow.position(block))));
        let is_available = |defined: &SecondaryMap<Value, bool>, value: Value| {
            function.bits_of(value).is_some()
                || (defined[value] && homes[value].is_some_and(|home| flow.dominates(home, block)))
        };
        data.params.iter().for_each(|&param| defined[param] = true);
        for &value in &data.insts {
            let inst = &function.values[value];
            if !inst.args.iter().all(|&arg| is_available(&defined, arg)) {
                return fail(format!("{inst:?} uses a value whose definition does not dominate it"));
            }
            if inst.op.level().is_some_and(|needed| !level.admits(needed)) {
                return fail(format!("{inst:?} does not belong at the {level:?} level"));
            }
            if !is_well_typed(function, value, level) {
                let types: Vec<_> = inst.args.iter().map(|&arg| function.ty(arg).to_string()).collect();
                return fail(format!("{:?} cannot give {} from {types:?}", inst.op, inst.ty));
            }
            defined[value] = inst.op.has_result();
        }
        if !data.terminator.uses().all(|value| is_available(&defined, value)) {
            return fail("the terminator uses a value whose definition does not dominate it".into());
        }
        if matches!(data.terminator, Terminator::Branch(condition, _) if function.ty(condition) != Bool.into()) {
            return fail("a branch tests something other than one condition".into());
        }
        for edge in data.terminator.edges() {
            let types = |values: &[Value]| values.iter().map(|&value| function.ty(value)).collect::<Vec<_>>();
            if types(&edge.args) != types(&function.blocks[edge.target].params) {
                return fail("an edge's arguments do not match its target's parameters".into());
            }
            if flow.position(edge.target) <= flow.position(block) && !flow.dominates(edge.target, block) {
                return fail("a loop has a second entry".into());
            }
        }
    }
    Ok(Verified { function, flow })
}

fn is_well_typed(function: &Function, value: Value, level: Level) -> bool {
    let inst = &function.values[value];
    let (ty, scalar) = (inst.ty, inst.ty.scalar);
    let args: Vec<Type> = inst.args.iter().map(|&arg| function.ty(arg)).collect();
    let are = |expected: &[Scalar]| args.iter().copied().eq(expected.iter().map(|&scalar| Type::from(scalar)));
    let is_number = |scalar: Scalar| scalar.is_float() || scalar.is_integer();
    let mask = Type::vector(Bool);
    let is_access = |pointer: Type, index: Type, value: Type, layout, rest: &[Type]| {
        pointer.scalar == Ptr
            && index.scalar.is_integer()
            && match layout {
                Layout::Indexed => {
                    let is_maskable = value.is_vector && rest == [mask];
                    value.is_vector == (pointer.is_vector || index.is_vector) && (rest.is_empty() || is_maskable)
                }
                Layout::Strided(stride) => {
                    let is_maskable = stride == 1 && rest == [mask];
                    value.is_vector && !pointer.is_vector && !index.is_vector && (rest.is_empty() || is_maskable)
                }
            }
    };
    let are_pieces = |element: Element, vector: Type, pieces: &[Type]| {
        let counts = [function.lanes * vector.scalar.bits() / 128, 2];
        vector == Type::vector(element.scalar())
            && counts.iter().any(|&count| pieces == vec![Ptr.into(); count as usize])
    };
    let is_update = |place: &[Scalar], element: Element, update: Update| {
        let values = &[scalar; 2][..if update == Update::CompareExchange { 2 } else { 1 }];
        let is_known = scalar.is_integer() || (scalar == Ref && update.combiner().is_none());
        is_known && !ty.is_vector && element == Element::holding(scalar) && are(&[place, values].concat())
    };
    match (inst.op, &args[..]) {
        (Op::Unary(op), &[a]) if a == ty => match op {
            Unary::Not => scalar == Bool,
            Unary::Abs => is_number(scalar),
            Unary::BitCount | Unary::LeadingZeros | Unary::TrailingZeros => scalar.is_integer(),
            Unary::Neg | Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint => scalar.is_float(),
        },
        (Op::Binary(op), &[a, b]) if a == ty && b == ty => match op {
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Div => is_number(scalar),
            Binary::Min | Binary::Max => scalar.is_integer() || (scalar.is_float() && level != Level::Machine),
            Binary::And | Binary::Or | Binary::Xor => scalar.is_integer() || scalar == Bool,
            Binary::Shl | Binary::Shr | Binary::Ushr | Binary::UnsignedMin => scalar.is_integer(),
        },
        (Op::Compare(condition), &[a, b]) if a == b && ty == a.with(Bool) => match condition {
            Condition::Eq => is_number(a.scalar) || matches!(a.scalar, Ref | Ptr),
            Condition::Lt => is_number(a.scalar),
            Condition::Le | Condition::Unordered => a.scalar.is_float(),
            Condition::Below => a.scalar.is_integer(),
        },
        (Op::Select, &[choice, a, b]) => a == ty && b == ty && (choice == Bool.into() || choice == ty.with(Bool)),
        (Op::Fma, _) => scalar.is_float() && args == [ty; 3],
        (Op::Convert, &[a]) => a.with(scalar) == ty && a != ty && is_number(a.scalar) && is_number(scalar),
        (Op::Bitcast, &[a]) => a.with(scalar) == ty && a.scalar.bits() == scalar.bits(),
        (Op::FromHalf, &[a]) => scalar == Scalar::F32 && a == ty.with(I32),
        (Op::ToHalf, &[a]) => scalar == I32 && a == ty.with(Scalar::F32),
        (Op::Undefined, []) => !matches!(scalar, Ref | Ptr),
        (Op::Item | Op::FirstItem, []) => ty == I32.into(),
        (Op::Input(_) | Op::Argument(_), []) => !ty.is_vector,
        (Op::ThreeWay { .. }, &[a, b]) => a == b && is_number(a.scalar) && ty == a.with(I32),
        (op @ (Op::Length | Op::Data), &[a]) => {
            let result = if op == Op::Length { I32 } else { Ptr };
            let is_array = a.scalar == Ref || (op, a.scalar) == (Op::Length, Ptr);
            is_array && ty == a.with(result) && (!ty.is_vector || level == Level::Mixed)
        }
        (Op::Heap(HeapOp::Narrow(_)), &[a]) => a == ty && matches!(scalar, Ref | Ptr),
        (Op::Heap(HeapOp::Address), &[a]) => scalar == Ptr && a == ty.with(Ref),
        (Op::Heap(HeapOp::Elements(_)), _) => scalar == Ptr && args == [ty, ty.with(I32)],
        (Op::Heap(HeapOp::Decode), &[a]) => a.scalar.is_integer() && ty == a.with(Ptr),
        (Op::Heap(HeapOp::Share), &[a]) => scalar == Ptr && a == ty.with(I32),
        (Op::Heap(HeapOp::Shadow), &[a]) => scalar == Ptr && a == ty,
        (Op::Load { element, .. }, _) => are(&[Ptr, I32, I32]) && ty == element.scalar().into(),
        (Op::Store(element), _) => are(&[Ptr, I32, I32, element.scalar()]),
        (Op::Atomic { element, update, .. }, _) => is_update(&[Ptr, I32, I32], element, update),
        (Op::Modify { element, update, .. }, _) => is_update(&[Ptr, I32], element, update),
        (Op::Reduce(Binary::Add | Binary::Min | Binary::Max), &[a]) => {
            scalar.is_integer() && !ty.is_vector && a == Type::vector(scalar)
        }
        (Op::Guard(deopt), [condition, state @ ..]) => {
            let expected = function.deopts[deopt].frame_state.operands.iter().map(|operand| Type::from(operand.scalar));
            *condition == Bool.into() && state.iter().copied().eq(expected)
        }
        (
            Op::Object(ObjectOp::Access(..) | ObjectOp::ClassOf(_) | ObjectOp::HashOf | ObjectOp::Pack(_)),
            [object, ..],
        ) => *object == Ref.into(),
        (Op::Object(ObjectOp::New(_) | ObjectOp::NewArray(..) | ObjectOp::Unpack(_)), _) => ty == Ref.into(),
        (Op::Object(ObjectOp::Release), [watermark, ..]) => ty == Bool.into() && *watermark == I32.into(),
        (Op::Object(ObjectOp::Budget(_) | ObjectOp::Watermark { .. }), []) => ty == I32.into(),
        (Op::Object(ObjectOp::MayPublish), []) => ty == Bool.into(),
        (Op::Object(ObjectOp::Draw), _) => ty == I64.into(),
        (Op::Unzip { span, unit, .. }, _) => {
            ty.is_vector && args == [ty; 2] && function.lanes.is_multiple_of(span) && span.is_multiple_of(2 * unit)
        }
        (Op::Lane(_), &[a]) => a == Type::vector(scalar) && !ty.is_vector,
        (Op::Native(op), _) => !ty.is_vector && op.takes(&args, ty, level),
        (Op::Dot { .. }, _) => ty == Type::vector(I32) && are(&[Ptr, I64, Ptr, I64]),
        (Op::Prefetch(1 | 2), _) => are(&[Ptr]),
        (Op::Poll | Op::Fence { .. }, []) => true,
        (Op::Operand(0 | 1), _) => are(&[I32]) && is_number(scalar),
        (Op::HasTeam, []) => ty == Bool.into(),
        (Op::Leaf(0 | 1), &[a]) => a == ty && is_number(scalar),
        (Op::HasTotal, _) => are(&[I32]) && ty == Bool.into(),
        (Op::Fold, &[value, ..]) | (Op::Shuffle(_) | Op::FromWarps, &[value]) => value == ty && is_number(scalar),
        (Op::Call, [callee, ..]) => *callee == Ptr.into() && ty == I64.into(),
        (Op::Apply(_), [_, _] | [_, _, _]) | (Op::CallRoutine(_), [_] | [_, _]) => {
            ty == F64.into() && args.iter().all(|&arg| arg == ty)
        }
        (Op::Get(variable), []) => ty == function.variables[variable],
        (Op::Set(variable), &[a]) => a == function.variables[variable],
        (Op::Splat, _) => are(&[scalar]) && ty.is_vector,
        (Op::Iota, []) => ty == Type::vector(I32),
        (Op::Any, &[a]) => a == mask && ty == Bool.into(),
        (Op::MaskToBits, &[a]) => a == mask && ty == I64.into(),
        (Op::BitsToMask, _) => are(&[I64]) && ty == mask,
        (Op::Offset(_), _) => scalar == Ptr && (args == [ty, I32.into()] || args == [ty, I64.into()]),
        (Op::Transpose(_), [_, rows @ ..]) => rows.len().is_power_of_two() && are(&vec![Ptr; args.len()]),
        (Op::ReadPieces(element), pieces) => are_pieces(element, ty, pieces),
        (Op::WritePieces(element), [vector, pieces @ ..]) => are_pieces(element, *vector, pieces),
        (Op::Weave(element), [pointer, vectors @ ..]) => {
            *pointer == Ptr.into() && vectors.iter().all(|&each| each == Type::vector(element.scalar()))
        }
        (Op::Read(element, _, layout), [pointer, index, rest @ ..]) => {
            scalar == element.scalar() && is_access(*pointer, *index, ty, layout, rest)
        }
        (Op::Write(element, _, layout), [pointer, index, stored, rest @ ..]) => {
            let is_spellable = !stored.is_vector || matches!(layout, Layout::Strided(1 | -1)) || !rest.is_empty();
            is_spellable && stored.scalar == element.scalar() && is_access(*pointer, *index, *stored, layout, rest)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Builder;

    fn problem(build: impl FnOnce(&mut Builder, Value)) -> String {
        let mut function = Function::new(1);
        let mut builder = Builder::new(&mut function, Function::ENTRY);
        let item = builder.push(Op::Item, I32, &[]);
        build(&mut builder, item);
        verify(&function, Level::Java).err().map(|invalid| invalid.to_string()).unwrap_or_default()
    }

    #[test]
    fn mixed_types_are_refused() {
        let message = problem(|builder, item| {
            let wide = builder.convert(I64, item);
            builder.binary(Binary::Add, item, wide);
        });
        assert_eq!(message, r#"in block 0, Binary(Add) cannot give i32 from ["i32", "i64"]"#);
    }

    #[test]
    fn a_use_outside_the_defining_arm_is_refused() {
        let message = problem(|builder, item| {
            let (arm, join, condition) = (builder.new_block(), builder.new_block(), builder.is_nonzero(item));
            builder.branch(condition, arm, join);
            builder.block = arm;
            let square = builder.binary(Binary::Mul, item, item);
            builder.enter(join);
            builder.unary(Unary::Abs, square);
        });
        assert!(message.ends_with("does not dominate it"), "{message}");
    }

    #[test]
    fn a_loop_with_two_entries_is_refused() {
        let message = problem(|builder, item| {
            let (a, b, condition) = (builder.new_block(), builder.new_block(), builder.is_nonzero(item));
            builder.branch(condition, a, b);
            builder.block = a;
            builder.enter(b);
            builder.enter(a);
        });
        assert!(message.ends_with("a loop has a second entry"), "{message}");
    }

    #[test]
    fn machine_operations_are_refused_before_lowering() {
        let message = problem(|builder, item| _ = builder.splat(item));
        assert!(message.ends_with("does not belong at the Java level"), "{message}");
    }
}
