//! Java arrays, by copying. The receiver of each method must be an array of the kind that is named.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut, pod_collect_to_vec as cast};
use jni::objects::{JObject, JObjectArray, JPrimitiveArray, TypeArray};

use super::{Env, JavaValue, Object, Thrown};
use crate::bytecode::{Kind, Number};

impl<'e> Object<'e> {
    fn as_array<T: TypeArray>(&self) -> JPrimitiveArray<'e, T> {
        self.typed()
    }

    /// Raw, as [`Env::get_field`] is, and for its reason.
    pub fn array_length(&self) -> i32 {
        // SAFETY: it is an array.
        unsafe { raw!(self.env(), GetArrayLength, self.raw()) }
    }

    /// The kind of its elements, if it is an array of primitives. It may be any object.
    pub fn primitive_kind(&self) -> Result<Option<Kind>, Thrown<'e>> {
        for class in [c"[I", c"[F", c"[D", c"[J", c"[B", c"[S", c"[C", c"[Z"] {
            if self.is_instance_of(&self.env().find_class(class)?) {
                return Ok(Kind::of(&class.to_string_lossy()[1..]).ok());
            }
        }
        Ok(None)
    }

    /// It may be any object.
    pub fn is_reference_array(&self) -> Result<bool, Thrown<'e>> {
        Ok(self.is_instance_of(&self.env().find_class(c"[Ljava/lang/Object;")?))
    }

    /// A copy of a `byte[]`.
    pub fn bytes(&self) -> Result<Vec<u8>, Thrown<'e>> {
        self.env().checked(self.env().attempt(|jni| jni.convert_byte_array(self.as_array()))?)
    }

    /// A copy of an `int[]`.
    pub fn ints(&self) -> Result<Vec<i32>, Thrown<'e>> {
        let mut ints = vec![0; self.array_length() as usize];
        self.env().attempt(|jni| jni.get_int_array_region(self.as_array(), 0, &mut ints)).map(|()| ints)
    }

    pub fn int_at(&self, index: i32) -> Result<i32, Thrown<'e>> {
        Ok(self.number_at(Kind::Int, index)?.bits() as i32)
    }

    pub fn number_at(&self, kind: Kind, index: i32) -> Result<Number, Thrown<'e>> {
        let mut bits = [0u64];
        let bytes = &mut cast_slice_mut::<_, u8>(&mut bits)[..kind.bytes()];
        self.env().attempt(|jni| match kind {
            Kind::Boolean => jni.get_boolean_array_region(self.as_array(), index, bytes),
            Kind::Byte => jni.get_byte_array_region(self.as_array(), index, cast_slice_mut(bytes)),
            Kind::Char => jni.get_char_array_region(self.as_array(), index, cast_slice_mut(bytes)),
            Kind::Short => jni.get_short_array_region(self.as_array(), index, cast_slice_mut(bytes)),
            Kind::Int => jni.get_int_array_region(self.as_array(), index, cast_slice_mut(bytes)),
            Kind::Long => jni.get_long_array_region(self.as_array(), index, cast_slice_mut(bytes)),
            Kind::Float => jni.get_float_array_region(self.as_array(), index, cast_slice_mut(bytes)),
            Kind::Double => jni.get_double_array_region(self.as_array(), index, cast_slice_mut(bytes)),
            Kind::Reference => unreachable!("a reference is no number"),
        })?;
        Ok(Number::from_bits(kind, bits[0]))
    }

    /// A copy of part of a `long[]`.
    pub fn longs(&self, range: Range<i32>) -> Result<Vec<u64>, Thrown<'e>> {
        let mut longs = vec![0u64; range.len()];
        self.env()
            .attempt(|jni| jni.get_long_array_region(self.as_array(), range.start, cast_slice_mut(&mut longs)))?;
        Ok(longs)
    }

    /// Sets the first elements of a `long[]`.
    pub fn set_longs(&self, values: &[u64]) -> Result<(), Thrown<'e>> {
        self.env().attempt(|jni| jni.set_long_array_region(self.as_array(), 0, cast_slice(values)))
    }

    pub fn reference_at(&self, index: i32) -> Result<Option<Object<'e>>, Thrown<'e>> {
        let element = self.env().attempt(|jni| jni.get_object_array_element(self.typed::<JObjectArray>(), index))?;
        Ok(self.env().local(element.into_raw().cast()))
    }

    pub fn set_element(&self, kind: Kind, index: i32, value: &JavaValue) -> Result<(), Thrown<'e>> {
        if kind == Kind::Reference {
            let value = value.object().map(Object::as_object).unwrap_or_default();
            return self.env().attempt(|jni| jni.set_object_array_element(self.typed::<JObjectArray>(), index, value));
        }
        let kind = self.element_kind(kind)?;
        self.set_region(kind, index, &value.number().convert(kind).bits().to_le_bytes()[..kind.bytes()])
    }

    /// Tells booleans from bytes, as bytecode does not.
    pub(super) fn element_kind(&self, kind: Kind) -> Result<Kind, Thrown<'e>> {
        let is_boolean = kind == Kind::Byte && self.is_instance_of(&self.env().find_class(c"[Z")?);
        Ok(if is_boolean { Kind::Boolean } else { kind })
    }

    pub(super) fn set_region(&self, kind: Kind, start: i32, bytes: &[u8]) -> Result<(), Thrown<'e>> {
        self.env().attempt(|jni| match kind {
            Kind::Boolean => jni.set_boolean_array_region(self.as_array(), start, bytes),
            Kind::Byte => jni.set_byte_array_region(self.as_array(), start, cast_slice(bytes)),
            Kind::Char => jni.set_char_array_region(self.as_array(), start, &cast(bytes)),
            Kind::Short => jni.set_short_array_region(self.as_array(), start, &cast(bytes)),
            Kind::Int => jni.set_int_array_region(self.as_array(), start, &cast(bytes)),
            Kind::Long => jni.set_long_array_region(self.as_array(), start, &cast(bytes)),
            Kind::Float => jni.set_float_array_region(self.as_array(), start, &cast(bytes)),
            Kind::Double => jni.set_double_array_region(self.as_array(), start, &cast(bytes)),
            Kind::Reference => unreachable!("references are not copied as bytes"),
        })
    }
}

