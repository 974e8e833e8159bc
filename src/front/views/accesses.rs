//! Loads and stores at offsets in bytes: in a view, through its [`ViewArray`], and in a Java array.
//!
//! Whatever the offset, an access stays inside its array. A value that is wider than the elements is put
//! together from several.

use super::offsets::Multiples;
use crate::bytecode::{Caution, Form, Kind, PAGE_BITS, View, ViewArray};
use crate::front::{Outcome, Source, Translator, element, scalar};
use crate::ir::{Binary, Cause, Condition, Flow, Linear, Op, Scalar, Value};

/// A load or a store, as a buffer's or a segment's method describes it.
pub struct Transfer {
    pub kind: Kind,
    /// In bytes, as a long.
    pub offset: Linear,
    /// What the address is known to be a multiple of.
    pub alignment: usize,
    /// A condition.
    pub is_big_endian: Value,
    pub stored: Option<Value>,
}

/// An array, and an index in it that has been checked.
type Place = (Value, Value);

fn integer_of_size(bytes: usize) -> Kind {
    [Kind::Byte, Kind::Short, Kind::Int, Kind::Long][bytes.ilog2() as usize]
}

impl Translator<'_> {
    /// Unless the condition holds, the JVM runs the current instruction. It will throw as a rule but need not, since a
    /// limit may have moved by then. So unlike a check, this keeps every frame whole.
    pub fn require(&mut self, condition: Value) -> Outcome {
        match self.builder.function.bits_of(condition) {
            Some(0) => {
                self.kept += 1;
                return Err(self.leave(Cause::MayCatch, None));
            }
            Some(_) => {}
            None => self.guard(condition, Cause::MayCatch, None, false),
        }
        Ok(())
    }

    /// That `count` elements from `index` on are among the first `length`, which is not negative.
    pub fn require_room(&mut self, index: Value, count: usize, mut length: Value) -> Outcome {
        if count > 1 {
            length = self.builder.room(length, count as i64);
        }
        let fits = self.builder.compare(Condition::Below, index, length);
        self.require(fits)
    }

    /// Whether a long is a multiple of a power of two.
    pub fn is_multiple(&mut self, sum: &Linear, unit: i64) -> Value {
        let scalar = if unit <= 1 << 30 { Scalar::I32 } else { Scalar::I64 };
        let rest = sum.split(unit).1.emit(&mut self.builder, scalar);
        let excess = self.builder.binary_with(Binary::And, rest, unit - 1);
        self.builder.compare_with(Condition::Eq, excess, 0)
    }

    /// The offset must have been checked against the bounds of what the array holds. Returns what was loaded.
    pub fn transfer_in_array(&mut self, array: Value, kind: Kind, transfer: &Transfer) -> Outcome<Option<Value>> {
        let (unit, count) = (kind.bytes() as i64, transfer.kind.bytes() / kind.bytes());
        let is_whole = if count > 0 { self.is_multiple(&transfer.offset, unit) } else { self.constants.no };
        let construct = || "an access to part of an element of a heap segment's array".into();
        if is_whole == self.constants.no {
            return Err(self.unsupported(construct()));
        } else if is_whole != self.constants.yes {
            self.guard(is_whole, Cause::Unsupported(construct()), None, false);
        }
        let (index, length) = (self.divide(&transfer.offset, unit, Scalar::I32), self.length_of(array));
        self.require_room(index, count, length)?;
        let places = self.neighbours(array, index, count);
        Ok(self.move_pieces(&places, kind, transfer))
    }

    /// Checks the offset against the view's bounds, and that the view may be used. Returns what was loaded.
    pub fn transfer_in_view(&mut self, view: View, transfer: &Transfer) -> Outcome<Option<Value>> {
        let (caution, size) = (self.speculations.caution(view.key), transfer.kind.bytes());
        let kind = match (caution.grain, transfer.kind) {
            (Some(grain), _) => integer_of_size(grain.min(size)),
            (None, Kind::Boolean) => Kind::Byte,
            (None, kind) => kind,
        };
        let (number, unit, count) =
            (self.view_array(view, kind, caution.form), kind.bytes() as i64, size / kind.bytes());
        let function = &*self.builder.function;
        let plain = transfer.offset.as_widened(function, unit);
        let short = transfer.offset.as_widened(function, 1).filter(|_| plain.is_none() && !caution.is_large);
        let offset = short.map_or_else(|| transfer.offset.clone(), |int| Linear::of(function, int));
        let is_long = plain.or(short).is_none();
        let array = &mut self.inputs.assumptions.view_arrays[number];
        array.is_read |= transfer.stored.is_none();
        array.is_written |= transfer.stored.is_some();
        array.must_be_small |= short.is_some();
        array.has_long_indices |= is_long;
        if transfer.alignment < kind.bytes() {
            self.unproved.push((number, offset.clone()));
        }

        let [handle, start, length] = self.parts_of_view_array(number);
        let index = plain.unwrap_or_else(|| self.divide(&offset, unit, Scalar::I32));
        let long_index =
            if is_long { self.divide(&offset, unit, Scalar::I64) } else { self.builder.convert(Scalar::I64, index) };
        if is_long || caution.form == Form::Paged {
            let length = self.builder.convert(Scalar::I64, length);
            self.require_room(long_index, count, length)?;
        }
        let places = if caution.form == Form::Paged {
            self.places_in_pages([handle, start, length], long_index, count)
        } else {
            self.require_room(index, count, length)?;
            let index = self.builder.binary(Binary::Add, start, index);
            self.neighbours(handle, index, count)
        };
        Ok(self.move_pieces(&places, kind, transfer))
    }

    /// Returns its number.
    fn view_array(&mut self, view: View, kind: Kind, form: Form) -> usize {
        let view_arrays = &self.inputs.assumptions.view_arrays;
        let is_it = |known: &ViewArray| (known.view.object, known.kind) == (view.object, kind);
        if let Some(known) = view_arrays.iter().position(is_it) {
            return known;
        }
        let number = view_arrays.len();
        let (of_handle, of_bound) =
            if form == Form::Paged { (Kind::Int, Kind::Long) } else { (Kind::Reference, Kind::Int) };
        let mut supply = |part, kind| {
            let value = self.input(Source::ViewArray { number, part }, kind, None);
            self.builder.function.input_of(value).expect("it was made as one")
        };
        let array = ViewArray {
            view,
            kind,
            form,
            is_read: false,
            is_written: false,
            handle: supply(0, of_handle),
            bounds: (form != Form::Own).then(|| [1, 2].map(|part| supply(part, of_bound))),
            must_be_small: false,
            has_long_indices: false,
            multiples: Vec::new(),
        };
        self.inputs.assumptions.view_arrays.push(array);
        number
    }

    /// Its handle, the view's first element, and the view's length.
    fn parts_of_view_array(&mut self, number: usize) -> [Value; 3] {
        let ViewArray { handle, bounds, .. } = self.inputs.assumptions.view_arrays[number];
        let handle = self.inputs.value(handle);
        match bounds {
            Some([start, length]) => [handle, self.inputs.value(start), self.inputs.value(length)],
            None => [handle, self.builder.int(0), self.length_of(handle)],
        }
    }

    /// For an offset that is a multiple of the unit. Where the result is a valid index, it is the right one.
    fn divide(&mut self, offset: &Linear, unit: i64, to: Scalar) -> Value {
        let ((mut whole, rest), shift) = (offset.split(unit), unit.ilog2());
        let function = &*self.builder.function;
        let input_behind = |value| match function.parts(value) {
            (Op::Convert, &[int]) if function.ty(int).scalar == Scalar::I32 => function.input_of(int),
            _ => function.input_of(value),
        };
        let input = if let [(value, 1)] = rest.terms[..] { input_behind(value) } else { None };
        let own = rest.terms.first().map_or(to, |&(value, _)| function.ty(value).scalar);
        let rest = match input.filter(|_| to == Scalar::I32 && rest.constant == 0) {
            // As an input, it lets a launch work out which elements the items touch.
            Some(input) => self.input(Source::Shifted { input, shift }, Kind::Int, None),
            None => {
                let rest = rest.emit(&mut self.builder, own);
                let rest = self.builder.binary_with(Binary::Shr, rest, shift.into());
                self.builder.convert(to, rest)
            }
        };
        for (term, _) in whole.terms.iter_mut().filter(|_| to == Scalar::I32) {
            if let Some(input) = self.builder.function.input_of(*term).filter(|_| self.builder.ty(*term).scalar != to) {
                *term = self.input(Source::Shifted { input, shift: 0 }, Kind::Int, None);
            }
        }
        let whole = whole.emit(&mut self.builder, to);
        self.builder.binary(Binary::Add, whole, rest)
    }

    fn neighbours(&mut self, array: Value, first: Value, count: usize) -> Vec<Place> {
        (0..count as i64).map(|piece| (array, self.builder.binary_with(Binary::Add, first, piece))).collect()
    }

    fn places_in_pages(&mut self, [first_page, start, length]: [Value; 3], index: Value, count: usize) -> Vec<Place> {
        let builder = &mut self.builder;
        let page_of = |builder: &mut crate::ir::Builder, position| {
            let page = builder.binary_with(Binary::Ushr, position, PAGE_BITS.into());
            builder.convert(Scalar::I32, page)
        };
        let end = builder.binary(Binary::Add, start, length);
        let last = builder.chain(end, &[(Binary::Sub, 1), (Binary::Max, 0)]);
        let (last_page, first) = (page_of(builder, last), builder.binary(Binary::Add, start, index));
        let place = |piece| {
            let position = builder.binary_with(Binary::Add, first, piece);
            let page = page_of(builder, position);
            // Idle lanes must find a handle too.
            let page = builder.binary(Binary::UnsignedMin, page, last_page);
            let (handle, low) = (builder.binary(Binary::Add, first_page, page), builder.convert(Scalar::I32, position));
            (builder.bitcast(Scalar::Ref, handle), builder.binary_with(Binary::And, low, (1 << PAGE_BITS) - 1))
        };
        (0..count as i64).map(place).collect()
    }

    /// The places are those of elements of this kind, lowest first.
    fn move_pieces(&mut self, places: &[Place], kind: Kind, transfer: &Transfer) -> Option<Value> {
        let (whole, piece) = (scalar(transfer.kind).as_integer(), scalar(kind).as_integer());
        let bits = 8 * kind.bytes() as i64;
        self.spent += 8 * places.len();
        if let Some(mut value) = transfer.stored {
            if transfer.kind == Kind::Boolean {
                let is_true = self.builder.is_nonzero(value);
                value = self.as_int(is_true);
            }
            let value = self.builder.bitcast(whole, value);
            let value = self.in_order(value, transfer);
            for (&(array, index), position) in places.iter().zip(0..) {
                let shifted = self.builder.binary_with(Binary::Shr, value, position * bits);
                let low = self.builder.convert(piece, shifted);
                let low = self.builder.bitcast(scalar(kind), low);
                self.store_element(kind, array, index, low);
            }
            return None;
        }
        let mut value = self.builder.number(whole, 0);
        for (&(array, index), position) in places.iter().zip(0..) {
            let loaded = self.load_element(kind, array, index);
            let loaded = self.builder.bitcast(piece, loaded);
            let mut loaded = self.builder.convert(whole, loaded);
            if position + 1 < places.len() as i64 {
                loaded = self.builder.binary_with(Binary::And, loaded, (1 << bits) - 1);
            }
            let raised = self.builder.binary_with(Binary::Shl, loaded, position * bits);
            value = self.builder.binary(Binary::Or, value, raised);
        }
        let ordered = self.in_order(value, transfer);
        Some(match transfer.kind {
            Kind::Boolean => {
                let is_true = self.builder.is_nonzero(ordered);
                self.as_int(is_true)
            }
            Kind::Short | Kind::Char if ordered != value || element(kind) != element(transfer.kind) => {
                self.narrow(transfer.kind, ordered)
            }
            wanted => self.builder.bitcast(scalar(wanted), ordered),
        })
    }

    /// Between the devices' little-endian order of bytes and the transfer's. Bits above its size mean nothing.
    fn in_order(&mut self, value: Value, transfer: &Transfer) -> Value {
        if transfer.is_big_endian == self.constants.no {
            return value;
        }
        let builder = &mut self.builder;
        let mut swapped = value;
        // Each stage exchanges neighbouring runs of bytes, twice as large as those of the stage before.
        for bits in (0..transfer.kind.bytes().ilog2()).map(|stage| 8 << stage) {
            let lower_runs = (u64::MAX / ((1 << bits) + 1)) as i64;
            let raised = builder.chain(swapped, &[(Binary::And, lower_runs), (Binary::Shl, bits)]);
            let lowered = builder.chain(swapped, &[(Binary::Ushr, bits), (Binary::And, lower_runs)]);
            swapped = builder.binary(Binary::Or, raised, lowered);
        }
        builder.select(transfer.is_big_endian, swapped, value)
    }

    /// Offsets were taken to fall on whole elements. That can be proved only now, when every loop is closed.
    pub fn prove_offsets(&mut self) {
        if self.unproved.is_empty() {
            return;
        }
        let function = &*self.builder.function;
        let flow = Flow::of(function);
        for (number, offset) in &self.unproved {
            let (array, mut multiples) =
                (&mut self.inputs.assumptions.view_arrays[*number], Multiples::new(function, &flow));
            if multiples.proves_sum(offset, array.kind.bytes() as u64) {
                array.multiples.extend(multiples.preconditions);
            } else {
                self.speculations.heed(array.view.key, Caution::with_grain(array.kind.bytes() / 2));
                self.is_invalidated = true;
            }
        }
    }
}
