//! Loop distribution: cuts an item's body into *stages*, each of which runs for all the items of a block and has tiles
//! of its own. A value that a later stage needs waits in a table, with an entry for each item.

use std::ops::Range;

use super::{MARGIN, Part, Search, Tile};
use crate::analysis::nest::{Axis, Statement};
use crate::ir::{Scalar, Value};

pub struct Stage {
    /// A part of an item's body.
    pub statements: Range<usize>,
    pub tiles: Vec<Tile>,
    /// Its loads and its loops' results that later stages use.
    pub exports: Vec<Value>,
}

impl Search<'_> {
    /// The cycles and the stages of the best way to run the whole body.
    pub(super) fn best_stages(&self) -> (f64, Vec<Stage>) {
        let (part, exported) = (self.part, |at: usize| self.part.exports(0..at));
        let all = Vec::from_iter(part.ends_of_work().filter(|&at| exported(at).iter().all(|&it| part.can_wait(it))));
        let free = Vec::from_iter(all.iter().copied().filter(|&at| exported(at).is_empty()));
        let coarse = self.cut_at(&free);
        let fine = (all != free).then(|| self.cut_at(&all));
        // Chance would always pick the fewer stages.
        let is_better = |cycles: f64| self.seed.map_or(cycles * MARGIN < coarse.0, |seed| seed % 3 != 0);
        fine.filter(|fine| is_better(fine.0)).unwrap_or(coarse)
    }

    fn cut_at(&self, cuts: &[usize]) -> (f64, Vec<Stage>) {
        let Part { nest, statements: body } = self.part;
        let is_by_item = |tiles: &[Tile]| tiles.iter().all(|tile| !nest.item_axes().contains(tile.outermost()));
        let (mut stages, mut cycles) = (Vec::<Stage>::new(), 0.0);
        for end in cuts.iter().copied().chain([body.len()]) {
            let statements = stages.last().map_or(0, |last| last.statements.end)..end;
            let (part, exports) =
                (Part { nest, statements: &body[statements.clone()] }, self.part.exports(statements.clone()));
            let (cost, tiles) = Search { part, has_exports: !exports.is_empty(), ..*self }.best(Axis::OUTERMOST);
            cycles += cost;
            // An item's row is still in the cache for its next loop.
            match stages.last_mut().filter(|last| is_by_item(&last.tiles) && is_by_item(&tiles)) {
                Some(last) => {
                    last.statements.end = end;
                    last.tiles.extend(tiles);
                    last.exports = self.part.exports(last.statements.clone());
                }
                None => stages.push(Stage { statements, tiles, exports }),
            }
        }
        (cycles, stages)
    }
}

impl Part<'_> {
    /// The places after a loop or a store. The items of a grid are never cut.
    fn ends_of_work(self) -> impl Iterator<Item = usize> {
        (1..self.statements.len()).filter(move |&at| {
            self.nest.width.is_none()
                && match self.statements[at - 1] {
                    Statement::Access(access) => self.nest.is_store(access),
                    Statement::Loop(_) => true,
                }
        })
    }

    /// Whether a table can keep a value. Items that skip a loop must not share its result's entry with others.
    fn can_wait(self, value: Value) -> bool {
        let nest = self.nest;
        let mut makers = nest.loops.values().filter(|data| data.carried.iter().any(|it| it.result == value));
        !matches!(nest.function.ty(value).scalar, Scalar::Bool | Scalar::Ptr)
            && makers.all(|data| nest.axes(data.predicate.value).is_subset(nest.axes(value)))
    }

    /// What the statements after a range need of those in it.
    fn exports(self, range: Range<usize>) -> Vec<Value> {
        let Part { nest, statements } = self;
        let roots = Part { nest, statements: &statements[range.end..] }.roots(nest.item_axis());
        let needed = nest.sources(roots, |value| !nest.is_known(value));
        let given =
            Part { nest, statements: &statements[range] }.inside(nest.item_axis()).into_iter().flat_map(|statement| {
                match statement {
                    Statement::Access(access) => vec![access],
                    Statement::Loop(axis) => nest.loops[axis].carried.iter().map(|it| it.result).collect(),
                }
            });
        given.filter(|value| needed.contains(value)).collect()
    }
}
