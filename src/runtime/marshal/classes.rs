//! Learns the classes of objects that are used in place, where no walk meets them all before a launch.
//!
//! A kernel's first launch looks at a sample of its objects, which spares most kernels any deopt. An item that meets
//! another class later is deoptimised, and the next launch asks for a kernel that knows it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Unfit;
use crate::abi::heap::{InPlace, Zone, ZoneId};
use crate::bytecode::{Access, ClassId, FieldId};
use crate::ir::Element;
use crate::jvm::{Env, JavaValue, Object, Retained, Symbols, Thrown};

/// The most objects of each zone that are looked at, and the most elements of one array, spread evenly over it.
const SAMPLE: usize = 2048;
const ELEMENTS: i32 = 509;

/// What has been found out since a kernel was compiled.
#[derive(Default)]
pub struct Strangers {
    is_sampled: AtomicBool,
    /// Whether an item has met one.
    has_deoptimized: AtomicBool,
    classes: Mutex<Vec<(ZoneId, Retained)>>,
    /// Set if the kernel must give way to one that copies.
    needs_copy: Mutex<Option<String>>,
}

impl Strangers {
    /// Fails if the kernel should be replaced before it runs.
    pub fn check<'e>(
        &self,
        env: Env<'e>,
        symbols: &Symbols,
        schema: &InPlace,
        inputs: &[JavaValue<'e>],
    ) -> Result<(), Unfit<'e>> {
        if !self.is_sampled.load(Relaxed) {
            sample(env, symbols, schema, inputs)?.into_iter().for_each(|(zone, class)| self.add(zone, &class));
            self.is_sampled.store(true, Relaxed);
        }
        if let Some(reason) = self.needs_copy.lock().clone() {
            return Err(Unfit::NeedsCopy(reason));
        }
        let found =
            Vec::from_iter(self.classes.lock().iter().filter_map(|(zone, class)| Some((*zone, class.get(env)?))));
        if found.is_empty() { Ok(()) } else { Err(Unfit::NewClasses(found)) }
    }

    fn add(&self, zone: ZoneId, class: &Object) {
        let mut classes = self.classes.lock();
        if !classes.iter().any(|(other, known)| *other == zone && known.get(class.env()).is_some_and(|it| it.is(class)))
        {
            classes.push((zone, class.retain(true)));
        }
    }

    /// For an object at which an item has deoptimised.
    pub fn meet(&self, zone: ZoneId, object: &Object) {
        self.has_deoptimized.store(true, Relaxed);
        self.add(zone, &object.class());
    }

    pub fn has_deoptimized(&self) -> bool {
        self.has_deoptimized.load(Relaxed)
    }

    /// The reason is worded to follow "because".
    pub fn ask_for_copy(&self, reason: &str) {
        *self.needs_copy.lock() = Some(reason.into());
    }
}

/// Whether each zone leads to one whose classes matter.
fn telling_zones(zones: &[Zone]) -> Vec<bool> {
    let mut is_telling: Vec<bool> = zones.iter().map(|zone| zone.classes.is_some()).collect();
    let leads_on = |zone: &Zone, is_telling: &[bool]| {
        zone.fields
            .values()
            .chain(zone.elements.values())
            .any(|it| it.is_read && it.target.is_some_and(|to| is_telling[to]))
    };
    while let Some(zone) = (0..zones.len()).find(|&zone| !is_telling[zone] && leads_on(&zones[zone], &is_telling)) {
        is_telling[zone] = true;
    }
    is_telling
}

/// Walks a part of what the kernel can reach, breadth first. Returns the classes that it was not compiled for.
fn sample<'e>(
    env: Env<'e>,
    symbols: &Symbols,
    schema: &InPlace,
    inputs: &[JavaValue<'e>],
) -> Result<Vec<(ZoneId, Object<'e>)>, Thrown<'e>> {
    let is_telling = telling_zones(&schema.zones);
    let (mut counts, mut pending, mut strangers) = (vec![0; is_telling.len()], VecDeque::new(), Vec::new());
    let known_of = |zone: &Zone| {
        zone.classes.iter().flatten().filter_map(|&id| symbols.class(env, ClassId::from_u32(id))).collect()
    };
    let mut known: Vec<Vec<Object>> = schema.zones.iter().map(known_of).collect();
    pending.extend(
        schema.roots.iter().filter_map(|(&input, &zone)| Some((zone, inputs[input as usize].object()?.clone()))),
    );
    while let Some((id, object)) = pending.pop_front() {
        let (zone, class) = (&schema.zones[id], object.class());
        if zone.classes.is_some() && !known[id].iter().any(|other| other.is(&class)) {
            known[id].push(class.clone());
            strangers.push((id, class));
        }
        let mut take = |target: Option<ZoneId>, find: &dyn Fn() -> Option<Object<'e>>| {
            let Some(target) = target.filter(|&it| is_telling[it] && counts[it] < SAMPLE) else { return false };
            counts[target] += find().map_or(0, |found| (pending.push_back((target, found)), 1).1);
            true
        };
        for (&id, access) in zone.fields.iter().filter(|(_, access)| access.is_read) {
            let id = FieldId::from_u32(id);
            take(access.target, &|| {
                let (field, owner) = (symbols.field(id), symbols.class(env, symbols.field(id).owner)?);
                let is_static = field.access.any(Access::STATIC);
                let has_field = if is_static { object.is(&owner) } else { object.is_instance_of(&owner) };
                has_field.then(|| symbols.read(env, Some(&object).filter(|_| !is_static), id))??.object().cloned()
            });
        }
        if let Some(access) = zone.elements.get(&Element::Ref).filter(|access| access.is_read)
            && object.is_reference_array()?
        {
            let (length, count) = (i64::from(object.array_length()), object.array_length().min(ELEMENTS));
            let mut indices = (0..i64::from(count)).map(|step| (step * length / i64::from(count)) as i32);
            indices.all(|index| take(access.target, &|| object.reference_at(index).ok()?));
        }
    }
    Ok(strangers)
}
