//! Chooses between the two ways to reach objects, and gathers what the lowering must know to use them in place.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Rules, eligibility};
use crate::analysis::{HeapPlan, Zones};
use crate::bytecode::{ClassId, FieldId, Program, Unresolved};
use crate::front::{Assumptions, SpeculationLog, Way, element};
use crate::ir::{Condition, Flow, Function, HeapLayout, ObjectOp, Op, Slot, Value};
use crate::lower::objects::Heap;

/// A field that is further into its object could not be read through null.
const MAX_OFFSET: i64 = 1 << 16;

pub trait JvmHeap {
    /// Fails with the reason, worded to follow "because", if this JVM's heap cannot be used in place.
    fn layout(&self) -> Result<HeapLayout, String>;
}

/// One translation, as far as the choice depends on it.
pub struct Candidate<'a> {
    pub function: &'a Function,
    pub zones: &'a Zones,
    pub assumptions: &'a Assumptions,
    pub array_types: &'a FxHashMap<Value, String>,
}

impl Candidate<'_> {
    /// Logs the way that suits the function. If that changes the log, the body must be translated again, unless it
    /// was undecided and is now copied. Returns what the lowering needs if the function is ready to be used in place.
    pub fn choose(
        &self,
        program: &mut dyn Program,
        jvm: &dyn JvmHeap,
        rules: Rules,
        log: &mut SpeculationLog,
    ) -> Option<Heap> {
        let has_old_objects = self.zones.all().any(|set| !set.is_private)
            || eligibility::shared_volatile(self.assumptions, self.function, self.zones).is_some();
        let outcome = match log.way {
            Way::Copied(_) => return None,
            Way::Undecided if !has_old_objects => return None,
            _ if !rules.shares_heap => Err("-Dsunda.objects=copy is set, or the device is a GPU".into()),
            _ => self.prepare(program, jvm, log),
        };
        outcome.unwrap_or_else(|reason| {
            log.way = Way::Copied(reason);
            None
        })
    }

    fn prepare(
        &self,
        program: &mut dyn Program,
        jvm: &dyn JvmHeap,
        log: &mut SpeculationLog,
    ) -> Result<Option<Heap>, String> {
        let plan =
            HeapPlan::of(self.function, &Flow::of(self.function), self.zones, self.array_types, log.has_aliases)?;
        // A view's bounds are read once for a launch.
        if plan.acquires && !self.assumptions.view_arrays.is_empty() {
            return Err("it reads both volatile values and a buffer or a segment".into());
        }
        let layout = jvm.layout()?;
        let (had_acquired, had_logged) = match log.way {
            Way::InPlace { acquires, logs } => (acquires, logs),
            _ => (false, false),
        };
        let way = Way::InPlace { acquires: had_acquired || plan.acquires, logs: had_logged || !plan.logged.is_empty() };
        if log.way != way || plan.has_aliases && !log.has_aliases {
            (log.way, log.has_aliases) = (way, log.has_aliases || plan.has_aliases);
            return Ok(None);
        }
        if plan.lacks_exits {
            return Err("it publishes a reference where no item can leave the device".into());
        }
        let heap = self.describe(program, layout, plan).map_err(|missing| format!("it uses {missing}"))?;
        match heap.fields.values().all(|&(offset, _)| i64::from(offset) < MAX_OFFSET) {
            true => Ok(Some(heap)),
            false => Err(format!("it uses an object of more than {MAX_OFFSET} bytes")),
        }
    }

    fn describe(&self, program: &mut dyn Program, layout: HeapLayout, plan: HeapPlan) -> Result<Heap, Unresolved> {
        let (function, mut allocated, mut fields) = (self.function, BTreeMap::new(), Vec::new());
        for (set, _) in self.zones.all().zip(&plan.is_in_place).filter(|(_, is_in_place)| **is_in_place) {
            fields
                .extend(set.slots.keys().filter_map(|slot| if let Slot::Field(id) = *slot { Some(id) } else { None }));
            for &id in &set.allocated {
                let class = ClassId::from_u32(id);
                let own = if program.class_name(class).starts_with('[') {
                    Vec::new()
                } else {
                    program.instance_fields(class)?
                };
                allocated.insert(id, Vec::from_iter(own.iter().map(|field| field.id.as_u32())));
            }
        }
        let compared = |inst: Value| match function.parts(inst) {
            (Op::Compare(Condition::Eq), &[a, id])
                if matches!(function.parts(a).0, Op::Object(ObjectOp::ClassOf(_))) =>
            {
                function.bits_of(id).map(|id| id as u32)
            }
            _ => None,
        };
        let classes =
            Vec::from_iter(Flow::of(function).insts(function).filter_map(compared).chain(allocated.keys().copied()));
        let word = |id: u32| Ok((id, program.class_word(ClassId::from_u32(id))?));
        let class_words = classes.into_iter().map(word).collect::<Result<_, Unresolved>>()?;
        let place =
            |&id: &u32| program.offset_of(FieldId::from_u32(id)).map(|(at, kind)| (id, (at as i32, element(kind))));
        let fields = fields.iter().chain(allocated.values().flatten()).map(place).collect::<Result<_, _>>()?;
        Ok(Heap { layout, plan, fields, class_words, allocated })
    }
}
