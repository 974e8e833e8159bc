//! A *tile* is one way to run some loops of a nest together, with all that makes it legal.
//!
//! One loop takes the lanes, a *strip* of a few vectors at a time. The loop over its strips may move out past others.
//! A loop around it may be unrolled and jammed: several of its iterations run in step, and share what they both load.
//! No sum changes its order, since each belongs to one lane of one copy.
//!
//! ```text
//! for i                           for each strip of j
//!   for k                           pack b[every k][strip]
//!     for j                 =>      for each six of i
//!       c[i][j] += a[i][k]            cells = c[the six][strip]
//!                * b[k][j]            for k: cells += a[the six][k] * packed[k]
//!                                     c[the six][strip] = cells
//! ```

use super::Part;
use crate::analysis::AddRec;
use crate::analysis::nest::{Axes, Axis, Nest, Proviso, Recurrences, Statement};
use crate::ir::{Op, Value};

const MAX_PACKS: usize = 6;
/// An access that moves on by no more elements than this finds most of them in the nearest cache.
pub const NEAR_STRIDE: i64 = 4;

#[derive(Clone)]
pub struct Tile {
    pub lanes: Axis,
    /// The strips are counted just outside this loop, which is `lanes` or one around it.
    pub top: Axis,
    pub jammed: Option<Axis>,
    pub vectors: u32,
    pub copies: u32,
    /// The loops of a few iterations that are written out in full.
    pub unrolled: Axes,
    /// Whether the loops along transposed rows are unrolled too, so that what they pack stays in registers.
    pub keeps_squares: bool,
    pub recurrences: Recurrences,
    pub packs: Vec<Pack>,
    /// Each is a load that the lanes share and the copies do not, and the loop along which it strides.
    pub panels: Vec<(Value, Axis)>,
    pub cells: Vec<Cell>,
    /// A store for whose sake the strips start at a whole vector of memory.
    pub aligned: Option<Value>,
    /// Each is a load that all lanes share, and a later store that may get to its element. A strip ends there.
    pub cuts: Vec<[Value; 2]>,
    pub provisos: Vec<Proviso>,
}

/// A loaded value that is copied to the worker's memory, a strip for each iteration of one loop.
#[derive(Clone, Copy)]
pub struct Pack {
    pub load: Value,
    /// The load, or a conversion of it.
    pub value: Value,
    pub along: Axis,
    /// Whether it is filled once for a strip. If not, it is filled a few iterations ahead of its use.
    pub is_reused: bool,
    /// Whether each lane's elements lie in a row, so that they are read along it and transposed.
    pub is_transposed: bool,
}

/// An element that a loop updates again and again, and that stays in a register meanwhile.
#[derive(Clone)]
pub struct Cell {
    pub store: Value,
    /// Its loads and stores in that loop.
    pub accesses: Vec<Value>,
    pub throughout: Axis,
}

impl Tile {
    /// It has one vector and one copy. `None` if it is not legal.
    pub fn new(part: Part, lanes: Axis, top: Axis, jammed: Option<Axis>) -> Option<Tile> {
        let (unrolled, keeps_squares, packs, panels, cells, aligned, cuts, provisos) = Default::default();
        let recurrences = part.nest.loops[lanes].range.and_then(|_| part.nest.recurrences(lanes))?;
        let mut tile = Tile {
            lanes,
            top,
            jammed,
            vectors: 1,
            copies: 1,
            unrolled,
            keeps_squares,
            recurrences,
            packs,
            panels,
            cells,
            aligned,
            cuts,
            provisos,
        };
        tile.has_legal_loops(part).then_some(())?;
        tile.order_accesses(part)?;
        part.accesses(lanes).into_iter().for_each(|access| match part.nest.is_store(access) {
            true => _ = tile.try_cell(part, access),
            false => _ = tile.try_pack(part, access).or_else(|| tile.try_panel(part, access)),
        });
        Some(tile)
    }

    pub fn outermost(&self) -> Axis {
        self.jammed.map_or(self.top, |jammed| jammed.min(self.top))
    }

    /// Whether the lanes' loop has other bounds in each iteration of `top`, so that strips cover them all.
    pub fn is_ragged(&self, nest: &Nest) -> bool {
        self.top != self.lanes && nest.bound_axes(self.lanes).contains(self.top)
    }

    pub fn in_step(&self) -> Axes {
        self.jammed.into_iter().chain([self.lanes]).collect()
    }

    /// Whether a loop without lanes has other bounds in each lane or in each copy.
    pub fn is_uneven(&self, nest: &Nest, axis: Axis) -> bool {
        axis != self.lanes && nest.bound_axes(axis).meets(self.in_step())
    }

    /// Whether a load is read from a copy in the workspace.
    pub fn copies_ahead(&self, load: Value) -> bool {
        self.packs.iter().any(|pack| pack.load == load) || self.panels.iter().any(|panel| panel.0 == load)
    }

