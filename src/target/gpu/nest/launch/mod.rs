//! Chooses, from the sizes of a launch, how its nest is to run.

mod inspector;
mod provisos;

use std::fmt;

pub use inspector::Arguments;
use inspector::Inspector;

use super::plan::{Carry, Grid, Plan, Spread, Tiling};
use crate::abi::gpu::VECTOR;
use crate::analysis::nest::{Axes, Axis, Nest, Statement};
use crate::ir::Value;

/// The threads along each side of a tile's block, and the iterations that it stages at a time.
pub const TILE_THREADS: u32 = 16;
pub const TILE_DEPTH: u32 = 8;
/// The registers for the values that a thread's outputs carry.
const TILE_REGISTERS: u32 = 64;
/// About the multiprocessors of a large GPU. Tiles shrink until each has one.
const ENOUGH_BLOCKS: i64 = 128;
/// A shorter loop is left to one thread.
const MIN_TRIPS: i64 = 16;
/// So many items keep a GPU busy by themselves, and so many threads hide its memory's latency.
const ENOUGH_ITEMS: i64 = 1 << 14;
const ENOUGH_THREADS: i64 = 1 << 17;
/// With no more items than this, teams may idle through a loop that only one thread can run.
const FEW_ITEMS: i64 = 1 << 11;
const TEAM_SIZES: [u32; 3] = [8, 32, 256];
/// The fewest threads in a block that holds several teams.
const SMALL_BLOCK: u32 = 64;
/// The shared memory for the arrays of a block's items.
const MAX_SCRATCH_BYTES: u32 = 24 << 10;

/// All that a kernel's text depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// The position of the plan.
    pub plan: usize,
    pub way: Way,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// A thread for each point of the grid.
    Points,
    /// A block for each tile of the grid, and so many outputs to a thread along each side.
    Tiles([u32; 2]),
    Teams(Teams),
}

/// A team of threads for each item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Teams {
    /// The outer loops of the spreads, and their axes.
    outer: Axes,
    pub axes: Axes,
    /// The threads of a team, and of a block.
    pub size: u32,
    pub block: u32,
    pub has_vector_loads: bool,
    /// The elements that each of an item's pools of arrays has room for.
    pub scratch: u32,
}

#[derive(Clone)]
pub struct Choice {
    pub schedule: Schedule,
    /// Inputs that follow the launch's own: the common lengths of rows, and then the least value and the size of each
    /// dimension but the first.
    pub extents: Vec<u64>,
}

/// Returns `None` if the launch should have a thread for each item, as it must if a check might fail.
pub fn choose(plans: &[Plan], arguments: &Arguments) -> Option<Choice> {
    let mut choices = plans.iter().enumerate().filter_map(|(position, plan)| {
        let inspector = &mut Inspector::prove(plan, arguments)?;
        plan.apart.iter().all(|&accesses| inspector.are_apart(accesses)).then_some(())?;
        let on_grid = plan.grid.as_ref().and_then(|grid| on_grid(inspector, grid));
        let (way, spans) = on_grid.or_else(|| Some((Way::Teams(teams(inspector)?), Vec::new())))?;
        let lengths = plan.nest.common.iter().map(|&(common, _)| inspector.bounds(common).low);
        let extents = lengths.chain(spans).map(|number| (number as u32).into()).collect();
        Some(Choice { schedule: Schedule { plan: position, way }, extents })
    });
    let first = choices.next()?;
    let is_tiled = |choice: &Choice| matches!(choice.schedule.way, Way::Tiles(_));
    Some(if is_tiled(&first) { first } else { choices.find(is_tiled).unwrap_or(first) })
}

fn on_grid(inspector: &mut Inspector, grid: &Grid) -> Option<(Way, Vec<i64>)> {
    grid.dimensions.iter().all(|&loops| inspector.have_one_range(loops)).then_some(())?;
    grid.differences.iter().all(|difference| inspector.is_independent(difference)).then_some(())?;
    let axes = Vec::from_iter(grid.dimensions.iter().filter_map(|loops| loops.iter().next()));
    let sizes = Vec::from_iter(axes.iter().map(|&axis| inspector.size(axis)));
    let volume = |sizes: &[i64]| sizes.iter().fold(1i64, |volume, &size| volume.saturating_mul(size));
    // Threads are numbered in an int.
    (volume(&sizes) < 1 << 30).then_some(())?;
    let way = match grid.tiling.as_ref().and_then(|tiling| tiles(inspector, tiling, &sizes)) {
        Some(outputs) => Way::Tiles(outputs),
        None if volume(&sizes[inspector.plan.nest.item_axes().iter().count()..]) >= MIN_TRIPS => Way::Points,
        None => return None,
    };
    let spans = axes[1..].iter().flat_map(|&axis| [inspector.extent(axis).low, inspector.size(axis)]);
    Some((way, spans.collect()))
}

