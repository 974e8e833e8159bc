//! Control-flow linearisation: branches and loops under masks.
//!
//! The output follows the dominator tree, in which a loop is one node: a block's code, then its children's, each
//! nested inside. Taking an edge only notes, in variables, which lanes took it and what they passed. A child runs when
//! all its predecessors have had their turn, and is skipped if no lane came.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Mask, Vectorizer};
use crate::analysis::{Loop, Loops, Node, Shape, Shapes};
use crate::ir::{Binary, Block, Edge, Flow, Function, HeapOp, Op, Scalar, Terminator, Type, Unary, Value, Variable};

/// Code that costs more than this many simple vector operations is worth a test that skips it.
const WORTH_SKIPPING: usize = 12;

/// What the edges into a block have left for it.
#[derive(Clone, Default)]
struct Inbox {
    /// Whether any of those edges has run, even for no lane. A block that gets all its parent's lanes has none.
    ///
    /// Cheap code may run under an empty mask, but never unless this is set. Otherwise it could overwrite what
    /// another side of a uniform branch has passed to a later block, where nothing is blended.
    is_reached: Option<Variable>,
    /// The lanes that have come, unless they are all of the parent's or none.
    lanes: Option<Variable>,
    params: Vec<Variable>,
    is_written: bool,
}

pub struct Tree {
    /// In reverse postorder. A loop's header is nobody's child: the preheader's jump runs the loop.
    children: FxHashMap<Node, Vec<Block>>,
    /// The cost of each block with all that it dominates.
    costs: SecondaryMap<Block, usize>,
    /// Whether any of that gains by being [occupied](super::occupancy).
    gains_by_occupancy: SecondaryMap<Block, bool>,
    inboxes: SecondaryMap<Block, Inbox>,
    /// For each loop: whether to run another iteration, and the mask for it if lanes leave at different times.
    iterations: SecondaryMap<Loop, Option<(Variable, Option<Variable>)>>,
}

impl Tree {
    pub fn of(source: &Function, flow: &Flow, loops: &Loops, shapes: &Shapes) -> Tree {
        let mut children: FxHashMap<Node, Vec<Block>> = FxHashMap::default();
        for &block in flow.order[1..].iter().filter(|&&block| loops.headed_by(block).is_none()) {
            children.entry(shapes.divergence.parent(block)).or_default().push(block);
        }
        let cost = |&inst: &Value| match source.values[inst].op {
            Op::Store(_) => WORTH_SKIPPING / 2,
            Op::Atomic { .. } | Op::Apply(_) => WORTH_SKIPPING,
            Op::Binary(Binary::Div) | Op::Unary(Unary::Sqrt) if shapes.get(inst) == Shape::Varying => WORTH_SKIPPING,
            Op::Load { .. } if source.heap.is_some() && !shapes.is_uniform(source.values[inst].args[0]) => {
                WORTH_SKIPPING
            }
            Op::Load { .. } if shapes.get(source.values[inst].args[2]) == Shape::Varying => WORTH_SKIPPING / 2,
            Op::Load { .. } => WORTH_SKIPPING / 4,
            _ => usize::from(shapes.get(inst) == Shape::Varying),
        };
        let is_uniform_read = |&inst: &Value| {
            matches!(source.values[inst].op, Op::Load { .. } | Op::Heap(HeapOp::Narrow(_))) && shapes.is_uniform(inst)
        };
        let (mut costs, mut gains_by_occupancy) = (SecondaryMap::new(), SecondaryMap::new());
        for &block in flow.order[1..].iter().rev() {
            let repeats = if loops.headed_by(block).is_some() { WORTH_SKIPPING } else { 0 };
            costs[block] += source.blocks[block].insts.iter().map(cost).sum::<usize>() + repeats;
            costs[flow.immediate_dominator(block)] += costs[block];
            gains_by_occupancy[block] |= repeats > 0 || source.blocks[block].insts.iter().any(is_uniform_read);
            gains_by_occupancy[flow.immediate_dominator(block)] |= gains_by_occupancy[block];
        }
        Tree { children, costs, gains_by_occupancy, inboxes: SecondaryMap::new(), iterations: SecondaryMap::new() }
    }
}

