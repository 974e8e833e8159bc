//! Points-to analysis. It sorts references into the zones of `abi::heap`, by unification (Steensgaard, "Points-to
//! Analysis in Almost Linear Time", 1996): two that meet anywhere are in one set, and so is all that their fields lead
//! to.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{has_no_slots, made_only_of, sources_of_references};
use crate::abi::heap::{Access, WriteBack, Zone, ZoneId};
use crate::ir::{Action, Condition, Element, Flow, Function, HeapOp, ObjectOp, Op, Saved, Scalar, Slot, Update, Value};

/// The most private zones that are kept apart.
const MOST_APART: usize = 12;

/// What the code does with one field or one type of element, other than to set up an object that it has just made.
#[derive(Clone, Default)]
pub struct SlotUse {
    pub is_read: bool,
    is_stored: bool,
    /// The updates that can be merged, as nothing uses what they find.
    merges: Vec<Update>,
    is_contended: bool,
    is_atomic: bool,
    /// Whether a volatile store or an exchange may leave the value that was there, which must still be written back.
    pub is_marked: bool,
    /// The two halves of a lock: a tested exchange from zero or null, or to another constant; and a store of zero.
    is_acquired: bool,
    is_cleared: bool,
    /// The set of what it holds.
    target: Option<usize>,
}

impl SlotUse {
    pub fn is_written(&self) -> bool {
        self.is_stored || self.is_contended || !self.merges.is_empty()
    }

    fn is_plainly_updated(&self) -> bool {
        self.is_read && self.is_stored && !self.is_marked
    }

    fn write_back(&self) -> Option<WriteBack> {
        let only = self.merges.first().filter(|first| self.merges.iter().all(|each| each == *first));
        self.is_written().then_some(match (self.is_stored, self.is_contended, only) {
            (true, false, _) if self.merges.is_empty() => WriteBack::Store,
            (false, false, Some(Update::Add)) => WriteBack::Add,
            (false, false, Some(Update::Min)) => WriteBack::Min,
            (false, false, Some(Update::Max)) => WriteBack::Max,
            _ => WriteBack::CompareAndSet,
        })
    }
}

#[derive(Clone, Default)]
pub struct Set {
    pub slots: BTreeMap<Slot, SlotUse>,
    /// Where the code depends on its classes.
    pub sites: BTreeSet<u32>,
    pub allocated: BTreeSet<u32>,
    pub allocated_elements: BTreeSet<Element>,
    pub is_hashed: bool,
    has_input: bool,
    is_compared: bool,
    /// Whether it is more than inputs that serve as arrays of primitives.
    is_zone: bool,
    pub is_private: bool,
}

pub struct Zones {
    /// The union-find forest. Its first nodes are the function's values.
    parents: Vec<usize>,
    value_count: usize,
    /// See [`Self::is_own`].
    own: FxHashSet<Value>,
    /// The set of each root of the forest.
    sets: FxHashMap<usize, Set>,
    saved: FxHashMap<Saved, usize>,
    /// The roots that are zones, in order.
    roots: Vec<usize>,
    /// Sets of roots that would be joined, were their objects not inputs.
    apart: Vec<BTreeSet<usize>>,
    /// Whether an instruction or an edge uses each value.
    pub used: SecondaryMap<Value, bool>,
}

/// Whether a reference is the very result of an allocation.
pub fn is_fresh(function: &Function, reference: Value) -> bool {
    matches!(function.parts(reference).0, Op::Object(ObjectOp::New(_) | ObjectOp::NewArray(..)))
}

fn may_be_object(function: &Function, value: Value) -> bool {
    function.ty(value).scalar == Scalar::Ref && function.bits_of(value).is_none()
}

/// An instruction as an access to an object, and its operands in the order of [`ObjectOp::Access`].
pub fn as_access(function: &Function, inst: Value) -> Option<(Slot, Action, Vec<Value>)> {
    let (element, action, args) = match function.parts(inst) {
        (Op::Object(ObjectOp::Access(slot, action)), args) => return Some((slot, action, args.to_vec())),
        (Op::Load { element, .. }, args) => (element, Action::Get { is_volatile: false }, args),
        (Op::Store(element), args) => (element, Action::Set { is_volatile: false }, args),
        _ => return None,
    };
    Some((Slot::Element(element), action, [function.parts(args[0]).1, &args[2..]].concat()))
}

