//! Turns what an item saved when it deoptimised into Java frames, making the objects that it had done without.

use rustc_hash::FxHashMap;

use crate::bytecode::{ClassId, FieldId, Kind, Number};
use crate::ir::{Deopt, Frame, FrameState, Operand, Scalar, StateValue};
use crate::jvm::{Env, JavaValue, Object, Symbols, Thrown};
use crate::runtime::code::Code;
use crate::runtime::kernel::Kernel;
use crate::runtime::marshal::Marshalled;

pub struct Rebuilder<'a, 'e> {
    env: Env<'e>,
    pub symbols: &'a Symbols,
    marshalled: &'a Marshalled<'e>,
    suspensions: &'a [FrameState],
}

/// Outermost first, with the values of their live slots.
pub type Frames<'e> = (Vec<Frame>, Vec<JavaValue<'e>>);

/// The objects made for one snapshot.
struct Made<'a, 'e> {
    frame_state: &'a FrameState,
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

    pub fn frames(&self, deopt: &Deopt, state: &[u64]) -> Result<Frames<'e>, Thrown<'e>> {
        let (mut frames, mut values) = (deopt.frame_state.frames.clone(), self.values(&deopt.frame_state, state)?);
        if let (Some(depth), [.., stack, _], &[.., number, used]) =
            (deopt.suspended_after, &deopt.frame_state.operands[..], state)
        {
            let stack = self.marshalled.object(stack.zone, number)?.expect("a recursion has a stack");
            let (waiting, held) = self.suspended(&stack.longs(0..used as i32)?)?;
            let before: usize = frames[..depth].iter().map(|frame| frame.live.len()).sum();
            frames.splice(depth..depth, waiting);
            values.splice(before..before, held);
        }
        Ok((frames, values))
    }

    fn suspended(&self, mut stack: &[u64]) -> Result<Frames<'e>, Thrown<'e>> {
        let mut calls = Vec::new();
        while let Some((&number, rest)) = stack.split_last() {
            let frame_state = &self.suspensions[number as usize];
            let (below, words) = rest.split_at(rest.len() - frame_state.operands.len());
            calls.push((frame_state, words));
            stack = below;
        }
        let (mut frames, mut values) = Frames::default();
        for (frame_state, words) in calls.into_iter().rev() {
            frames.extend(frame_state.frames.iter().cloned());
            values.extend(self.values(frame_state, words)?.into_iter().map(JavaValue::into_global));
        }
        Ok((frames, values))
    }

    fn values(&self, frame_state: &FrameState, words: &[u64]) -> Result<Vec<JavaValue<'e>>, Thrown<'e>> {
        let mut made = Made { frame_state, words, objects: FxHashMap::default(), unfilled: Vec::new() };
        let values = frame_state.slots.iter().map(|&held| self.value(&mut made, held)).collect::<Result<_, _>>()?;
        while let Some((position, object)) = made.unfilled.pop() {
            let virtuals = &frame_state.virtuals[position];
            for (index, &held) in virtuals.values.iter().enumerate() {
                let value = self.value(&mut made, held)?;
                match &virtuals.fields {
                    Some(fields) => self.symbols.write(&object, FieldId::from_u32(fields[index]), &value)?,
                    None => {
                        object.set_element(object.primitive_kind()?.unwrap_or(Kind::Reference), index as i32, &value)?
                    }
                }
            }
        }
        Ok(values)
    }

    fn value(&self, made: &mut Made<'_, 'e>, held: StateValue) -> Result<JavaValue<'e>, Thrown<'e>> {
        let position = match held {
            StateValue::Operand(operand) => {
                return self.operand(made.frame_state.operands[operand], made.words[operand]);
            }
            StateValue::Virtual(position) => position,
        };
        let virtuals = &made.frame_state.virtuals[position];
        if made.words[virtuals.is_virtual] as u32 == 0 {
            return self.value(made, StateValue::Operand(virtuals.real));
        }
        let key = virtuals.identity.map(|identity| made.words[identity]).ok_or(position);
        if !made.objects.contains_key(&key) {
            let class = self.symbols.class(self.env, ClassId::from_u32(virtuals.class));
            let class = class.expect("the code that allocates a class keeps it loaded");
            let object = match virtuals.fields {
                Some(_) => self.env.allocate(&class),
                None => self.env.new_array(&class, &[virtuals.values.len() as i32]),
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
