//! Turns what an item saved when it exited into Java frames, making the objects that it had done without.

use rustc_hash::FxHashMap;

use super::code::Code;
use super::kernel::Kernel;
use super::marshal::Marshalled;
use crate::bytecode::{ClassId, FieldId, Kind, Number};
use crate::ir::{Exit, Frame, Held, Operand, Scalar, Snapshot};
use crate::jvm::{Env, JavaValue, Object, Symbols, Thrown};

pub struct Rebuilder<'a, 'e> {
    env: Env<'e>,
    pub symbols: &'a Symbols,
    marshalled: &'a Marshalled<'e>,
    suspensions: &'a [Snapshot],
}

/// Outermost first, with the values of their live slots.
pub type Frames<'e> = (Vec<Frame>, Vec<JavaValue<'e>>);

/// The objects made for one snapshot.
struct Made<'a, 'e> {
    snapshot: &'a Snapshot,
    words: &'a [u64],
    /// By identity where there is one, and otherwise by position.
    objects: FxHashMap<Result<u64, usize>, Object<'e>>,
    unfilled: Vec<(usize, Object<'e>)>,
}

impl<'a, 'e> Rebuilder<'a, 'e> {
    pub fn new(kernel: &'a Kernel, code: &'a Code, marshalled: &'a Marshalled<'e>) -> Self {
        let suspensions = &code.analyzed.function.suspensions;
        Rebuilder { env: marshalled.env(), symbols: &kernel.symbols, marshalled, suspensions }
    }

    pub fn frames(&self, exit: &Exit, state: &[u64]) -> Result<Frames<'e>, Thrown<'e>> {
        let (mut frames, mut values) = (exit.snapshot.frames.clone(), self.values(&exit.snapshot, state)?);
        if let (Some(depth), [.., stack, _], &[.., number, used]) =
            (exit.suspended_after, &exit.snapshot.operands[..], state)
        {
            let stack = self.marshalled.object(stack.zone, number)?.expect("a recursion has a stack");
            let (waiting, held) = self.suspended(&stack.longs(used as i32)?)?;
            let before: usize = frames[..depth].iter().map(|frame| frame.live.len()).sum();
            frames.splice(depth..depth, waiting);
            values.splice(before..before, held);
        }
        Ok((frames, values))
    }

    fn suspended(&self, mut stack: &[u64]) -> Result<Frames<'e>, Thrown<'e>> {
        let mut calls = Vec::new();
        while let Some((&number, rest)) = stack.split_last() {
            let snapshot = &self.suspensions[number as usize];
            let (below, words) = rest.split_at(rest.len() - snapshot.operands.len());
            calls.push((snapshot, words));
            stack = below;
        }
        let (mut frames, mut values) = Frames::default();
        for (snapshot, words) in calls.into_iter().rev() {
            frames.extend(snapshot.frames.iter().cloned());
            values.extend(self.values(snapshot, words)?.into_iter().map(JavaValue::into_global));
        }
        Ok((frames, values))
    }

    fn values(&self, snapshot: &Snapshot, words: &[u64]) -> Result<Vec<JavaValue<'e>>, Thrown<'e>> {
        let mut made = Made { snapshot, words, objects: FxHashMap::default(), unfilled: Vec::new() };
        let values = snapshot.slots.iter().map(|&held| self.value(&mut made, held)).collect::<Result<_, _>>()?;
        while let Some((position, object)) = made.unfilled.pop() {
            let removed = &snapshot.removed[position];
            for (index, &held) in removed.values.iter().enumerate() {
                let value = self.value(&mut made, held)?;
                match &removed.fields {
                    Some(fields) => self.symbols.write(&object, FieldId::from_u32(fields[index]), &value)?,
                    None => {
                        object.set_element(object.primitive_kind()?.unwrap_or(Kind::Reference), index as i32, &value)?
                    }
                }
            }
        }
        Ok(values)
    }

    fn value(&self, made: &mut Made<'_, 'e>, held: Held) -> Result<JavaValue<'e>, Thrown<'e>> {
        let position = match held {
            Held::Operand(operand) => return self.operand(made.snapshot.operands[operand], made.words[operand]),
            Held::Removed(position) => position,
        };
        let removed = &made.snapshot.removed[position];
        if made.words[removed.is_virtual] as u32 == 0 {
            return self.value(made, Held::Operand(removed.real));
        }
        let key = removed.identity.map(|identity| made.words[identity]).ok_or(position);
        if !made.objects.contains_key(&key) {
            let class = self.symbols.class(self.env, ClassId::from_u32(removed.class));
            let class = class.expect("the code that allocates a class keeps it loaded");
            let object = match removed.fields {
                Some(_) => self.env.allocate(&class),
                None => self.env.new_array(&class, &[removed.values.len() as i32]),
            }?;
            made.unfilled.push((position, object.clone()));
            made.objects.insert(key, object);
        }
        Ok((&made.objects[&key]).into())
    }

    fn operand(&self, Operand { scalar, zone }: Operand, bits: u64) -> Result<JavaValue<'e>, Thrown<'e>> {
        let kind = match scalar {
            Scalar::I32 => Kind::Int,
            Scalar::I64 => Kind::Long,
            Scalar::F32 => Kind::Float,
            Scalar::F64 => Kind::Double,
            Scalar::Ref => return self.marshalled.object(zone, bits).map(JavaValue::Reference),
            Scalar::Bool | Scalar::Ptr => unreachable!("a Java frame holds no {scalar:?}"),
        };
        Ok(JavaValue::Number(Number::from_bits(kind, bits)))
    }
}