impl Zones {
    /// The function must be as the front end left it, but for dead code. `has_aliases` is for a launch in which one
    /// written input or array of references is reached in two ways.
    pub fn of(function: &Function, flow: &Flow, has_aliases: bool) -> Zones {
        let (sets, saved, roots, apart, used) = Default::default();
        let value_count = function.values.len();
        let mut own = made_only_of(sources_of_references(function, flow), |source| has_no_slots(function, source));
        own.extend(
            function
                .values
                .keys()
                .filter(|&value| function.ty(value).scalar == Scalar::Ref && has_no_slots(function, value)),
        );
        let mut zones =
            Zones { parents: (0..value_count).collect(), value_count, own, sets, saved, roots, apart, used };
        for &block in &flow.order {
            function.uses(block).for_each(|value| zones.used[value] = true);
            for edge in function.blocks[block].terminator.edges() {
                let pairs = edge.args.iter().zip(&function.blocks[edge.target].params);
                pairs.for_each(|(&arg, param)| zones.include(function, param.index(), arg));
            }
        }
        flow.insts(function).for_each(|inst| zones.visit(function, inst));
        while zones.join_writers(has_aliases) {}
        zones.join_private_alike();
        zones.roots = zones.sets.iter().filter(|(_, set)| set.is_zone).map(|(&root, _)| root).collect();
        zones.roots.sort_unstable();
        zones
    }

    fn root(&self, mut node: usize) -> usize {
        while self.parents[node] != node {
            node = self.parents[node];
        }
        node
    }

    fn set(&mut self, node: usize) -> &mut Set {
        self.sets.entry(self.root(node)).or_default()
    }

    fn new_node(&mut self) -> usize {
        self.parents.push(self.parents.len());
        self.parents.len() - 1
    }

    /// Null belongs to every set, and so joins none.
    fn include(&mut self, function: &Function, node: usize, value: Value) {
        if may_be_object(function, value) {
            self.unify(node, value.index());
        }
    }

    fn unify(&mut self, a: usize, b: usize) {
        let mut pending = vec![(a, b)];
        while let Some((a, b)) = pending.pop() {
            let (kept, gone) = (self.root(a).min(self.root(b)), self.root(a).max(self.root(b)));
            (self.parents[gone], self.parents[a], self.parents[b]) = (kept, kept, kept);
            let Some(other) = (kept != gone).then(|| self.sets.remove(&gone)).flatten() else { continue };
            let set = self.sets.entry(kept).or_default();
            for (slot, more) in other.slots {
                let usage = set.slots.entry(slot).or_default();
                pending.extend(usage.target.zip(more.target));
                usage.target = usage.target.or(more.target);
                usage.merges.extend(more.merges);
                usage.is_read |= more.is_read;
                usage.is_stored |= more.is_stored;
                usage.is_contended |= more.is_contended;
                usage.is_atomic |= more.is_atomic;
                usage.is_marked |= more.is_marked;
                usage.is_acquired |= more.is_acquired;
                usage.is_cleared |= more.is_cleared;
            }
            set.sites.extend(other.sites);
            set.allocated.extend(other.allocated);
            set.allocated_elements.extend(other.allocated_elements);
            set.is_hashed |= other.is_hashed;
            set.has_input |= other.has_input;
            set.is_compared |= other.is_compared;
            set.is_zone |= other.is_zone;
        }
    }

