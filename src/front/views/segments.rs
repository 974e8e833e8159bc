//! The `get`, `set`, `getAtIndex` and `setAtIndex` methods of `MemorySegment`, which in the JDK go through a
//! `VarHandle`. The rest, slicing included, is compiled from its own bytecode.

use super::accesses::Transfer;
use crate::bytecode::{ClassId, FieldId, Kind, Member, Method};
use crate::front::{Outcome, Source, Translator};
use crate::ir::{Binary, Condition, Linear, Scalar, Value};

const INTERFACE: &str = "java/lang/foreign/MemorySegment";
const SEGMENT: &str = "jdk/internal/foreign/AbstractMemorySegmentImpl";
const NATIVE: &str = "jdk/internal/foreign/NativeMemorySegmentImpl";
const MAPPED: &str = "jdk/internal/foreign/MappedMemorySegmentImpl";
const HEAP: &str = "jdk/internal/foreign/HeapMemorySegmentImpl";
const LAYOUT: &str = "jdk/internal/foreign/layout/AbstractLayout";
const VALUE_LAYOUT: &str = "jdk/internal/foreign/layout/ValueLayouts$AbstractValueLayout";
const UNSAFE: &str = "jdk/internal/misc/Unsafe";
const ORDER: &str = "Ljava/nio/ByteOrder;";

pub fn is_segment(class: &str) -> bool {
    class == INTERFACE || class == SEGMENT
}

/// A method that moves one number.
#[derive(Clone, Copy)]
struct Accessor {
    kind: Kind,
    stores: bool,
    is_indexed: bool,
}

impl Accessor {
    fn of(method: &Method) -> Option<Accessor> {
        let is_indexed = method.name.ends_with("AtIndex");
        let (kind, stores) = match (method.name.trim_end_matches("AtIndex"), &method.signature.parameters[..]) {
            ("get", [Kind::Reference, Kind::Long]) => (method.signature.result?, false),
            ("set", &[Kind::Reference, Kind::Long, kind]) => (kind, true),
            _ => return None,
        };
        (is_segment(&method.class) && kind != Kind::Reference).then_some(Accessor { kind, stores, is_indexed })
    }
}