/// The outputs of a thread along each side.
fn tiles(inspector: &mut Inspector, tiling: &Tiling, sizes: &[i64]) -> Option<[u32; 2]> {
    let (nest, sides) = (&inspector.plan.nest, tiling.sides.map(|side| sizes[side]));
    let is_large = sides.into_iter().chain([inspector.fewest_trips(tiling.axis)]).all(|size| size >= MIN_TRIPS);
    (is_large && tiling.staged.iter().flatten().all(|&load| inspector.is_always_in_bounds(load))).then_some(())?;

    let words = |value: Value| nest.function.ty(value).scalar.bits().div_ceil(32);
    let within = nest.within(tiling.axis);
    let unstaged = nest.accesses_in(within).filter(|&access| nest.is_store(access));
    let carried = nest.loops[tiling.axis].carried.iter().map(|carried| carried.param);
    let live = carried.chain(unstaged.map(|store| nest.function.values[store].args[3])).map(words).sum::<u32>();
    let staged = tiling.staged.iter().map(|loads| loads.iter().map(|&load| words(load)).sum::<u32>()).max()?;
    // The code of an output is repeated for each, so a long item gets fewer.
    let weight = live.max(staged * staged).max(nest.function.values.len() as u32 / 150);
    let batches = sizes.iter().product::<i64>() / (sides[0] * sides[1]);
    let tiles = |outputs: [u32; 2], side: usize| (sides[side] - 1) / i64::from(outputs[side] * TILE_THREADS) + 1;
    let mut outputs = sides.map(|size| (size as u32).div_ceil(TILE_THREADS).next_power_of_two().clamp(2, 8));
    while outputs != [2, 2]
        && (outputs[0] * outputs[1] * weight > TILE_REGISTERS
            || batches * tiles(outputs, 0) * tiles(outputs, 1) < ENOUGH_BLOCKS)
    {
        outputs[usize::from(outputs[1] >= outputs[0])] /= 2;
    }
    Some(outputs)
}

