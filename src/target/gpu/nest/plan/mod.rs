//! The ways in which a nest could run on a GPU, and what a launch must satisfy for each.

mod dependence;
mod grid;
mod spread;

pub use dependence::{Affine, Difference};
pub use grid::{Grid, Tiling, have_same_bounds};
pub use spread::{Carry, Spread};

use crate::abi::heap::{Schema, Supply};
use crate::analysis::nest::{Axes, Nest};
use crate::ir::{Op, Value};

pub struct Plan {
    pub nest: Nest,
    /// Each store, with an access through another pointer. A launch must keep them apart, so that only the accesses
    /// through one pointer can depend on each other.
    pub apart: Vec<[Value; 2]>,
    pub grid: Option<Grid>,
    /// Of those for one statement, the best comes first.
    pub spreads: Vec<Spread>,
    /// The inputs that are arrays which the launcher made, and which no other thread can change.
    pub columns: Vec<u32>,
    /// The input that limits an item's own arrays. Here shared memory limits them instead.
    pub budget: Option<u32>,
}

impl Plan {
    /// Returns `None` if the nest could never do better than a thread for each item.
    pub fn of(nest: Nest, schema: &Schema) -> Option<Plan> {
        // Intervals could not prove the checks of ragged rows anyway.
        let (nest, mut apart) = (nest.as_rectangular().unwrap_or(nest), Vec::new());
        for store in nest.accesses().filter(|&access| nest.is_store(access)) {
            for &other in nest.sites.keys().filter(|&&other| nest.may_conflict(store, other)) {
                if nest.place(store).data != nest.place(other).data {
                    apart.push([store, other]);
                } else if nest.is_known(other) {
                    return None;
                }
            }
        }
        let spreads = if nest.width.is_none() { Spread::all(&nest)? } else { Vec::new() };
        let grid = Grid::of(&nest);
        let (columns, budget) = (schema.supplies.keys().copied().collect(), schema.input_for(Supply::ElementBudget));
        (grid.is_some() || !spreads.is_empty()).then_some(Plan { nest, apart, grid, spreads, columns, budget })
    }
}

/// Whether each loop in `scope` lies inside one of these loops or around one. No other is then repeated by threads that
/// each take one of their iterations.
fn covers(nest: &Nest, loops: Axes, scope: Axes) -> bool {
    scope.is_subset(nest.related(loops))
}

/// The markers of a nested reduction's operands.
fn leaves(nest: &Nest) -> impl Iterator<Item = Value> {
    nest.function.values.iter().filter(|(_, inst)| matches!(inst.op, Op::Leaf(_))).map(|(leaf, _)| leaf)
}
