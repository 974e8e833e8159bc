//! Finds the regions of code whose new objects all die within them; see `front::escape::regions`.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{HeapPlan, Zones, as_access, has_no_slots, is_fresh, made_only_of, sources_of_references};
use crate::abi::heap::ZoneId;
use crate::ir::{Action, Block, Flow, Function, ObjectOp, Op, Scalar, Slot, Value};

/// Each [`ObjectOp::Release`] that holds and is worth making, with the zones in which its region allocates. `plan` is
/// that of a kernel which uses objects in place.
pub fn releases(
    function: &Function,
    flow: &Flow,
    zones: &Zones,
    plan: Option<&HeapPlan>,
) -> FxHashMap<Value, FxHashSet<ZoneId>> {
    let (homes, mut found, mut released) = (flow.homes(function), FxHashMap::default(), FxHashSet::default());
    let sources = sources_of_references(function, flow);
    // Those of inner regions come first.
    for release in flow.insts(function).filter(|&inst| function.values[inst].op == Op::Object(ObjectOp::Release)) {
        let (&watermark, live) = function.values[release].args.split_first().expect("a release has its watermark");
        let (insts, params) = between(function, flow, &homes, watermark, release);
        let allocations =
            Vec::from_iter(insts.iter().copied().filter(|&it| is_fresh(function, it) && !released.contains(&it)));
        let new_zones = FxHashSet::from_iter(allocations.iter().filter_map(|&it| zones.zone_of(it)));
        let own = FxHashSet::from_iter(insts.iter().chain(&params).copied());
        let may_be_new =
            |value: &Value| own.contains(value) && zones.zone_of(*value).is_some_and(|it| new_zones.contains(&it));

        let incoming = |&param: &Value| {
            let block = homes[param].expect("it is a parameter of the region");
            let position = function.blocks[block].params.iter().position(|&it| it == param).expect("it is at home");
            flow.incoming(function, block, position)
        };
        let used = insts.iter().flat_map(|&inst| function.values[inst].args.iter().copied());
        let older = zones.reachable_from(used.chain(params.iter().flat_map(incoming)).filter(|it| !own.contains(it)));
        let within = own.iter().filter_map(|value| Some((*value, sources.get(value)?.clone())));
        let young = made_only_of(within.collect(), |source| has_no_slots(function, source));
        let may_be_older = |holder: Value| {
            let is_young = |zone| zones.get(zone).is_private && !older.contains(&zone);
            !(young.contains(&holder) || zones.zone_of(holder).is_some_and(is_young))
        };
        let leaks = |&inst: &Value| {
            let Some((slot, action, args)) = as_access(function, inst) else { return false };
            let stored = args.get(1 + usize::from(matches!(slot, Slot::Element(_))));
            let is_new = stored.is_some_and(|it| function.ty(*it).scalar == Scalar::Ref && may_be_new(it));
            // An entry of the log takes room among the objects.
            plan.is_some_and(|plan| plan.logged.contains(&inst))
                || !matches!(action, Action::Get { .. }) && is_new && may_be_older(args[0])
        };
        if !allocations.is_empty() && !live.iter().any(may_be_new) && !insts.iter().any(leaks) {
            if function.values[watermark].op == Op::Object(ObjectOp::Watermark { is_loop: false }) {
                released.extend(allocations);
            }
            found.insert(release, new_zones);
        }
    }
    found
}

/// The instructions and the parameters on the paths from one instruction to a later one that it dominates.
fn between(
    function: &Function,
    flow: &Flow,
    homes: &SecondaryMap<Value, Option<Block>>,
    first: Value,
    last: Value,
) -> (Vec<Value>, Vec<Value>) {
    let [start, end] = [first, last].map(|inst| homes[inst].expect("it is in a block"));
    let (mut insts, mut params, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let mut pending = vec![(end, Some(last))];
    while let Some((block, before)) = pending.pop() {
        let data = &function.blocks[block];
        let own = data.insts.iter().copied().take_while(|&inst| Some(inst) != before);
        insts.extend(own.skip_while(|&inst| block == start && inst != first));
        if block != start {
            params.extend(&data.params);
            pending
                .extend(flow.predecessors[block].iter().filter(|&&from| seen.insert(from)).map(|&from| (from, None)));
        }
    }
    (insts, params)
}
