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
            let (words, shadows) = match &self.marshalled.on_heap {
                Some(on_heap) if stack.scalar == Scalar::Ptr => on_heap.longs(number as u32, used as u32 as usize),
                _ => {
                    let stack = self.marshalled.object(stack.zone, number)?.expect("a recursion has a stack");
                    (stack.longs(0..used as i32)?, Vec::new())
                }
            };
            let (waiting, held) = self.suspended(&words, &shadows)?;
            let before: usize = frames[..depth].iter().map(|frame| frame.live.len()).sum();
            frames.splice(depth..depth, waiting);
            values.splice(before..before, held);
        }
        Ok((frames, values))
    }

    /// A reference to an object that is used in place is the shadow of its word.
    fn suspended(&self, mut stack: &[u64], shadows: &[u32]) -> Result<Frames<'e>, Thrown<'e>> {
        let mut calls = Vec::new();
        while let Some((&number, rest)) = stack.split_last() {
            let frame_state = &self.suspensions[number as usize];
            let (below, words) = rest.split_at(rest.len() - frame_state.operands.len());
            let word = |(at, (operand, &word)): (usize, (&Operand, &u64))| {
                if operand.scalar == Scalar::Ptr { shadows[at].into() } else { word }
            };
            calls.push((
                frame_state,
                Vec::from_iter((below.len()..).zip(frame_state.operands.iter().zip(words)).map(word)),
            ));
            stack = below;
        }
        let (mut frames, mut values) = Frames::default();
        for (frame_state, words) in calls.into_iter().rev() {
            frames.extend(frame_state.frames.iter().cloned());
            values.extend(self.values(frame_state, &words)?.into_iter().map(JavaValue::into_global));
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

    fn operand(&self, operand: Operand, bits: u64) -> Result<JavaValue<'e>, Thrown<'e>> {
        let kind = match operand.scalar {
            Scalar::I32 => Kind::Int,
            Scalar::I64 => Kind::Long,
            Scalar::F32 => Kind::Float,
            Scalar::F64 => Kind::Double,
            Scalar::Ref | Scalar::Ptr => return self.marshalled.operand(operand, bits).map(JavaValue::Reference),
            Scalar::Bool => unreachable!("a Java frame holds no condition"),
        };
        Ok(JavaValue::Number(Number::from_bits(kind, bits)))
    }
}
