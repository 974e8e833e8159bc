//! The interpreter's values and objects. It reads the program's objects as it needs them, and keeps its stores to
//! itself.

use rustc_hash::FxHashMap;

use crate::bytecode::{ClassId, Field, FieldId, Kind, Number, ObjectId, Program};

/// What a slot holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Datum {
    Unknown,
    /// A number's bits, padded with zeros.
    Bits(u64),
    Null,
    Object(usize),
}

impl Datum {
    pub fn int(value: i32) -> Datum {
        Number::Int(value).into()
    }

    pub fn bits(self) -> Option<u64> {
        if let Datum::Bits(bits) = self { Some(bits) } else { None }
    }

    pub fn as_int(self) -> Option<i32> {
        self.bits().map(|bits| bits as i32)
    }

    fn object(self) -> Option<usize> {
        if let Datum::Object(object) = self { Some(object) } else { None }
    }

    fn zero(kind: Kind) -> Datum {
        if kind == Kind::Reference { Datum::Null } else { Datum::Bits(0) }
    }
}

impl From<Number> for Datum {
    fn from(number: Number) -> Datum {
        Datum::Bits(number.bits())
    }
}

#[derive(Clone, Default)]
struct Object {
    /// The program's object that it stands for, or of which it is a clone.
    original: Option<ObjectId>,
    is_clone: bool,
    class: Option<ClassId>,
    length: Option<i32>,
    /// The fields or the elements that have been read or stored.
    slots: FxHashMap<u32, Datum>,
    /// Whether its other slots are unknown.
    is_spoilt: bool,
}

#[derive(Default)]
pub struct Objects {
    objects: Vec<Object>,
    statics: FxHashMap<FieldId, Datum>,
}

impl Objects {
    fn add(&mut self, object: Object) -> Datum {
        self.objects.push(object);
        Datum::Object(self.objects.len() - 1)
    }

    pub fn of_program(&mut self, original: Option<ObjectId>) -> Datum {
        original.map_or(Datum::Null, |_| self.add(Object { original, ..Object::default() }))
    }

    /// `length` is for an array.
    pub fn allocate(&mut self, class: ClassId, length: Option<i32>) -> Datum {
        self.add(Object { class: Some(class), length, ..Object::default() })
    }

    /// How many of an object's fields or elements are known.
    pub fn size_of(&self, object: Datum) -> usize {
        object.object().map_or(0, |it| self.objects[it].slots.len())
    }

    pub fn clone_of(&mut self, object: Datum) -> Option<Datum> {
        Some(self.add(Object { is_clone: true, ..self.objects[object.object()?].clone() }))
    }

    /// For stores into it that are not followed.
    pub fn spoil(&mut self, object: Datum) {
        if let Some(object) = object.object().map(|it| &mut self.objects[it]) {
            (object.slots, object.is_spoilt) = (FxHashMap::default(), true);
        }
    }

    pub fn class_of(&mut self, program: &mut dyn Program, object: Datum) -> Option<ClassId> {
        let object = &mut self.objects[object.object()?];
        if object.class.is_none() {
            object.class = program.class_of(object.original?).ok();
        }
        object.class
    }

    pub fn are_same(&self, program: &dyn Program, a: Datum, b: Datum) -> Option<bool> {
        let original = |it: Datum| Some(&self.objects[it.object()?]).filter(|it| !it.is_clone)?.original;
        let are_one = || original(a).zip(original(b)).is_some_and(|(a, b)| program.are_same(a, b));
        (a != Datum::Unknown && b != Datum::Unknown).then(|| a == b || are_one())
    }

    /// The kind of an array's elements, and its length. `None` for any other object.
    pub fn shape_of(&mut self, program: &mut dyn Program, array: Datum) -> Option<(Kind, i32)> {
        let class = self.class_of(program, array)?;
        let (kind, array) =
            (Kind::of(program.class_name(class).strip_prefix('[')?).ok()?, &mut self.objects[array.object()?]);
        if array.length.is_none() {
            array.length = Some(program.length_of(array.original?));
        }
        Some((kind, array.length?))
    }

    pub fn get_static(&mut self, program: &mut dyn Program, field: Field) -> Datum {
        if !self.statics.contains_key(&field.id) {
            let value = match field.kind {
                Kind::Reference => self.of_program(program.read_reference(None, field.id)),
                _ => program.read_number(field.id).into(),
            };
            self.statics.insert(field.id, value);
        }
        self.statics[&field.id]
    }

    pub fn set_static(&mut self, field: Field, value: Datum) {
        self.statics.insert(field.id, value);
    }

    /// A wrong guess may have led here with an object that lacks the field, so its class is checked.
    pub fn get_field(&mut self, program: &mut dyn Program, holder: Datum, field: Field) -> Option<Datum> {
        self.class_of(program, holder).filter(|&class| program.is_subtype(class, field.owner))?;
        self.read(holder, field.id.as_u32(), field.kind, |this, original| match field.kind {
            Kind::Reference => Some(this.of_program(program.read_reference(Some(original), field.id))),
            _ => Some(program.read_number_of(original, field.id).into()),
        })
    }

    pub fn set_field(&mut self, holder: Datum, field: Field, value: Datum) {
        holder.object().inspect(|&holder| _ = self.objects[holder].slots.insert(field.id.as_u32(), value));
    }

    pub fn get_element(&mut self, program: &mut dyn Program, array: Datum, index: i32) -> Option<Datum> {
        let (kind, _) = self.shape_of(program, array).filter(|(_, length)| (0..*length).contains(&index))?;
        self.read(array, index as u32, kind, |this, original| match kind {
            Kind::Reference => Some(this.of_program(program.read_reference_at(original, index))),
            _ => program.read_number_at(original, kind, index).map(Datum::from),
        })
    }

    pub fn set_element(&mut self, array: Datum, index: Datum, value: Datum) {
        match array.object().zip(index.as_int()) {
            Some((array, index)) => _ = self.objects[array].slots.insert(index as u32, value),
            None => self.spoil(array),
        }
    }

    fn read(
        &mut self,
        holder: Datum,
        slot: u32,
        kind: Kind,
        from_program: impl FnOnce(&mut Self, ObjectId) -> Option<Datum>,
    ) -> Option<Datum> {
        let holder = holder.object()?;
        let Object { original, is_spoilt, ref slots, .. } = self.objects[holder];
        match (slots.get(&slot), original) {
            (Some(&known), _) => Some(known),
            _ if is_spoilt => None,
            (_, None) => Some(Datum::zero(kind)),
            (_, Some(original)) => {
                from_program(self, original).inspect(|&it| _ = self.objects[holder].slots.insert(slot, it))
            }
        }
    }
}
