//! Makes a nest of an item's code, by if-conversion. It needs loop-simplify form and LCSSA.
//!
//! A loop that does not count keeps a condition for whether it is still running. What leaves such a loop is carried
//! too, and stops changing when the condition fails.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::predicates::Paths;
use super::{Axes, Axis, Carried, Check, Nest, NestLoop, Place, Predicate, Range, Site, Statement};
use crate::abi::cpu::MAX_LOOPS;
use crate::abi::heap::Schema;
use crate::analysis::{Evolution, Loop, Loops};
use crate::ir::{
    Args, Binary, Block, Builder, Condition, Edge, Flow, Function, HeapOp, Inst, Op, Scalar, Terminator, Unary, Value,
};

/// Code with more ways to reach one block is not worth predicates.
const MAX_PATHS: usize = 16;

/// An edge whose arguments are values of the nest, with the paths on which it is taken.
pub type Arrival = (Edge, Paths);

pub struct Extractor<'a> {
    pub source: &'a Function,
    pub evolution: &'a Evolution<'a>,
    schema: &'a Schema,
    pub nest: Nest,
    /// What stands for each value of the source.
    pub values: SecondaryMap<Value, Option<Value>>,
    /// The values whose loads must be saved, since they have left the loops whose bounds or steps they give.
    pub hoisted: Vec<Value>,
    /// The loops that will have none inside them.
    innermost: Axes,
    pure: FxHashMap<Inst, Value>,
    /// The paths on which each store is made.
    pub stores: FxHashMap<Value, Paths>,
    /// The source's divisor that cuts the items into rows.
    width: Option<Width>,
}

/// The width of a grid, as the code that divides the item has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Constant(i64),
    Fixed(Value),
}

/// The widths of the grids whose cells the items may be.
pub fn grid_widths(source: &Function, flow: &Flow) -> Vec<Width> {
    let mut widths = Vec::new();
    for (width, _) in flow.insts(source).filter_map(|inst| coordinate(source, inst)) {
        if !widths.contains(&width) {
            widths.push(width);
        }
    }
    widths
}

/// If a value is the item's row (0) or column (1) in a grid, which it is and that grid's width.
fn coordinate(source: &Function, inst: Value) -> Option<(Width, u32)> {
    let (Op::Binary(op), &[item, operand]) = source.parts(inst) else { return None };
    let width = |divisor: Value| match source.integer_of(divisor) {
        Some(width) => (width > 1).then_some(Width::Constant(width)),
        None => source.blocks[Function::ENTRY].insts.contains(&divisor).then_some(Width::Fixed(divisor)),
    };
    match (op, source.integer_of(operand)) {
        _ if source.values[item].op != Op::Item => None,
        (Binary::Div, _) => Some((width(operand)?, 0)),
        (Binary::Shr | Binary::Ushr, Some(count @ 1..31)) => Some((Width::Constant(1 << count), 0)),
        (Binary::And, Some(mask @ 1..0x4000_0000)) if mask & (mask + 1) == 0 => Some((Width::Constant(mask + 1), 1)),
        _ => Some((width(source.divisor_of_remainder(inst)?)?, 1)),
    }
}

impl Nest {
    /// `width` is one of the [`grid_widths`]. Returns `None` for code that has no loop, that synchronises, or that
    /// reaches arrays which cannot be known beforehand.
    pub fn of(source: &Function, width: Option<Width>, schema: &Schema) -> Option<Nest> {
        let flow = &Flow::of(source);
        let loops = &Loops::of(source, flow);
        if !(1..=MAX_LOOPS - 2).contains(&loops.all.len()) || source.combiner.is_some() || source.draws {
            return None;
        }
        let mut function = Function::new(1);
        function.heap = source.heap;
        let (sites, checks, common, scratch, axes, is_known) = Default::default();
        let nest =
            Nest { function, loops: PrimaryMap::new(), width: None, sites, checks, common, scratch, axes, is_known };
        let (values, hoisted, innermost, pure, stores) = Default::default();
        let evolution = &Evolution::of(source, flow, loops);
        let mut extractor =
            Extractor { source, evolution, schema, nest, values, hoisted, innermost, pure, stores, width };
        extractor.add_items()?;
        let mut nest = extractor.finish()?;
        let is_scratch = |place: &Place| {
            matches!(nest.function.parts(place.data), (Op::Data, &[array])
                if nest.function.input_of(array).is_some_and(|input| schema.is_scratch(input)))
        };
        let places = nest.sites.keys().map(|&access| nest.place(access));
        nest.scratch = places.filter(is_scratch).map(|place| (place.data, place)).collect();
        let saves_scratch = nest.sites.keys().any(|&it| nest.is_known(it) && nest.is_scratch(it));
        (!saves_scratch).then_some(nest)
    }
}

