//! The calls to `dev.sunda.internal.heap.Walker`, which copies objects into arrays and back.

use std::time::Instant;

use super::env::Retained;
use super::upcalls::Upcall;
use super::{Env, JavaValue, Object, Thrown};
use crate::bytecode::{Kind, names};

/// The first word of a report.
const DONE: i32 = 0;
const NEW_CLASSES: i32 = 1;
const SHARED_REFERENCE_ARRAY: i32 = 2;
const OVERDUE: i32 = 4;

/// A report's results: its words, the walk, and then what the words describe.
const WORDS: i32 = 0;
const SUBJECT: i32 = 1;
const LISTED: i32 = 2;

// A program with only arrays calls none of these, and so loads none of the walker's classes.
static PREPARE: Upcall =
    Upcall::new(names::WALKER, "prepare", "([I[Ljava/lang/Object;)Ldev/sunda/internal/heap/Schema;");
static WALK: Upcall = Upcall::new(
    names::WALKER,
    "walk",
    "(Ldev/sunda/internal/heap/Schema;[Ljava/lang/Object;IIIILdev/sunda/internal/heap/VolatileLog;JZJ)\
     [Ljava/lang/Object;",
);
static WRITE_BACK: Upcall = Upcall::new(names::WALKER, "writeBack", "(Ldev/sunda/internal/heap/Walk;)V");
static OBJECT: Upcall = Upcall::new(names::WALKER, "object", "(Ldev/sunda/internal/heap/Walk;II)Ljava/lang/Object;");
static RELEASE: Upcall = Upcall::new(names::WALKER, "release", "(Ldev/sunda/internal/heap/Walk;)V");
static NEW_LOG: Upcall = Upcall::new(names::WALKER, "newLog", "([I)Ldev/sunda/internal/heap/VolatileLog;");
static END_PASS: Upcall = Upcall::new(names::WALKER, "endPass", "(Ldev/sunda/internal/heap/VolatileLog;)I");

/// One kernel's schema. It keeps no class of the user's alive.
pub struct Walker(Retained);

pub enum Walked<'e> {
    Done {
        walk: Walk<'e>,
        /// Those of the roots, and then of the supplies.
        words: Vec<u32>,
        /// By handle, less one.
        arrays: Vec<WalkedArray>,
    },
    /// With the zone of each.
    NewClasses(Vec<(usize, Object<'e>)>),
    SharedReferenceArray,
    TooLarge(String),
    Overdue,
}

/// What a walk may spend; see `Allowance.java`.
#[derive(Clone, Copy)]
pub struct Limits {
    pub deadline: Option<Instant>,
    pub may_collect: bool,
    /// With this, an earlier walk of resident objects in the same epoch may stand for it; see `ResidentWalks.java`.
    pub epoch: Option<u64>,
}

pub struct WalkedArray {
    pub length: i32,
    pub kind: Kind,
    pub is_read_as_row: bool,
    pub is_written_as_row: bool,
}

/// The copy of one launch's objects. Once this is dropped, its arrays may serve another.
pub struct Walk<'e> {
    walk: Object<'e>,
    results: Object<'e>,
    pub window: i32,
    pub is_written: bool,
    has_arrays_worth_keeping: bool,
}

fn result<'e>(results: &Object<'e>, index: i32) -> Result<Object<'e>, Thrown<'e>> {
    Ok(results.reference_at(index)?.expect("the walker gives all that its words describe"))
}

impl Walker {
    pub fn new<'e>(env: Env<'e>, words: &[i32], members: &[Option<Object<'e>>]) -> Result<Walker, Thrown<'e>> {
        let members = env.object_array(&Vec::from_iter(members.iter().map(Option::as_ref)))?;
        Ok(Walker(PREPARE.object(env, &[env.int_array(words)?.into(), members.into()])?.retain(false)))
    }

    /// A `VolatileLog` for the supplies at these positions.
    pub fn new_log<'e>(env: Env<'e>, supplies: &[i32]) -> Result<Object<'e>, Thrown<'e>> {
        NEW_LOG.object(env, &[env.int_array(supplies)?.into()])
    }

