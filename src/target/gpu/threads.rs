//! Turns the code of one item into a GPU kernel, in which the hardware gives each item a thread. See `abi::gpu`.
//!
//! Inputs become parameters, accesses become reads and writes, and a guard becomes a branch to a block that records the
//! deopt. It runs after every pass that looks for guards or loads, and the result still needs `lower`.
//!
//! ```text
//! i = item                   i = add begin, thread
//! guard ok else ...     =>   branch (below i, end), b1, idle
//!                        b1: branch ok, b2, record_deopt
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::reductions;
use crate::abi::gpu::{Interface, deopts};
use crate::abi::{Location, Parameter};
use crate::ir::{
    Argument, Binary, Block, Builder, Condition, Deopt, DeoptId, Element, Flow, Function, Inst, Layout, Op, Region,
    Scalar, Terminator, Update, Value,
};
use crate::lower::deopt_sites::{locate, needs_site};
use crate::lower::machine::clamp;
use crate::opt::rewrite::{Rewriter, copy, rewrite};

/// Every thread runs the code before `first`, even one that has no item. Adds the parameters and the deopt sites to the
/// interface, and returns the deopt of each site. A nest has given out its work already.
pub fn assign_to_threads(function: &mut Function, interface: &mut Interface, first: Block) -> Vec<Deopt> {
    let (sites, parameters, inputs) = Default::default();
    let mut lowering = Lowering { interface, sites, parameters, inputs, first, item: None, restart: None };
    rewrite(function, &Flow::of(function), &mut lowering);
    lowering.sites
}

struct Lowering<'a> {
    interface: &'a mut Interface,
    sites: Vec<Deopt>,
    parameters: FxHashMap<Parameter, Value>,
    /// The input for which each parameter's value stands, if any.
    inputs: SecondaryMap<Value, Option<u32>>,
    /// The block in which threads that have no item end.
    first: Block,
    item: Option<Value>,
    /// The block that all deopts without a site share.
    restart: Option<Block>,
}

impl Rewriter for Lowering<'_> {
    fn enter(&mut self, builder: &mut Builder) {
        if builder.block != self.first || self.interface.geometry.is_some() {
            return;
        }
        let [begin, end] = [Parameter::Begin, Parameter::End].map(|bound| self.parameter(builder, bound, Scalar::I32));
        let thread = builder.push(Op::Argument(Argument::Thread), Scalar::I32, &[]);
        let item = *self.item.insert(builder.binary(Binary::Add, begin, thread));
        let (has_item, idle) = (builder.compare(Condition::Below, item, end), builder.new_block());
        go_on_if(builder, has_item, idle);
    }

    fn replace(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Value> {
        let scalar = inst.ty.scalar;
        match (inst.op, &inst.args[..]) {
            (Op::Item, _) => self.item,
            (Op::Argument(Argument::Begin), _) => Some(self.parameter(builder, Parameter::Begin, scalar)),
            (Op::Argument(Argument::End), _) => Some(self.parameter(builder, Parameter::End, scalar)),
            (Op::Input(input), _) => {
                let value = self.parameter(builder, Parameter::Input(input), scalar);
                self.inputs[value] = Some(input);
                Some(value)
            }
            (op @ (Op::Length | Op::Data), &[array]) => Some(match (self.inputs[array], op) {
                (Some(input), Op::Length) => self.parameter(builder, Parameter::Length(input), scalar),
                (Some(input), _) => self.parameter(builder, Parameter::Data(input), scalar),
                (None, _) => {
                    let table = if op == Op::Length { Parameter::LengthTable } else { Parameter::DataTable };
                    let args = [self.parameter(builder, table, Scalar::Ptr), builder.bitcast(Scalar::I32, array)];
                    builder.push(Op::Read(Element::holding(scalar), Region::Constant, Layout::Indexed), scalar, &args)
                }
            }),
            (Op::Load { element, speculative, is_constant }, &[data, length, index]) => {
                let index = if speculative { clamp(builder, index, length) } else { index };
                let region = if is_constant { Region::Constant } else { Region::Heap };
                Some(builder.push(Op::Read(element, region, Layout::Indexed), scalar, &[data, index]))
            }
            (Op::Store(element), &[data, _, index, value]) => {
                builder.effect(Op::Write(element, Region::Heap, Layout::Indexed), &[data, index, value]);
                None
            }
            (Op::Atomic { element, update, orders }, [data, _, rest @ ..]) => {
                Some(builder.push(Op::Modify { element, update, orders }, scalar, &[&[*data], rest].concat()))
            }
            (Op::HasTotal, &[item]) => Some(reductions::has_total(builder, item)),
            (Op::Fold, operands) => {
                let combiner = builder.function.combiner.clone()?;
                let end = self.parameter(builder, Parameter::End, Scalar::I32);
                Some(reductions::fold(builder, &combiner, operands, self.item?, end))
            }
            (Op::Guard(deopt), [condition, state @ ..]) => {
                let leave = self.deopt_block(builder, deopt, state);
                go_on_if(builder, *condition, leave);
                None
            }
            _ => copy(builder, inst),
        }
    }
}

