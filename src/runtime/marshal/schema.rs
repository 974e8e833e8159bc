//! Hands a kernel's schema to the walker, as the words and members that `SchemaReader.java` reads.

use std::collections::BTreeSet;

use super::Unfit;
use crate::abi::heap::{Access, Schema, Supply, WriteBack, Zone};
use crate::bytecode::{ClassId, FieldId, Kind};
use crate::ir::Element;
use crate::jvm::{Env, Object, Symbols, Thrown, Walker};

/// Stands for a zone, a mode or a list that is absent.
const NONE: i32 = -1;

struct Writer<'a, 'e> {
    env: Env<'e>,
    symbols: &'a Symbols,
    words: Vec<i32>,
    /// Classes and reflected fields, in the order of their mention. Those that have been unloaded are null.
    members: Vec<Option<Object<'e>>>,
}

pub fn prepare<'e>(env: Env<'e>, symbols: &Symbols, schema: &Schema) -> Result<Walker, Unfit<'e>> {
    let mut writer = Writer { env, symbols, words: Vec::new(), members: Vec::new() };
    writer.schema(schema).and_then(|()| Walker::new(env, &writer.words, &writer.members)).map_err(|thrown| {
        if thrown.is_a(c"java/lang/LinkageError") {
            Unfit::TooLarge("it uses a field whose type cannot be loaded".into())
        } else {
            thrown.into()
        }
    })
}

/// `Byte` serves booleans too.
pub fn kind_of(element: Element) -> Kind {
    match element {
        Element::I8 => Kind::Byte,
        Element::I16 => Kind::Short,
        Element::U16 => Kind::Char,
        Element::I32 => Kind::Int,
        Element::I64 => Kind::Long,
        Element::F32 => Kind::Float,
        Element::F64 => Kind::Double,
        Element::Ref => Kind::Reference,
        Element::Oop | Element::CompressedOop | Element::Ptr => unreachable!("no Java array holds pointers"),
    }
}

impl<'e> Writer<'_, 'e> {
    fn schema(&mut self, schema: &Schema) -> Result<(), Thrown<'e>> {
        self.words.push(schema.zones.len() as i32);
        schema.zones.iter().for_each(|zone| self.zone(zone));
        self.words.push(schema.roots.len() as i32);
        self.words.extend(schema.roots.values().map(|&zone| zone as i32));
        self.words.push(schema.supplies.len() as i32);
        schema.supplies.values().try_for_each(|&supply| self.supply(supply, &schema.zones))
    }

    fn zone(&mut self, zone: &Zone) {
        self.words.extend([zone.needs_identity, zone.is_private].map(i32::from));
        self.classes(zone.classes.as_ref());
        self.classes(Some(&zone.allocated));
        self.words.push(zone.elements.len() as i32);
        for (&element, &access) in &zone.elements {
            self.words.push(kind_of(element) as i32);
            self.access(access);
        }
    }

    fn classes(&mut self, classes: Option<&BTreeSet<u32>>) {
        self.words.push(classes.map_or(NONE, |classes| classes.len() as i32));
        for &class in classes.into_iter().flatten() {
            self.words.push(class as i32);
            self.members.push(self.symbols.class(self.env, ClassId::from_u32(class)).map(Object::into_global));
        }
    }

    fn access(&mut self, access: Access) {
        let mode = access.write_back.map_or(NONE, |mode| match mode {
            WriteBack::Store => 0,
            WriteBack::Add => 1,
            WriteBack::Min => 2,
            WriteBack::Max => 3,
            WriteBack::CompareAndSet => 4,
        });
        self.words.extend([access.is_read.into(), mode, access.target.map_or(NONE, |zone| zone as i32)]);
    }

    fn supply(&mut self, supply: Supply, zones: &[Zone]) -> Result<(), Thrown<'e>> {
        let (sort, zone, element) = match supply {
            Supply::Field(zone, _) => (0, Some(zone), None),
            Supply::Classes(zone) => (1, Some(zone), None),
            Supply::Lengths(zone) => (2, Some(zone), None),
            Supply::Starts(zone) => (3, Some(zone), None),
            Supply::Backing(zone, element) => (4, Some(zone), Some(element)),
            Supply::NewElements(zone, element) => (5, Some(zone), Some(element)),
            Supply::FirstNew(zone) => (6, Some(zone), None),
            Supply::ObjectBudget => (7, None, None),
            Supply::ElementBudget => (8, None, None),
            Supply::BlockMask => (9, None, None),
            Supply::Hashes(zone) => (10, Some(zone), None),
            Supply::FieldMarks(zone, _) => (11, Some(zone), None),
            Supply::ElementMarks(zone, element) => (12, Some(zone), Some(element)),
        };
        let kind = element.map_or(NONE, |element| kind_of(element) as i32);
        self.words.extend([sort, zone.map_or(NONE, |zone| zone as i32), kind]);
        if let Supply::Field(zone, field) | Supply::FieldMarks(zone, field) = supply {
            let id = FieldId::from_u32(field);
            self.words.push(self.symbols.field(id).kind as i32);
            self.access(zones[zone].fields.get(&field).copied().unwrap_or_default());
            self.members.push(self.symbols.reflect(self.env, id)?.map(Object::into_global));
        }
        Ok(())
    }
}
