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
    pinned: &'a [JavaValue<'e>],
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
        let (own, operands) = (&deopt.frame_state, &deopt.frame_state.operands);
        let (mut frames, mut values) = (own.frames.clone(), self.values(own, state, &[])?);
        let pinned = values.split_off(own.slots.len());
        let first = operands.len() - deopt.stack_operands();
        let [number, ref tops @ .., used] = state[first..operands.len()] else { return Ok((frames, values)) };
        let (words, shadows) = match &self.marshalled.on_heap {
            Some(on_heap) if operands[first].scalar == Scalar::Ptr => {
                on_heap.longs(number as u32, used as u32 as usize)
            }
            _ => {
                let stack = self.marshalled.object(operands[first].zone, number)?.expect("a recursion has a stack");
                (stack.longs(0..used as i32)?, Vec::new())
            }
        };
        let bounds = Vec::from_iter([&0].into_iter().chain(tops).chain([&used]).map(|&it| it as u32 as usize));
        for (&depth, bounds) in deopt.suspended_after.iter().zip(bounds.windows(2)).rev() {
            let (waiting, held) = self.suspended(&words[..bounds[1]], bounds[0], &shadows, &pinned)?;
            let before: usize = frames[..depth].iter().map(|frame| frame.live.len()).sum();
            frames.splice(depth..depth, waiting);
            values.splice(before..before, held);
        }
        Ok((frames, values))
    }

    /// The calls from `bottom` up. A reference to an object that is used in place is the shadow of its word.
    fn suspended(
        &self,
        mut stack: &[u64],
        bottom: usize,
        shadows: &[u32],
        pinned: &[JavaValue<'e>],
    ) -> Result<Frames<'e>, Thrown<'e>> {
        let mut calls = Vec::new();
        while let Some((&number, rest)) = stack.split_last().filter(|_| stack.len() > bottom) {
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
            values.extend(self.values(frame_state, &words, pinned)?.into_iter().map(JavaValue::into_global));
        }
        Ok((frames, values))
    }

    /// Those of the slots, and then those that the frame state pins.
    fn values(
        &self,
        frame_state: &FrameState,
        words: &[u64],
        pinned: &[JavaValue<'e>],
    ) -> Result<Vec<JavaValue<'e>>, Thrown<'e>> {
        let mut made = Made { frame_state, words, pinned, objects: FxHashMap::default(), unfilled: Vec::new() };
        let held = frame_state.slots.iter().chain(&frame_state.pinned);
        let values = held.map(|&held| self.value(&mut made, held)).collect::<Result<_, _>>()?;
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
            StateValue::Pinned(pin) => return Ok(made.pinned[pin].clone()),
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