fn teams(inspector: &mut Inspector) -> Option<Teams> {
    let (plan, nest) = (inspector.plan, &inspector.plan.nest);
    let mut chosen = Vec::new();
    pick_spreads(inspector, nest.item_axis(), &mut chosen);
    let is_tree = |spread: &&Spread| matches!(spread.carry, Carry::Tree { .. });
    let (outer, axes): (Axes, Axes) =
        (chosen.iter().map(|it| it.outer).collect(), chosen.iter().map(|it| it.axis).collect());
    plan.spreads.iter().filter(is_tree).all(|tree| axes.contains(tree.axis)).then_some(())?;

    let (items, trips) = (inspector.size(Axis::OUTERMOST), axes.iter().map(|axis| inspector.size(axis)).max()?);
    let is_scattered = |access| nest.stride(access, Axis::OUTERMOST).is_none_or(|stride| stride.abs() > 1);
    let walks_rows = chosen.iter().flat_map(|spread| spread.walks(nest)).any(is_scattered);
    let mut alone = (nest.within(Axis::OUTERMOST) - nest.related(outer)).iter();
    let idles = alone.any(|axis| nest.loops[axis].range.is_none() || inspector.size(axis) >= MIN_TRIPS);
    let gains = if idles { items <= FEW_ITEMS } else { walks_rows || items < ENOUGH_ITEMS };
    (gains && (trips >= 2 * MIN_TRIPS || trips >= MIN_TRIPS && axes.iter().any(|axis| !nest.is_innermost(axis))))
        .then_some(())?;

    // A team waits while one of its threads adds up an ordered sum, so there small teams idle less.
    let is_ordered = chosen.iter().any(|it| matches!(&it.carry, Carry::Recurrences(it) if !it.ordered.is_empty()));
    let wanted = if is_ordered { ENOUGH_ITEMS / items } else { (ENOUGH_THREADS / items).max(32) };
    let scratch = scratch_elements(inspector)?;
    let scratch_bytes = nest.scratch.values().map(|place| scratch * place.element.scalar().bits() / 8).sum::<u32>();
    // Teams that share a block share its barriers, so their loops must be equally long.
    let with_barriers = chosen
        .iter()
        .flat_map(|spread| nest.around(spread.outer).skip(usize::from(matches!(spread.carry, Carry::Nothing))));
    let are_alike = !with_barriers.map(|axis| nest.bound_axes(axis)).collect::<Axes>().contains(Axis::OUTERMOST);
    let size = TEAM_SIZES.into_iter().rfind(|&size| i64::from(size) <= wanted.min(trips)).unwrap_or(0);
    let fits = |&(size, block): &(u32, u32)| {
        let holds = |tree: &Spread| inspector.size(tree.axis) <= (tree.per_thread() * size * VECTOR * size).into();
        block >= 32
            && (are_alike || block == size)
            && scratch_bytes * (block / size) <= MAX_SCRATCH_BYTES
            && chosen.iter().copied().filter(is_tree).all(holds)
    };
    let larger = TEAM_SIZES.into_iter().filter(|&each| each >= size);
    let (size, block) = larger.flat_map(|size| [(size, size.max(SMALL_BLOCK)), (size, size)]).find(fits)?;
    let has_vector_loads = chosen.iter().all(|spread| inspector.is_aligned(spread));
    Some(Teams { outer, axes, size, block, has_vector_loads, scratch })
}

/// For each loop in a body, takes the best spread that is right and long enough, or else looks inside it.
fn pick_spreads<'a>(inspector: &mut Inspector<'a>, axis: Axis, chosen: &mut Vec<&'a Spread>) {
    let plan = inspector.plan;
    for statement in &plan.nest.loops[axis].body {
        let Statement::Loop(inner) = *statement else { continue };
        let mut spreads = plan.spreads.iter().filter(|spread| spread.outer == inner);
        let found = spreads.find(|spread| {
            (inspector.size(spread.axis) >= MIN_TRIPS || matches!(spread.carry, Carry::Tree { .. }))
                && spread.differences.iter().all(|difference| inspector.is_independent(difference))
        });
        match found {
            Some(spread) => chosen.push(spread),
            None => pick_spreads(inspector, inner, chosen),
        }
    }
}

/// A power of two that is above every index into an item's own arrays, if shared memory could hold so many.
fn scratch_elements(inspector: &mut Inspector) -> Option<u32> {
    let nest: &Nest = &inspector.plan.nest;
    nest.accesses().filter(|&access| nest.is_scratch(access)).try_fold(0, |most, access| {
        let index = inspector.assuming(&nest.sites[&access].predicate.literals, nest.place(access).index);
        let high = index.map_or(Some(0), |index| u32::try_from(index.high).ok().filter(|_| index.low >= 0))?;
        (high < MAX_SCRATCH_BYTES).then(|| (high + 1).next_power_of_two().max(most).max(64))
    })
}

impl Schedule {
    /// Names its variant in logs and dumps.
    pub fn name(&self) -> &'static str {
        match self.way {
            Way::Points => "Points",
            Way::Tiles(_) => "Tiles",
            Way::Teams(_) => "Teams",
        }
    }
}

impl fmt::Display for Way {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Way::Points => write!(out, "points of a grid"),
            Way::Tiles(outputs) => {
                write!(out, "tiles of {} by {}", outputs[0] * TILE_THREADS, outputs[1] * TILE_THREADS)
            }
            Way::Teams(Teams { size, .. }) => write!(out, "teams of {size}"),
        }
    }
}

impl Teams {
    /// The spread that was chosen for a statement, if any.
    pub fn spread<'a>(&self, plan: &'a Plan, outer: Axis) -> Option<&'a Spread> {
        let is_chosen = |it: &&Spread| it.outer == outer && self.outer.contains(outer) && self.axes.contains(it.axis);
        plan.spreads.iter().find(is_chosen)
    }
}