    fn visit(&mut self, function: &Function, inst: Value) {
        let (this, is_reference) = (inst.index(), function.ty(inst).scalar == Scalar::Ref);
        if let Some((slot, action, args)) = as_access(function, inst) {
            return self.access(function, inst, slot, action, &args);
        }
        match function.parts(inst) {
            (Op::Input(_), _) if is_reference => self.set(this).has_input = true,
            // The root's result, which outlives its item as an input does.
            (Op::Bitcast, &[result]) if may_be_object(function, result) => self.set(result.index()).has_input = true,
            (Op::Heap(HeapOp::Narrow(_)), &[reference]) => self.include(function, this, reference),
            (Op::Select, &[_, a, b]) => [a, b].into_iter().for_each(|arm| self.include(function, this, arm)),
            (Op::Compare(Condition::Eq), &[a, b]) if may_be_object(function, a) && may_be_object(function, b) => {
                self.unify(a.index(), b.index());
                self.set(a.index()).is_compared = true;
            }
            (Op::Object(ObjectOp::ClassOf(site)), &[object]) if may_be_object(function, object) => {
                let set = self.set(object.index());
                set.sites.extend(site);
                set.is_zone = true;
            }
            (Op::Object(ObjectOp::HashOf), &[object]) if may_be_object(function, object) => {
                let set = self.set(object.index());
                (set.is_hashed, set.is_zone) = (true, true);
            }
            (Op::Object(op @ (ObjectOp::New(class) | ObjectOp::NewArray(class, _))), _) => {
                let set = self.set(this);
                set.allocated.insert(class);
                if let ObjectOp::NewArray(_, element) = op {
                    set.allocated_elements.insert(element);
                }
                set.is_zone = true;
            }
            (Op::Object(op @ (ObjectOp::Pack(saved) | ObjectOp::Unpack(saved))), &[operand]) => {
                let node = self.saved.get(&saved).copied().unwrap_or_else(|| self.new_node());
                self.saved.insert(saved, node);
                self.include(function, node, if is_reference { inst } else { operand });
                self.set(node).is_zone |= matches!(op, ObjectOp::Unpack(_));
            }
            _ => {}
        }
    }

    fn access(&mut self, function: &Function, inst: Value, slot: Slot, action: Action, args: &[Value]) {
        // What follows a null check that always fails stays in the function until branches are simplified.
        let object = if function.bits_of(args[0]).is_some() { self.new_node() } else { args[0].index() };
        let is_plain = matches!(function.parts(inst).0, Op::Load { .. } | Op::Store(_));
        let values = &args[1 + usize::from(matches!(slot, Slot::Element(_)))..];
        let held = values.iter().copied().chain(function.parts(inst).0.has_result().then_some(inst));
        let references: Vec<Value> = held.filter(|&value| function.ty(value).scalar == Scalar::Ref).collect();
        let (is_used, known) = (self.used[inst], self.set(object).slots.entry(slot).or_default().target);
        let target = known.or_else(|| (!references.is_empty()).then(|| self.new_node()));

        let is_own = self.is_own(args[0]);
        let set = self.set(object);
        set.is_zone |= !is_plain || target.is_some();
        let usage = set.slots.entry(slot).or_default();
        usage.target = target;
        usage.is_atomic |= !is_plain;
        let exchanges = matches!(action, Action::Update(Update::Exchange | Update::CompareExchange));
        let replaces = (exchanges || action == Action::Set { is_volatile: true }) && !is_own;
        usage.is_marked |= replaces;
        let [new, expected] = [0, 1].map(|position| values.get(position).and_then(|&it| function.bits_of(it)));
        usage.is_acquired |=
            exchanges && replaces && is_used && (expected == Some(0) || new.is_some_and(|bits| bits != 0));
        usage.is_cleared |= replaces && new == Some(0);
        match action {
            Action::Get { .. } => usage.is_read = true,
            Action::Set { .. } => usage.is_stored |= !is_own,
            Action::Update(_) if is_own => usage.is_read = true,
            Action::Update(Update::Exchange) if !is_used => usage.is_stored = true,
            Action::Update(update) if !is_used && update.combiner().is_some() => usage.merges.push(update),
            Action::Update(_) => (usage.is_contended, usage.is_read) = (true, true),
        }
        if let Some(target) = target {
            references.into_iter().for_each(|value| self.include(function, target, value));
            let set = self.set(target);
            set.is_zone = true;
            set.is_compared |= action == Action::Update(Update::CompareExchange);
        }
    }

