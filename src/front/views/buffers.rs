//! The `get` and `put` methods of NIO buffers, which in the JDK end in `Unsafe`. The rest of a buffer is compiled from
//! its own bytecode.

use super::accesses::Transfer;
use super::selection::UNKNOWN_VIEW;
use crate::bytecode::{Field, Kind, Member, Method, View};
use crate::front::{Outcome, Source, Translator};
use crate::ir::{Binary, Linear, Op, Scalar, Value};

const BUFFER: &str = "java/nio/Buffer";
const BYTE_BUFFER: &str = "java/nio/ByteBuffer";

pub fn is_buffer(class: &str) -> bool {
    let Some(name) = class.strip_prefix("java/nio/") else { return false };
    name.contains("Buffer") && !name.contains(['/', '$']) && !name.ends_with("Exception")
}

/// What the name of a buffer's class tells.
#[derive(Clone, Copy)]
struct BufferClass {
    element: Kind,
    is_direct: bool,
    /// Whether it shows a `ByteBuffer`, which may be direct or not.
    is_over_bytes: bool,
    /// `None` if each buffer has its own order.
    is_big_endian: Option<bool>,
    is_read_only: bool,
}

impl BufferClass {
    fn of(class: &str) -> Option<BufferClass> {
        let name = class.strip_prefix("java/nio/")?;
        let prefix = ["Direct", "ByteBufferAs", "Heap"].into_iter().find(|prefix| name.starts_with(prefix))?;
        let (element, suffix) = name[prefix.len()..].split_once("Buffer")?;
        let element = Kind::named(element)?;
        let is_big_endian = match suffix.trim_start_matches('R') {
            "" if element == Kind::Byte => None,
            "" | "U" | "L" => Some(false),
            "S" | "B" => Some(true),
            _ => return None,
        };
        let (is_direct, is_over_bytes) = (prefix == "Direct", prefix == "ByteBufferAs");
        Some(BufferClass { element, is_direct, is_over_bytes, is_big_endian, is_read_only: suffix.starts_with('R') })
    }
}

/// A method that moves one value.
#[derive(Clone, Copy)]
struct Accessor {
    kind: Kind,
    stores: bool,
    is_relative: bool,
}

impl Accessor {
    fn of(method: &Method, family: BufferClass) -> Option<Accessor> {
        let (verb, noun) = method.name.split_at_checked(3)?;
        let kind = if noun.is_empty() { family.element } else { Kind::named(noun)? };
        let (stores, is_relative) = match (verb, &method.signature.parameters[..]) {
            ("get", []) => (false, true),
            ("get", [Kind::Int]) => (false, false),
            ("put", &[value]) if value == kind => (true, true),
            ("put", &[Kind::Int, value]) if value == kind => (true, false),
            _ => return None,
        };
        // The stores of a read-only buffer only throw.
        (!(stores && family.is_read_only)).then_some(Accessor { kind, stores, is_relative })
    }
}

