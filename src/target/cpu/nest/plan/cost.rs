//! The cost model: roughly how many cycles a core spends on a part of a nest. The figures are a Zen 5's, and only their
//! ratios matter.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::tile::NEAR_STRIDE;
use super::{Search, Tile};
use crate::analysis::nest::{Axes, Axis, Nest};
use crate::ir::{Binary, Op, Unary, Value};

const ARITHMETIC: f64 = 0.25;
const DIVISION: f64 = 5.0;
/// A load from the nearest cache, a vector from further off, and one that no prefetcher foresees.
const NEAR_LOAD: f64 = 0.4;
const LOAD: f64 = 1.0;
const FAR_LOAD: f64 = 2.5;
const STORE: f64 = 1.5;
/// More for a vector that the launch touches only once, and out of order.
const STREAMING: f64 = 2.0;
/// For each lane.
const GATHER: f64 = 2.0;
const SCATTER: f64 = 3.0;
/// For each vector.
const TRANSPOSE: f64 = 3.0;
const ITERATION: f64 = 0.75;
const ENTRY: f64 = 3.0;
const MISPREDICTION: f64 = 20.0;
/// Latencies, in the same cycles.
const FLOAT_WAIT: f64 = 3.0;
const DIVISION_WAIT: f64 = 14.0;
const MEMORY_WAIT: f64 = 10.0;
/// The rows that lanes may walk at once, and how many if they all fall in one set of the cache.
const MAX_STREAMS: u32 = 16;
const CACHE_WAYS: u32 = 8;
/// Rows do so, or nearly, if their distance is a multiple of these bytes.
const ALIASING_BYTES: i64 = 2048;
/// The vectors that a loop must store to be worth aligning.
const ALIGNED_VECTORS: f64 = 16.0;
/// The most iterations of a loop that is written out in full.
const MAX_UNROLLED: i64 = 7;
/// The most instructions that a tile may be unrolled to.
const MAX_SIZE: u32 = 700;

