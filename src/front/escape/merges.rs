//! Where paths meet. A join gives each slot, and each part of a virtual object, the least general form that suits every
//! path.
//!
//! This is partial escape analysis (Stadler, Würthinger and Mössenböck, 2014), with two additions: a reference may be
//! virtual on some paths and real on others, and two virtual objects may be one object on some paths only. So a join
//! seldom has to allocate.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::bytecode::ClassId;
use crate::front::parse::state::{Slot, State, VirtualObject};
use crate::front::{Outcome, Stop, Translator};
use crate::ir::{Block, Op, Scalar, Value};

/// A slot, and then a part of each virtual object on the way down from it.
type Path = SmallVec<[u32; 4]>;

/// Virtual objects that lie deeper than this are allocated, and those that only some paths bring may lie half as deep.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Difference {
    varies: bool,
    /// It is not always the same object as the other paths that lead to it.
    is_shared: bool,
    /// Though it starts as a real reference, it may be a virtual object of this class with so many fields.
    holds: Option<(ClassId, usize)>,
    is_real: bool,
    /// It is real because the paths bring virtual objects of different classes.
    changes_class: bool,
}

/// What is known to differ between the paths into one join, for each slot and each part of a virtual object.
pub type Differences = FxHashMap<Path, Difference>;

/// Whether a loop's variable goes from one virtual object to another, as along the stages of a stream.
pub fn walks_virtual_objects(differences: &Differences) -> bool {
    differences.iter().any(|(path, difference)| path.len() == 1 && difference.changes_class)
}

/// What a join takes for granted to differ, in one slot and all that is under it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variance {
    Nothing,
    /// What might not be defined on every path.
    Computed,
    Everything,
}

#[derive(Clone, Copy)]
enum Cell {
    Same(Value),
    /// The block parameter at this position.
    Parameter(usize),
    VirtualObject(usize),
}

#[derive(Clone)]
struct Node {
    path: Path,
    name: Value,
    class: ClassId,
    cells: Vec<Cell>,
    is_shared: bool,
    /// A loop's local that is never assigned. If its object escapes in one iteration, there is no point in delaying
    /// that.
    is_fixed: bool,
}

/// An open block, and the state at its end.
pub type Arrival = (Block, State);

#[derive(Clone)]
pub struct Join {
    pub block: Block,
    slots: Vec<Option<Cell>>,
    nodes: Vec<Node>,
    /// Empty if the join is of some slots only.
    hidden: Vec<Cell>,
}

/// What is expected of the paths into a join.
pub struct Expectation<'a> {
    pub is_loop: bool,
    pub slot: &'a dyn Fn(usize) -> Variance,
}

fn path_of_hidden(index: usize) -> Path {
    smallvec![u32::MAX - index as u32]
}

struct Planner<'a, 'p> {
    translator: &'a mut Translator<'p>,
    differences: &'a Differences,
    is_loop: bool,
    join: Join,
    planned: FxHashMap<Value, usize>,
    escaping: Vec<Value>,
}

impl Planner<'_, '_> {
    fn cell(&mut self, value: Value, path: &mut Path, variance: Variance) -> Cell {
        let difference = self.differences.get(path).copied().unwrap_or_default();
        let is_reference = self.translator.builder.ty(value).scalar == Scalar::Ref;
        match (self.translator.state.virtuals.get(&value).cloned(), difference.holds) {
            (Some(_), _) if difference.is_real || path.len() > MAX_DEPTH => {
                self.escaping.push(value);
                Cell::Same(value)
            }
            (Some(virtual_object), _) => match self.planned.get(&value) {
                Some(&node) if !difference.is_shared => Cell::VirtualObject(node),
                known => {
                    let name = if known.is_some() { self.translator.new_name() } else { value };
                    self.planned.entry(value).or_insert(self.join.nodes.len());
                    self.node(name, &virtual_object, path, variance, false)
                }
            },
            (None, Some((class, length)))
                if !difference.is_real && is_reference && self.translator.layout(class).is_ok() =>
            {
                let (name, mut blank) = (self.translator.new_name(), self.translator.blank(class, length));
                blank.parts[VirtualObject::REAL] = value;
                self.node(name, &blank, path, variance, true)
            }
            (None, _) => {
                let is_computed = variance == Variance::Computed && !self.translator.is_always_defined(value);
                if !(difference.varies || difference.is_real || is_computed || variance == Variance::Everything) {
                    return Cell::Same(value);
                }
                let (function, block) = (&mut *self.translator.builder.function, self.join.block);
                function.add_param(block, function.ty(value));
                Cell::Parameter(function.blocks[block].params.len() - 1)
            }
        }
    }