    /// The sets that fields and elements lead to from these, in one step or more.
    fn below(&self, mut pending: Vec<usize>, follows: impl Fn(&SlotUse) -> bool) -> FxHashSet<usize> {
        let mut found = FxHashSet::default();
        while let Some(root) = pending.pop() {
            let targets =
                self.sets[&root].slots.values().filter(|usage| follows(usage)).filter_map(|usage| usage.target);
            pending.extend(targets.map(|target| self.root(target)).filter(|&target| found.insert(target)));
        }
        found
    }

    /// An old object may be in any set, so those that share a written field must share its column.
    fn join_writers(&mut self, has_aliases: bool) -> bool {
        let inputs: Vec<usize> = self.sets.iter().filter(|(_, set)| set.has_input).map(|(&root, _)| root).collect();
        let public = self.below(inputs, |_| true);
        let mut users: BTreeMap<Slot, (BTreeSet<usize>, bool)> = BTreeMap::new();
        for (&root, set) in &mut self.sets {
            set.is_private = !set.has_input && !public.contains(&root);
            for (&slot, usage) in set.slots.iter().filter(|_| !set.is_private) {
                let is_column = usage.is_atomic || (has_aliases && slot == Slot::Element(Element::Ref));
                if is_column && (usage.is_read || usage.is_written()) {
                    let (roots, is_written) = users.entry(slot).or_default();
                    roots.insert(root);
                    *is_written |= usage.is_written();
                }
            }
        }
        users.retain(|_, (roots, is_written)| *is_written && roots.len() > 1);
        // A launch can see that a few inputs differ. Each then keeps its own way of being written back.
        let is_plain = |roots: &BTreeSet<usize>| !has_aliases && roots.iter().all(|root| !public.contains(root));
        let (apart, joined): (Vec<_>, Vec<_>) = users.into_values().map(|(roots, _)| roots).partition(is_plain);
        self.apart = apart;
        for roots in &joined {
            roots.iter().zip(roots.iter().skip(1)).for_each(|(&a, &b)| self.unify(a, b));
        }
        !joined.is_empty()
    }

    /// Each zone that allocates has columns of its own, which take memory and a GPU's parameters. So where there are
    /// many, those that hold the same classes, and nothing older than their item, become one.
    fn join_private_alike(&mut self) {
        let is_closed =
            |root: usize| self.below(vec![root], |_| true).iter().chain([&root]).all(|it| self.sets[it].is_private);
        let mut alike: BTreeMap<BTreeSet<u32>, Vec<usize>> = BTreeMap::new();
        let allocating =
            Vec::from_iter(self.sets.iter().filter(|(_, set)| set.is_private && !set.allocated.is_empty()));
        for (&root, set) in
            allocating.iter().copied().filter(|&(&root, _)| allocating.len() > MOST_APART && is_closed(root))
        {
            alike.entry(set.allocated.clone()).or_default().push(root);
        }
        alike.values().flat_map(|roots| roots.windows(2)).for_each(|pair| self.unify(pair[0], pair[1]));
    }

    /// The pairs of zones for `Schema::apart`.
    pub fn apart(&self) -> BTreeSet<(ZoneId, ZoneId)> {
        let mut pairs = BTreeSet::new();
        for roots in &self.apart {
            let zones: Vec<ZoneId> = roots.iter().filter_map(|&root| self.zone_of_node(root)).collect();
            pairs.extend(zones.iter().flat_map(|&a| zones.iter().filter(move |&&b| a < b).map(move |&b| (a, b))));
        }
        pairs
    }

    fn zone_of_node(&self, node: usize) -> Option<ZoneId> {
        self.roots.binary_search(&self.root(node)).ok()
    }

    /// A reference's zone, or `None` for null, for a handle, and for a value that is later than the analysis.
    pub fn zone_of(&self, reference: Value) -> Option<ZoneId> {
        self.zone_of_node(Some(reference.index()).filter(|&node| node < self.value_count)?)
    }

    pub fn zone_of_saved(&self, saved: Saved) -> Option<ZoneId> {
        self.zone_of_node(*self.saved.get(&saved)?)
    }

    /// Whether an access through a reference is sure to be to an object that the item has allocated, and to know as
    /// such. A store through it changes nothing that existed before.
    pub fn is_own(&self, reference: Value) -> bool {
        self.own.contains(&reference)
    }

