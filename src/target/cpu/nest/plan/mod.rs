//! Chooses how to run a nest: which loop takes the lanes, how far out it moves, and which other loop is unrolled and
//! jammed. Every legal choice is priced, and the cheapest wins.

mod cost;
mod sizes;
mod stages;
mod tile;

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
pub use sizes::{Hints, Sizes};
pub use stages::Stage;
pub use tile::{Cell, Pack, Tile};

use crate::analysis::nest::{Axes, Axis, Nest, Proviso, Statement};
use crate::ir::{Scalar, Value};

/// The vectors in a strip, and the copies of a jammed loop, that are tried.
const VECTORS: [u32; 5] = [1, 2, 3, 4, 8];
const COPIES: [u32; 6] = [2, 3, 4, 6, 8, 12];
/// How much longer the vectoriser's code takes to walk rows, since it tests each block of them.
const CHECKED_ROWS: f64 = 1.6;
/// A choice must be this much cheaper than a simpler one.
const MARGIN: f64 = 1.03;
/// The same for jamming around a loop that only streams, which gains less than the loads that it saves.
const STREAMING_MARGIN: f64 = 1.4;
const TINY_TRIPS: i64 = 16;
/// Less data than this may stay in the caches from launch to launch, where prefetches only cost time.
const CACHED_BYTES: f64 = (16 << 20) as f64;

/// What a plan must know of the processor.
#[derive(Clone, Copy)]
pub struct Machine {
    pub register_bits: u32,
    pub has_mask_registers: bool,
}

pub struct Plan {
    pub nest: Nest,
    pub sizes: Sizes,
    pub machine: Machine,
    pub lanes: u32,
    /// Each runs for all the items of a block before the next begins.
    pub stages: Vec<Stage>,
    /// That the loads which are saved are not stored to.
    pub provisos: Vec<Proviso>,
    /// Whether it leaves out the prefetches for its streams, taking them to be in a cache.
    pub is_cached: bool,
    /// Estimates for the whole launch on one core: by this plan, and with a lane for each item or with none.
    pub cycles: f64,
    pub usual_cycles: f64,
}

/// The nest with only some of the statements of an item's body.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub nest: &'a Nest,
    pub statements: &'a [Statement],
}

#[derive(Clone, Copy)]
struct Search<'a> {
    part: Part<'a>,
    /// Whether each item must get to the end of the part, to leave values for a later one.
    has_exports: bool,
    sizes: &'a Sizes,
    machine: Machine,
    lanes: u32,
    seed: Option<u64>,
}

impl Plan {
    /// The plan is right for any launch, whatever the hints.
    pub fn of(nest: Nest, hints: &Hints, machine: Machine) -> Option<Plan> {
        let (sizes, inner) = (Sizes::of(&nest, hints), nest.within(Axis::OUTERMOST) - nest.item_axes());
        let mut provisos = (machine.register_bits > 0).then(Vec::new)?;
        for store in nest.accesses().filter(|&access| nest.is_store(access)) {
            for &saved in nest.sites.keys().filter(|&&load| nest.is_known(load)) {
                provisos.extend(nest.independence(store, saved, inner, None)?);
            }
        }
        let (body, lanes) = (&nest.loops[nest.item_axis()].body, machine.register_bits / element_bits(&nest, &sizes));
        let part = Part { nest: &nest, statements: body };
        let search = Search { part, has_exports: false, sizes: &sizes, machine, lanes, seed: hints.seed };
        let ((cycles, stages), usual_cycles) = (search.best_stages(), search.usual());
        let has_lanes = stages.iter().any(|stage| !stage.tiles.is_empty());
        let mut plan = Plan { nest, sizes, machine, lanes, stages, provisos, is_cached: false, cycles, usual_cycles };
        plan.is_cached = hints.is_challenger && (1.0..CACHED_BYTES).contains(&plan.streamed_bytes());
        has_lanes.then_some(plan)
    }