    /// Must follow each walk with a log. Returns what `VolatileLog.endPass` does.
    pub fn end_pass<'e>(log: &Object<'e>) -> Result<i32, Thrown<'e>> {
        Ok(END_PASS.call(log.env(), &[log.into()])?.number().bits() as i32)
    }

    /// `objects` are the roots, and then by handle the arrays that must stay in place. `capacity` has the items, the
    /// two budgets and the width, as `Walk.of` takes them.
    pub fn walk<'e>(
        &self,
        env: Env<'e>,
        objects: &[Option<&Object<'e>>],
        capacity: [i32; 4],
        log: Option<&Object<'e>>,
        Limits { deadline, may_collect, epoch }: Limits,
    ) -> Result<Walked<'e>, Thrown<'e>> {
        let [items, object_budget, element_budget, width] = capacity.map(JavaValue::int);
        let [schema, objects, log] =
            [self.0.get(env), Some(env.object_array(objects)?), log.cloned()].map(JavaValue::Reference);
        let nanos = deadline.map_or(i64::MAX, |it| it.saturating_duration_since(Instant::now()).as_nanos() as i64);
        let (nanos, may_collect) = (JavaValue::long(nanos), JavaValue::int(may_collect.into()));
        let epoch = JavaValue::long(epoch.map_or(-1, |epoch| epoch as i64));
        let args = [schema, objects, items, object_budget, element_budget, width, log, nanos, may_collect, epoch];
        let results = WALK.object(env, &args)?;
        Ok(match result(&results, WORDS)?.ints()?[..] {
            [DONE, window, is_written, has_arrays_worth_keeping, inputs, ref rest @ ..] => {
                let (words, arrays) = rest.split_at(inputs as usize);
                let (is_written, has_arrays_worth_keeping) = (is_written != 0, has_arrays_worth_keeping != 0);
                let walk = result(&results, SUBJECT)?;
                Walked::Done {
                    walk: Walk { walk, results, window, is_written, has_arrays_worth_keeping },
                    words: words.iter().map(|&word| word as u32).collect(),
                    arrays: arrays.as_chunks().0.iter().map(WalkedArray::read).collect(),
                }
            }
            [NEW_CLASSES, ref zones @ ..] => {
                let class = |(index, &zone)| Ok((zone as usize, result(&results, index)?.into_global()));
                Walked::NewClasses((LISTED..).zip(zones).map(class).collect::<Result<_, _>>()?)
            }
            [SHARED_REFERENCE_ARRAY] => Walked::SharedReferenceArray,
            [OVERDUE] => Walked::Overdue,
            _ => Walked::TooLarge(result(&results, SUBJECT)?.text()?),
        })
    }
}

impl WalkedArray {
    fn read(&[length, kind, is_read, is_written]: &[i32; 4]) -> WalkedArray {
        use Kind::*;
        let kind = [Boolean, Byte, Char, Short, Int, Long, Float, Double][kind as usize];
        WalkedArray { length, kind, is_read_as_row: is_read != 0, is_written_as_row: is_written != 0 }
    }
}

impl<'e> Walk<'e> {
    /// One of the arrays that the walk added, by its handle less one.
    pub fn array(&self, index: usize) -> Result<Object<'e>, Thrown<'e>> {
        result(&self.results, LISTED + index as i32)
    }

    pub fn write_back(&self) -> Result<(), Thrown<'e>> {
        if self.is_written { WRITE_BACK.call(self.walk.env(), &[(&self.walk).into()]).map(drop) } else { Ok(()) }
    }

    pub fn object(&self, zone: usize, number: u32) -> Result<Option<Object<'e>>, Thrown<'e>> {
        let args = [(&self.walk).into(), JavaValue::int(zone as i32), JavaValue::int(number as i32)];
        Ok(OBJECT.call(self.walk.env(), &args)?.object().cloned())
    }
}

impl Drop for Walk<'_> {
    fn drop(&mut self) {
        if self.has_arrays_worth_keeping {
            // If this fails, the collector takes them.
            _ = RELEASE.call(self.walk.env(), &[(&self.walk).into()]);
        }
    }
}
