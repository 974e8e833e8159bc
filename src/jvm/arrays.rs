//! Java arrays, by copying. The receiver of each method must be an array of the kind that is named.

use std::ptr::null_mut;

use super::{Env, JavaValue, Object, Thrown};
use crate::bytecode::{Kind, Number};

macro_rules! region {
    ($array:expr, $kind:expr, [$z:ident $b:ident $c:ident $s:ident $i:ident $j:ident $f:ident $d:ident], $start:expr, $count:expr, $bytes:expr) => {{
        let (env, array) = ($array.env(), $array.raw());
        match $kind {
            Kind::Boolean => jni!(env, $z, array, $start, $count, $bytes.cast()),
            Kind::Byte => jni!(env, $b, array, $start, $count, $bytes.cast()),
            Kind::Char => jni!(env, $c, array, $start, $count, $bytes.cast()),
            Kind::Short => jni!(env, $s, array, $start, $count, $bytes.cast()),
            Kind::Int => jni!(env, $i, array, $start, $count, $bytes.cast()),
            Kind::Long => jni!(env, $j, array, $start, $count, $bytes.cast()),
            Kind::Float => jni!(env, $f, array, $start, $count, $bytes.cast()),
            Kind::Double => jni!(env, $d, array, $start, $count, $bytes.cast()),
            Kind::Reference => unreachable!("references are not copied as bytes"),
        }
    }};
}

impl<'e> Object<'e> {
    pub fn array_length(&self) -> i32 {
        // SAFETY: it is an array.
        unsafe { jni!(self.env(), GetArrayLength, self.raw()) }
    }

    /// Tells booleans from bytes, as bytecode does not.
    pub(super) fn element_kind(&self, kind: Kind) -> Result<Kind, Thrown<'e>> {
        let is_boolean = kind == Kind::Byte && self.is_instance_of(&self.env().find_class(c"[Z")?);
        Ok(if is_boolean { Kind::Boolean } else { kind })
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

    /// A copy of a `byte[]`.
    pub fn bytes(&self) -> Result<Vec<u8>, Thrown<'e>> {
        let mut bytes = vec![0u8; self.array_length() as usize];
        // SAFETY: there is room for every element.
        unsafe { jni!(self.env(), GetByteArrayRegion, self.raw(), 0, bytes.len() as i32, bytes.as_mut_ptr().cast()) };
        self.env().checked(bytes)
    }

    /// A copy of an `int[]`.
    pub fn ints(&self) -> Result<Vec<i32>, Thrown<'e>> {
        let mut ints = vec![0; self.array_length() as usize];
        // SAFETY: there is room for every element.
        unsafe { jni!(self.env(), GetIntArrayRegion, self.raw(), 0, ints.len() as i32, ints.as_mut_ptr()) };
        self.env().checked(ints)
    }

    /// The first elements of a `long[]`.
    pub fn longs(&self, count: i32) -> Result<Vec<u64>, Thrown<'e>> {
        let mut longs = vec![0u64; count as usize];
        // SAFETY: there is room for that many, and the JVM checks the range.
        unsafe { jni!(self.env(), GetLongArrayRegion, self.raw(), 0, count, longs.as_mut_ptr().cast()) };
        self.env().checked(longs)
    }

    pub fn reference_at(&self, index: i32) -> Result<Option<Object<'e>>, Thrown<'e>> {
        // SAFETY: it is an array of references, and the JVM checks the index.
        let element = unsafe { jni!(self.env(), GetObjectArrayElement, self.raw(), index) };
        self.env().checked(self.env().local(element))
    }

    pub fn element(&self, kind: Kind, index: i32) -> Result<JavaValue<'e>, Thrown<'e>> {
        if kind == Kind::Reference {
            return self.reference_at(index).map(JavaValue::Reference);
        }
        let (kind, mut bits) = (self.element_kind(kind)?, 0u64);
        // SAFETY: a word has room for any one element, and the JVM checks the index.
        unsafe {
            region!(self, kind, [
                GetBooleanArrayRegion GetByteArrayRegion GetCharArrayRegion GetShortArrayRegion
                GetIntArrayRegion GetLongArrayRegion GetFloatArrayRegion GetDoubleArrayRegion
            ], index, 1, (&raw mut bits))
        };
        self.env().checked(JavaValue::Number(Number::from_bits(kind, bits)))
    }

    pub fn set_element(&self, kind: Kind, index: i32, value: &JavaValue) -> Result<(), Thrown<'e>> {
        if kind == Kind::Reference {
            let value = value.object().map_or(null_mut(), Object::raw);
            // SAFETY: it is an array of references, and the JVM checks the index and the class.
            unsafe { jni!(self.env(), SetObjectArrayElement, self.raw(), index, value) };
            return self.env().checked(());
        }
        let kind = self.element_kind(kind)?;
        self.set_region(kind, index, &value.number().convert(kind).bits().to_le_bytes()[..kind.bytes()])
    }

    pub(super) fn set_region(&self, kind: Kind, start: i32, bytes: &[u8]) -> Result<(), Thrown<'e>> {
        let count = (bytes.len() / kind.bytes()) as i32;
        // SAFETY: the bytes hold that many elements, and the JVM checks the range.
        unsafe {
            region!(self, kind, [
                SetBooleanArrayRegion SetByteArrayRegion SetCharArrayRegion SetShortArrayRegion
                SetIntArrayRegion SetLongArrayRegion SetFloatArrayRegion SetDoubleArrayRegion
            ], start, count, bytes.as_ptr())
        };
        self.env().checked(())
    }
}