impl Translator<'_> {
    /// Translates a call whose receiver is present, if it moves one value to or from a buffer.
    pub fn buffer_access(&mut self, method: &Method) -> Outcome<bool> {
        let Some(family) = BufferClass::of(&method.class) else { return Ok(false) };
        let Some(accessor) = Accessor::of(method, family) else { return Ok(false) };
        let slots = method.argument_slots();
        self.unmixed(slots, &mut |this| this.access_buffer(family, accessor, slots)).map(|()| true)
    }

    fn access_buffer(&mut self, family: BufferClass, accessor: Accessor, slots: usize) -> Outcome {
        let (operands, Accessor { kind, stores, is_relative }) = (self.state.top_values(slots), accessor);
        let (buffer, position) = (operands[0], self.field_named(BUFFER, "position", "I")?);
        if is_relative && !self.is_certain(buffer) {
            return Err(self.unsupported(MOVED_BUFFER.into()));
        }
        let index = if is_relative { self.read_field(buffer, position) } else { operands[1] };
        let is_big_endian = match family.is_big_endian {
            _ if kind == Kind::Byte => self.constants.no,
            Some(known) => self.builder.truth(known),
            None => {
                let flag = self.read_named(buffer, BYTE_BUFFER, "bigEndian", "Z")?;
                let flag = self.specialize(flag);
                self.builder.is_nonzero(flag)
            }
        };
        let (scale, count) = (family.element.bytes() as i64, kind.bytes() / family.element.bytes());
        let (wide, stored) = (self.builder.convert(Scalar::I64, index), operands.last().copied().filter(|_| stores));
        let offset = Linear::of(self.builder.function, wide).scaled(scale);
        let mut transfer = Transfer { kind, offset, alignment: 1, is_big_endian, stored };

        let owner = self.owner_of_array(buffer, family)?;
        // A view array has the bounds of its view.
        if owner.is_some() || self.source_of(buffer).is_none() {
            let limit = self.read_named(buffer, BUFFER, "limit", "I")?;
            self.require_room(index, count, limit)?;
        }
        let address = self.field_named(BUFFER, "address", "J")?;
        let loaded = match owner {
            Some(owner) if owner == buffer => self.transfer_in_heap(owner, family.element, transfer)?,
            Some(bytes) => {
                let ([own, first], function) =
                    ([buffer, bytes].map(|it| self.read_field(it, address)), &*self.builder.function);
                transfer.offset = transfer.offset.plus(function, own, 1).plus(function, first, -1);
                self.transfer_in_heap(bytes, Kind::Byte, transfer)?
            }
            None => self.transfer_from(buffer, address, transfer)?,
        };
        if is_relative {
            let next = self.builder.binary_with(Binary::Add, index, count as i64);
            self.write_virtual(buffer, self.position_in(buffer, position), next, self.constants.yes);
        }
        // A store returns its buffer.
        self.state.discard(slots - usize::from(stores));
        loaded.inspect(|&value| self.state.push(kind, value));
        Ok(())
    }

    /// The offset is from the start of a heap buffer of this kind, and has been checked.
    fn transfer_in_heap(&mut self, buffer: Value, kind: Kind, mut transfer: Transfer) -> Outcome<Option<Value>> {
        let class = format!("java/nio/{kind:?}Buffer");
        let start = self.read_named(buffer, &class, "offset", "I")?;
        let start = self.builder.convert(Scalar::I64, start);
        transfer.offset = transfer.offset.plus(self.builder.function, start, kind.bytes() as i64);
        let array = self.real_field(buffer, &Member::new(&class, "hb", &format!("[{}", kind.letter())))?;
        self.transfer_in_array(array, kind, &transfer)
    }

    /// The heap buffer whose array a buffer shows, or `None` if it is direct.
    fn owner_of_array(&mut self, buffer: Value, family: BufferClass) -> Outcome<Option<Value>> {
        if !family.is_over_bytes {
            return Ok((!family.is_direct).then_some(buffer));
        }
        let order = if family.is_big_endian == Some(true) { 'B' } else { 'L' };
        let class = format!("java/nio/ByteBufferAs{:?}Buffer{order}", family.element);
        let bytes = self.read_named(buffer, &class, "bb", "Ljava/nio/ByteBuffer;")?;
        if self.source_of(bytes).is_none() && !self.is_certain(bytes) {
            return Err(self.unsupported(UNKNOWN_VIEW.into()));
        }
        let classes = self.classes_of(bytes, 0)?.candidates;
        match classes.first().and_then(|&class| BufferClass::of(self.program.class_name(class))) {
            Some(family) => Ok((!family.is_direct).then_some(bytes)),
            None => Err(self.unsupported(UNKNOWN_VIEW.into())),
        }
    }

    /// For memory outside the heap, which starts at this field of the object. The object is a view, or else the item
    /// has cut it from one, and has checked the offset against its bounds.
    pub fn transfer_from(&mut self, object: Value, address: Field, mut transfer: Transfer) -> Outcome<Option<Value>> {
        if self.source_of(object).is_none() && !self.state.virtuals.contains_key(&object) {
            return Err(self.unsupported(UNKNOWN_VIEW.into()));
        }
        // The JDK adds to the address of what it cuts from.
        let mut address = self.read_field(object, address);
        while let (Op::Binary(Binary::Add), &[base, more]) = self.builder.function.parts(address) {
            transfer.offset = transfer.offset.plus(self.builder.function, more, 1);
            address = base;
        }
        match self.view_at(address)? {
            Some(view) => self.transfer_in_view(view, &transfer),
            None => Err(self.unsupported(UNKNOWN_VIEW.into())),
        }
    }

    /// The view whose own address this is.
    fn view_at(&mut self, address: Value) -> Outcome<Option<View>> {
        let Some(Source::Field { holder, field }) = self.source_of(address) else { return Ok(None) };
        let (object, Some(class)) = (self.inputs.value(holder), self.assume_class(holder)?) else { return Ok(None) };
        let (extent, scale) = match BufferClass::of(self.program.class_name(class)) {
            Some(family) if field == self.field_named(BUFFER, "address", "J")?.id => {
                if self.owner_of_array(object, family)?.is_some() {
                    return Ok(None);
                }
                (self.read_named(object, BUFFER, "limit", "I")?, family.element.bytes())
            }
            _ => match self.native_size(object, class, field)? {
                Some(size) => (size, 1),
                None => return Ok(None),
            },
        };
        let [address, extent] = [address, extent].map(|value| self.builder.function.input_of(value));
        let key = self.inputs.key_of(holder);
        Ok(address.zip(extent).map(|(address, extent)| View { key, object: holder, address, extent, scale }))
    }
}

/// A buffer's position, limit and order are not made to be changed by several items.
pub const MOVED_BUFFER: &str = "a change to the position, limit or order of a buffer that the item did not make";