    /// What a launch reads along rows of which each lane or copy has its own.
    fn streamed_bytes(&self) -> f64 {
        let streams =
            self.stages.iter().flat_map(|stage| stage.tiles.iter().flat_map(|it| it.streams(self.part(stage))));
        let bytes = |load: Value| {
            let elements: f64 = self.nest.address_axes(load).iter().map(|axis| self.sizes.trips[axis]).product();
            elements * f64::from(self.nest.place(load).element.bytes())
        };
        streams.map(bytes).sum()
    }

    pub fn part(&self, stage: &Stage) -> Part<'_> {
        Part { nest: &self.nest, statements: &self.nest.loops[self.nest.item_axis()].body[stage.statements.clone()] }
    }

    pub fn tiles(&self) -> impl Iterator<Item = &Tile> {
        self.stages.iter().flat_map(|stage| &stage.tiles)
    }

    /// Whether an item's loops are all so short that the vectoriser may unroll them, which the model does not foresee.
    pub fn is_tiny(&self) -> bool {
        let mut inner = self.nest.loops.keys().filter(|&axis| !self.nest.item_axes().contains(axis));
        inner.all(|axis| self.nest.constant_trips(axis).is_some_and(|trips| trips <= TINY_TRIPS))
    }

    /// Whether no innermost loop is left to scalar code.
    pub fn has_lanes_throughout(&self) -> bool {
        let nest = &self.nest;
        let has_lanes =
            |stage: &Stage, axis| nest.around(axis).any(|it| stage.tiles.iter().any(|tile| tile.lanes == it));
        self.stages.iter().all(|stage| {
            let loops = self.part(stage).loops(Axis::OUTERMOST);
            loops.iter().filter(|&axis| nest.is_innermost(axis)).all(|axis| has_lanes(stage, axis))
        })
    }

    /// The nest's own and its tiles'. Some may be repeated.
    pub fn all_provisos(&self) -> impl Iterator<Item = &Proviso> {
        self.provisos.iter().chain(self.tiles().flat_map(|tile| &tile.provisos))
    }

    /// One line for each tile. Plans that read alike compile alike.
    pub fn describe(&self) -> Vec<String> {
        let ending = if self.is_cached { ", without prefetches" } else { "" };
        self.tiles().map(|tile| tile.describe(&self.nest, self.lanes) + ending).collect()
    }
}

/// The size of the values on which the nest spends most of its time.
fn element_bits(nest: &Nest, sizes: &Sizes) -> u32 {
    let mut weights = [0.0; 2];
    for (value, inst) in nest.function.values.iter().filter(|&(value, _)| !nest.is_known(value)) {
        if let Some(axis) = nest.axes(value).iter().last().filter(|_| inst.ty.scalar != Scalar::Bool) {
            weights[usize::from(inst.ty.scalar.bits() == 64)] +=
                nest.around(axis).map(|it| sizes.trips[it]).product::<f64>();
        }
    }
    if weights[1] > weights[0] { 64 } else { 32 }
}

impl<'a> Part<'a> {
    pub fn body(self, axis: Axis) -> &'a [Statement] {
        if axis == self.nest.item_axis() { self.statements } else { &self.nest.loops[axis].body }
    }

    /// The statements in a loop at any depth, in order.
    pub fn inside(self, axis: Axis) -> Vec<Statement> {
        let with_own = |&statement: &Statement| match statement {
            Statement::Access(_) => vec![statement],
            Statement::Loop(inner) => [vec![statement], self.inside(inner)].concat(),
        };
        self.body(axis).iter().flat_map(with_own).collect()
    }

    pub fn accesses(self, axis: Axis) -> Vec<Value> {
        let access = |statement| if let Statement::Access(access) = statement { Some(access) } else { None };
        self.inside(axis).into_iter().filter_map(access).collect()
    }

    /// A loop and those inside it.
    pub fn loops(self, axis: Axis) -> Axes {
        let inner = |statement| if let Statement::Loop(inner) = statement { Some(inner) } else { None };
        self.inside(axis).into_iter().filter_map(inner).chain([axis]).collect()
    }

    /// The values that a loop needs for their own sake.
    fn roots(self, axis: Axis) -> Vec<Value> {
        let accesses = self.accesses(axis).into_iter().flat_map(|it| [it, self.nest.sites[&it].predicate.value]);
        let loops = self.loops(axis).iter().map(|inner| &self.nest.loops[inner]);
        let carried =
            loops.flat_map(|it| it.carried.iter().flat_map(|it| [it.start, it.next]).chain([it.predicate.value]));
        accesses.chain(carried).collect()
    }
}