impl Extractor<'_> {
    fn add_items(&mut self) -> Option<()> {
        let (source, mut axis) = (self.source, None);
        for _ in 0..=usize::from(self.width.is_some()) {
            let [counter, start, limit] = [(); 3].map(|()| self.nest.function.placeholder(Scalar::I32.into()));
            axis = Some(self.add_loop(None, axis, Some(Range { counter, start, limit }), &Paths::always()));
        }
        let (axis, entry) = (axis?, &source.blocks[Function::ENTRY]);
        entry.insts.iter().try_for_each(|&inst| self.add_inst(inst, axis, &Paths::always()))?;
        self.nest.width = self.width.map(|width| match width {
            Width::Constant(width) => self.int(width),
            Width::Fixed(width) => self.get(width),
        });
        self.add_blocks(None, axis, vec![(entry.terminator.edges()[0].clone(), Paths::always())]).map(drop)
    }

    pub fn add_loop(&mut self, inner: Option<Loop>, parent: Option<Axis>, range: Option<Range>, paths: &Paths) -> Axis {
        let predicate = self.predicate(paths);
        let axis = self.nest.loops.push(NestLoop { parent, range, predicate, carried: Vec::new(), body: Vec::new() });
        if inner.is_some_and(|inner| self.evolution.loops.is_innermost(inner)) {
            self.innermost = self.innermost | axis.into();
        }
        parent.inspect(|&parent| self.nest.loops[parent].body.push(Statement::Loop(axis)));
        axis
    }

    /// Adds the blocks of a loop's body, or of the item's, that the arrivals lead to. Returns the arrivals that leave
    /// it or go back to its header.
    pub fn add_blocks(&mut self, inner: Option<Loop>, axis: Axis, mut pending: Vec<Arrival>) -> Option<Vec<Arrival>> {
        let Evolution { flow, loops, .. } = *self.evolution;
        for &block in &flow.order {
            let nested = loops.headed_by(block);
            let around = nested.map_or(loops.innermost(block), |nested| loops.all[nested].parent);
            if around != inner || !pending.iter().any(|(edge, _)| edge.target == block) {
                continue;
            }
            let arrivals: Vec<Arrival> = pending.extract_if(.., |(edge, _)| edge.target == block).collect();
            let (args, paths) = self.join(&arrivals)?;
            pending.extend(match nested {
                Some(nested) => match self.counted(nested, &args) {
                    Some(test) => self.add_counted(nested, test, axis, &args, &paths)?,
                    None => self.add_uncounted(nested, axis, &args, &paths)?,
                },
                None => self.add_block(block, axis, &args, &paths)?,
            });
        }
        Some(pending)
    }

    fn join(&mut self, arrivals: &[Arrival]) -> Option<(Vec<Value>, Paths)> {
        let mut all = Paths::default();
        arrivals.iter().for_each(|(_, paths)| all.add(paths));
        let ((last, _), others) = arrivals.split_last().filter(|_| all.0.len() <= MAX_PATHS)?;
        let mut args = last.args.clone();
        for (edge, paths) in others {
            let came = self.predicate(&paths.given(&all.common())).value;
            for (arg, &own) in args.iter_mut().zip(&edge.args) {
                *arg = self.push(Op::Select, self.nest.function.ty(own).scalar, &[came, own, *arg]);
            }
        }
        Some((args, all))
    }

    fn add_block(&mut self, block: Block, axis: Axis, args: &[Value], paths: &Paths) -> Option<Vec<Arrival>> {
        let data = &self.source.blocks[block];
        data.params.iter().zip(args).for_each(|(&param, &arg)| self.values[param] = Some(arg));
        data.insts.iter().try_for_each(|&inst| self.add_inst(inst, axis, paths))?;
        let leave = |(side, edge): (usize, &Edge)| match data.terminator {
            Terminator::Branch(condition, _) => (self.edge(edge), paths.and((self.get(condition), side == 0))),
            _ => (self.edge(edge), paths.clone()),
        };
        Some(data.terminator.edges().iter().enumerate().map(leave).collect())
    }

    fn add_uncounted(&mut self, inner: Loop, parent: Axis, args: &[Value], paths: &Paths) -> Option<Vec<Arrival>> {
        let (axis, header) =
            (self.add_loop(Some(inner), Some(parent), None, paths), self.evolution.loops.all[inner].header);
        let is_running = self.carry(axis, self.nest.loops[axis].predicate.value).param;
        let params: Vec<Value> = args.iter().map(|&arg| self.carry(axis, arg).param).collect();
        let first = self.add_block(header, axis, &params, &paths.and((is_running, true)))?;
        let mut exits = self.add_blocks(Some(inner), axis, first)?;
        let (back, goes_on) = exits.remove(exits.iter().position(|(edge, _)| edge.target == header)?);
        let nexts = [self.predicate(&goes_on).value].into_iter().chain(back.args);
        self.nest.loops[axis].carried.iter_mut().zip(nexts).for_each(|(carried, next)| carried.next = next);

        let (count, mut remaining) = (exits.len(), paths.clone());
        let keep = |this: &mut Self, value: Value| {
            if value < is_running || this.nest.function.bits_of(value).is_some() {
                return value;
            }
            let scalar = this.nest.function.ty(value).scalar;
            let start = this.nest.function.constant(scalar, 0);
            let Carried { param, result, .. } = this.carry(axis, start);
            let next = this.push(Op::Select, scalar, &[is_running, value, param]);
            this.nest.loops[axis].carried.last_mut().expect("it was just added").next = next;
            result
        };
        // Exits that lead to one block with the same arguments need not be told apart.
        let are_alike = exits.iter().all(|(edge, _)| *edge == exits[0].0);
        exits.truncate(if are_alike { 1 } else { count });
        let last = exits.len().checked_sub(1)?;
        for (number, (edge, own)) in exits.iter_mut().enumerate() {
            edge.args.iter_mut().for_each(|arg| *arg = keep(self, *arg));
            let taken = (number < last).then(|| self.predicate(own).value).map(|taken| keep(self, taken));
            *own = taken.map_or(remaining.clone(), |taken| remaining.and((taken, true)));
            remaining = taken.map_or(Paths::default(), |taken| remaining.and((taken, false)));
        }
        Some(exits)
    }

    /// Its `next` is still to be set.
    pub fn carry(&mut self, axis: Axis, start: Value) -> Carried {
        let [param, result] = [(); 2].map(|()| self.nest.function.placeholder(self.nest.function.ty(start)));
        let carried = Carried { param, start, next: param, result };
        self.nest.loops[axis].carried.push(carried);
        carried
    }

    pub fn add_inst(&mut self, inst: Value, axis: Axis, paths: &Paths) -> Option<()> {
        let (op, operands) = self.source.parts(inst);
        let scalar = self.source.ty(inst).scalar;
        let counter = |this: &Self, number| this.nest.range(Axis::from_u32(number)).counter;
        if self.source.is_guard(inst) {
            let condition = self.get(operands[0]);
            self.check(condition, paths);
            return Some(());
        }
        let args: Args = operands.iter().map(|&operand| self.get(operand)).collect();
        self.values[inst] = Some(match (op, coordinate(self.source, inst), self.nest.width) {
            (_, Some((width, number)), _) if Some(width) == self.width => counter(self, number),
            (Op::Item, _, None) => counter(self, 0),
            (Op::Item, _, Some(width)) => {
                let row_start = self.binary(Binary::Mul, counter(self, 0), width);
                self.binary(Binary::Add, row_start, counter(self, 1))
            }
            (Op::Load { .. }, ..) => self.add_access(op, scalar, &args, axis, paths),
            (Op::Store(_), ..) => self.add_store(op, scalar, args, axis, paths.clone()),
            // Only a check, which is made first, may stand between an object and its use as another class.
            (Op::Heap(HeapOp::Narrow(_)), ..) => {
                let is_certain = paths.0 == Paths::always().0 && self.nest.loops.values().all(|it| it.range.is_some());
                is_certain.then(|| self.push(op, scalar, &args))?
            }
            (Op::Heap(HeapOp::Share | HeapOp::Shadow), ..) => return None,
            _ => op.is_pure().then(|| self.push(op, scalar, &args))?,
        });
        Some(())
    }

    pub fn add_access(&mut self, op: Op, scalar: Scalar, args: &[Value], axis: Axis, paths: &Paths) -> Value {
        let (access, predicate) = (self.push(op, scalar, args), self.predicate(paths));
        self.nest.sites.insert(access, Site { axis, predicate, is_checked: true });
        self.nest.loops[axis].body.push(Statement::Access(access));
        access
    }

    pub fn check(&mut self, condition: Value, paths: &Paths) {
        let position = self.nest.function.values.len();
        self.nest.checks.push(Check { condition, literals: paths.common(), position });
    }

    pub fn predicate(&mut self, paths: &Paths) -> Predicate {
        let [never, always] = [0, 1].map(|bits| self.nest.function.constant(Scalar::Bool, bits));
        let value = paths.0.iter().fold(never, |any, path| {
            let all = path.iter().fold(always, |all, &(condition, holds)| {
                let literal = if holds { condition } else { self.not(condition) };
                self.binary(Binary::And, all, literal)
            });
            self.binary(Binary::Or, any, all)
        });
        Predicate { value, literals: paths.common() }
    }

    pub fn edge(&mut self, edge: &Edge) -> Edge {
        Edge { target: edge.target, args: edge.args.iter().map(|&arg| self.get(arg)).collect() }
    }

    pub fn get(&mut self, value: Value) -> Value {
        match self.source.bits_of(value) {
            Some(bits) => self.nest.function.constant(self.source.ty(value), bits),
            None => self.values[value].expect("definitions come before uses"),
        }
    }

    /// Equal pure values are one.
    pub fn push(&mut self, op: Op, scalar: Scalar, args: &[Value]) -> Value {
        let mut make = || Builder::new(&mut self.nest.function, Function::ENTRY).push(op, scalar, args);
        let inst = Inst { op, ty: scalar.into(), args: args.into() };
        if op.is_pure() { *self.pure.entry(inst).or_insert_with(make) } else { make() }
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.push(Op::Binary(op), self.nest.function.ty(a).scalar, &[a, b])
    }

    pub fn less(&mut self, a: Value, b: Value) -> Value {
        self.push(Op::Compare(Condition::Lt), Scalar::Bool, &[a, b])
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.push(Op::Unary(Unary::Not), Scalar::Bool, &[condition])
    }

    pub fn int(&mut self, number: i64) -> Value {
        self.nest.function.constant(Scalar::I32, number as u64)
    }

    /// Saves every load that can be saved, to see what could be known.
    pub fn classify_boldly(&mut self) {
        self.nest.classify(|nest, load| {
            let is_of_row = matches!(nest.function.parts(nest.place(load).data), (Op::Data, &[column])
                if nest.function.input_of(column).is_some_and(|input| self.schema.describes_rows(input)));
            // Any other number that changes in an innermost loop would cost as much to save as to use.
            is_of_row
                || matches!(nest.function.ty(load).scalar, Scalar::Ptr | Scalar::Ref)
                || !nest.axes(load).meets(self.innermost)
        });
    }

    /// Saves the loads on which addresses, bounds and checks depend.
    fn finish(mut self) -> Option<Nest> {
        self.classify_boldly();
        let nest = &self.nest;
        let places = nest.sites.keys().map(|&access| nest.place(access)).flat_map(|it| [it.data, it.length, it.index]);
        let bounds = nest.loops.values().filter_map(|it| it.range).flat_map(|range| [range.start, range.limit]);
        let is_fixed = |&load: &Value| {
            nest.place(load).element.scalar() == Scalar::Ptr
                || nest.axes(load) == Axes::NONE && nest.function.is_constant_load(load)
        };
        let others = nest.sites.keys().copied().filter(is_fixed).chain(self.hoisted.iter().copied()).chain(nest.width);
        let roots = places.chain(bounds).chain(nest.checks.iter().map(|check| check.condition)).chain(others);
        let mut saved = nest.sources(roots, |_| true);
        saved.retain(|&value| nest.is_known(value));
        self.nest.classify(|_, load| saved.contains(&load));
        for access in Vec::from_iter(self.nest.accesses()) {
            self.check_bounds(access);
        }
        self.nest.classify(|_, load| saved.contains(&load));

        let mut nest = self.nest;
        let is_saved = |statement: &Statement| matches!(statement, Statement::Access(load) if saved.contains(load));
        nest.loops.values_mut().for_each(|data| data.body.retain(|statement| !is_saved(statement)));
        let is_safe = |(value, inst): (Value, &Inst)| {
            nest.is_known(value) || !matches!(inst.ty.scalar, Scalar::Ptr | Scalar::Ref) && inst.op != Op::Length
        };
        let has_lengths = nest.sites.keys().map(|&access| nest.place(access)).all(|Place { length, index, .. }| {
            nest.is_known(length) && (!nest.function.is_unchecked(length) || nest.function.bits_of(index).is_some())
        });
        let is_known = has_lengths && nest.width.is_none_or(|width| nest.is_known(width));
        (is_known && nest.function.values.iter().all(is_safe)).then_some(nest)
    }

    /// An access gets a check of its own, whatever guards it had. A speculative load that no guard was sure to
    /// follow gets a predicate instead.
    fn check_bounds(&mut self, access: Value) {
        let Place { length, index, .. } = self.nest.place(access);
        if self.nest.function.is_unchecked(length) {
            return;
        }
        let condition = self.push(Op::Compare(Condition::Below), Scalar::Bool, &[index, length]);
        let Predicate { value, literals } = self.nest.sites[&access].predicate.clone();
        let covers = |it: &Check| it.condition == condition && it.literals.iter().all(|it| literals.contains(it));
        if self.nest.checks.iter().any(covers) {
            return;
        }
        if matches!(self.nest.function.values[access].op, Op::Load { speculative: true, .. }) {
            self.nest.sites[&access].predicate.value = self.binary(Binary::And, value, condition);
            self.nest.sites[&access].is_checked = false;
        } else {
            self.check(condition, &Paths(vec![literals]));
        }
    }
}
