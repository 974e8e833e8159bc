//! Unrolls, while translating, the loops that count through a virtual array. Each index is then a constant, so an
//! access is a use of one SSA value, and no choice among them all.
//!
//! A translation notes which loop counters its indices are made of. If those step by constants, it logs their loops,
//! and the next translation reads each of them once for every iteration.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::Graph;
use super::control_flow::Paths;
use super::state::State;
use crate::bytecode::{ClassId, Instruction};
use crate::front::escape::virtual_objects::MAX_CHOICES;
use crate::front::{Outcome, Site, Translator};
use crate::ir::{Linear, Scalar, Value};

/// The most values that one loop, and all loops together, may be unrolled to.
const MAX_UNROLLED: usize = 1000;
const MAX_TOTAL: usize = 3000;
/// Enough for the longest virtual array, and the test that ends the loop.
const MAX_ITERATIONS: usize = 34;
/// The most instructions that are copied with a way out of a loop.
const MAX_TAIL: usize = 24;

/// What one translation has seen of loops and virtual arrays.
#[derive(Default)]
pub struct Unrolling {
    /// The ints that loops carry in their locals.
    counters: FxHashMap<Value, Counter>,
    /// Those that do not step by a constant.
    irregular: FxHashSet<Value>,
    /// The indices into virtual arrays that are not constant.
    indices: Vec<Value>,
    /// The classes and lengths of the virtual arrays that are too long for such an index, and have had one or escaped.
    unfit: Vec<(ClassId, usize)>,
    /// The loops that go from one virtual object to another, which would have to be allocated for that.
    pub walks: Vec<Site>,
    /// The values that finished loops were unrolled to.
    total: usize,
}

struct Counter {
    site: Site,
    slot: usize,
    start: Value,
}

impl Translator<'_> {
    /// Translates the loop that this node heads as straight code, if the log says so. Unless it then ends, the rest is
    /// left to be translated as a loop.
    pub fn unroll(&mut self, header: usize, code: &[Instruction], paths: &mut Paths) -> Outcome {
        let analysis = self.current().analysis.clone();
        self.current().pc = analysis.graph.nodes[header].instructions.start;
        let site = self.site(header);
        // A recursive call returns into the loops around it.
        if self.speculations.unrolled.get(&site) != Some(&true) || self.speculations.reentered.contains(&site) {
            return Ok(());
        }
        let body = body_of(&analysis.graph, header);
        let (first, total) = (self.builder.function.values.len(), self.unrolling.total);
        for iteration in 0.. {
            let size = self.builder.function.values.len() - first;
            self.unrolling.total = total + size;
            if !paths.leads_to(header) {
                break;
            }
            if iteration == MAX_ITERATIONS || size > MAX_UNROLLED || total + size > MAX_TOTAL {
                self.speculations.unrolled.insert(site, false);
                (self.unrolling.total, self.is_invalidated) = (total, true);
                break;
            }
            self.translate_node(header, false, code, paths)?;
            self.translate_nodes(&body, code, paths)?;
            paths.forget_loops(&body);
            self.current().loops.retain(|open| !body.contains(&open.node));
        }
        Ok(())
    }

    /// At the head of a loop, which was entered in this state.
    pub fn note_counters(&mut self, site: Site, entering: &State) {
        for slot in self.current().base..self.state.slots.len() {
            if let (Some(start), Some(counter)) = (entering.slots[slot], self.state.slots[slot])
                && start != counter
                && self.builder.ty(counter).scalar == Scalar::I32
            {
                self.unrolling.counters.insert(counter, Counter { site, slot, start });
            }
        }
    }

    /// On the way back to the head of a loop, which has these parameters.
    pub fn note_steps(&mut self, params: &[Value]) {
        for &param in params {
            let Some(counter) = self.unrolling.counters.get(&param) else { continue };
            let function = &*self.builder.function;
            let next = self.state.slots[counter.slot].map(|next| Linear::of(function, next));
            if matches!(next.and_then(|next| next.distance_from(&Linear::of(function, param))), None | Some(0)) {
                self.unrolling.irregular.insert(param);
            }
        }
    }

    pub fn note_index(&mut self, array: Value, index: Value) {
        if self.state.virtuals.contains_key(&array) && self.builder.function.bits_of(index).is_none() {
            self.unrolling.indices.push(index);
            self.note_unless_short(array);
        }
    }

    /// For a virtual array that is used in a way which suits only a short one.
    pub fn note_unless_short(&mut self, array: Value) {
        let array = &self.state.virtuals[&array];
        if array.fields().len() > MAX_CHOICES {
            self.unrolling.unfit.push((array.class, array.fields().len()));
        }
    }

    /// At the end of a translation, logs the loops to unroll. If there are none, it logs the arrays to allocate.
    pub fn plan_unrolling(&mut self) {
        let mut loops = self.unrolling.walks.clone();
        self.unrolling.indices.iter().for_each(|&index| loops.extend(self.loops_behind(index).unwrap_or_default()));
        loops.retain(|site| !self.speculations.unrolled.contains_key(site));
        let log = &mut *self.speculations;
        if !loops.is_empty() {
            log.unrolled.extend(loops.into_iter().map(|site| (site, true)));
        } else if !self.is_invalidated && self.unrolling.unfit.iter().any(|array| !log.allocated.contains(array)) {
            log.allocated.extend(&self.unrolling.unfit);
        } else {
            return;
        }
        // Other arrays will now be virtual in the loops.
        log.loops.clear();
        self.is_invalidated = true;
    }

    /// Gives up all unrolling, for a kernel that is too large. Returns whether there was any.
    pub fn roll_up(&mut self) -> bool {
        let had_any = self.speculations.unrolled.values().any(|&is_unrolled| is_unrolled);
        self.speculations.unrolled.values_mut().for_each(|is_unrolled| *is_unrolled = false);
        had_any
    }

    /// The loops whose unrolling would make this int a constant, if any would.
    fn loops_behind(&self, value: Value) -> Option<Vec<Site>> {
        let mut loops = Vec::new();
        for (term, _) in Linear::of(self.builder.function, value).terms {
            let counter = self.unrolling.counters.get(&term).filter(|_| !self.unrolling.irregular.contains(&term))?;
            if self.speculations.unrolled.get(&counter.site) == Some(&false) {
                return None;
            }
            loops.push(counter.site);
            loops.extend(self.loops_behind(counter.start)?);
        }
        Some(loops)
    }
}

/// The nodes that are copied with a loop's header, in order. The statements before a `break` are among them, though
/// they are not in the loop, since they may use its counter.
fn body_of(graph: &Graph, header: usize) -> Vec<usize> {
    let inside = &graph.loops[&header];
    let leads_to = |from: usize, to: usize| graph.nodes[from].successors.contains(&to);
    let is_tail = |node: usize| {
        let mut sources = graph.order.iter().filter(|&&from| leads_to(from, node));
        graph.nodes[node].instructions.len() <= MAX_TAIL
            && sources.all(|from| inside.contains(from) && !leads_to(*from, header))
    };
    let is_next = |node: usize| node != header && inside.iter().any(|&from| leads_to(from, node));
    graph.order.iter().copied().filter(|&node| inside.contains(&node) || is_next(node) && is_tail(node)).collect()
}