impl Search<'_> {
    /// Whether a tile's values fit the registers, and its code is quick to compile.
    pub(super) fn fits(&self, tile: &Tile) -> bool {
        let nest = self.part.nest;
        let registers = |value: Value| {
            let is_vector = nest.axes(value).contains(tile.lanes);
            let bits = nest.function.ty(value).scalar.bits() * self.lanes * u32::from(is_vector);
            tile.repeats(nest.axes(value)) * bits.div_ceil(self.machine.register_bits)
        };
        let held = |axis: Axis| {
            let around = nest.around(axis).flat_map(|each| &nest.loops[each].carried).map(|it| registers(it.param));
            around.chain(tile.cells.iter().map(|cell| registers(nest.function.values[cell.store].args[3]))).sum()
        };
        let held: u32 = self.part.loops(tile.outermost()).iter().map(held).max().unwrap_or(0);
        let shared = if tile.jammed.is_some() { tile.vectors } else { 0 };
        let streamed = Vec::from_iter(tile.packs.iter().filter(|pack| !pack.is_reused).map(|pack| pack.load));
        let bytes = |&load: &Value| i64::from(nest.place(load).element.bytes());
        let aliases = |load: &Value| {
            self.sizes.stride(nest, *load, tile.lanes).is_some_and(|stride| stride * bytes(load) % ALIASING_BYTES == 0)
        };
        let most_streams = match streamed.iter().any(aliases) {
            true => CACHE_WAYS,
            false if streamed.iter().all(|load| bytes(load) < 4) => MAX_STREAMS.max(2 * self.lanes),
            false => MAX_STREAMS,
        };
        tile.vectors * tile.copies == 1
            || streamed.len() as u32 * tile.vectors * self.lanes <= most_streams
                && held + shared + 2 <= if self.machine.has_mask_registers { 32 } else { 16 }
                && self.size(tile, |_| 1) <= MAX_SIZE
    }

    /// The store that a long loop is best aligned for.
    pub(super) fn store_to_align(&self, tile: &Tile) -> Option<Value> {
        let (nest, axis) = (self.part.nest, tile.lanes);
        let is_long = self.seed.is_some() || self.sizes.trips[axis] >= ALIGNED_VECTORS * f64::from(self.lanes);
        let suits = |&store: &Value| {
            nest.is_store(store)
                && nest.stride(store, axis) == Some(1)
                && nest.sites[&store].predicate.value == nest.loops[axis].predicate.value
                && nest.function.ty(nest.function.values[store].args[3]).scalar.bits()
                    == 8 * nest.place(store).element.bytes()
        };
        let is_alone = tile.outermost() == axis && nest.is_innermost(axis) && tile.recurrences.ordered.is_empty();
        self.part.accesses(axis).into_iter().find(suits).filter(|_| is_long && is_alone)
    }

    /// A tile's instructions, if each loop's body is written so many times.
    fn size(&self, tile: &Tile, times: impl Fn(Axis) -> u32) -> u32 {
        let nest = self.part.nest;
        let each = self.live(tile.outermost(), Some(tile)).into_iter().map(|value| nest.axes(value));
        each.map(|axes| tile.repeats(axes) * axes.iter().map(&times).product::<u32>()).sum()
    }

    /// Unrolls short loops from the inside out, and those along transposed rows, while the code stays small.
    pub(super) fn unroll(&self, tile: &mut Tile) {
        let (nest, streamed) = (self.part.nest, tile.packs.iter().filter(|it| !it.is_reused).map(|it| it.along));
        let streamed: Axes = streamed.collect();
        let trips = |axis| nest.constant_trips(axis).filter(|trips| (1..=MAX_UNROLLED).contains(trips));
        let fits = |tile: &Tile, unrolled: Axes, squares: Axes| {
            let times = |axis| match trips(axis).filter(|_| unrolled.contains(axis)) {
                Some(trips) => trips as u32,
                None => [1, self.lanes][usize::from(squares.contains(axis))],
            };
            self.size(tile, times) <= MAX_SIZE
        };
        tile.unrolled = Axes::NONE;
        for axis in (self.part.loops(tile.outermost()) - tile.in_step() - streamed).iter().rev() {
            let more = tile.unrolled | axis.into();
            if trips(axis).is_some() && nest.within(axis).is_subset(more) && fits(tile, more, Axes::NONE) {
                tile.unrolled = more;
            }
        }
        tile.keeps_squares = streamed.iter().all(|it| nest.is_innermost(it)) && fits(tile, tile.unrolled, streamed);
    }

    /// For the whole launch: the cycles of the statements inside `outer` that belong to these loops.
    pub(super) fn cycles(&self, outer: Axis, loops: Axes, tile: Option<&Tile>) -> f64 {
        let nest = self.part.nest;
        let order = |axis: Axis| {
            tile.map_or_else(|| nest.around(axis).collect::<Axes>().iter().collect(), |it| it.order(nest, axis))
        };
        // By loop: the work of one iteration as it is emitted, and the longest that it waits for the last.
        let (mut work, mut wait) = (SecondaryMap::<Axis, f64>::new(), SecondaryMap::<Axis, f64>::new());
        let (mut total, dots) = (0.0, tile.map_or(Vec::new(), |tile| self.dot_products(tile)));
        for value in self.live(outer, tile) {
            let site = nest.sites.get(&value).map(|site| site.axis);
            let Some(home) = site.or(nest.axes(value).iter().last()).filter(|&home| loops.contains(home)) else {
                continue;
            };
            let mut around =
                order(home).into_iter().rev().filter(|&it| site.is_some() || nest.axes(value).contains(it));
            let axis = around.next().expect("its own loop is among them");
            let repeats = f64::from(tile.map_or(1, |tile| tile.repeats(nest.axes(value))));
            let is_in_dot = dots.contains(&value);
            work[axis] += repeats * self.price(value, axis, tile) * if is_in_dot { 0.5 } else { 1.0 };
            if site.is_some() && nest.is_store(value) && !nest.address_axes(value).contains(axis) {
                let is_cell = tile.is_some_and(|tile| tile.cells.iter().any(|cell| cell.accesses.contains(&value)));
                wait[axis] = wait[axis].max(if is_cell { FLOAT_WAIT } else { MEMORY_WAIT });
            }
        }
        for axis in loops.iter() {
            let (data, mut order) = (&nest.loops[axis], order(axis));
            order.truncate(order.iter().position(|&each| each == axis).expect("it is in its own order"));
            let entries: f64 = order.iter().map(|&each| self.trips(each, tile)).product();
            let chains = data.carried.iter().map(|it| latency(nest, it.next, axis, &mut FxHashMap::default()));
            let mut wait = chains.flatten().fold(wait[axis], f64::max);
            if let Some(tile) = tile.filter(|tile| tile.lanes == axis) {
                let (steps, width) = (tile.recurrences.serial.len() as f64, f64::from(self.lanes * tile.vectors));
                wait += if steps > 0.0 {
                    work[axis] + width * wait.max(steps * f64::from(tile.copies) * NEAR_LOAD)
                } else {
                    0.0
                };
                let folds = tile.recurrences.reductions.len() as f64 * f64::from(tile.copies);
                total += entries * folds * ARITHMETIC * f64::from(tile.vectors + 2 * self.lanes.ilog2());
            }
            let trips = self.trips(axis, tile);
            let is_once = trips <= 1.0 && nest.constant_trips(axis).is_some();
            let (entry, iteration) = match data.range {
                _ if is_once || tile.is_some_and(|tile| tile.unrolled.contains(axis)) => (0.0, 0.0),
                Some(_) => (ENTRY, ITERATION),
                None => (MISPREDICTION, ITERATION),
            };
            total += entries * (entry + trips * (work[axis] + iteration).max(wait));
        }
        total + tile.map_or(0.0, |tile| self.packing(tile))
    }

    /// The values that dot instructions stand for, at two vectors each.
    fn dot_products(&self, tile: &Tile) -> Vec<Value> {
        let nest = self.part.nest;
        let sums = tile.recurrences.reductions.iter().map(|&(sum, _)| sum);
        let sums = sums.filter(|&sum| tile.vectors.is_multiple_of(2) && nest.dot_product(tile.lanes, sum).is_some());
        nest.sources(sums.map(|sum| sum.next), |value| !nest.sites.contains_key(&value))
    }

    /// The iterations of a loop as it is emitted.
    fn trips(&self, axis: Axis, tile: Option<&Tile>) -> f64 {
        let (nest, trips) = (self.part.nest, self.sizes.trips[axis]);
        let Some(tile) = tile else { return trips };
        let (vectors, lanes) = (f64::from(tile.vectors), f64::from(self.lanes));
        if axis == tile.lanes && tile.top == axis && nest.is_innermost(axis) {
            // What is left after the whole strips goes one vector at a time, at about twice the cost.
            let whole = (trips / lanes / vectors).floor();
            whole + ((trips / lanes).ceil() - whole * vectors) * (2.0 / vectors).min(1.0)
        } else if axis == tile.lanes {
            (trips / lanes / vectors).ceil()
        } else if Some(axis) == tile.jammed {
            // Items are shared among threads, each of which may have a last group that is not full.
            let spare = if nest.item_axes().contains(axis) { 1.0 } else { 0.0 };
            (trips / f64::from(tile.copies)).ceil() + spare
        } else if tile.is_uneven(nest, axis) {
            // A bound is taken to move by one with each lane or copy, and masks to double the cost.
            let is_by_lane = nest.bound_axes(axis).contains(tile.lanes);
            let gathers = if is_by_lane && tile.packs.iter().any(|it| it.along == axis) { lanes / 2.0 } else { 1.0 };
            trips + 1.5 * gathers * if is_by_lane { lanes * vectors } else { tile.copies.into() }
        } else if nest.loops[axis].range.is_none() && nest.axes(nest.loops[axis].carried[0].param).contains(tile.lanes)
        {
            // Lanes wait for the slowest.
            trips * (lanes * vectors * f64::from(tile.copies)).powf(0.12)
        } else {
            trips
        }
    }

    fn packing(&self, tile: &Tile) -> f64 {
        let nest = self.part.nest;
        let each = tile.packs.iter().map(|pack| {
            let order = tile.order(nest, pack.along);
            let end = order.iter().position(|&axis| axis == if pack.is_reused { tile.lanes } else { pack.along });
            let outer = order[..end.expect("both are in the order") + usize::from(pack.is_reused)].iter();
            let fills: f64 = outer.map(|&axis| self.trips(axis, Some(tile))).product();
            let (trips, lanes) = (self.sizes.trips[pack.along], f64::from(self.lanes));
            let vectors = match nest.stride(pack.load, tile.lanes) {
                _ if pack.is_transposed => (trips / lanes).ceil() * lanes * TRANSPOSE,
                Some(1) => trips * FAR_LOAD,
                Some(stride) if nest.short_stride(pack.load, tile.lanes).is_some() => trips * strided_load(stride),
                _ => trips * GATHER * lanes,
            };
            // Each thread packs for itself.
            fills * vectors * f64::from(tile.vectors) * if pack.is_reused { 2.0 } else { 1.0 }
        });
        let rows: f64 = nest.around(tile.top).map(|axis| self.sizes.trips[axis]).product();
        each.chain(tile.panels.iter().map(|&(_, along)| rows * self.sizes.trips[along] * (LOAD + STORE))).sum()
    }

    /// The values that are computed, but for addresses that need only scalar arithmetic.
    fn live(&self, outer: Axis, tile: Option<&Tile>) -> Vec<Value> {
        let nest = self.part.nest;
        let mut roots = Vec::new();
        for root in self.part.roots(outer) {
            let is_packed = tile.is_some_and(|tile| tile.packs.iter().any(|pack| pack.load == root));
            if nest.sites.contains_key(&root) && !nest.is_known(root) && !is_packed {
                let (args, is_plain) = (&nest.function.values[root].args, tile.map(|it| nest.stride(root, it.lanes)));
                roots.extend(args.get(3));
                roots.extend((is_plain == Some(None) || !nest.is_known(args[2])).then_some(args[2]));
            }
            roots.push(root);
        }
        let mut live = nest.sources(roots, |value| !nest.sites.contains_key(&value) && !nest.is_saved(value));
        live.retain(|&value| nest.function.values[value].op != Op::Param && !nest.is_saved(value));
        live
    }

    /// One scalar or one vector of a value, in an iteration of `axis`.
    fn price(&self, value: Value, axis: Axis, tile: Option<&Tile>) -> f64 {
        let (nest, lanes) = (self.part.nest, f64::from(self.lanes));
        if tile.is_some_and(|tile| tile.panels.iter().any(|panel| panel.0 == value)) {
            return NEAR_LOAD;
        }
        let tile = tile.filter(|tile| nest.axes(value).contains(tile.lanes));
        let op = nest.function.values[value].op;
        let is_slow = matches!(op, Op::Binary(Binary::Div) | Op::Unary(Unary::Sqrt) | Op::Apply(_));
        if !nest.sites.contains_key(&value) {
            let bits = nest.function.ty(value).scalar.bits() * if tile.is_some() { self.lanes } else { 1 };
            return f64::from(bits.div_ceil(self.machine.register_bits)) * if is_slow { DIVISION } else { ARITHMETIC };
        }
        let is_near = nest.stride(value, axis).is_some_and(|stride| stride.abs() <= NEAR_STRIDE);
        let Some(tile) = tile else { return if is_near { NEAR_LOAD } else { LOAD } };
        let is_once = nest.around(nest.sites[&value].axis).all(|axis| nest.address_axes(value).contains(axis));
        let share =
            f64::from(nest.place(value).element.bytes() * 8 * self.lanes) / f64::from(self.machine.register_bits);
        // Copies that walk neighbouring rows hide from the processor that memory is read in order.
        let is_interleaved = tile.jammed.is_some() && tile.top == tile.lanes && nest.is_innermost(tile.lanes);
        let streaming = if is_once && is_interleaved { STREAMING * share } else { 0.0 };
        match (nest.stride(value, tile.lanes), nest.is_store(value)) {
            _ if tile.cells.iter().any(|cell| cell.accesses.contains(&value)) => 0.0,
            _ if tile.packs.iter().any(|pack| pack.load == value) => NEAR_LOAD,
            (Some(0), false) => LOAD,
            (Some(1), false) if is_near => (LOAD * share).max(NEAR_LOAD) + streaming,
            (Some(1), true) if is_near => STORE + streaming,
            (Some(1), _) => FAR_LOAD + streaming,
            (Some(stride), _) if nest.short_stride(value, tile.lanes).is_some() => strided_load(stride) + streaming,
            (_, false) if nest.clamped_term(value, tile.lanes).is_some() => FAR_LOAD,
            (_, false) => GATHER * lanes,
            (_, true) => SCATTER * lanes,
        }
    }
}

