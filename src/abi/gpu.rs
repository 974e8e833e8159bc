//! A GPU kernel runs one item on each thread of a one-dimensional grid: thread `t` has item `begin + t`, and does
//! nothing if that is `end` or more. One that was compiled as a nest has a [`Geometry`] instead.

use std::collections::BTreeMap;

use super::formulas::Formulas;
use super::{DeoptRecord, Location, Offset, Parameter};

/// What fits the 4 KiB that every driver allows.
pub const MAX_PARAMETERS: usize = 512;

/// The elements that one vector load reads. An array of so many bytes or more starts at a multiple of that number.
pub const VECTOR: u32 = 4;
pub const ALIGNED_BYTES: usize = 128;

/// What Okra expects a kernel to be called, in place of [`super::ENTRY`].
pub const HSAIL_ENTRY: &str = "&run";

/// The deopt area, in 64-bit words. It must have room for a record from every item of the grid.
pub mod deopts {
    /// The low half counts the records. The launcher clears it.
    pub const COUNT: usize = 0;
    pub const RECORDS: usize = 1;
    /// In a record: the item in the low half, and in the high half its site or [`NO_SITE`].
    pub const HEAD: usize = 0;
    /// In a record: the saved values, each in the low bits of a word.
    pub const VALUES: usize = 1;
    /// The item failed a check before any effect.
    pub const NO_SITE: u32 = u32::MAX;
}

/// Item `i` touches element `step * i + offset`, wrapping as ints do. The offset is an [`Offset`] until a launch fixes
/// it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stride<O = i32> {
    pub step: i32,
    pub offset: O,
}

impl Stride<Offset> {
    /// For a launch with these inputs, in which `length` gives that of each handle.
    pub fn fix(&self, inputs: &[u64], length: impl Fn(usize) -> i32) -> Stride {
        Stride { step: self.step, offset: self.offset.evaluate(|factor| factor.fix(inputs, &length) as i32) }
    }
}

impl Stride {
    /// The lowest and the highest element for some items, at least one, before wrapping.
    pub fn span(self, items: &super::Items) -> (i64, i64) {
        let ends =
            [items.start, items.end - 1].map(|item| i64::from(self.step) * i64::from(item) + i64::from(self.offset));
        (ends[0].min(ends[1]), ends[0].max(ends[1]))
    }
}

/// What a kernel does with the elements of an array that is itself an input.
///
/// An array that is reached through another may be read anywhere if it is read at all, and has a dirty map if it is
/// written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transfer<O = i32> {
    /// Reads that may or may not happen, and may be out of bounds when they do not.
    pub strided_reads: Vec<Stride<O>>,
    pub reads_anywhere: bool,
    /// Writes that each item makes unless it deoptimises, in which case it makes none of them. Their steps are not
    /// zero.
    pub exact_writes: Vec<Stride<O>>,
    /// Whether there are other writes. Each sets a byte to 1 in the dirty map, which has one for each element, starts
    /// right after the last element, and is cleared by the launcher.
    pub has_marks: bool,
}

/// By input.
pub type Transfers = BTreeMap<u32, Transfer<Offset>>;

/// The blocks that a nest needs for some items. Its grid is cut into tiles, and each block takes so many of those.
#[derive(Clone, Debug)]
pub struct Geometry {
    pub threads: u32,
    /// Each side of the grid, and a tile's length along it.
    pub sides: Vec<(Extent, u32)>,
    pub tiles_per_block: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Extent {
    Items,
    /// The rows that the items touch, in a grid as wide as this input.
    Rows(u32),
    Input(u32),
}

impl Geometry {
    pub fn blocks(&self, inputs: &[u64], items: &super::Items) -> u32 {
        let size = |extent: Extent| match extent {
            Extent::Items => items.len() as u32,
            Extent::Rows(width) => {
                let width = inputs[width as usize] as i32;
                ((items.end - 1) / width - items.start / width + 1) as u32
            }
            Extent::Input(input) => inputs[input as usize] as u32,
        };
        let tiles: u32 = self.sides.iter().map(|&(extent, tile)| size(extent).div_ceil(tile)).product();
        tiles.div_ceil(self.tiles_per_block)
    }

    /// The most items of which one tile holds some part.
    pub fn items_per_tile(&self) -> usize {
        let of_items = if matches!(self.sides[0].0, Extent::Rows(_)) { 2 } else { 1 };
        self.sides[..of_items].iter().map(|&(_, tile)| tile as usize).product()
    }
}

/// What a launcher must know of one variant of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub parameters: Vec<Parameter>,
    /// Their results are further parameters. Only PTX has any.
    pub precomputed: Formulas,
    /// The transfer of each input. A kernel that shares memory with the host has none, and no dirty maps.
    pub transfers: Transfers,
    /// For each site, where its state is.
    pub sites: Vec<Vec<Location>>,
    pub words_per_record: usize,
    /// Whether the threads of a block work together. Blocks must then have [`super::FOLD`] threads, and each grid must
    /// begin at a multiple of that, and end at one or with the launch's last item.
    pub folds: bool,
    /// If not, an item's time has a bound that no input changes.
    pub has_loops: bool,
    pub geometry: Option<Geometry>,
}

impl Interface {
    pub fn can_deoptimize(&self) -> bool {
        self.parameters.contains(&Parameter::Deopts)
    }

    /// The bytes of all the parameters, given the value of each of the first.
    pub fn arguments(&self, given: impl Fn(Parameter) -> u64) -> Vec<u8> {
        let words = self.parameters.iter().map(|&parameter| given(parameter)).chain(self.precomputed.evaluate(&given));
        words.flat_map(u64::to_le_bytes).collect()
    }

    pub fn read_record(&self, record: &[u64], inputs: &[u64]) -> DeoptRecord {
        let site =
            Some((record[deopts::HEAD] >> 32) as u32).filter(|&site| site != deopts::NO_SITE).map(|site| site as usize);
        let fetch = |location: &Location| location.read(inputs, |index, _| record[deopts::VALUES + index]);
        let state = site.iter().flat_map(|&site| &self.sites[site]).map(fetch).collect();
        DeoptRecord { item: record[deopts::HEAD] as i32, site, state }
    }
}
