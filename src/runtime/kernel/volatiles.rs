//! Copying in, for a kernel that reads volatile or atomic values. Its items must see what a Java thread could:
//! all those values as they were at one moment, and every other value as it was no earlier.
//!
//! Where the volatile values lie is known only once everything has been read. So the launch reads everything in
//! *passes*. Each notes the volatile values that it finds, and gives the kernel those that the pass before it noted,
//! which are thus older than all the rest. A pass will do if it met the same places, and their values had not changed.
//! One place may keep changing, once the others have stood still for a whole pass before its value was noted and a
//! whole pass after.

use super::Kernel;
use crate::abi::heap::{Access, Schema, Supply, WriteBack, ZoneId};
use crate::bytecode::FieldId;
use crate::front::{Assumptions, Source};
use crate::jvm::{Body, Env, JavaValue, Object, Walker};
use crate::runtime::marshal::{Marshalled, Unfit};

/// After so many passes in a row that would not do, the JVM takes over.
const MAX_PASSES: u32 = 32;

/// Where a kernel finds volatile values.
#[derive(Default)]
pub struct Volatiles {
    /// In ascending order.
    inputs: Vec<usize>,
    /// Positions among the schema's supplies.
    supplies: Vec<i32>,
}

/// What the last pass found for a volatile input.
struct Noted<'e> {
    holder: Option<Object<'e>>,
    value: JavaValue<'e>,
}

/// The places at which a pass found other values than the last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Changed {
    Nothing,
    One(i32),
    /// Or the places themselves are not the same.
    Several,
}

impl Changed {
    /// As in `VolatileLog.java`.
    fn from_code(code: i32) -> Changed {
        match code {
            -1 => Changed::Nothing,
            0.. => Changed::One(code),
            _ => Changed::Several,
        }
    }
}

impl Volatiles {
    pub fn of(assumptions: &Assumptions, is_needed: &[bool], schema: &Schema) -> Volatiles {
        let Assumptions { inputs, volatile_fields, atomic_arrays, .. } = assumptions;
        let field_of = |input: usize| match inputs.get(input)?.source {
            Source::Field { field, .. } | Source::Static(field) => Some(field),
            _ => None,
        };
        let roots = schema.roots.iter().filter_map(|(&input, &zone)| Some((field_of(input as usize)?, zone)));
        let fields = schema.zones.iter().flat_map(|zone| &zone.fields);
        let targets = fields.filter_map(|(&field, access)| Some((FieldId::from_u32(field), access.target?)));
        let atomic_zones: Vec<ZoneId> =
            roots.chain(targets).filter(|(field, _)| atomic_arrays.contains(field)).map(|(_, zone)| zone).collect();
        // An update whose result is used is a read too.
        let is_seen = |access: Option<&Access>, is_volatile: bool| {
            access.is_some_and(|it| it.is_read && (is_volatile || it.write_back == Some(WriteBack::CompareAndSet)))
        };
        let is_volatile = |supply: Supply| match supply {
            Supply::Field(zone, _) | Supply::Backing(zone, _) if schema.zones[zone].is_private => false,
            Supply::Field(zone, field) => {
                is_seen(schema.zones[zone].fields.get(&field), volatile_fields.contains(&FieldId::from_u32(field)))
            }
            Supply::Backing(zone, element) => {
                is_seen(schema.zones[zone].elements.get(&element), atomic_zones.contains(&zone))
            }
            _ => false,
        };
        let is_volatile_input =
            |&input: &usize| is_needed[input] && field_of(input).is_some_and(|it| volatile_fields.contains(&it));
        Volatiles {
            inputs: (0..inputs.len()).filter(is_volatile_input).collect(),
            supplies: (0..).zip(schema.supplies.values()).filter(|it| is_volatile(*it.1)).map(|it| it.0).collect(),
        }
    }

