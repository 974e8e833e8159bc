//! Calls each pass of `pipeline::passes` with what a case's header gives, in place of what a launch would.

use std::collections::BTreeSet;

use sunda::abi::Parameter;
use sunda::abi::cpu::Records;
use sunda::abi::gpu::Interface;
use sunda::abi::heap::{Schema, Supply, Zone};
use sunda::analysis::{Footprint, Uses, Zones};
use sunda::ir::{Element, Flow, Function, Op, Scalar, Snapshots, Value};
use sunda::lower::objects::Scratch;
use sunda::lower::reductions::check_operator;
use sunda::opt::TripCounts;
use sunda::pipeline::{GpuOptions, passes};
use sunda::target::gpu::shared_memory::SharedTable;

use crate::arguments::Arguments;

/// Returns what the pass tells its caller, in lines that become part of the expected output.
pub fn run(name: &str, function: &mut Function, given: &Arguments) -> Vec<String> {
    let (flow, Arguments { grouping, specialization, .. }) = (&Flow::of(function), given);
    let mut interface = Interface { parameters: given.parameters.clone(), words_per_record: 8, ..Interface::default() };
    let mut findings = Vec::new();
    match name {
        "mask_boolean_stores" => {
            let holds = |value| Some((value, given.booleans.contains(&function.input_of(value)?)));
            let known = flow.insts(function).filter_map(holds).collect();
            passes::mask_boolean_stores(function, &known);
        }
        "mark_restarts" => {
            let zones = Zones::of(function, flow, false);
            passes::mark_restarts(function, |function, inst| zones.is_effect(function, inst));
        }
        "drop_snapshots" => {
            let is_store = |&inst: &Value| matches!(function.parts(inst).0, Op::Store(_));
            let stores = flow.insts(function).filter(is_store).collect();
            passes::drop_snapshots(function, &Snapshots { stores, ..Snapshots::default() });
        }
        "lower_objects" => {
            let zones = Zones::of(function, flow, false);
            let inputs = flow.insts(function).filter_map(|inst| function.input_of(inst)).count();
            let described = zones.describe(|_| BTreeSet::new());
            let schema = passes::lower_objects(function, &zones, described, inputs, None, Scratch::Interleaved);
            findings.extend(schema.supplies.iter().map(|(input, supply)| format!("input {input} is {supply:?}")));
        }
        "extract_combiner" => {
            let outcome = check_operator(function).and_then(|()| passes::extract_combiner(function));
            findings.extend(outcome.err().map(|obstacle| format!("refused: {obstacle}")));
        }

        "trivial_parameters" => passes::trivial_parameters(function),
        "expand_halves" => passes::expand_halves(function),
        "keep_only_conditions" => passes::keep_only_conditions(function),
        "choose_teams" => reporting_change(function, |function| passes::choose_teams(function, true)),
        "sink_casts" => passes::sink_casts(function),
        "pack_trees" => passes::pack_trees(function),
        "merge_exit_tests" => reporting_change(function, passes::merge_exit_tests),
        "deinterleave_scratch" => {
            let supplies = (given.scratch..).zip([Supply::NewElements(0, Element::I32), Supply::ElementBudget]);
            let zones = vec![Zone { is_private: true, ..Zone::default() }];
            let schema = Schema { zones, supplies: supplies.collect(), ..Schema::default() };
            assert!(passes::deinterleave_scratch(function, &schema), "the pass has given up");
            passes::dce(function);
        }
        "dce" => passes::dce(function),
        "gvn" => passes::gvn(function),
        "simplify_cfg" => reporting_change(function, passes::simplify_cfg),
        "thread_jumps" => reporting_change(function, passes::thread_jumps),
        "skip_identities" => reporting_change(function, passes::skip_identities),
        "mark_cold_blocks" => passes::mark_cold_blocks(function),
        "propagate_ranges" => passes::propagate_ranges(function, specialization),
        "mark_invariant_loads" => passes::mark_invariant_loads(function, specialization),
        "hoist_guards" => {
            let holds = passes::hoist_guards(function).hold(|parameter| match parameter {
                Parameter::Input(input) => specialization.values[&input] as u64,
                other => panic!("the case gives no {other:?}"),
            });
            findings.push(format!("the launch is {}", if holds { "admitted" } else { "declined" }));
        }
        "eliminate_bounds_checks" => {
            let footprint = Footprint::of(function, flow);
            passes::eliminate_bounds_checks(function, &footprint, &BTreeSet::new());
        }

        "loop_simplify" => passes::loop_simplify(function),
        "lcssa" => passes::lcssa(function),
        "licm" => passes::licm(function),
        "unroll" => reporting_change(function, |function| passes::unroll(function, given.max_size, usize::MAX)),
        "promote_scalar" => reporting_change(function, |function| passes::promote_scalar(function, specialization)),
        "version_loops" => {
            passes::version_loops(function, given.unrolls);
            // It leaves unused tests even before a loop that it then does not copy.
            passes::dce(function);
        }
        "place_safepoints" => {
            let trip_counts = if given.any_trip_count { TripCounts::Any } else { TripCounts::Short };
            let is_too_long = passes::place_safepoints(function, trip_counts);
            if function.bits_of(is_too_long) != Some(0) {
                assert_eq!(function.blocks[Function::ENTRY].insts.last(), Some(&is_too_long));
                findings.push("a launch is declined if the entry block's last value holds".into());
            }
        }

        "unroll_row_walks" => reporting_change(function, |function| passes::unroll_row_walks(function, *grouping)),
        "uniform_induction" => passes::uniform_induction(function, *grouping),
        "defer_routine_calls" => passes::defer_routine_calls(function),
        "vectorize" => {
            let is_too_long = function.constant(Scalar::Bool, 0);
            passes::vectorize(function, *grouping, specialization, is_too_long);
            // It leaves much that is unused, which would only make a case harder to read.
            passes::dce(function);
        }
        "remove_prefetches" => passes::remove_prefetches(function),
        "sink_cold_vectors" => passes::sink_cold_vectors(function),
        "relocate_pointers" => passes::relocate_pointers(function, &mut Records::default()),

        "plan_transfers" => {
            let (footprint, uses) = (Footprint::of(function, flow), Uses::of(function, flow));
            let options = GpuOptions { assumes_checks: given.proved, shares_memory: false };
            for (input, transfer) in passes::plan_transfers(function, &footprint, &uses, options).transfers {
                let (reads, writes) = (transfer.strided_reads.len(), transfer.exact_writes.len());
                let marks = if transfer.has_marks { "a" } else { "no" };
                findings
                    .push(format!("input {input}: {reads} strided reads, {writes} exact writes, {marks} dirty map"));
            }
        }
        "stage_in_shared_memory" => {
            let staged = SharedTable::all(function, flow).iter().map(|table| table.test.variable.param).collect();
            findings.push(format!("{} bytes of shared memory", passes::stage_in_shared_memory(function, &staged).1));
        }
        "assign_to_threads" => {
            passes::assign_to_threads(function, &mut interface, Function::ENTRY);
            findings.push(format!("parameters: {:?}", interface.parameters));
        }

        "reciprocals" => passes::reciprocals(function, &given.parameters),
        "select_instructions" => passes::select_instructions(function),
        "precompute" => {
            passes::precompute(function, &mut interface, false);
            let steps = interface.precomputed.steps.iter().enumerate();
            findings.extend(steps.map(|(number, (step, _))| format!("step {number}: {step:?}")));
            findings.extend(interface.precomputed.results.iter().map(|step| format!("step {step} is a parameter")));
        }
        "select_operands" => passes::select_operands(function),

        "lower" => passes::lower(function, false),
        _ => panic!("the pass `{name}` has no adapter"),
    }
    findings
}

/// Runs a pass that says whether it changed anything, and holds it to that.
fn reporting_change(function: &mut Function, pass: impl FnOnce(&mut Function) -> bool) {
    let before = function.to_string();
    assert_eq!(pass(function), before != function.to_string(), "the pass is wrong about whether it changed anything");
}
