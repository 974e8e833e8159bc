//! Decides which zones a CPU kernel uses in place, and finds what would stand in the way.
//!
//! Every zone of old objects is in place. So is a private zone that is linked to one, and its objects are then in the
//! nursery. Other private zones keep their columns, in which the lanes of a group lie side by side.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Zones, as_access};
use crate::abi::heap::ZoneId;
use crate::ir::{Action, Block, Flow, Function, HeapOp, ObjectOp, Op, Scalar, Slot, Terminator, Value};

#[derive(Default)]
pub struct HeapPlan {
    /// By zone.
    pub is_in_place: Vec<bool>,
    /// The stores of references whose holders may be old, and which are therefore logged.
    pub logged: FxHashSet<Value>,
    /// The loads that may follow such a store to their slot, and so must search the log.
    pub searching: FxHashSet<Value>,
    /// Whether one of those is in another zone than the store. The two zones must then be joined.
    pub has_aliases: bool,
    /// Pairs of inputs that are taken to be two objects, so that a load from one need not search for a store to the
    /// other.
    pub apart: BTreeSet<(u32, u32)>,
    /// Whether an item may learn of another thread's progress, and must then see what that thread wrote.
    pub acquires: bool,
    /// The tests, each an [`ObjectOp::MayPublish`], that an item can fail.
    pub exits: FxHashMap<Value, Exit>,
    /// Whether a write that needs such a test has none. The kernel is then not ready to be lowered.
    pub lacks_exits: bool,
}

/// When an item leaves the kernel before a volatile write or an atomic update.
#[derive(Clone, Copy)]
pub enum Exit {
    /// It is that of a reference.
    Always,
    IfLogged,
}

impl HeapPlan {
    /// Fails with the reason, worded to follow "because", if the kernel needs a copy of its objects. `types` has
    /// the descriptors of the arrays whose declared types are known. `has_aliases` is as for [`Zones::of`].
    pub fn of(
        function: &Function,
        flow: &Flow,
        zones: &Zones,
        types: &FxHashMap<Value, String>,
        has_aliases: bool,
    ) -> Result<HeapPlan, &'static str> {
        let mut plan = HeapPlan { is_in_place: zones_in_place(function, flow, zones), ..HeapPlan::default() };
        let shared = |inst: Value| zones.shared_access(function, inst);
        let (homes, mut stores) = (flow.homes(function), Vec::new());
        let home = |inst: Value| homes[inst].expect("it is in a block");
        let ends = Vec::from_iter(flow.order.iter().copied().filter(|&block| ends_item(function, block)));
        // An exit that every item takes is no better than a copy.
        let is_certain = |inst: Value| ends.iter().all(|&end| flow.dominates(home(inst), end));
        for (inst, (_, action)) in flow.insts(function).filter_map(|inst| Some((inst, shared(inst)?))) {
            let is_update = matches!(action, Action::Update(_));
            plan.acquires |= action == Action::Get { is_volatile: true } || is_update && zones.used[inst];
            if stores_reference(function, inst) {
                plan.logged.insert(inst);
                match action {
                    Action::Set { is_volatile: false } => stores.push(inst),
                    _ if is_certain(inst) => return Err("it stores a reference in a volatile field or an atomic"),
                    _ => plan.add_exit(function, home(inst), inst, Exit::Always),
                }
            }
        }
        let holder = |inst: Value| as_access(function, inst).expect("it is an access").2[0];
        let may_alias = |a: Value, b: Value| types.get(&a).zip(types.get(&b)).is_none_or(|(a, b)| may_be_one(a, b));
        for store in stores {
            let (later, slot) = (insts_after(function, home(store), store), shared(store).map(|(slot, _)| slot));
            for (inst, (other, action)) in later.iter().filter_map(|&inst| Some((inst, shared(inst)?))) {
                match action {
                    Action::Set { is_volatile: true } | Action::Update(_) => {
                        if is_certain(store) && is_certain(inst) && flow.dominates(home(store), home(inst)) {
                            return Err("it stores a reference before a volatile write or an atomic update");
                        }
                        plan.add_exit(function, home(inst), inst, Exit::IfLogged);
                    }
                    Action::Get { .. } if Some(other) == slot && may_alias(holder(inst), holder(store)) => {
                        let inputs = input_behind(function, holder(inst)).zip(input_behind(function, holder(store)));
                        if let Some(pair) = inputs.filter(|(a, b)| a != b && !has_aliases) {
                            plan.apart.insert(pair);
                            continue;
                        }
                        plan.searching.insert(inst);
                        plan.has_aliases |= zones.zone_of(holder(inst)) != zones.zone_of(holder(store));
                    }
                    _ => {}
                }
            }
        }
        Ok(plan)
    }

    /// A write's test is the last before it, with no other write between. One that always fails is left so.
    fn add_exit(&mut self, function: &Function, home: Block, write: Value, exit: Exit) {
        let earlier = function.blocks[home].insts.iter().rev().skip_while(|&&inst| inst != write).skip(1);
        let only_reads = |inst| as_access(function, inst).is_none_or(|it| matches!(it.1, Action::Get { .. }));
        let mut unbroken = earlier.take_while(|&&inst| only_reads(inst));
        match unbroken.find(|&&inst| function.values[inst].op == Op::Object(ObjectOp::MayPublish)) {
            Some(&test) => _ = self.exits.entry(test).or_insert(exit),
            None => self.lacks_exits = true,
        }
    }

    pub fn has(&self, zone: Option<ZoneId>) -> bool {
        zone.is_some_and(|zone| self.is_in_place[zone])
    }
}