/// Splits the builder's block, whose terminator moves to the second half.
fn go_on_if(builder: &mut Builder, condition: Value, otherwise: Block) {
    let terminator = builder.function.blocks[builder.block].terminator.clone();
    builder.go_on_if(condition, otherwise);
    builder.terminate(terminator);
}

impl Lowering<'_> {
    /// Parameters are read in the entry block, so that each serves everywhere.
    fn parameter(&mut self, builder: &mut Builder, parameter: Parameter, scalar: Scalar) -> Value {
        *self.parameters.entry(parameter).or_insert_with(|| {
            let position = Argument::Parameter(self.interface.parameters.len() as u32);
            self.interface.parameters.push(parameter);
            Builder::new(builder.function, Function::ENTRY).push(Op::Argument(position), scalar, &[])
        })
    }

    /// A block that appends a record to the deopt area and ends the thread.
    fn deopt_block(&mut self, builder: &mut Builder, deopt: DeoptId, state: &[Value]) -> Block {
        let deopt = builder.function.deopts[deopt].clone();
        if let (false, Some(shared)) = (needs_site(&deopt), self.restart) {
            return shared;
        }
        let (block, area) = (builder.cold_block(), self.parameter(builder, Parameter::Deopts, Scalar::Ptr));
        let builder = &mut Builder::new(builder.function, block);
        let (count, one) = (builder.int(2 * deopts::COUNT as i32), builder.int(1));
        let add = Op::Modify { element: Element::I32, update: Update::Add, orders: false };
        let slot = builder.push(add, Scalar::I32, &[area, count, one]);
        let size = self.interface.words_per_record as i64;
        let words = builder.chain(slot, &[(Binary::Mul, size), (Binary::Add, deopts::RECORDS as i64)]);
        let record = builder.push(Op::Offset(Element::I64), Scalar::Ptr, &[area, words]);
        let write = |builder: &mut Builder, byte: usize, value: Value| {
            let element = Element::holding(builder.ty(value).scalar);
            let index = builder.int(byte as i32 / element.bytes() as i32);
            builder.effect(Op::Write(element, Region::Worker, Layout::Indexed), &[record, index, value]);
        };
        let site = builder.int(if needs_site(&deopt) { self.sites.len() as u32 } else { deopts::NO_SITE } as i32);
        write(builder, 8 * deopts::HEAD, self.item.expect("no guard precedes the first block"));
        write(builder, 8 * deopts::HEAD + 4, site);
        builder.terminate(Terminator::Return(None));
        if !needs_site(&deopt) {
            return *self.restart.insert(block);
        }
        let locations = locate(builder.function, state, |value| self.inputs[value], |_| false);
        for (location, &value) in locations.iter().zip(state) {
            if let Location::Saved { index, .. } = location {
                write(builder, 8 * (deopts::VALUES + index), value);
            }
        }
        self.interface.sites.push(locations);
        self.sites.push(deopt);
        block
    }
}