    /// Whether the lanes take items that are far apart. Each then walks row after row, which the processor foresees, and
    /// nothing but their own loop needs them to be neighbours.
    pub fn is_spaced(&self, part: Part) -> bool {
        let nest = part.nest;
        let suits = |access: &Value| {
            nest.sites[access].axis == self.lanes
                || !nest.address_axes(*access).contains(self.lanes)
                || self.packs.iter().any(|pack| pack.load == *access)
        };
        self.lanes == Axis::OUTERMOST
            && !self.packs.is_empty()
            && self.packs.iter().all(|pack| !pack.is_reused)
            && part.accesses(self.lanes).iter().all(suits)
            && !part.loops(self.lanes).iter().any(|axis| self.is_uneven(nest, axis))
    }

    /// The loads that walk a row in each lane or copy, and are prefetched.
    pub fn streams(&self, part: Part) -> Vec<Value> {
        let of_lanes = self.packs.iter().filter(|pack| !pack.is_reused).map(|pack| pack.load);
        of_lanes.chain(self.streams_of_copies(part)).collect()
    }

    /// The loads by which each jammed item reads a row that no other does. With any, the copies are spaced likewise.
    pub fn streams_of_copies(&self, part: Part) -> Vec<Value> {
        let nest = part.nest;
        let is_stream = |&load: &Value| {
            !nest.is_store(load)
                && nest.sites[&load].axis == self.lanes
                && nest.stride(load, self.lanes) == Some(1)
                && nest.around(self.lanes).all(|axis| nest.address_axes(load).contains(axis))
        };
        let suits = self.jammed == Some(Axis::OUTERMOST)
            && self.top == self.lanes
            && !part.loops(Axis::OUTERMOST).iter().any(|axis| self.is_uneven(nest, axis));
        part.accesses(self.lanes).into_iter().filter(|load| suits && is_stream(load)).collect()
    }

    /// The loops in which a loop's body runs, from the outside in.
    pub fn order(&self, nest: &Nest, axis: Axis) -> Vec<Axis> {
        let mut order = Vec::from_iter(nest.around(axis).filter(|&each| each != self.lanes || each == self.top));
        order.reverse();
        if let Some(at) = order.iter().position(|&each| each == self.top && each != self.lanes) {
            order.insert(at, self.lanes);
        }
        order
    }

    pub fn describe(&self, nest: &Nest, lanes: u32) -> String {
        let name = |axis: Axis| match (axis.as_u32().checked_sub(nest.item_axis().as_u32()), nest.width) {
            (None, _) => "the items' rows".into(),
            (Some(0), Some(_)) => "the items' columns".into(),
            (Some(0), None) => "the items".into(),
            (Some(number), _) => format!("loop {number}"),
        };
        let mut text = format!("{} along {}", lanes * self.vectors, name(self.lanes));
        if self.top != self.lanes {
            text += &format!(", moved outside {}", name(self.top));
        }
        if let Some(jammed) = self.jammed {
            text += &format!(", for {} of {} at once", self.copies, name(jammed));
        }
        let packed = self.packs.len() + self.panels.len();
        text + &if packed == 0 { String::new() } else { format!(", with {packed} packed") }
    }

    fn has_legal_loops(&self, part: Part) -> bool {
        let nest = part.nest;
        let passed: Axes = nest.around(self.lanes).skip(1).filter(|&axis| axis >= self.top).collect();
        let is_plain = |axis: Axis| nest.loops[axis].range.is_some() && nest.loops[axis].carried.is_empty();
        // What lies beside the lanes' loop is run again for each strip.
        let own = part.accesses(self.lanes);
        let can_move = (passed | self.lanes.into()).iter().all(is_plain)
            && nest.loops[self.lanes].predicate.value == nest.loops[self.top].predicate.value
            && !nest.bound_axes(self.lanes).meets(passed - self.top.into())
            && !(self.is_ragged(nest) && nest.slides(self.lanes))
            && part.accesses(self.top).iter().all(|access| !nest.is_store(*access) || own.contains(access));
        let has_legal_bounds = |axis: Axis| {
            let varying = nest.bound_axes(axis) & self.in_step();
            if axis == self.lanes {
                return varying.is_subset(self.top.into());
            }
            let bounds = nest.loops[axis].range.into_iter().flat_map(|range| [range.start, range.limit]);
            let is_loaded = |&value: &Value| nest.is_saved(value) && nest.axes(value).meets(varying);
            varying == Axes::NONE
                || varying.iter().count() == 1
                    && !(axis == self.top || nest.slides(axis) || self.is_ragged(nest) && varying.contains(self.lanes))
                    && !nest.sources(bounds, |_| true).iter().any(is_loaded)
        };
        // A lane that is outside its own range could keep an uncounted loop going for ever.
        let ends = |axis: Axis| nest.loops[axis].range.is_some() || !self.is_ragged(nest);
        (passed == Axes::NONE || can_move)
            && self.jammed.is_none_or(is_plain)
            && part.loops(self.outermost()).iter().all(|axis| has_legal_bounds(axis) && ends(axis))
            && (nest.scratch.is_empty() || !nest.item_axes().contains(self.outermost()))
    }