    /// Whether a recursion keeps references on its stack.
    pub fn has_saved(&self) -> bool {
        !self.saved.is_empty()
    }

    /// The zones of these values, and those that fields and elements lead to from them.
    pub fn reachable_from(&self, values: impl Iterator<Item = Value>) -> FxHashSet<ZoneId> {
        let roots = FxHashSet::from_iter(values.filter_map(|value| self.zone_of(value)).map(|zone| self.roots[zone]));
        let below = self.below(roots.iter().copied().collect(), |_| true);
        roots.union(&below).filter_map(|&root| self.zone_of_node(root)).collect()
    }

    pub fn get(&self, zone: ZoneId) -> &Set {
        &self.sets[&self.roots[zone]]
    }

    pub fn all(&self) -> impl Iterator<Item = &Set> {
        self.roots.iter().map(|root| &self.sets[root])
    }

    pub fn target(&self, usage: &SlotUse) -> Option<ZoneId> {
        self.zone_of_node(usage.target?)
    }

    /// Whether running an instruction again, with its whole item, could show.
    pub fn is_effect(&self, function: &Function, inst: Value) -> bool {
        function.values[inst].op == Op::Object(ObjectOp::Draw)
            || self.shared_access(function, inst).is_some_and(|(_, action)| !matches!(action, Action::Get { .. }))
    }

    /// An instruction as an access to an object that something other than its item may reach.
    pub fn shared_access(&self, function: &Function, inst: Value) -> Option<(Slot, Action)> {
        let (slot, action, args) = as_access(function, inst)?;
        let is_private = self.zone_of(args[0]).is_some_and(|zone| self.get(zone).is_private);
        (!is_private && !self.is_own(args[0])).then_some((slot, action))
    }

    fn shared_slots(&self) -> impl Iterator<Item = (&Slot, &SlotUse)> {
        self.sets.values().filter(|set| !set.is_private).flat_map(|set| &set.slots)
    }

    /// A shared atomic that items take and give back as a lock, if they also read and write plain shared data.
    pub fn lock(&self) -> Option<Slot> {
        let guards_data = self.shared_slots().any(|(_, usage)| usage.is_plainly_updated());
        self.shared_slots()
            .filter(|(_, it)| guards_data && it.is_acquired && it.is_cleared)
            .map(|(&slot, _)| slot)
            .min()
    }

    /// `classes_at` gives those that a site covers.
    pub fn describe(&self, classes_at: impl Fn(u32) -> BTreeSet<u32>) -> Vec<Zone> {
        // An atomic that excludes other threads in some other way than a plain lock may be back at its old value by the
        // write-back. The conflict must then show in the fields that it guards.
        let may_exclude = self.shared_slots().any(|(_, usage)| usage.is_contended);
        let describe = |root: &usize| {
            let set = &self.sets[root];
            let is_in_cycle = self.below(vec![*root], |usage| usage.is_read).contains(root);
            let mut zone = Zone {
                needs_identity: set.is_compared || is_in_cycle || set.slots.values().any(SlotUse::is_written),
                is_private: set.is_private,
                classes: set.sites.iter().map(|&site| classes_at(site)).reduce(|a, b| &a & &b),
                allocated: set.allocated.clone(),
                fields: BTreeMap::new(),
                elements: set.allocated_elements.iter().map(|&element| (element, Access::default())).collect(),
            };
            for (slot, usage) in &set.slots {
                let is_guarded = may_exclude && matches!(slot, Slot::Field(_)) && usage.is_plainly_updated();
                let write_back = if is_guarded { Some(WriteBack::CompareAndSet) } else { usage.write_back() };
                let write_back = write_back.filter(|_| !set.is_private);
                let access = Access {
                    is_read: usage.is_read || !usage.merges.is_empty(),
                    write_back,
                    target: self.target(usage),
                };
                match *slot {
                    Slot::Field(field) => zone.fields.insert(field, access),
                    Slot::Element(element) => zone.elements.insert(element, access),
                };
            }
            zone
        };
        self.roots.iter().map(describe).collect()
    }
}