impl Search<'_> {
    /// The cycles and the tiles of the best way to run a loop.
    fn best(&self, outer: Axis) -> (f64, Vec<Tile>) {
        let (part, nest) = (self.part, self.part.nest);
        let mut best = (self.cycles(outer, outer.into(), None), Vec::new());
        for inner in part.loops(outer).iter().filter(|&inner| nest.loops[inner].parent == Some(outer)) {
            let (cycles, tiles) = self.best(inner);
            best.0 += cycles;
            best.1.extend(tiles);
        }
        for lanes in part.loops(outer).iter() {
            let mut path = Vec::from_iter(nest.around(lanes).filter(|&axis| axis >= outer));
            let mut shapes = vec![(outer, None)];
            shapes.extend(path[1..].iter().map(|&jammed| (outer, Some(jammed))));
            path.pop();
            shapes.extend(path.into_iter().map(|top| (top, Some(outer))));
            shapes.retain(|&(top, _)| !(self.has_exports && top == Axis::OUTERMOST && top != lanes));
            for tile in shapes.into_iter().filter_map(|(top, jammed)| Tile::new(part, lanes, top, jammed)) {
                let streams = tile.jammed.is_some() && tile.top == lanes && nest.is_innermost(lanes);
                let margin = if streams && nest.loops[lanes].carried.is_empty() { STREAMING_MARGIN } else { MARGIN };
                if let Some((cycles, tile)) = self.sized(tile).filter(|(cycles, _)| cycles * margin < best.0) {
                    best = (cycles, vec![tile]);
                }
            }
        }
        best
    }

    /// The cycles of a tile at its best size, and that tile.
    fn sized(&self, mut tile: Tile) -> Option<(f64, Tile)> {
        let mut best: Option<(f64, [u32; 2])> = None;
        for &copies in if tile.jammed.is_some() { &COPIES[..] } else { &[1] } {
            for vectors in VECTORS {
                (tile.vectors, tile.copies) = (vectors, copies);
                if !self.fits(&tile) {
                    break;
                }
                self.unroll(&mut tile);
                let cycles = match self.seed {
                    None => self.cycles(tile.outermost(), self.part.loops(tile.outermost()), Some(&tile)),
                    Some(seed) => {
                        let shape = FxBuildHasher.hash_one((seed, tile.lanes, tile.top, tile.jammed));
                        fastrand::Rng::with_seed(shape).f64()
                            * fastrand::Rng::with_seed(shape + u64::from(vectors * 16 + copies)).f64().powf(0.1)
                    }
                };
                if best.is_none_or(|(least, _)| cycles * MARGIN < least) {
                    best = Some((cycles, [vectors, copies]));
                }
            }
        }
        let (cycles, size) = best?;
        [tile.vectors, tile.copies] = size;
        self.unroll(&mut tile);
        tile.aligned = self.store_to_align(&tile);
        Some((cycles, tile))
    }

    /// The cycles that the vectoriser's code would take.
    fn usual(&self) -> f64 {
        let (item, all) = (self.part.nest.item_axis(), self.part.loops(Axis::OUTERMOST));
        let with_lanes = Tile::new(self.part, item, item, None).and_then(|tile| self.sized(tile));
        self.cycles(Axis::OUTERMOST, all, None).min(
            with_lanes
                .map_or(f64::MAX, |(cycles, tile)| cycles * if tile.packs.is_empty() { 1.0 } else { CHECKED_ROWS }),
        )
    }
}