    /// Finds what lets the iterations of the lanes' loop, and of the jammed one, run in step.
    fn order_accesses(&mut self, part: Part) -> Option<()> {
        let (nest, items) = (part.nest, part.nest.item_axes());
        let inner_jammed = self.jammed.filter(|&jammed| !items.contains(jammed));
        let (own, scope) = (part.accesses(self.lanes), nest.within(self.top) - items);
        for [store, other] in pairs(part, self.top).filter(|_| !items.contains(self.lanes)) {
            let found = nest.independence(store, other, scope, own.contains(&other).then_some(self.lanes));
            // The lanes of one store write in order.
            let is_in_order = store == other
                && inner_jammed.is_none()
                && nest.around(nest.sites[&store].axis).all(|axis| axis == self.lanes || !scope.contains(axis));
            if is_in_order {
                continue;
            } else if self.can_cut(part, other, store) {
                // Each copy would end its strips elsewhere.
                (self.outermost() == self.lanes).then(|| self.cuts.push([other, store]))?;
            } else {
                self.provisos.extend(found?);
            }
        }
        let Some(jammed) = inner_jammed else { return Some(()) };
        for [store, other] in pairs(part, jammed) {
            let found = nest.independence(store, other, nest.within(jammed), Some(jammed));
            self.provisos.extend(found.or_else(|| self.in_one_lane(part, [store, other], jammed))?);
        }
        Some(())
    }

    /// For accesses to one place, which meet only within a lane: what keeps the jammed copies apart or in order.
    fn in_one_lane(&self, part: Part, [store, other]: [Value; 2], jammed: Axis) -> Option<Vec<Proviso>> {
        let (nest, place) = (part.nest, part.nest.place(store));
        let others = nest.within(jammed) - jammed.into() - self.lanes.into();
        let is_in_lane = [store, other].iter().all(|it| part.accesses(self.lanes).contains(it));
        if place != nest.place(other) || !is_in_lane || nest.address_axes(store).meets(others) {
            return None;
        }
        let is_once = !nest.around(nest.sites[&store].axis).any(|axis| others.contains(axis));
        if store == other && is_once && nest.stride(store, self.lanes).is_some_and(|stride| stride != 0) {
            // Copies may store to one element, but in order and from the same lane.
            return nest.independence(store, store, nest.within(jammed), Some(self.lanes));
        }
        let AddRec { start, step } = AddRec::along(&nest.polynomial(place.index)?, nest.range(jammed).counter)?;
        let is_free = |factors: &[Value]| factors.iter().all(|&factor| !nest.axes(factor).contains(jammed));
        let [(factors, coefficient)] = &step.terms[..] else { return None };
        let is_affine = !nest.axes(place.data).contains(jammed)
            && start.terms.iter().all(|it| is_free(&it.0))
            && step.constant == 0
            && matches!(factors[..], [factor] if nest.axes(factor) == Axes::NONE && nest.is_known(factor));
        let mut provisos = nest.independence(store, other, nest.within(jammed), Some(self.lanes))?;
        provisos.push(Proviso::WithinRow {
            axis: jammed,
            stride: 0,
            factors: factors.clone(),
            coefficient: *coefficient,
        });
        is_affine.then_some(provisos)
    }

    fn can_cut(&self, part: Part, load: Value, store: Value) -> bool {
        let (nest, body) = (part.nest, part.body(self.lanes));
        let position = |access| body.iter().position(|&statement| statement == Statement::Access(access));
        !nest.is_store(load)
            && position(load).zip(position(store)).is_some_and(|(load, store)| load < store)
            && nest.place(load).data == nest.place(store).data
            && nest.may_conflict(store, load)
            && nest.is_known(nest.place(load).index)
            && (nest.stride(load, self.lanes), nest.stride(store, self.lanes)) == (Some(0), Some(1))
    }

    fn is_unconditional(&self, nest: &Nest, access: Value) -> bool {
        nest.sites[&access].predicate.value == nest.loops[self.outermost()].predicate.value
    }

    /// What keeps each of these pairs apart throughout a loop.
    fn apart(nest: &Nest, pairs: impl Iterator<Item = [Value; 2]>, axis: Axis) -> Option<Vec<Proviso>> {
        let scope = nest.within(axis) - nest.item_axes();
        let each = pairs.map(|[store, other]| nest.independence(store, other, scope, None));
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    }

