//! Lets the collector move arrays while a CPU kernel waits at a safepoint. Each call of `abi::cpu::SafepointHandler` is
//! given the pointers that are live after it, and the kernel goes on with what the launcher has made of them.
//!
//! It takes the vectoriser's output. Pointers into arrays that outlive their block are kept in variables.
//!
//! ```text
//! call handler, context        write saved, 0, (get var0)
//! x = read p, k           =>   call handler, context, saved, 1
//!                              set var0, (read saved, 0)
//!                              x = read (get var0), k
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::cpu::Records;
use crate::ir::{Argument, Block, Builder, Element, Flow, Function, Layout, Op, Region, Scalar, Value, Variable};
use crate::opt::dce::eliminate_dead_code;

/// Each call of the handler must be in a block that handles no array, and still lack its last two arguments.
pub fn relocate_pointers(function: &mut Function, records: &mut Records) {
    let flow = Flow::of(function);
    let homes = flow.homes(function);
    let is_safepoint = |&inst: &Value| matches!(function.parts(inst), (Op::Call, [_handler, _context]));
    let calls: Vec<Value> = flow.insts(function).filter(is_safepoint).collect();
    if calls.is_empty() {
        return;
    }
    eliminate_dead_code(function);
    keep_pointers_in_variables(function, &flow, &homes);
    let live = live_pointers(function, &flow);
    let interior = if function.heap.is_some() { interior_pointers(function, &flow) } else { FxHashSet::default() };
    for call in calls {
        let block = homes[call].expect("a call is in a block");
        assert!(!live[block].iter().any(|it| interior.contains(it)), "the collector must be told of whole objects");
        let count = pass_pointers(&mut Builder::new(function, block), call, &live[block], records.end());
        records.parked_pointers = records.parked_pointers.max(count);
    }
}

fn may_move(function: &Function, value: Value) -> bool {
    match function.parts(value) {
        (Op::Const(_) | Op::Argument(_) | Op::Read(_, Region::Constant, _), _) => false,
        (Op::Offset(_), args) => may_move(function, args[0]),
        _ => function.ty(value).scalar == Scalar::Ptr,
    }
}

/// Afterwards no value that points into an array is used outside its own block.
fn keep_pointers_in_variables(function: &mut Function, flow: &Flow, homes: &SecondaryMap<Value, Option<Block>>) {
    let mut variables: FxHashMap<Value, Variable> = FxHashMap::default();
    // Backwards, so that all the uses of a value have been seen by the time that its block is.
    for &block in flow.order.iter().rev() {
        let used: Vec<Value> = function.uses(block).collect();
        let data = &mut function.blocks[block];
        let (params, insts) = (data.params.clone(), std::mem::take(&mut data.insts));
        let builder = &mut Builder::new(function, block);
        let mut local: FxHashMap<Value, Value> = FxHashMap::default();
        for value in used.into_iter().filter(|&value| homes[value] != Some(block)) {
            if may_move(builder.function, value) && !local.contains_key(&value) {
                let ty = builder.ty(value);
                let variable = *variables.entry(value).or_insert_with(|| builder.function.variables.push(ty));
                local.insert(value, builder.get(variable));
            }
        }
        builder.function.blocks[block].insts.extend(&insts);
        for value in params.into_iter().chain(insts) {
            variables.get(&value).inspect(|&&variable| builder.set(variable, value));
        }
        function.map_uses(block, |value| local.get(&value).copied().unwrap_or(value));
    }
}

/// The variables that may point into the middle of an array.
fn interior_pointers(function: &Function, flow: &Flow) -> FxHashSet<Variable> {
    let (mut variables, mut values) = (FxHashSet::default(), FxHashSet::default());
    loop {
        let known = values.len() + variables.len();
        for &block in &flow.order {
            for edge in function.blocks[block].terminator.edges() {
                let pairs = edge.args.iter().zip(&function.blocks[edge.target].params);
                values.extend(Vec::from_iter(pairs.filter(|(arg, _)| values.contains(*arg)).map(|(_, &param)| param)));
            }
            for &inst in &function.blocks[block].insts {
                match function.parts(inst) {
                    (Op::Offset(_), _) if may_move(function, inst) => _ = values.insert(inst),
                    (Op::Get(variable), _) if variables.contains(&variable) => _ = values.insert(inst),
                    (Op::Set(variable), [value]) if values.contains(value) => _ = variables.insert(variable),
                    (Op::Select | Op::Splat, args) if args.iter().any(|it| values.contains(it)) => {
                        _ = values.insert(inst)
                    }
                    _ => {}
                }
            }
        }
        if known == values.len() + variables.len() {
            return variables;
        }
    }
}

/// By block: the variables of pointers that may be read, from its start on, before they are set.
fn live_pointers(function: &Function, flow: &Flow) -> SecondaryMap<Block, Vec<Variable>> {
    let mut sets: SecondaryMap<Block, Vec<Variable>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for &block in &flow.order {
        for &inst in &function.blocks[block].insts {
            match function.values[inst].op {
                Op::Get(variable) | Op::Set(variable) if function.variables[variable].scalar != Scalar::Ptr => {}
                Op::Get(variable) if !sets[block].contains(&variable) => pending.push((block, variable)),
                Op::Set(variable) => sets[block].push(variable),
                _ => {}
            }
        }
    }
    let mut live: SecondaryMap<Block, Vec<Variable>> = SecondaryMap::new();
    while let Some((block, variable)) = pending.pop() {
        if !live[block].contains(&variable) {
            live[block].push(variable);
            let earlier = flow.predecessors[block].iter().filter(|&&from| !sets[from].contains(&variable));
            pending.extend(earlier.map(|&from| (from, variable)));
        }
    }
    live
}

/// Writes the variables to the worker's memory from `first_word` on before the call, and reads them back after it.
/// Returns how many words they take.
fn pass_pointers(builder: &mut Builder, call: Value, variables: &[Variable], first_word: usize) -> usize {
    let insts = &mut builder.function.blocks[builder.block].insts;
    let rest = insts.split_off(insts.iter().position(|&inst| inst == call).expect("the call is in this block"));
    let (worker, first_word) =
        (builder.push(Op::Argument(Argument::Worker), Scalar::Ptr, &[]), builder.int(first_word as i32));
    let area = builder.push(Op::Offset(Element::Ptr), Scalar::Ptr, &[worker, first_word]);
    let (mut places, mut count) = (Vec::new(), 0);
    for &variable in variables {
        let (pointer, index) = (builder.get(variable), builder.int(count as i32));
        let words = if builder.ty(pointer).is_vector { builder.function.lanes } else { 1 };
        let layout = if builder.ty(pointer).is_vector { Layout::Strided(1) } else { Layout::Indexed };
        builder.effect(Op::Write(Element::Ptr, Region::Worker, layout), &[area, index, pointer]);
        places.push((variable, layout, index));
        count += words;
    }
    let words = builder.int(count as i32);
    builder.function.values[call].args.extend([area, words]);
    builder.function.blocks[builder.block].insts.extend(rest);
    for (variable, layout, index) in places {
        let (read, ty) = (Op::Read(Element::Ptr, Region::Worker, layout), builder.function.variables[variable]);
        let moved = builder.push(read, ty, &[area, index]);
        builder.set(variable, moved);
    }
    count as usize
}