impl Vectorizer<'_> {
    /// Emits a block, whose parameters are known, and all that it dominates within its loop.
    pub(super) fn emit_node(&mut self, block: Block, mask: Mask) {
        self.emit_insts(block, mask);
        let (source, node) = (self.source, Node::Block(block));
        let joins: Vec<Block> = self.children(node).into_iter().filter(|&child| !self.is_direct(child)).collect();
        self.open_inboxes(node, &joins);
        let is_divergent = self.shapes.divergence.is_divergent(node);
        let speculated = if is_divergent { self.speculate_on_branch(block) } else { None };
        match &source.blocks[block].terminator {
            Terminator::Branch(_, edges) if speculated.is_some() => {
                self.take(block, &edges[speculated.unwrap_or(0)], mask, mask)
            }
            Terminator::Return(_) => {}
            Terminator::Jump(edge) => self.take(block, edge, mask, mask),
            Terminator::Branch(condition, edges) if self.shapes.is_uniform(*condition) => {
                let condition = self.scalar(*condition);
                let in_strip = self.test_strip(block, edges);
                self.either(in_strip.unwrap_or(condition), false, |this, holds| {
                    if in_strip.is_some() {
                        this.follow_strip(block, &edges[usize::from(!holds)], condition, holds);
                    }
                    this.take(block, &edges[usize::from(!holds)], mask, mask);
                    None
                });
            }
            Terminator::Branch(condition, edges) => {
                let holds = self.vector(*condition);
                let fails = self.builder.not(holds);
                // Edges that only leave a note go first, so that their masks need not outlive the other side.
                let mut sides = [(&edges[0], holds), (&edges[1], fails)];
                sides.sort_by_key(|(edge, _)| self.is_direct(edge.target));
                for (edge, side) in sides {
                    let lanes = self.restrict(mask, side);
                    self.take(block, edge, mask, Some(lanes));
                }
            }
        }
        self.emit_joins(&joins, mask);
    }

    fn children(&self, node: Node) -> Vec<Block> {
        self.tree.children.get(&node).cloned().unwrap_or_default()
    }

    /// Whether a block can be emitted right at the one edge that reaches it.
    fn is_direct(&self, block: Block) -> bool {
        matches!(self.flow.predecessors[block][..], [only] if self.loops.innermost(only) == self.loops.innermost(block))
    }

    fn open_inboxes(&mut self, parent: Node, joins: &[Block]) {
        let meeting = if joins.is_empty() { None } else { self.shapes.divergence.meeting(parent) };
        for &join in joins {
            self.open_inbox(join);
            if meeting != Some(join) {
                let is_partial = self.shapes.divergence.is_partial(join);
                self.tree.inboxes[join].is_reached = Some(self.cleared(Scalar::Bool.into()));
                self.tree.inboxes[join].lanes = is_partial.then(|| self.cleared(Type::vector(Scalar::Bool)));
            }
        }
    }

    fn open_inbox(&mut self, block: Block) {
        let params = self.source.blocks[block].params.iter().map(|&param| self.cleared(self.form_of(param))).collect();
        self.tree.inboxes[block] = Inbox { params, ..Inbox::default() };
    }

    /// A new variable that holds zero: null for a reference, and for a pointer one that is safe to read.
    pub(super) fn cleared(&mut self, ty: Type) -> Variable {
        let zero = if ty.scalar == Scalar::Ptr {
            let null = self.builder.number(Scalar::Ref, 0);
            let data = self.builder.push(Op::Data, Scalar::Ptr, &[null]);
            if ty.is_vector { self.builder.splat(data) } else { data }
        } else {
            self.builder.number(ty, 0)
        };
        self.builder.variable(zero)
    }

    fn emit_joins(&mut self, joins: &[Block], mask: Mask) {
        for &join in joins {
            let emit = |this: &mut Self, mask| {
                this.read_inbox(join);
                this.emit_node(join, mask);
            };
            let Inbox { is_reached, lanes, .. } = self.tree.inboxes[join];
            let Some(is_reached) = is_reached.map(|flag| self.builder.get(flag)) else {
                emit(self, mask);
                continue;
            };
            self.when(is_reached, false, |this| match lanes.map(|lanes| this.builder.get(lanes)) {
                Some(lanes) => this.unless_idle(join, lanes, |this| emit(this, Some(lanes))),
                None => emit(this, mask),
            });
        }
    }

    pub(super) fn read_inbox(&mut self, block: Block) {
        for (index, &param) in self.source.blocks[block].params.iter().enumerate() {
            self.values[param] = Some(self.builder.get(self.tree.inboxes[block].params[index]));
        }
    }

    fn unless_idle(&mut self, block: Block, lanes: Value, emit: impl FnOnce(&mut Self)) {
        if self.tree.costs[block] < WORTH_SKIPPING {
            emit(self);
        } else if self.tree.gains_by_occupancy[block] {
            let (is_wanted, after) = (self.any_live(Some(lanes)), self.builder.new_block());
            self.builder.go_on_if(is_wanted, after);
            self.occupy(lanes, after, emit);
            self.builder.enter(after);
        } else {
            let is_wanted = self.any(lanes);
            self.when(is_wanted, false, emit);
        }
    }

    /// Sends `lanes` along an edge of a block that runs under `mask`.
    fn take(&mut self, from: Block, edge: &Edge, mask: Mask, lanes: Mask) {
        let target = edge.target;
        match self.loops.headed_by(target) {
            Some(inner) if self.loops.contains(inner, from) => self.end_iteration(inner, edge, lanes),
            Some(inner) => self.emit_loop(inner, edge, lanes),
            None if self.is_direct(target) => {
                for (&param, &arg) in self.source.blocks[target].params.iter().zip(&edge.args) {
                    self.values[param] = Some(self.in_form_of(param, arg));
                }
                match lanes.filter(|_| lanes != mask) {
                    Some(fewer) => self.unless_idle(target, fewer, |this| this.emit_node(target, lanes)),
                    None => self.emit_node(target, lanes),
                }
            }
            None => {
                // Blending under the block's mask is enough: a lane that does not take this edge either never gets
                // to the target, or overwrites its values when it does.
                let is_first =
                    !self.tree.inboxes[target].is_written && self.loops.innermost(from) == self.loops.innermost(target);
                self.pass_arguments(edge, mask.filter(|_| self.shapes.divergence.is_mixed(target) && !is_first));
                self.note_arrival(target, lanes);
            }
        }
    }

    fn pass_arguments(&mut self, edge: &Edge, blend: Mask) {
        self.tree.inboxes[edge.target].is_written = true;
        for (index, (&param, &arg)) in self.source.blocks[edge.target].params.iter().zip(&edge.args).enumerate() {
            let (variable, mut value) = (self.tree.inboxes[edge.target].params[index], self.in_form_of(param, arg));
            if let Some(lanes) = blend {
                let old = self.builder.get(variable);
                value = self.builder.select(lanes, value, old);
            }
            self.builder.set(variable, value);
        }
    }

    fn note_arrival(&mut self, target: Block, lanes: Mask) {
        if let Some(flag) = self.tree.inboxes[target].is_reached {
            let yes = self.builder.truth(true);
            self.builder.set(flag, yes);
        }
        if let Some(variable) = self.tree.inboxes[target].lanes {
            let new = lanes.unwrap_or_else(|| self.builder.number(Type::vector(Scalar::Bool), 1));
            let old = self.builder.get(variable);
            let all = self.builder.binary(Binary::Or, old, new);
            self.builder.set(variable, all);
        }
    }

    fn emit_loop(&mut self, inner: Loop, entry: &Edge, mask: Mask) {
        let (node, header) = (Node::Loop(inner), entry.target);
        let exits = self.children(node);
        self.open_inboxes(node, &exits);
        self.open_inbox(header);
        self.pass_arguments(entry, None);
        self.empty_tiles(inner);
        let iteration_mask = self.shapes.divergence.is_divergent(node).then(|| {
            self.is_irregular = true;
            let lanes = self.live_lanes(mask);
            self.builder.variable(lanes)
        });

        // With no lane to stop it, a loop could run for ever.
        let is_wanted = self.has_live_lane(mask);
        self.when(is_wanted, false, |this| {
            let (start, after) = (this.builder.new_block(), this.builder.new_block());
            let repeat = this.prepare_polls(inner, start);
            this.builder.enter(start);
            let again = this.cleared(Scalar::Bool.into());
            this.tree.iterations[inner] = Some((again, iteration_mask));
            this.read_inbox(header);
            match iteration_mask.map(|lanes| this.builder.get(lanes)) {
                Some(lanes) => this.occupy(lanes, after, |this| this.emit_node(header, Some(lanes))),
                None => this.emit_node(header, mask),
            }
            let again = this.builder.get(again);
            this.builder.branch(again, repeat, after);
            this.builder.block = after;
        });
        self.emit_joins(&exits, mask);
    }

    /// Lanes that have left the loop have put away what they need, so its parameters are updated without blending.
    fn end_iteration(&mut self, inner: Loop, back_edge: &Edge, lanes: Mask) {
        let (again, iteration_mask) = self.tree.iterations[inner].expect("a latch is emitted inside its loop");
        self.pass_arguments(back_edge, None);
        let goes_on = match (lanes, iteration_mask) {
            _ if self.is_occupied(lanes) => self.builder.truth(true),
            (Some(_), _) if self.loops.all[inner].has_guard => self.any_live(lanes),
            (Some(lanes), Some(_)) => self.any(lanes),
            _ => self.builder.truth(true),
        };
        if let (Some(variable), Some(lanes)) = (iteration_mask, lanes) {
            self.builder.set(variable, lanes);
        }
        self.builder.set(again, goes_on);
    }
}
