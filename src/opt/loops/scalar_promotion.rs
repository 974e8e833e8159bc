//! Scalar promotion: keeps an element that a loop stores to again and again in a value, and stores it once, when the
//! loop ends. It needs loop-simplify form, and a specialisation that says which arrays overlap no other.
//!
//! An item that deoptimises inside the loop must not lose those stores. So the loop may have guards only if all the
//! item's stores up to then are promoted together, and it can be run again from its start.
//!
//! ```text
//! loop(k):                               loop(k, sum, is_owed):
//!     sum = load c, n, i                     jump loop(next, (add sum, x), true)
//!     store c, n, i, (add sum, x)   =>   done:
//!     jump loop(next)                        if is_owed: store c, n, i, sum
//! done:
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Aliases, Evolution, Loop, Loops, Specialization, field_index, place_of};
use crate::ir::{Block, Builder, Condition, Edge, Element, Flow, Function, Op, Resumption, Scalar, Value};
use crate::opt::restarts::make_restart;

/// The most elements of one loop that are promoted together.
const MAX_ELEMENTS: usize = 12;

struct Promotion {
    inner: Loop,
    /// One of the stores.
    store: Value,
    /// The loads and stores of the element in the loop.
    accesses: FxHashSet<Value>,
    /// The loads of the same field from other references, which take the promoted value if they are the same object.
    suspects: FxHashSet<Value>,
    /// A store of the element just before the loop, with its block. It is deferred to the loop's end too.
    opening: Option<(Block, Value)>,
}

/// Promotes the elements of at most one loop, and returns whether it did. The function then needs simplifying.
pub fn promote_scalar(function: &mut Function, specialization: &Specialization) -> bool {
    let flow = &Flow::of(function);
    let (loops, aliases) = (&Loops::of(function, flow), &Aliases::of(function, flow, &specialization.alone));
    let evolution = &Evolution::of(function, flow, loops);
    let found = loops.all.iter().find_map(|(inner, data)| {
        let mut promotions: Vec<Promotion> = Vec::new();
        for inst in function.insts_in(&data.blocks) {
            if promotions.len() < MAX_ELEMENTS && !promotions.iter().any(|it| it.accesses.contains(&inst)) {
                promotions.extend(Promotion::plan(function, evolution, aliases, inner, inst));
            }
        }
        let is_safe = || !data.has_guard || can_restart(function, evolution, inner, &promotions);
        (!promotions.is_empty() && is_safe()).then_some((data, promotions))
    });
    let Some((data, promotions)) = found else { return false };
    if data.has_guard {
        let before = straight_before(function, flow, data.header).map(|(_, inst)| inst);
        let is_resumed = |&inst: &Value| function.deopt_of(inst).is_some_and(|it| it.resumption != Resumption::Restart);
        let guards = Vec::from_iter(before.chain(function.insts_in(&data.blocks)).filter(is_resumed));
        guards.into_iter().for_each(|guard| make_restart(function, guard));
    }
    promotions.iter().for_each(|promotion| promotion.apply(function, flow, loops));
    true
}

/// Whether an item has had no effect by the end of a loop, once these stores are deferred.
fn can_restart(function: &Function, evolution: &Evolution, inner: Loop, promotions: &[Promotion]) -> bool {
    let (Evolution { flow, loops, .. }, data) = (evolution, &evolution.loops.all[inner]);
    let is_other_effect = |inst: Value| {
        let is_deferred = |it: &Promotion| it.accesses.contains(&inst) || it.opening.is_some_and(|it| it.1 == inst);
        function.values[inst].op.has_effect() && !function.is_guard(inst) && !promotions.iter().any(is_deferred)
    };
    // A block that leads to an outermost loop comes before its header, or is in a loop that does.
    let earlier = &flow.order[..flow.position(data.header)];
    let mut before = function.insts_in(earlier).chain(function.insts_in(&data.blocks));
    let mut earlier_loops = earlier.iter().filter_map(|&block| loops.headed_by(block));
    data.parent.is_none()
        && !function.draws
        && !before.any(is_other_effect)
        && !earlier_loops.any(|other| loops.all[other].stores.contains(&true))
}