impl Translator<'_> {
    /// Translates a call whose receiver is present, if it moves one number to or from a segment.
    pub fn segment_access(&mut self, method: &Method) -> Outcome<bool> {
        let Some(accessor) = Accessor::of(method) else { return Ok(false) };
        let slots = method.argument_slots();
        let mut array_of = |this: &mut Self, class| Some(array_kind(this.program.class_name(class)));
        self.unmixed(slots, &mut |this| {
            this.unmixed(slots - 1, &mut |this| {
                this.dispatch(slots, &mut array_of, &mut |this, &array, _| this.access_segment(accessor, array, slots))
            })
        })?;
        Ok(true)
    }

    /// `array` is the kind of a heap segment's elements.
    fn access_segment(&mut self, accessor: Accessor, array: Option<Kind>, slots: usize) -> Outcome {
        let (operands, Accessor { kind, stores, is_indexed }) = (self.state.top_values(slots), accessor);
        let (segment, layout, position) = (operands[0], operands[1], operands[2]);
        self.assume_present(layout);
        self.check_present(layout)?;
        if stores {
            let flag = self.read_named(segment, SEGMENT, "readOnly", "Z")?;
            let flag = self.specialize(flag);
            let is_writable = self.builder.compare_with(Condition::Eq, flag, 0);
            self.require(is_writable)?;
        }
        let alignment = self.read_named(layout, LAYOUT, "byteAlignment", "J")?;
        let (alignment, size) = (self.specialize(alignment), kind.bytes() as i64);
        // An array's alignment is that of its elements.
        for most in is_indexed.then_some(kind).into_iter().chain(array) {
            let is_met = self.builder.compare_with(Condition::Le, alignment, most.bytes() as i64);
            self.require(is_met)?;
        }
        let offset = Linear::of(self.builder.function, position).scaled(if is_indexed { size } else { 1 });
        // A view array has the bounds of its view.
        if array.is_some() || self.source_of(segment).is_none() {
            let (first, length) =
                (offset.emit(&mut self.builder, Scalar::I64), self.read_named(segment, SEGMENT, "length", "J")?);
            self.require_room(first, kind.bytes(), length)?;
        }
        let is_big_endian = if size == 1 { self.constants.no } else { self.is_big_endian(layout)? };
        let known = self.builder.function.integer_of(alignment).unwrap_or(1) as usize;
        let mut transfer = Transfer { kind, offset, alignment: known, is_big_endian, stored: operands.get(3).copied() };

        let loaded = if let Some(element) = array {
            let (start, header) = (self.read_named(segment, HEAP, "offset", "J")?, self.header_bytes(element)?);
            let function = &*self.builder.function;
            transfer.offset = transfer.offset.plus(function, start, 1).plus(function, header, -1);
            self.require_aligned(&transfer.offset, alignment)?;
            let array = self.real_field(segment, &Member::new(HEAP, "base", "Ljava/lang/Object;"))?;
            self.transfer_in_array(array, element, &transfer)?
        } else {
            let field = self.field_named(NATIVE, "min", "J")?;
            let start = self.read_field(segment, field);
            self.require_aligned(&transfer.offset.clone().plus(self.builder.function, start, 1), alignment)?;
            self.transfer_from(segment, field, transfer)?
        };
        self.state.discard(slots);
        loaded.inspect(|&value| self.state.push(kind, value));
        Ok(())
    }

    fn require_aligned(&mut self, address: &Linear, alignment: Value) -> Outcome {
        let is_aligned = match self.builder.function.integer_of(alignment) {
            Some(known) => self.is_multiple(address, known),
            None => {
                let builder = &mut self.builder;
                let (address, mask) =
                    (address.emit(builder, Scalar::I64), builder.binary_with(Binary::Sub, alignment, 1));
                let excess = builder.and(address, mask);
                builder.compare_with(Condition::Eq, excess, 0)
            }
        };
        self.require(is_aligned)
    }

    fn is_big_endian(&mut self, layout: Value) -> Outcome<Value> {
        let order = self.read_named(layout, VALUE_LAYOUT, "order", ORDER)?;
        self.get_static(&Member::new("java/nio/ByteOrder", "BIG_ENDIAN", ORDER))?;
        let big = self.state.pop(Kind::Reference);
        Ok(self.specialize_sameness(order, big).unwrap_or_else(|| self.are_same(order, big)))
    }

    /// What lies before an array's elements, as a long.
    fn header_bytes(&mut self, element: Kind) -> Outcome<Value> {
        let name = format!("ARRAY_{element:?}_BASE_OFFSET").to_uppercase();
        let field = self.ask(|program, from| {
            let mut of_type = |descriptor| program.resolve_field(from, &Member::new(UNSAFE, &name, descriptor), true);
            of_type("J").or_else(|_| of_type("I"))
        })?;
        Ok(self.builder.number(Scalar::I64, self.program.read_number(field.id).bits() as i64))
    }

    /// `None` unless the object is such a segment, and the field is its address.
    pub fn native_size(&mut self, object: Value, class: ClassId, field: FieldId) -> Outcome<Option<Value>> {
        let is_native = [NATIVE, MAPPED].contains(&self.program.class_name(class));
        if !is_native || field != self.field_named(NATIVE, "min", "J")?.id {
            return Ok(None);
        }
        self.read_named(object, SEGMENT, "length", "J").map(Some)
    }

    /// Translates a call, if it is one with which a new segment asks for the size of an address.
    pub fn address_size(&mut self, callee: &Member) -> bool {
        match &*callee.name {
            _ if callee.class != UNSAFE || self.current().method.class != NATIVE => return false,
            "getUnsafe" => self.state.push(Kind::Reference, self.constants.null),
            "addressSize" => self.state.poke(1, self.builder.int(size_of::<usize>() as i32)),
            _ => return false,
        }
        true
    }

    /// A layout in a static field has one size as a rule. As a constant, that keeps multiples of it affine.
    pub fn fix_layout_size(&mut self, field: &Member) {
        if !field.class.starts_with("jdk/internal/foreign/layout/") || field.name != "byteSize" {
            return;
        }
        let size = self.state.peek(2);
        if let Some(Source::Field { holder, .. }) = self.source_of(size)
            && let Some(Source::Static(_)) = self.source_of(self.inputs.value(holder))
        {
            let known = self.specialize(size);
            self.state.poke(2, known);
        }
    }
}

fn array_kind(class: &str) -> Option<Kind> {
    Kind::named(class.strip_prefix(HEAP)?.strip_prefix("$Of")?)
}
