//! A nest whose items and independent loops together make one grid of threads, which never wait for each other's
//! results.
//!
//! A thread runs all of an item's code, but only one iteration of each loop that is a dimension. That interchanges the
//! loop with those around it, and fuses it with the others of its dimension.

use super::{Difference, covers, leaves};
use crate::analysis::nest::{Axes, Axis, Nest};
use crate::ir::Value;

/// The most loads on each side of a tile, whose copies must fit shared memory.
const MAX_STAGED: usize = 2;

pub struct Grid {
    /// Each is one or more loops, which must have the same range. Those of the items come first.
    pub dimensions: Vec<Axes>,
    /// The position of the one along which neighbouring threads lie.
    pub fastest: usize,
    pub differences: Vec<Difference>,
    pub tiling: Option<Tiling>,
}

/// A loop whose loads are shared along two dimensions, as those of a matrix product are.
pub struct Tiling {
    pub axis: Axis,
    /// The positions of the dimensions: the fastest, and another.
    pub sides: [usize; 2],
    /// For each side, the loads that vary along it and not along the other.
    pub staged: [Vec<Value>; 2],
}

impl Grid {
    pub fn of(nest: &Nest) -> Option<Grid> {
        let stores = Vec::from_iter(nest.accesses().filter(|&access| nest.is_store(access)));
        (nest.scratch.is_empty() && leaves(nest).next().is_none()).then_some(())?;
        let mut dimensions = Vec::from_iter(nest.item_axes().iter().map(Axes::from));
        let (items, all) = (dimensions.len(), nest.within(Axis::OUTERMOST));
        let mut differences = Vec::new();
        for axis in nest.around(nest.sites[stores.first()?].axis).collect::<Axes>().iter().skip(items) {
            let Some(loops) = dimension(nest, &stores, axis, dimensions.iter().copied().collect()) else { continue };
            let wider = [&dimensions[items..], &[loops]].concat();
            if let Some(found) = Difference::all(nest, all, &wider) {
                dimensions.push(loops);
                differences = found;
            }
        }
        let contiguity = |&position: &usize| {
            let is_contiguous = |access| {
                dimensions[position].iter().any(|axis| nest.stride(access, axis).is_some_and(|it| it.abs() == 1))
            };
            let weight = |access| if nest.is_store(access) { 2 } else { 1 };
            nest.accesses().filter(|&access| is_contiguous(access)).map(weight).sum::<u32>()
        };
        let fastest = (0..dimensions.len()).max_by_key(contiguity)?;
        let others = (0..dimensions.len()).rev().filter(|&other| other != fastest);
        let tiling = others.into_iter().find_map(|other| Tiling::of(nest, &dimensions, [fastest, other]));
        (dimensions.len() > items || tiling.is_some()).then_some(Grid { dimensions, fastest, differences, tiling })
    }

    pub fn loops(&self) -> Axes {
        self.dimensions.iter().copied().collect()
    }
}

/// For each store, a loop around it along which it moves, and whose range is that of `axis` or may prove to be.
fn dimension(nest: &Nest, stores: &[Value], axis: Axis, taken: Axes) -> Option<Axes> {
    let suits = |store: Value, other: Axis| {
        nest.loops[other].range.is_some()
            && nest.bound_axes(other).is_subset(taken)
            && nest.loops[other].carried.is_empty()
            && nest.address_axes(store).contains(other)
    };
    suits(stores[0], axis).then_some(())?;
    let choose = |&store: &Value| {
        let around = (nest.around(nest.sites[&store].axis).collect::<Axes>() - taken).iter();
        around.filter(|&other| suits(store, other)).min_by_key(|&other| !have_same_bounds(nest, [axis, other]))
    };
    let loops: Axes = stores.iter().map(choose).collect::<Option<_>>()?;
    let are_siblings = loops.iter().all(|each| nest.within(each) & loops == each.into());
    (loops.contains(axis) && are_siblings && covers(nest, loops, nest.within(Axis::OUTERMOST))).then_some(loops)
}

pub fn have_same_bounds(nest: &Nest, loops: [Axis; 2]) -> bool {
    let [one, other] = loops.map(|axis| nest.range(axis));
    (one.start, one.limit) == (other.start, other.limit)
}

impl Tiling {
    fn of(nest: &Nest, dimensions: &[Axes], sides: [usize; 2]) -> Option<Tiling> {
        let (parallel, [x, y]) = (dimensions.iter().copied().collect::<Axes>(), sides.map(|side| dimensions[side]));
        let serial = nest.within(Axis::OUTERMOST) - parallel;
        // A thread's outputs go through each loop together, and the block's threads through its barriers.
        let is_uniform = |axis: Axis| nest.loops[axis].range.is_some() && !nest.bound_axes(axis).meets(x | y);
        serial.iter().all(is_uniform).then_some(())?;
        let is_innermost = |&axis: &Axis| nest.within(axis) & serial == axis.into();
        serial.iter().filter(|&axis| nest.bound_axes(axis) == Axes::NONE).filter(is_innermost).find_map(|axis| {
            let staged = [(x, y), (y, x)].map(|(along, across)| {
                let suits = |&load: &Value| {
                    let (place, axes) = (nest.place(load), nest.address_axes(load));
                    let is_shared = axes.contains(axis) && axes.meets(along) && !axes.meets(across);
                    is_shared && nest.is_known(place.index) && !nest.is_stored_through(place.data)
                };
                Vec::from_iter(nest.accesses_in(nest.within(axis)).filter(suits).take(MAX_STAGED))
            });
            staged.iter().all(|loads| !loads.is_empty()).then_some(Tiling { axis, sides, staged })
        })
    }
}