impl Promotion {
    fn plan(function: &Function, evolution: &Evolution, aliases: &Aliases, inner: Loop, store: Value) -> Option<Self> {
        let data = &evolution.loops.all[inner];
        let (Op::Store(element), [place @ .., _]) = function.parts(store) else { return None };
        // A pause reads the nursery's counts of the words in use.
        let is_watched = element == Element::Ref && function.heap.is_some();
        if element.is_narrow() || is_watched || !place.iter().all(|&arg| evolution.is_invariant(inner, arg)) {
            return None;
        }
        let is_same = |inst: Value| {
            place_of(function, inst) == place_of(function, store)
                && !matches!(function.values[inst].op, Op::Atomic { .. })
        };
        let is_near = |inst: Value| aliases.may_overlap(function, store, inst);
        let near = function.insts_in(&data.blocks).filter(|&inst| is_near(inst));
        let (accesses, suspects): (FxHashSet<Value>, FxHashSet<Value>) = near.partition(|&inst| is_same(inst));
        let loads_field = |&inst: &Value| {
            !function.values[inst].op.writes()
                && field_index(function, inst).is_some_and(|index| field_index(function, store) == Some(index))
        };
        if !suspects.iter().all(loads_field) {
            return None;
        }
        // If the loop has guards, those before it will restart their items too.
        let opening = straight_before(function, evolution.flow, data.header)
            .find(|&(_, inst)| is_near(inst) || function.is_guard(inst) && !data.has_guard)
            .filter(|&(_, inst)| is_same(inst) && function.values[inst].op.writes());
        Some(Promotion { inner, store, accesses, suspects, opening })
    }

    /// Every block of the loop gets two more parameters: the element, and whether memory lacks it.
    fn apply(&self, function: &mut Function, flow: &Flow, loops: &Loops) {
        let (blocks, header) = (&loops.all[self.inner].blocks, loops.all[self.inner].header);
        let (op @ Op::Store(element), &[data, length, index, _]) = function.parts(self.store) else {
            unreachable!("a store was planned")
        };
        let builder = &mut Builder::new(function, flow.immediate_dominator(header));
        let entering = match self.opening {
            Some((block, opening)) => {
                builder.function.blocks[block].insts.retain(|&inst| inst != opening);
                [builder.function.values[opening].args[3], builder.truth(true)]
            }
            None => {
                let load = Op::Load { element, speculative: true, is_constant: false };
                [builder.push(load, element.scalar(), &[data, length, index]), builder.truth(false)]
            }
        };
        builder.function.blocks[builder.block].terminator.edges_mut()[0].args.extend(entering);

        let mut states: FxHashMap<Block, [Value; 2]> = FxHashMap::default();
        for &block in blocks {
            let mut state = [element.scalar(), Scalar::Bool].map(|scalar| function.add_param(block, scalar.into()));
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                match function.values[inst].op {
                    Op::Store(_) if self.accesses.contains(&inst) => {
                        state = [function.values[inst].args[3], function.constant(Scalar::Bool, 1)];
                        continue;
                    }
                    Op::Load { .. } if self.accesses.contains(&inst) => function.make_copy(inst, state[0]),
                    load if self.suspects.contains(&inst) => {
                        let (place, builder) = (function.values[inst].args.clone(), &mut Builder::new(function, block));
                        let found = builder.push(load, element.scalar(), &place);
                        let is_same = builder.compare(Condition::Eq, place[0], data);
                        let value = builder.select(is_same, state[0], found);
                        function.make_copy(inst, value);
                    }
                    _ => {}
                }
                function.blocks[block].insts.push(inst);
            }
            states.insert(block, state);
        }
        for &block in blocks {
            let ([value, is_owed], mut terminator) = (states[&block], function.blocks[block].terminator.clone());
            for edge in terminator.edges_mut() {
                if states.contains_key(&edge.target) {
                    edge.args.extend([value, is_owed]);
                    continue;
                }
                let [test, write] = [(); 2].map(|()| function.add_block());
                let onward = std::mem::replace(edge, Edge::from(test));
                let builder = &mut Builder::new(function, write);
                builder.effect(op, &[data, length, index, value]);
                builder.jump(onward.target, &onward.args);
                Builder::new(function, test).branch_along(is_owed, [write.into(), onward]);
            }
            function.blocks[block].terminator = terminator;
        }
    }
}

/// The straight-line code that leads into a loop, backwards, each instruction with its block.
fn straight_before(function: &Function, flow: &Flow, header: Block) -> impl Iterator<Item = (Block, Value)> {
    let previous = |&block: &Block| match flow.predecessors[block][..] {
        [only] if function.blocks[only].terminator.edges().len() == 1 => Some(only),
        _ => None,
    };
    let blocks = std::iter::successors(Some(flow.immediate_dominator(header)), previous);
    blocks.flat_map(|block| function.blocks[block].insts.iter().rev().map(move |&inst| (block, inst)))
}
