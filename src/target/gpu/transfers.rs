//! Works out which elements a launch must copy to and from a GPU, and makes the kernel record the stores that cannot be
//! known in advance. Each such store also sets a byte in the dirty map that follows its array. A load from an array
//! that nothing writes becomes a constant load.
//!
//! It needs the footprint from before any check was removed, and must run before loops are cloned.
//!
//! ```text
//!                            map = offset data, n
//! store data, n, k, x   =>   write map, k, 1
//!                            store data, n, k, x
//! ```

use crate::abi::gpu::{Interface, Transfers, deopts};
use crate::analysis::{Footprint, Loops, Uses, origins, place_of, stored_elements};
use crate::ir::{Builder, Element, Flow, Function, Layout, Op, Region, Scalar, Value};
use crate::lower::deopt_sites::most_saved;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuOptions {
    /// The launch meets `pipeline::Preconditions`, and no array that is written is also an input that is only read.
    pub assumes_checks: bool,
    /// The arrays are the host's own memory, so nothing need be known of what is written.
    pub shares_memory: bool,
}

/// Returns the kernel's interface, which has no parameters yet.
pub fn plan_transfers(function: &mut Function, footprint: &Footprint, uses: &Uses, options: GpuOptions) -> Interface {
    let (GpuOptions { assumes_checks, shares_memory }, flow) = (options, Flow::of(function));
    let (words_per_record, folds) = (deopts::VALUES + most_saved(function, &flow), function.combiner.is_some());
    let has_loops = !Loops::of(function, &flow).all.is_empty();
    let mut interface = Interface { words_per_record, folds, has_loops, ..Interface::default() };
    let exact = if assumes_checks { exact_stores(function, &flow, footprint) } else { Vec::new() };
    if !shares_memory {
        interface.transfers = transfers(function, &flow, footprint, &exact);
        write_dirty_maps(function, &flow, &exact);
    }
    mark_constant_loads(function, assumes_checks.then_some(uses));
    interface
}

/// Makes a nest's kernel keep the dirty maps that were planned for the code from which it was extracted.
pub fn mark_nest_stores(function: &mut Function, transfers: &Transfers) {
    let flow = Flow::of(function);
    let is_exact = |&store: &Value| match place_of(function, store).map(|(_, data, _)| function.parts(data)) {
        Some((Op::Data, &[array])) => function.input_of(array).is_some_and(|input| !transfers[&input].has_marks),
        _ => false,
    };
    let exact = Vec::from_iter(flow.insts(function).filter(|&inst| function.values[inst].op.writes()).filter(is_exact));
    write_dirty_maps(function, &flow, &exact);
}

/// The stores whose elements the launcher can work out. An item that deoptimises must have made none of them.
fn exact_stores(function: &Function, flow: &Flow, footprint: &Footprint) -> Vec<Value> {
    let is_checked = |store: &Value| {
        let place = &footprint.accesses[store];
        place.1.step != 0 && footprint.checks.values().any(|checked| checked == place)
    };
    let restarts = !flow.insts(function).any(|inst| function.resumes(inst));
    footprint.certain_stores.iter().copied().filter(|store| restarts && is_checked(store)).collect()
}

fn transfers(function: &Function, flow: &Flow, footprint: &Footprint, exact: &[Value]) -> Transfers {
    let (origins, mut transfers) = (origins(function, flow), Transfers::new());
    for inst in flow.insts(function) {
        let Some((element, data, _)) = place_of(function, inst) else { continue };
        let op = function.values[inst].op;
        for &input in &origins[data].inputs {
            let transfer = transfers.entry(input).or_default();
            transfer.has_marks |= matches!(op, Op::Atomic { .. });
            match (op, footprint.accesses.get(&inst)) {
                (Op::Store(_), Some((_, stride))) if exact.contains(&inst) => {
                    transfer.exact_writes.push(stride.clone())
                }
                (Op::Store(_), _) => transfer.has_marks = true,
                // A speculative load must find a valid handle wherever it lands.
                (_, Some((_, stride))) if element != Element::Ref => transfer.strided_reads.push(stride.clone()),
                _ => transfer.reads_anywhere = true,
            }
        }
    }
    transfers
}

fn write_dirty_maps(function: &mut Function, flow: &Flow, exact: &[Value]) {
    for &block in &flow.order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            if let (Op::Store(element) | Op::Atomic { element, .. }, &[data, length, index, ..]) = function.parts(inst)
                && !exact.contains(&inst)
            {
                let builder = &mut Builder::new(function, block);
                let (marks, one) = (builder.push(Op::Offset(element), Scalar::Ptr, &[data, length]), builder.int(1));
                builder.effect(Op::Write(Element::I8, Region::Heap, Layout::Indexed), &[marks, index, one]);
            }
            function.blocks[block].insts.push(inst);
        }
    }
}

/// With the uses, the launcher must see to it that no input which is only read is written under another name.
pub fn mark_constant_loads(function: &mut Function, uses: Option<&Uses>) {
    let flow = &Flow::of(function);
    let is_only_read = |input: u32| uses.is_some_and(|uses| uses.inputs[&input].is_some_and(|it| !it.writes));
    let (origins, is_stored) = (origins(function, flow), stored_elements(function, &flow.order));
    for inst in Vec::from_iter(flow.insts(function)) {
        if let (Op::Load { element, speculative, is_constant: false }, &[data, ..]) = function.parts(inst) {
            let is_constant = !is_stored[element as usize]
                || !origins[data].is_loaded && origins[data].inputs.iter().all(|&input| is_only_read(input));
            function.values[inst].op = Op::Load { element, speculative, is_constant };
        }
    }
}