    /// Calls `marshal`, with the walker's log if one is needed, until its copy will do. `inputs` have just been read,
    /// and `passes` counts those that would not do.
    ///
    /// Returns `None` if the inputs come to need another kernel.
    pub fn marshal<'e>(
        env: Env<'e>,
        body: &Body<'e>,
        kernel: &Kernel,
        inputs: Vec<JavaValue<'e>>,
        passes: &mut u32,
        marshal: impl Fn(Vec<JavaValue<'e>>, Option<&Object<'e>>) -> Result<Marshalled<'e>, Unfit<'e>>,
    ) -> Result<Option<Marshalled<'e>>, Unfit<'e>> {
        let this = &kernel.volatiles;
        if this.inputs.is_empty() && this.supplies.is_empty() {
            return marshal(inputs, None).map(Some);
        }
        let note =
            |&input: &usize| Noted { holder: kernel.holder(input, &inputs).cloned(), value: inputs[input].clone() };
        let mut noted: Vec<Noted> = this.inputs.iter().map(note).collect();
        // If the objects hold nothing volatile, only the last pass need walk them.
        let log = (!this.supplies.is_empty()).then(|| Walker::new_log(env, &this.supplies)).transpose()?;
        if let Some(log) = &log {
            marshal(inputs, Some(log))?;
            Walker::end_pass(log)?;
        }
        let mut before = [Changed::Several; 2];
        while *passes < MAX_PASSES {
            *passes += 1;
            let Some((inputs, in_inputs)) = this.read_again(env, body, kernel, &mut noted) else { return Ok(None) };
            let (copy, in_objects) = match &log {
                Some(log) => (Some(marshal(inputs.clone(), Some(log))?), Changed::from_code(Walker::end_pass(log)?)),
                None => (None, Changed::Nothing),
            };
            let now = [in_inputs, in_objects];
            if will_do(before, now) {
                *passes = 0;
                return copy.map_or_else(|| marshal(inputs, None), Ok).map(Some);
            }
            before = now;
        }
        *passes = 0;
        Err(Unfit::TooLarge("another thread changes its volatile values faster than they can be copied".into()))
    }

    /// Reads the inputs, but exchanges the volatile ones with those that were noted.
    fn read_again<'e>(
        &self,
        env: Env<'e>,
        body: &Body<'e>,
        kernel: &Kernel,
        noted: &mut [Noted<'e>],
    ) -> Option<(Vec<JavaValue<'e>>, Changed)> {
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        let mut changed = Changed::Nothing;
        let inputs = kernel.inputs_with(env, body, |input, earlier, value| {
            let Ok(position) = self.inputs.binary_search(&input) else { return value };
            let holder = kernel.holder(input, earlier);
            let old = std::mem::replace(&mut noted[position], Noted { holder: holder.cloned(), value: value.clone() });
            if !are_same(old.holder.as_ref(), holder) {
                changed = Changed::Several;
                return value;
            }
            let is_same = match (&old.value, &value) {
                (JavaValue::Number(old), JavaValue::Number(new)) => old.bits() == new.bits(),
                (old, new) => are_same(old.object(), new.object()),
            };
            if !is_same {
                changed = if changed == Changed::Nothing { Changed::One(input as i32) } else { Changed::Several };
            }
            old.value
        })?;
        Some((inputs, changed))
    }
}

fn are_same<'e>(a: Option<&Object<'e>>, b: Option<&Object<'e>>) -> bool {
    a.zip(b).map_or(a.is_none() && b.is_none(), |(a, b)| a.is(b))
}

/// Each argument is what one pass found changed, among the inputs and among the objects.
fn will_do(before: [Changed; 2], now: [Changed; 2]) -> bool {
    match now {
        [Changed::Nothing, Changed::Nothing] => true,
        [Changed::One(_), Changed::Nothing] | [Changed::Nothing, Changed::One(_)] => now == before,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::Changed::{Nothing, One, Several};
    use super::will_do;

    #[test]
    fn only_one_and_the_same_place_may_keep_changing() {
        assert!(will_do([Several, Several], [Nothing, Nothing]));
        assert!(will_do([Nothing, One(3)], [Nothing, One(3)]));
        assert!(!will_do([Nothing, One(2)], [Nothing, One(3)]));
        assert!(!will_do([One(3), Nothing], [Nothing, One(3)]));
        assert!(!will_do([One(1), One(3)], [One(1), One(3)]));
        assert!(!will_do([Several, Nothing], [Several, Nothing]));
    }
}
