//! Turns the code of one item into a GPU kernel, in which the hardware gives each item a thread. See `abi::gpu`.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::reductions;
use super::shared_memory::stage_in_shared_memory;
use crate::abi::gpu::{Interface, Parameter, Transfer, deopts};
use crate::abi::{Location, Offset};
use crate::analysis::{Footprint, Loops, Uses, origins, stored_elements};
use crate::ir::{
    Argument, Binary, Block, Builder, Condition, Deopt, DeoptId, Element, Flow, Function, Inst, Layout, Op, Region,
    Resumption, Scalar, Terminator, Update, Value,
};
use crate::lower::deopt_sites::{locate, most_saved, needs_site};
use crate::lower::machine::clamp;
use crate::opt::rewrite::{Rewriter, copy, rewrite};
use crate::opt::version_loops;

pub struct Threaded {
    /// It still needs lowering.
    pub function: Function,
    pub interface: Interface,
    pub sites: Vec<Deopt>,
    /// Of shared memory.
    pub shared_bytes: u32,
}

/// The function must be in loop-simplify form and LCSSA. The flags are those of `pipeline::GpuOptions`, and
/// `proofs` are `pipeline::Proofs`.
pub fn assign_to_threads(
    mut function: Function,
    uses: &Uses,
    assumes_checks: bool,
    shares_memory: bool,
    proofs: &BTreeSet<Value>,
) -> Threaded {
    let flow = Flow::of(&function);
    let footprint = Footprint::of(&function, &flow);
    if assumes_checks {
        assume_checks(&mut function, &flow, &footprint, proofs);
    }
    let (words_per_record, folds) = (deopts::VALUES + most_saved(&function, &flow), function.combiner.is_some());
    let has_loops = !Loops::of(&function, &flow).all.is_empty();
    let mut interface = Interface { words_per_record, folds, has_loops, ..Interface::default() };
    let exact = if assumes_checks { exact_stores(&function, &flow, &footprint) } else { Vec::new() };
    if !shares_memory {
        interface.transfers = transfers(&function, &flow, &footprint, &exact);
    }
    let is_only_read = |input: u32| assumes_checks && uses.inputs[&input].is_some_and(|usage| !usage.writes);
    spell_accesses(&mut function, &flow, is_only_read, |store| !shares_memory && !exact.contains(&store));
    let counters = proofs.iter().copied().filter(|&proved| !function.is_guard(proved)).collect();
    let (first, shared_bytes) = stage_in_shared_memory(&mut function, &counters);
    version_loops(&mut function, true);

    let flow = Flow::of(&function);
    let mut lowering = Lowering {
        interface,
        sites: Vec::new(),
        parameters: FxHashMap::default(),
        inputs: SecondaryMap::new(),
        first,
        item: None,
        restart: None,
    };
    rewrite(&mut function, &flow, &mut lowering);
    Threaded { function, interface: lowering.interface, sites: lowering.sites, shared_bytes }
}

/// Leaves out what the launcher has tested.
fn assume_checks(function: &mut Function, flow: &Flow, footprint: &Footprint, proofs: &BTreeSet<Value>) {
    let is_tested = |inst: &Value| footprint.checks.contains_key(inst) || proofs.contains(inst);
    flow.order.iter().for_each(|&block| function.blocks[block].insts.retain(|inst| !is_tested(inst)));
    // A load that was moved above its check is safe there too.
    for (&access, place) in &footprint.accesses {
        if let Op::Load { speculative: speculative @ true, .. } = &mut function.values[access].op {
            *speculative = !footprint.checks.values().any(|checked| checked == place);
        }
    }
}

/// The stores whose elements the launcher can work out. An item that deoptimises must have made none of them.
fn exact_stores(function: &Function, flow: &Flow, footprint: &Footprint) -> Vec<Value> {
    let resumes = |inst| matches!(function.values[inst].op, Op::Guard(deopt) if function.deopts[deopt].resumption != Resumption::Restart);
    let is_checked = |store: &Value| {
        let place = &footprint.accesses[store];
        place.1.step != 0 && footprint.checks.values().any(|checked| checked == place)
    };
    if flow.insts(function).any(resumes) {
        Vec::new()
    } else {
        footprint.certain_stores.iter().copied().filter(is_checked).collect()
    }
}

fn transfers(
    function: &Function,
    flow: &Flow,
    footprint: &Footprint,
    exact: &[Value],
) -> BTreeMap<u32, Transfer<Offset>> {
    let origins = origins(function, flow);
    let mut transfers: BTreeMap<u32, Transfer<Offset>> = BTreeMap::new();
    for inst in flow.insts(function) {
        let (op @ (Op::Load { .. } | Op::Store(_) | Op::Atomic { .. }), &[data, ..]) = function.parts(inst) else {
            continue;
        };
        for &input in &origins[data].inputs {
            let transfer = transfers.entry(input).or_default();
            transfer.has_marks |= matches!(op, Op::Atomic { .. });
            match (op, footprint.accesses.get(&inst)) {
                (Op::Store(_), Some((_, stride))) if exact.contains(&inst) => {
                    transfer.exact_writes.push(stride.clone())
                }
                (Op::Store(_), _) => transfer.has_marks = true,
                // A speculative load must find a valid handle wherever it lands.
                (Op::Load { element, .. } | Op::Atomic { element, .. }, Some((_, stride)))
                    if element != Element::Ref =>
                {
                    transfer.strided_reads.push(stride.clone())
                }
                _ => transfer.reads_anywhere = true,
            }
        }
    }
    transfers
}

/// Adds the marks for stores, and turns into constant reads the loads of what nothing stores to.
///
/// This comes before loops are copied, while each access is still the one that was analysed.
fn spell_accesses(
    function: &mut Function,
    flow: &Flow,
    is_only_read: impl Fn(u32) -> bool,
    needs_mark: impl Fn(Value) -> bool,
) {
    let origins = origins(function, flow);
    let is_stored = stored_elements(function, &flow.order);
    for &block in &flow.order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let builder = &mut Builder::new(function, block);
            match builder.function.parts(inst) {
                (Op::Store(element) | Op::Atomic { element, .. }, &[data, length, index, ..]) if needs_mark(inst) => {
                    let (marks, one) =
                        (builder.push(Op::Offset(element), Scalar::Ptr, &[data, length]), builder.int(1));
                    builder.effect(Op::Write(Element::I8, Region::Heap, Layout::Indexed), &[marks, index, one]);
                }
                (Op::Load { element, speculative, is_constant: false }, &[data, ..]) => {
                    let is_constant = !is_stored[element as usize]
                        || !origins[data].is_loaded && origins[data].inputs.iter().all(|&input| is_only_read(input));
                    builder.function.values[inst].op = Op::Load { element, speculative, is_constant };
                }
                _ => {}
            }
            function.blocks[block].insts.push(inst);
        }
    }
}

struct Lowering {
    interface: Interface,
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

impl Rewriter for Lowering {
    fn enter(&mut self, builder: &mut Builder) {
        if builder.block != self.first {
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
    let onward = builder.new_block();
    builder.function.blocks[onward].terminator = builder.function.blocks[builder.block].terminator.clone();
    builder.branch(condition, onward, otherwise);
    builder.block = onward;
}

impl Lowering {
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
        let words = builder.binary_with(Binary::Mul, slot, self.interface.words_per_record as i64);
        let words = builder.binary_with(Binary::Add, words, deopts::RECORDS as i64);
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
