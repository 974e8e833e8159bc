//! Global value numbering: folds each instruction again, and reuses what a dominating block has computed, loaded or
//! tested. So it also removes a bounds check that repeats an earlier one.
//!
//! An item may keep a loaded element until it stores to an array of that element type itself, or synchronises. The pass
//! takes any Java-level IR, and does not keep LCSSA.
//!
//! ```text
//! guard (below i, n)         guard (below i, n)
//! x = load data, n, i        x = load data, n, i
//! guard (below i, n)    =>   z = mul x, x
//! y = load data, n, i
//! z = mul x, y
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::rewrite::{Rewriter, copy, rewrite};
use crate::analysis::Loops;
use crate::ir::{Block, Builder, Condition, Element, Flow, Function, Inst, Op, Scalar, Terminator, Unary, Value};

/// For each element type, a number that changes wherever such an element may have been stored.
type Versions = [u32; Element::COUNT];

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Result(Inst),
    /// One that nobody writes has no version.
    Element {
        data: Value,
        index: Value,
        element: Element,
        version: Option<u32>,
    },
    Truth(Value),
}

struct Numbering<'a> {
    flow: &'a Flow,
    loops: Loops,
    /// Each value holds in the rest of its block, and in the blocks that that one dominates.
    known: FxHashMap<Key, Vec<(Block, Value)>>,
    /// The memory versions at the end of each block, or at the point reached in the current one.
    versions: SecondaryMap<Block, Versions>,
    last_version: u32,
}

pub fn number_values(function: &mut Function) {
    let flow = &Flow::of(function);
    let loops = Loops::of(function, flow);
    let versions = SecondaryMap::new();
    rewrite(function, flow, &mut Numbering { flow, loops, known: FxHashMap::default(), versions, last_version: 0 });
}

impl Numbering<'_> {
    fn find(&self, key: &Key, block: Block) -> Option<Value> {
        let found = self.known.get(key)?.iter().rfind(|(home, _)| self.flow.dominates(*home, block));
        found.map(|(_, value)| *value)
    }

    fn learn(&mut self, key: Key, block: Block, value: Value) {
        self.known.entry(key).or_default().push((block, value));
    }

    fn learn_truth(&mut self, builder: &mut Builder, condition: Value, holds: bool) {
        match builder.function.parts(condition) {
            (Op::Unary(Unary::Not), &[opposite]) => self.learn_truth(builder, opposite, !holds),
            (Op::Const(_), _) => {}
            _ => self.learn(Key::Truth(condition), builder.block, builder.truth(holds)),
        }
    }

    fn new_version(&mut self, block: Block, element: usize) {
        self.last_version += 1;
        self.versions[block][element] = self.last_version;
    }

    fn reuse_or_copy(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Value> {
        let key = self.key(builder.block, inst);
        self.find(&key, builder.block).or_else(|| {
            let value = self.choose_from_known(builder, inst).or_else(|| copy(builder, inst));
            value.inspect(|&value| self.learn(key, builder.block, value))
        })
    }

    /// An index that is chosen from two needs no check and no load of its own, if both have had theirs.
    fn choose_from_known(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Value> {
        let position = match inst.op {
            Op::Load { .. } => 2,
            Op::Compare(Condition::Below) => 0,
            _ => return None,
        };
        let (Op::Select, &[condition, one, other]) = builder.function.parts(inst.args[position]) else { return None };
        let known_with = |index| {
            let mut inst = inst.clone();
            inst.args[position] = index;
            self.find(&self.key(builder.block, &inst), builder.block)
        };
        let (one, other) = (known_with(one)?, known_with(other)?);
        if matches!(inst.op, Op::Load { .. }) {
            return Some(builder.select(condition, one, other));
        }
        let [one, other] = [one, other].map(|check| self.condition(builder, check));
        (one == other).then_some(one)
    }

    fn key(&self, block: Block, inst: &Inst) -> Key {
        let (Op::Load { element, .. } | Op::Store(element)) = inst.op else { return Key::Result(inst.clone()) };
        let is_constant = matches!(inst.op, Op::Load { is_constant: true, .. });
        let version = (!is_constant).then(|| self.versions[block][element as usize]);
        Key::Element { data: inst.args[0], index: inst.args[2], element, version }
    }
}

impl Rewriter for Numbering<'_> {
    fn enter(&mut self, builder: &mut Builder) {
        let (block, flow) = (builder.block, self.flow);
        let predecessors = &flow.predecessors[block];
        let forward = || predecessors.iter().filter(|&&from| flow.position(from) < flow.position(block));
        let Some(&first) = forward().next() else { return };
        self.versions[block] = self.versions[first];
        for element in 0..Element::COUNT {
            let is_stored = self.loops.headed_by(block).is_some_and(|inner| self.loops.all[inner].stores[element]);
            if is_stored || forward().any(|&from| self.versions[from][element] != self.versions[first][element]) {
                self.new_version(block, element);
            }
        }
        if let (Terminator::Branch(condition, edges), 1) =
            (&builder.function.blocks[first].terminator, predecessors.len())
        {
            let (condition, holds) = (*condition, edges[0].target == block);
            self.learn_truth(builder, condition, holds);
        }
    }

    fn replace(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Value> {
        let (block, mut inst) = (builder.block, inst.clone());
        for arg in inst.args.iter_mut() {
            if builder.ty(*arg).scalar == Scalar::Bool {
                *arg = self.condition(builder, *arg);
            }
        }
        match inst.op {
            Op::Guard(_) if builder.function.bits_of(inst.args[0]) == Some(1) => return None,
            Op::Guard(_) => self.learn_truth(builder, inst.args[0], true),
            op if op.writes() => {
                let clobbers = inst.op.clobbers();
                (0..Element::COUNT).filter(|&each| clobbers[each]).for_each(|each| self.new_version(block, each));
                if matches!(inst.op, Op::Store(element) if !element.is_narrow()) {
                    self.learn(self.key(block, &inst), block, inst.args[3]);
                }
            }
            _ => return self.reuse_or_copy(builder, &inst),
        }
        copy(builder, &inst)
    }

    fn condition(&mut self, builder: &mut Builder, condition: Value) -> Value {
        let (tested, is_negated) = match builder.function.parts(condition) {
            (Op::Unary(Unary::Not), &[opposite]) => (opposite, true),
            _ => (condition, false),
        };
        let truth = self.find(&Key::Truth(tested), builder.block);
        truth.map_or(condition, |truth| if is_negated { builder.not(truth) } else { truth })
    }
}
