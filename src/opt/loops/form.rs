//! Puts loops in the two forms that the loop passes and the vectoriser need, both of which `pipeline::Form` checks.
//!
//! In *loop-simplify form* a loop has one preheader and one latch, which end in jumps to its header. Unlike LLVM's, it
//! does not promise dedicated exit blocks. In *loop-closed SSA* (LCSSA) a value also leaves its loop only as the
//! argument of an edge. The example shows both passes.
//!
//! ```text
//! loop(k):                                 loop(k):
//!     next = add k, 1                          next = add k, 1
//!     branch more, loop(next), done            branch more, latch, done(next)
//! done:                               =>   latch:
//!     y = mul next, 2                          jump loop(next)
//!                                          done(last):
//!                                              y = mul last, 2
//! ```

use rustc_hash::FxHashMap;

use crate::analysis::{Loop, Loops};
use crate::ir::{Block, Edge, Flow, Function, Terminator, Value};

/// Gives each loop one preheader and one latch, blocks that do nothing but jump to its header.
pub fn simplify_loops(function: &mut Function) {
    let flow = Flow::of(function);
    for header in Loops::of(function, &flow).all.values().map(|each| each.header) {
        let (latches, entries): (Vec<Block>, Vec<Block>) =
            flow.predecessors[header].iter().partition(|&&from| flow.dominates(header, from));
        funnel(function, &entries, header);
        funnel(function, &latches, header);
    }
}

/// Makes the edges from `sources` to `target` pass through one new block.
fn funnel(function: &mut Function, sources: &[Block], target: Block) {
    let block = function.add_block();
    let mut onward = Edge::from(target);
    if sources.len() > 1 {
        let params = function.blocks[target].params.clone();
        onward.args = params.iter().map(|&param| function.add_param(block, function.ty(param))).collect();
    }
    for &source in sources {
        for edge in function.blocks[source].terminator.edges_mut().iter_mut().filter(|edge| edge.target == target) {
            edge.target = block;
            if sources.len() == 1 {
                onward.args = std::mem::take(&mut edge.args);
            }
        }
    }
    function.blocks[block].terminator = Terminator::Jump(onward);
}

/// Makes every value that outlives its loop leave it as an edge's argument, so that each lane can keep the value of the
/// iteration in which it left.
pub fn form_lcssa(function: &mut Function) {
    let flow = &Flow::of(function);
    let loops = &Loops::of(function, flow);
    for inner in loops.all.keys().rev() {
        let homes = flow.homes(function);
        let mut builder = LcssaBuilder { flow, loops, inner, params: FxHashMap::default() };
        let after_header = &flow.order[flow.position(loops.all[inner].header)..];
        for &block in after_header.iter().filter(|&&block| !loops.contains(inner, block)) {
            let escaping: Vec<_> = function
                .uses(block)
                .filter(|&used| homes[used].is_some_and(|home| loops.contains(inner, home)))
                .collect();
            let outside: FxHashMap<Value, Value> =
                escaping.into_iter().map(|value| (value, builder.seen_from(function, block, value))).collect();
            function.map_uses(block, |value| outside.get(&value).copied().unwrap_or(value));
        }
    }
}

struct LcssaBuilder<'a> {
    flow: &'a Flow,
    loops: &'a Loops,
    inner: Loop,
    params: FxHashMap<(Block, Value), Value>,
}

impl LcssaBuilder<'_> {
    /// What stands for one of the loop's values in a block that its definition dominates.
    fn seen_from(&mut self, function: &mut Function, mut block: Block, value: Value) -> Value {
        if self.loops.contains(self.inner, block) {
            return value;
        }
        while !self.loops.contains(self.inner, self.flow.immediate_dominator(block)) {
            block = self.flow.immediate_dominator(block);
        }
        if let Some(&param) = self.params.get(&(block, value)) {
            return param;
        }
        let param = function.add_param(block, function.ty(value));
        self.params.insert((block, value), param);
        for &from in &self.flow.predecessors[block] {
            let passed = self.seen_from(function, from, value);
            let edges = function.blocks[from].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == block).for_each(|edge| edge.args.push(passed));
        }
        param
    }
}