    fn try_pack(&mut self, part: Part, load: Value) -> Option<()> {
        let (nest, axes) = (part.nest, part.nest.axes(load));
        let order = self.order(nest, nest.sites[&load].axis);
        let below = &order[order.iter().position(|&axis| axis == self.lanes)? + 1..];
        let moving = Vec::from_iter(below.iter().copied().filter(|&axis| axes.contains(axis)));
        let along = *moving.last()?;
        let is_contiguous = nest.stride(load, self.lanes) == Some(1) || nest.short_stride(load, self.lanes).is_some();
        let is_transposed = !is_contiguous && nest.stride(load, along) == Some(1);
        let is_uneven = |axis: Axis| self.is_uneven(nest, axis);
        // For copies, all is packed that any of them may want.
        let covered: Axes = self.jammed.into_iter().filter(|jammed| below.contains(jammed)).collect();
        let is_reused = moving.len() == 1
            && below[0] != along
            && !(nest.bound_axes(along) - covered).meets(below.iter().copied().collect::<Axes>() | self.in_step());
        let suits = axes.contains(self.lanes)
            && (is_reused || is_transposed && !below.iter().any(|&axis| axis != along && is_uneven(axis)))
            && self.packs.len() < MAX_PACKS
            && nest.is_known(nest.place(load).index)
            && self.is_unconditional(nest, load)
            && below.iter().all(|&axis| nest.loops[axis].range.is_some())
            && !self.jammed.is_some_and(|jammed| axes.contains(jammed))
            && !(self.is_ragged(nest) && axes.contains(self.top));
        let stores = part.accesses(self.top).into_iter().filter(|&store| nest.is_store(store));
        self.provisos.extend(Tile::apart(nest, stores.map(|store| [store, load]), self.top).filter(|_| suits)?);
        let mut users = nest.function.values.iter().filter(|(_, inst)| inst.args.contains(&load));
        let value = match (users.next(), users.next()) {
            (Some((user, inst)), None) if inst.op == Op::FromHalf => user,
            _ => load,
        };
        self.packs.push(Pack { load, value, along, is_reused, is_transposed });
        Some(())
    }

    fn try_panel(&mut self, part: Part, load: Value) -> Option<()> {
        let (nest, along) = (part.nest, part.nest.sites[&load].axis);
        let suits = self.jammed == Some(self.top)
            && nest.axes(load) & nest.within(self.top) == Axes::from(self.top) | along.into()
            && !self.in_step().contains(along)
            && nest.loops[along].range.is_some()
            && !nest.bound_axes(along).meets(nest.within(self.top))
            && nest.stride(load, along).is_none_or(|stride| stride.abs() > NEAR_STRIDE)
            && nest.is_known(nest.place(load).index)
            && self.is_unconditional(nest, load);
        let stores = part.accesses(self.top).into_iter().filter(|&store| nest.is_store(store));
        self.provisos.extend(Tile::apart(nest, stores.map(|store| [store, load]), self.top).filter(|_| suits)?);
        self.panels.push((load, along));
        Some(())
    }

    fn try_cell(&mut self, part: Part, store: Value) -> Option<()> {
        let (nest, place) = (part.nest, part.nest.place(store));
        let keeps_place = |&&axis: &&Axis| {
            axis != self.lanes
                && Some(axis) != self.jammed
                && nest.loops[axis].range.is_some()
                && !nest.item_axes().contains(axis)
                && !nest.address_axes(store).contains(axis)
                && !(axis == self.top && self.is_ragged(nest))
        };
        let throughout = *self.order(nest, nest.sites[&store].axis).iter().rev().take_while(keeps_place).last()?;
        let (accesses, others): (Vec<Value>, Vec<Value>) =
            part.accesses(throughout).into_iter().partition(|&access| nest.place(access) == place);
        let suits = nest.stride(store, self.lanes) == Some(1)
            && !place.element.is_narrow()
            && self.jammed.is_none_or(|jammed| nest.address_axes(store).contains(jammed))
            && accesses.iter().all(|&access| self.is_unconditional(nest, access))
            && !self.cells.iter().any(|cell| cell.accesses.contains(&store));
        let pairs = others.into_iter().map(|other| [store, other]);
        self.provisos.extend(Tile::apart(nest, pairs, throughout).filter(|_| suits)?);
        self.packs.retain(|pack| !accesses.contains(&pack.load));
        self.cells.push(Cell { store, accesses, throughout });
        Some(())
    }
}

/// Each store in a loop, with each access there.
fn pairs(part: Part, axis: Axis) -> impl Iterator<Item = [Value; 2]> {
    let accesses = part.accesses(axis);
    let stores = Vec::from_iter(accesses.iter().copied().filter(|&access| part.nest.is_store(access)));
    stores.into_iter().flat_map(move |store| accesses.clone().into_iter().map(move |other| [store, other]))
}