    fn node(&mut self, name: Value, from: &VirtualObject, path: &mut Path, variance: Variance, is_blank: bool) -> Cell {
        let is_shared = from.is_shared || self.differences.get(path).is_some_and(|difference| difference.is_shared);
        let is_fixed = self.is_loop && path.len() == 1 && variance != Variance::Everything;
        let (index, class) = (self.join.nodes.len(), from.class);
        self.join.nodes.push(Node { path: path.clone(), name, class, cells: Vec::new(), is_shared, is_fixed });
        let (is_replaced, mut least) = (variance == Variance::Everything, variance.min(Variance::Computed));
        for (position, &part) in from.parts.iter().enumerate() {
            let is_number = !matches!(self.translator.builder.ty(part).scalar, Scalar::Ref | Scalar::Bool);
            let is_likely = match position.checked_sub(VirtualObject::FIELDS) {
                None => position == VirtualObject::IS_VIRTUAL && is_blank || is_number && is_replaced,
                Some(_) if is_blank => true,
                Some(field) => {
                    is_number && (is_replaced || self.is_loop && self.translator.is_mutable(from.class, field))
                }
            };
            path.push(position as u32);
            let cell = self.cell(part, path, if is_likely { Variance::Everything } else { least });
            path.pop();
            self.join.nodes[index].cells.push(cell);
            if !self.join.is_certain(self.translator, index) {
                least = Variance::Computed;
            }
        }
        Cell::VirtualObject(index)
    }
}

/// How one path's state suits a join.
struct Fit<'a, 'p> {
    translator: &'a Translator<'p>,
    join: &'a Join,
    differences: &'a mut Differences,
    /// A parameter for which the path has nothing means nothing, unless it is a condition.
    args: Vec<Option<Value>>,
    /// By node, what the path has there and how that was reached.
    met: Vec<Option<(Value, Path)>>,
    owners: FxHashMap<Value, usize>,
    escaping: Vec<Value>,
    fits: bool,
}

impl Fit<'_, '_> {
    fn learn(&mut self, path: &Path) -> &mut Difference {
        self.fits = false;
        self.differences.entry(path.clone()).or_default()
    }

    fn cell(&mut self, cell: Cell, value: Value, path: &Path) {
        match (cell, self.translator.state.virtuals.get(&value)) {
            (Cell::VirtualObject(node), _) => self.node(node, value, path),
            (Cell::Same(same), None) if same != value => self.learn(path).varies = true,
            (Cell::Same(_), None) => {}
            (Cell::Parameter(position), None) => self.args[position] = Some(value),
            (Cell::Parameter(_), Some(_)) if self.differences.get(path).is_some_and(|it| it.is_real) => {
                self.escaping.push(value)
            }
            (_, Some(virtual_object)) => {
                // A chain that grows in a loop has no bound.
                let is_link = |node: &Node| node.class == virtual_object.class && path.starts_with(&node.path);
                let is_hopeless = path.len() > MAX_DEPTH / 2 || self.join.nodes.iter().any(is_link);
                let difference = self.learn(path);
                difference.is_real |= is_hopeless;
                difference.holds = Some((virtual_object.class, virtual_object.fields().len()));
            }
        }
    }

    fn node(&mut self, index: usize, value: Value, path: &Path) {
        let (translator, node) = (self.translator, &self.join.nodes[index]);
        if let Some((other, other_path)) = self.met[index].clone() {
            if other != value {
                [path, &other_path, &node.path].into_iter().for_each(|path| self.learn(path).is_shared = true);
            }
            return;
        }
        self.met[index] = Some((value, path.clone()));
        let virtual_object = translator.state.virtuals.get(&value);
        let has_escaped = node.is_fixed && self.join.is_certain(translator, index) && !translator.is_certain(value);
        if has_escaped || virtual_object.is_some_and(|it| it.class != node.class || it.parts.len() != node.cells.len())
        {
            let difference = self.learn(path);
            (difference.is_real, difference.changes_class) = (true, !has_escaped);
            return;
        }
        let real = translator.head_of_real(value);
        if let Some(virtual_object) = virtual_object {
            let rival = self.owners.insert(value, index);
            for each in rival.into_iter().chain([index]).map(|each| &self.join.nodes[each]) {
                if (rival.is_some() || virtual_object.is_shared) && !each.is_shared {
                    self.learn(&each.path).is_shared = true;
                }
            }
        }
        let parts = virtual_object.map_or(&real[..], |virtual_object| &virtual_object.parts);
        for (position, (&cell, &part)) in node.cells.iter().zip(parts).enumerate() {
            self.cell(cell, part, &node.path.iter().copied().chain([position as u32]).collect());
        }
    }
}