impl Tile {
    /// How many vectors or scalars stand for a value that varies along these axes.
    fn repeats(&self, axes: Axes) -> u32 {
        let copies = if self.jammed.is_some_and(|jammed| axes.contains(jammed)) { self.copies } else { 1 };
        copies * if axes.contains(self.lanes) { self.vectors } else { 1 }
    }
}

/// The loads, their shuffles and the test of the array's ends.
fn strided_load(stride: i64) -> f64 {
    LOAD * (stride.abs() + 1) as f64
}

/// The cycles from a loop's carried values to this one, if it depends on any.
fn latency(nest: &Nest, value: Value, axis: Axis, found: &mut FxHashMap<Value, Option<f64>>) -> Option<f64> {
    if nest.loops[axis].carried.iter().any(|carried| carried.param == value) {
        return Some(0.0);
    } else if let Some(&cycles) = found.get(&value) {
        return cycles;
    }
    let (op, args) = nest.function.parts(value);
    let own = match op {
        Op::Binary(Binary::Div) | Op::Unary(Unary::Sqrt) | Op::Load { .. } => DIVISION_WAIT,
        _ if nest.function.ty(value).scalar.is_float() => FLOAT_WAIT,
        _ => 1.0,
    };
    let cycles = args.iter().filter_map(|&arg| latency(nest, arg, axis, found)).reduce(f64::max).map(|it| it + own);
    *found.entry(value).or_insert(cycles)
}
