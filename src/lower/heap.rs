//! Spells out, for a machine, what a kernel does with objects in place: decoding references, and finding lengths,
//! elements and the nursery. It comes late, so that no pass can drop the tests that make idle lanes safe.
//!
//! ```text
//! p = read(compressed_oop) a, i   =>   n = read(ref) a, i
//!                                      p = select (eq n, 0), null, (base + (n << shift) + 16)
//! ```

use rustc_hash::FxHashMap;

use crate::abi::cpu::worker;
use crate::ir::{
    Argument, BIAS, Binary, Builder, Condition, Element, HeapLayout, HeapOp, Inst, Layout, Op, Region, Scalar, Type,
    Value,
};

pub struct HeapLowering {
    layout: HeapLayout,
    /// For a reference that was just decoded: whether it is null. LLVM could not tell that from its address.
    null_tests: FxHashMap<Value, Value>,
    /// The worker's words from `worker::NURSERY` on, which are read in the entry block.
    nursery: [Value; 4],
}

impl HeapLowering {
    /// The builder must be in the entry block.
    pub fn new(builder: &mut Builder, layout: HeapLayout) -> HeapLowering {
        let base = builder.push(Op::Argument(Argument::Worker), Scalar::Ptr, &[]);
        let nursery = [worker::NURSERY, worker::PLANE_BYTES, worker::SHARE_BYTES, worker::SHARE_MASK].map(|word| {
            let index = builder.int(word as i32);
            builder.push(Op::Read(Element::I64, Region::Worker, Layout::Indexed), Scalar::I64, &[base, index])
        });
        HeapLowering { layout, null_tests: FxHashMap::default(), nursery }
    }

    /// `None` if the instruction is none of its business.
    pub fn replace(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Value> {
        let (ty, layout) = (inst.ty, self.layout);
        let is_null = |value: Value| builder.function.bits_of(value) == Some(layout.null);
        Some(match (inst.op, &inst.args[..]) {
            (Op::Compare(Condition::Eq), &[a, b]) if is_null(b) => *self.null_tests.get(&a)?,
            (Op::Length, &[array]) if builder.ty(array).scalar == Scalar::Ptr => {
                let index = builder.int((layout.length_offset() - BIAS) / 4);
                builder.push(Op::Read(Element::I32, Region::Heap, Layout::Indexed), ty, &[array, index])
            }
            (Op::Heap(HeapOp::Elements(bytes)), &[array, length]) => {
                let (is_empty, first) = (builder.compare_with(Condition::Eq, length, 0), offset(builder, array, bytes));
                self.null_if(builder, is_empty, first)
            }
            (Op::Read(element @ (Element::Oop | Element::CompressedOop), region, order), args) => {
                let raw = if element == Element::Oop { Element::Ptr } else { Element::Ref };
                let found = builder.push(Op::Read(raw, region, order), ty.with(raw.scalar()), args);
                self.decode(builder, found)
            }
            (Op::Heap(HeapOp::Decode), &[bits]) => {
                let found = builder.bitcast(if layout.is_compressed { Scalar::Ref } else { Scalar::Ptr }, bits);
                self.decode(builder, found)
            }
            (Op::Heap(HeapOp::Share), &[item]) => {
                let [start, _, bytes, mask] = self.nursery_as(builder, ty);
                let item = builder.convert(Scalar::I64, item);
                let number = builder.and(item, mask);
                let distance = builder.binary(Binary::Mul, number, bytes);
                let address = builder.binary(Binary::Add, start, distance);
                builder.bitcast(Scalar::Ptr, address)
            }
            (Op::Heap(HeapOp::Shadow), &[pointer]) => {
                let ([start, plane, ..], address) =
                    (self.nursery_as(builder, ty), builder.bitcast(Scalar::I64, pointer));
                let distance = builder.binary(Binary::Sub, address, start);
                let is_inside = builder.compare(Condition::Below, distance, plane);
                let (is_outside, shadow) = (builder.not(is_inside), builder.binary(Binary::Add, address, plane));
                let shadow = builder.bitcast(Scalar::Ptr, shadow);
                self.null_if(builder, is_outside, shadow)
            }
            _ => return None,
        })
    }

    fn nursery_as(&self, builder: &mut Builder, ty: Type) -> [Value; 4] {
        self.nursery.map(|word| if ty.is_vector { builder.splat(word) } else { word })
    }

    fn decode(&mut self, builder: &mut Builder, found: Value) -> Value {
        let HeapLayout { is_compressed, base, shift, .. } = self.layout;
        let is_null = builder.compare_with(Condition::Eq, found, 0);
        let reference = if is_compressed {
            let number = builder.bitcast(Scalar::I32, found);
            let number = builder.convert(Scalar::I64, number);
            let number = builder.binary_with(Binary::And, number, u32::MAX.into());
            let distance = builder.binary_with(Binary::Shl, number, shift.into());
            let address = builder.binary_with(Binary::Add, distance, base as i64 + i64::from(BIAS));
            builder.bitcast(Scalar::Ptr, address)
        } else {
            offset(builder, found, BIAS)
        };
        self.null_if(builder, is_null, reference)
    }

    fn null_if(&mut self, builder: &mut Builder, is_null: Value, otherwise: Value) -> Value {
        let null = builder.function.constant(builder.ty(otherwise), self.layout.null);
        let pointer = builder.select(is_null, null, otherwise);
        // A condition that is constant leaves an older value, which may be null for other reasons.
        if pointer != null && pointer != otherwise {
            self.null_tests.insert(pointer, is_null);
        }
        pointer
    }
}

fn offset(builder: &mut Builder, pointer: Value, bytes: i32) -> Value {
    let count = builder.int(bytes);
    if bytes == 0 { pointer } else { builder.push(Op::Offset(Element::I8), builder.ty(pointer), &[pointer, count]) }
}