impl Join {
    fn is_certain(&self, translator: &Translator, node: usize) -> bool {
        let is_virtual = self.nodes[node].cells[VirtualObject::IS_VIRTUAL];
        matches!(is_virtual, Cell::Same(flag) if flag == translator.constants.yes)
    }

    fn inside(&self, translator: &mut Translator) -> State {
        let params = translator.builder.function.blocks[self.block].params.clone();
        let (slots, virtuals) = self.with_params(translator, &params, false);
        State { slots, virtuals, hidden: std::array::from_fn(|each| self.hidden[each].value(&params, &[])) }
    }

    /// Its slots and its virtual objects, where these values stand for its parameters.
    pub fn with_params(
        &self,
        translator: &mut Translator,
        params: &[Value],
        renames: bool,
    ) -> (Vec<Slot>, FxHashMap<Value, VirtualObject>) {
        let names =
            Vec::from_iter(self.nodes.iter().map(|node| if renames { translator.new_name() } else { node.name }));
        let value = |cell: Cell| cell.value(params, &names);
        let virtual_object = |&Node { class, ref cells, is_shared, .. }: &Node| VirtualObject {
            class,
            parts: cells.iter().copied().map(value).collect(),
            is_shared,
        };
        let virtuals = names.iter().copied().zip(self.nodes.iter().map(virtual_object));
        (self.slots.iter().map(|cell| cell.map(value)).collect(), virtuals.collect())
    }
}

impl Cell {
    fn value(self, params: &[Value], names: &[Value]) -> Value {
        match self {
            Cell::Same(value) => value,
            Cell::Parameter(position) => params[position],
            Cell::VirtualObject(node) => names[node],
        }
    }
}