fn input_behind(function: &Function, reference: Value) -> Option<u32> {
    match function.parts(reference) {
        (Op::Heap(HeapOp::Narrow(_)), &[wider]) => input_behind(function, wider),
        _ => function.input_of(reference),
    }
}

/// Whether one object could have both of these types.
fn may_be_one(a: &str, b: &str) -> bool {
    let takes_arrays = |it| ["Ljava/lang/Object;", "Ljava/lang/Cloneable;", "Ljava/io/Serializable;"].contains(&it);
    match (a.strip_prefix('['), b.strip_prefix('[')) {
        (Some(a), Some(b)) => may_be_one(a, b),
        (Some(_), None) => takes_arrays(b),
        (None, Some(_)) => takes_arrays(a),
        (None, None) => a == b || a.starts_with('L') && b.starts_with('L'),
    }
}

fn stores_reference(function: &Function, inst: Value) -> bool {
    as_access(function, inst).is_some_and(|(slot, _, args)| {
        let values = &args[1 + usize::from(matches!(slot, Slot::Element(_)))..];
        values.first().is_some_and(|&value| function.ty(value).scalar == Scalar::Ref)
    })
}

fn zones_in_place(function: &Function, flow: &Flow, zones: &Zones) -> Vec<bool> {
    let mut links: Vec<(ZoneId, ZoneId)> = Vec::new();
    for (zone, set) in zones.all().enumerate() {
        let targets = set.slots.values().filter_map(|usage| zones.target(usage));
        links.extend(targets.flat_map(|target| [(zone, target), (target, zone)]));
    }
    // The stack of a recursion follows what it holds.
    for (_, _, args) in flow.insts(function).filter_map(|inst| as_access(function, inst)) {
        if let Op::Object(ObjectOp::Pack(saved)) = function.values[args[args.len() - 1]].op {
            links.extend(zones.zone_of_saved(saved).zip(zones.zone_of(args[0])));
        }
    }
    let mut is_in_place: Vec<bool> = zones.all().map(|set| !set.is_private).collect();
    while let Some(&(_, to)) = links.iter().find(|&&(from, to)| is_in_place[from] && !is_in_place[to]) {
        is_in_place[to] = true;
    }
    is_in_place
}

/// Whether an item can come to its end here, and not only leave the kernel.
fn ends_item(function: &Function, block: Block) -> bool {
    let block = &function.blocks[block];
    matches!(block.terminator, Terminator::Return(_)) && !block.insts.iter().any(|&it| function.always_deoptimizes(it))
}

/// The instructions that an item may run after this one.
fn insts_after(function: &Function, home: Block, inst: Value) -> Vec<Value> {
    let mut later: Vec<Value> =
        function.blocks[home].insts.iter().copied().skip_while(|&it| it != inst).skip(1).collect();
    let (mut is_seen, mut pending) = (SecondaryMap::<Block, bool>::new(), vec![home]);
    while let Some(block) = pending.pop() {
        for edge in function.blocks[block].terminator.edges() {
            if !std::mem::replace(&mut is_seen[edge.target], true) {
                later.extend(&function.blocks[edge.target].insts);
                pending.push(edge.target);
            }
        }
    }
    later
}

#[cfg(test)]
mod tests {
    use super::may_be_one;

    #[test]
    fn arrays_of_different_depths_meet_only_through_the_supertypes_of_arrays() {
        assert!(may_be_one("[[D", "[Ljava/lang/Object;") && may_be_one("[Ljava/io/Serializable;", "[[[LP;"));
        assert!(may_be_one("[[LP;", "[[LQ;") && may_be_one("[[D", "[[D"));
        assert!(!may_be_one("[[LP;", "[LP;") && !may_be_one("[[D", "[[F") && !may_be_one("[[D", "[[LP;"));
    }
}
