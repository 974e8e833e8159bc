//! Reads and writes, with the tags that tell LLVM which of them cannot overlap.

use std::fmt::{self, Write};

use super::{Writer, lane_list};
use crate::ir::{Element, Layout, Region, Scalar, Type, Update, Value};

/// Metadata numbers: an empty node, the root of the alias classes, then a class and a tag for each element type and
/// for the worker's memory.
const EMPTY: usize = 2;
const ROOT: usize = 3;
const WORKER_CLASS: usize = Element::COUNT;

fn tag(class: usize) -> usize {
    ROOT + 2 + 2 * class
}

pub(super) fn annotation(element: Element, region: Region) -> String {
    match region {
        Region::Heap => format!(", !tbaa !{}", tag(element as usize)),
        Region::Worker => format!(", !tbaa !{}", tag(WORKER_CLASS)),
        Region::Constant => format!(", !invariant.load !{EMPTY}"),
        Region::Clock => String::new(),
    }
}

impl Writer<'_> {
    pub(super) fn alias_tags(&mut self) -> fmt::Result {
        writeln!(self.text, "!{EMPTY} = !{{}}\n!{ROOT} = !{{!\"memory\"}}")?;
        (0..=WORKER_CLASS).try_for_each(|class| {
            let node = tag(class) - 1;
            writeln!(self.text, "!{node} = !{{!\"class {class}\", !{ROOT}, i64 0}}")?;
            writeln!(self.text, "!{} = !{{!{node}, !{node}, i64 0}}", tag(class))
        })
    }

    pub(super) fn element_type(&self, element: Element) -> String {
        if element.bytes() * 8 < element.scalar().bits() {
            format!("i{}", element.bytes() * 8)
        } else {
            self.ty(element.scalar().into())
        }
    }

    /// The lowest address of a strided access, or each lane's of an indexed one.
    fn address(&mut self, element: Element, layout: Layout, [pointer, index]: [Value; 2]) -> String {
        let is_vector = self.function.ty(pointer).is_vector || self.function.ty(index).is_vector;
        let (ty, lane) = (self.ty(Type { scalar: Scalar::Ptr, is_vector }), self.element_type(element));
        let first = self.step(&ty, format!("getelementptr {lane}, {}, {}", self.typed(pointer), self.typed(index)));
        if layout != Layout::Strided(-1) {
            return first;
        }
        self.step(&ty, format!("getelementptr {lane}, {first}, i32 {}", 1 - self.function.lanes as i32))
    }

    /// Picks every `stride`th lane of a vector, or for -1 reverses it.
    fn pick(&self, vector: &str, ty: &str, stride: i32) -> String {
        let lanes = self.function.lanes as i32;
        let picks = (0..lanes).map(|lane| if stride < 0 { lanes - 1 - lane } else { lane * stride }).collect();
        format!("shufflevector {vector}, {ty} poison, {} {}", self.vector_of("i32"), lane_list(picks))
    }

    pub(super) fn read_memory(
        &mut self,
        element: Element,
        region: Region,
        layout: Layout,
        ty: Type,
        args: &[Value],
    ) -> String {
        let (address, lane) = (self.address(element, layout, [args[0], args[1]]), self.element_type(element));
        let stored = if ty.is_vector { self.vector_of(&lane) } else { lane.clone() };
        let (align, note) = (element.bytes(), annotation(element, region));
        let read = match (layout, args.get(2)) {
            (Layout::Indexed, Some(&mask)) => {
                let mask = self.predicate(mask);
                format!("call {stored} @llvm.masked.gather({address}, i32 {align}, {mask}, {stored} zeroinitializer)")
            }
            (Layout::Indexed, _) if ty.is_vector => {
                let everyone = format!("{} splat (i1 true)", self.vector_of("i1"));
                format!("call {stored} @llvm.masked.gather({address}, i32 {align}, {everyone}, {stored} poison)")
            }
            (_, Some(&mask)) => {
                let mask = self.predicate(mask);
                format!("call {stored} @llvm.masked.load({address}, i32 {align}, {mask}, {stored} zeroinitializer)")
            }
            _ if region == Region::Clock => format!("load volatile {stored}, {address}, align {align}"),
            (Layout::Indexed | Layout::Strided(1), _) => format!("load {stored}, {address}, align {align}{note}"),
            (Layout::Strided(stride), _) => {
                let span = format!("<{} x {lane}>", self.function.lanes * stride.unsigned_abs());
                let all = self.step(&span, format!("load {span}, {address}, align {align}{note}"));
                self.pick(&all, &span, stride)
            }
        };
        if !element.is_narrow() {
            return read;
        }
        let narrow = self.step(&stored, read);
        format!("{} {narrow} to {}", if element == Element::U16 { "zext" } else { "sext" }, self.ty(ty))
    }

    /// LLVM makes one instruction of this shape, such as `vpmaddwd` or, with the sum that follows, `vpdpwssd`.
    pub(super) fn dot(&mut self, operands: [(Element, bool); 2], args: &[Value]) -> String {
        let (count, vector) = (2 * self.function.lanes as i32, self.vector_of("i32"));
        let wide = format!("<{count} x i32>");
        let [a, b] = [0, 1].map(|side| {
            let (element, is_unsigned) = operands[side];
            let address = self.address(element, Layout::Indexed, [args[2 * side], args[2 * side + 1]]);
            let (ty, note) = (format!("<{count} x {}>", self.element_type(element)), annotation(element, Region::Heap));
            let narrow = self.step(&ty, format!("load {ty}, {address}, align {}{note}", element.bytes()));
            self.step(&wide, format!("{} {narrow} to {wide}", if is_unsigned { "zext" } else { "sext" }))
        });
        let products = self.step(&wide, format!("mul {a}, {}", &b[wide.len() + 1..]));
        let [evens, odds] = [0, 1].map(|first| {
            let picks = lane_list((first..count).step_by(2).collect());
            self.step(&vector, format!("shufflevector {products}, {wide} poison, {vector} {picks}"))
        });
        format!("add {evens}, {}", &odds[vector.len() + 1..])
    }

    pub(super) fn modify(&mut self, element: Element, update: Update, orders: bool, args: &[Value]) -> String {
        let (address, value) = (self.address(element, Layout::Indexed, [args[0], args[1]]), self.typed(args[2]));
        let ordering = if orders { "seq_cst" } else { "monotonic" };
        let name = match update {
            Update::Add => "add",
            Update::Min => "min",
            Update::Max => "max",
            Update::Exchange => "xchg",
            Update::CompareExchange => {
                let (ty, expected) = (format!("{{ {}, i1 }}", self.element_type(element)), self.typed(args[3]));
                let outcome = self.step(&ty, format!("cmpxchg {address}, {expected}, {value} {ordering} {ordering}"));
                return format!("extractvalue {outcome}, 0");
            }
        };
        format!("atomicrmw {name} {address}, {value} {ordering}")
    }

    /// Each stage swaps the off-diagonal blocks of one size.
    pub(super) fn transpose(&mut self, element: Element, target: Value, rows: &[Value]) -> fmt::Result {
        let (size, lane, align) = (rows.len(), self.element_type(element), element.bytes());
        let (ty, note) = (format!("<{size} x {lane}>"), annotation(element, Region::Heap));
        let mut rows: Vec<_> = rows
            .iter()
            .map(|&row| self.step(&ty, format!("load {ty}, {}, align {align}{note}", self.typed(row))))
            .collect();
        for block in (0..size.ilog2()).rev().map(|stage| 1 << stage) {
            let swap = |row: usize| {
                let pick = |column: usize| (column & !block | row & block) + if column & block == 0 { 0 } else { size };
                let picks = lane_list((0..size).map(|column| pick(column) as i32).collect());
                self.step(
                    &ty,
                    format!("shufflevector {}, {}, <{size} x i32> {picks}", rows[row & !block], rows[row | block]),
                )
            };
            rows = (0..size).map(swap).collect();
        }
        rows.iter().zip(0..).try_for_each(|(column, number)| {
            let address = self.step(
                "ptr",
                format!("getelementptr {lane}, {}, i32 {}", self.typed(target), number * self.function.lanes),
            );
            writeln!(self.text, "  store {column}, {address}, align {align}{}", annotation(element, Region::Worker))
        })
    }

    /// A value with its type, cut down if the element is narrow.
    pub(super) fn as_stored(&mut self, element: Element, value: Value) -> String {
        if !element.is_narrow() {
            return self.typed(value);
        }
        let lane = self.element_type(element);
        let stored = if self.function.ty(value).is_vector { self.vector_of(&lane) } else { lane };
        self.step(&stored, format!("trunc {} to {stored}", self.typed(value)))
    }

    /// A vector is written with a stride of 1 or -1, or is scattered under a mask, lowest lane first.
    pub(super) fn write_memory(
        &mut self,
        element: Element,
        region: Region,
        layout: Layout,
        args: &[Value],
    ) -> fmt::Result {
        let (address, lane) = (self.address(element, layout, [args[0], args[1]]), self.element_type(element));
        let stored = if self.function.ty(args[2]).is_vector { self.vector_of(&lane) } else { lane };
        let (mut value, align) = (self.as_stored(element, args[2]), element.bytes());
        if layout == Layout::Strided(-1) {
            value = self.step(&stored, self.pick(&value, &stored, -1));
        }
        match args.get(3).map(|&mask| self.predicate(mask)) {
            Some(mask) => {
                let name = if layout == Layout::Indexed { "scatter" } else { "store" };
                writeln!(self.text, "  call void @llvm.masked.{name}({value}, {address}, i32 {align}, {mask})")
            }
            None => writeln!(self.text, "  store {value}, {address}, align {align}{}", annotation(element, region)),
        }
    }
}