impl Translator<'_> {
    /// Makes each open block jump to a new one, and goes on there. A deopt on the way is at the current instruction.
    pub fn merge(&mut self, mut arrivals: Vec<Arrival>) -> Outcome {
        if arrivals.len() <= 1 {
            (self.builder.block, self.state) = arrivals.pop().ok_or(Stop::Deoptimized)?;
            return Ok(());
        }
        let first = &arrivals[0].1;
        let differs = |slot: usize| arrivals.iter().any(|(_, other)| other.slots[slot] != first.slots[slot]);
        let is_plain = |slot: usize| first.slots[slot].is_some_and(|value| !first.virtuals.contains_key(&value));
        let slots: Vec<bool> = (0..first.slots.len()).map(|slot| is_plain(slot) && differs(slot)).collect();
        let slot = &|slot: usize| if slots[slot] { Variance::Everything } else { Variance::Nothing };
        self.join(arrivals, &Expectation { is_loop: false, slot }, &mut Differences::default());
        Ok(())
    }

    /// Finds a form that suits all the arrivals, sends them there, and goes on inside.
    pub fn join(&mut self, mut arrivals: Vec<Arrival>, expected: &Expectation, differences: &mut Differences) -> Join {
        loop {
            let join = self.within(&mut arrivals[0], |this| this.plan(None, expected, differences));
            let fit = |arrival| self.within(arrival, |this| this.fit(&join, differences));
            let all_args: Vec<Option<Vec<Value>>> = arrivals.iter_mut().map(fit).collect();
            if let Some(all_args) = all_args.into_iter().collect::<Option<Vec<_>>>() {
                for ((block, _), args) in arrivals.iter().zip(all_args) {
                    self.builder.block = *block;
                    self.builder.jump(join.block, &args);
                }
                (self.builder.block, self.state) = (join.block, join.inside(self));
                return join;
            }
        }
    }

    fn within<T>(&mut self, (block, state): &mut Arrival, work: impl FnOnce(&mut Self) -> T) -> T {
        self.builder.block = *block;
        std::mem::swap(&mut self.state, state);
        let result = work(self);
        std::mem::swap(&mut self.state, state);
        result
    }

    /// A form in which some slots can go round a loop. `positions` has those slots, each in its place in the join.
    pub fn plan_slots(&mut self, positions: &[Option<usize>], variance: Variance, differences: &Differences) -> Join {
        self.plan(Some(positions), &Expectation { is_loop: true, slot: &|_| variance }, differences)
    }

    /// Those at the positions, or else all.
    fn slots_at(&self, positions: Option<&[Option<usize>]>) -> Vec<Slot> {
        let slots = &self.state.slots;
        positions.map_or_else(|| slots.clone(), |positions| positions.iter().map(|at| slots[(*at)?]).collect())
    }

    fn plan(
        &mut self,
        positions: Option<&[Option<usize>]>,
        expectation: &Expectation,
        differences: &Differences,
    ) -> Join {
        loop {
            let (block, planned, escaping) = (self.builder.new_block(), FxHashMap::default(), Vec::new());
            let join = Join { block, slots: Vec::new(), nodes: Vec::new(), hidden: Vec::new() };
            let (slots, hidden, is_loop) = (self.slots_at(positions), self.state.hidden, expectation.is_loop);
            let mut planner = Planner { translator: self, differences, is_loop, join, planned, escaping };
            for (slot, value) in slots.into_iter().enumerate() {
                let cell =
                    value.map(|value| planner.cell(value, &mut smallvec![slot as u32], (expectation.slot)(slot)));
                planner.join.slots.push(cell);
            }
            for (each, value) in hidden.into_iter().enumerate().filter(|_| positions.is_none()) {
                let variance = if is_loop { Variance::Everything } else { Variance::Nothing };
                let cell = planner.cell(value, &mut path_of_hidden(each), variance);
                planner.join.hidden.push(cell);
            }
            let Planner { join, escaping, .. } = planner;
            if escaping.is_empty() {
                return join;
            }
            self.materialize(&escaping);
        }
    }

    /// The arguments with which the current state can jump to the join, if it can. If not, `differences` now says why.
    pub fn fit(&mut self, join: &Join, differences: &mut Differences) -> Option<Vec<Value>> {
        self.fit_slots(join, None, differences)
    }

    /// The same for a join that [`Self::plan_slots`] has made.
    pub fn fit_slots(
        &mut self,
        join: &Join,
        positions: Option<&[Option<usize>]>,
        differences: &mut Differences,
    ) -> Option<Vec<Value>> {
        let params = self.builder.function.blocks[join.block].params.clone();
        loop {
            let (args, met) = (vec![None; params.len()], vec![None; join.nodes.len()]);
            let (owners, escaping) = Default::default();
            let mut fit = Fit { translator: self, join, differences, args, met, owners, escaping, fits: true };
            for (slot, (&cell, value)) in join.slots.iter().zip(self.slots_at(positions)).enumerate() {
                // The verifier lets paths disagree on the type of a stack slot that is never used again.
                let is_reference = |value: &Value| self.builder.ty(*value).scalar == Scalar::Ref;
                let value = value.filter(|value| !matches!(cell, Some(Cell::VirtualObject(_))) || is_reference(value));
                let is_garbled = |at: usize| value.is_some_and(|it| self.builder.ty(it) != self.builder.ty(params[at]));
                match cell {
                    Some(Cell::Parameter(position)) if is_garbled(position) => {}
                    Some(Cell::Parameter(_)) if value.is_none() => {}
                    Some(cell) => fit.cell(cell, value.unwrap_or(self.constants.null), &smallvec![slot as u32]),
                    None => {}
                }
            }
            for (each, (&cell, value)) in join.hidden.iter().zip(self.state.hidden).enumerate() {
                fit.cell(cell, value, &path_of_hidden(each));
            }
            // A virtual object that this path does not have must not pass for the twin of any that it has.
            for (index, node) in join.nodes.iter().enumerate() {
                if fit.met[index].is_none() {
                    let path = node.path.iter().copied().chain([VirtualObject::IDENTITY as u32]).collect();
                    fit.cell(node.cells[VirtualObject::IDENTITY], self.constants.no_identity, &path);
                }
            }
            let Fit { args, escaping, fits, .. } = fit;
            if !fits {
                return None;
            }
            if escaping.is_empty() {
                let arg = |(arg, &param): (Option<Value>, _)| match (arg, self.builder.ty(param).scalar) {
                    (Some(arg), _) => arg,
                    (_, Scalar::Bool | Scalar::Ref) => self.zero_like(param),
                    (_, number) if !self.recursions.is_empty() => self.builder.push(Op::Undefined, number, &[]),
                    _ => self.zero_like(param),
                };
                return Some(args.into_iter().zip(&params).map(arg).collect());
            }
            self.materialize(&escaping);
        }
    }
}