impl<'e> Env<'e> {
    pub fn int_array(self, values: &[i32]) -> Result<Object<'e>, Thrown<'e>> {
        let array = self.make(|jni| jni.new_int_array(values.len() as i32))?;
        self.attempt(|jni| jni.set_int_array_region(array.as_array(), 0, values)).map(|()| array)
    }

    pub fn long_array(self, values: &[u64]) -> Result<Object<'e>, Thrown<'e>> {
        let array = self.make(|jni| jni.new_long_array(values.len() as i32))?;
        array.set_longs(values).map(|()| array)
    }

    pub(super) fn byte_array(self, bytes: &[u8]) -> Result<Object<'e>, Thrown<'e>> {
        self.checked(self.make(|jni| jni.byte_array_from_slice(bytes))?)
    }

    /// An `Object[]` of nulls.
    pub fn null_array(self, length: i32) -> Result<Object<'e>, Thrown<'e>> {
        self.make(|jni| jni.new_object_array(length, self.object_class().as_class(), JObject::null()))
    }

    /// The texts are modified UTF-8.
    pub(super) fn string_array(self, texts: &[Vec<u8>]) -> Result<Object<'e>, Thrown<'e>> {
        let array = self.make(|jni| jni.new_object_array(texts.len() as i32, "java/lang/String", JObject::null()))?;
        for (index, text) in (0..).zip(texts) {
            array.set_element(Kind::Reference, index, &self.constant_string(text)?.into())?;
        }
        Ok(array)
    }

    pub(super) fn object_array(self, values: &[Option<&Object<'e>>]) -> Result<Object<'e>, Thrown<'e>> {
        let array = self.null_array(values.len() as i32)?;
        for (index, value) in (0..).zip(values).filter_map(|(index, value)| Some((index, (*value)?))) {
            array.set_element(Kind::Reference, index, &value.into())?;
        }
        Ok(array)
    }
}