impl<'e> Env<'e> {
    pub fn int_array(self, values: &[i32]) -> Result<Object<'e>, Thrown<'e>> {
        // SAFETY: the environment is valid.
        let array = self.made(unsafe { jni!(self, NewIntArray, values.len() as i32) })?;
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_ne_bytes()).collect();
        array.set_region(Kind::Int, 0, &bytes).map(|()| array)
    }

    pub(super) fn byte_array(self, bytes: &[u8]) -> Result<Object<'e>, Thrown<'e>> {
        // SAFETY: the environment is valid.
        let array = self.made(unsafe { jni!(self, NewByteArray, bytes.len() as i32) })?;
        array.set_region(Kind::Byte, 0, bytes).map(|()| array)
    }

    /// An `Object[]` of nulls.
    pub fn null_array(self, length: i32) -> Result<Object<'e>, Thrown<'e>> {
        // SAFETY: the reference is a class.
        self.made(unsafe { jni!(self, NewObjectArray, length, super::upcalls::object_class(), null_mut()) })
    }

    /// The texts are modified UTF-8.
    pub(super) fn string_array(self, texts: &[Vec<u8>]) -> Result<Object<'e>, Thrown<'e>> {
        let array = self.new_array(&self.find_class(c"[Ljava/lang/String;")?, &[texts.len() as i32])?;
        for (index, text) in (0..).zip(texts) {
            array.set_element(Kind::Reference, index, &(&self.string(text)?).into())?;
        }
        Ok(array)
    }

    pub(super) fn object_array(
        self,
        of: &Object<'e>,
        values: &[Option<&Object<'e>>],
    ) -> Result<Object<'e>, Thrown<'e>> {
        // SAFETY: the reference is a class.
        let array = self.made(unsafe { jni!(self, NewObjectArray, values.len() as i32, of.raw(), null_mut()) })?;
        for (index, value) in (0..).zip(values).filter_map(|(index, value)| Some((index, (*value)?))) {
            array.set_element(Kind::Reference, index, &value.into())?;
        }
        Ok(array)
    }

    pub fn long_array(self, values: &[u64]) -> Result<Object<'e>, Thrown<'e>> {
        // SAFETY: the environment is valid.
        let array = self.made(unsafe { jni!(self, NewLongArray, values.len() as i32) })?;
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_ne_bytes()).collect();
        array.set_region(Kind::Long, 0, &bytes).map(|()| array)
    }
}
