//! What GPUs share: a kernel's tables and parameters, and the grids of a slice over the host's own arrays.

use std::collections::VecDeque;
use std::time::Instant;

use super::{Error, Progress, take_front};
use crate::abi::gpu::Interface;
use crate::abi::{DeoptRecord, Items, Parameter};

/// A grid is no larger than this leaves room for, should all its items deoptimise.
const MAX_DEOPT_BYTES: usize = 64 << 20;
pub const WORD: usize = size_of::<u64>();

/// Where a kernel finds its data.
pub struct Bindings<'a> {
    pub inputs: &'a [u64],
    /// The address and the length of each of so many handles' arrays.
    pub array: &'a dyn Fn(usize) -> (u64, i32),
    pub handles: usize,
    /// The address of what [`tables`] gives.
    pub tables: u64,
}

/// A word of zeros, the data table and the length table, for arrays at these addresses and of these lengths.
pub fn tables(arrays: impl Iterator<Item = (u64, i32)> + Clone) -> Vec<u8> {
    let data = arrays.clone().flat_map(|(address, _)| address.to_le_bytes());
    [0; WORD].into_iter().chain(data).chain(arrays.flat_map(|(_, length)| length.to_le_bytes())).collect()
}

pub fn bytes_of_tables(handles: usize) -> usize {
    WORD + handles * (WORD + size_of::<i32>())
}

impl Bindings<'_> {
    pub fn value_of(&self, parameter: Parameter, items: &Items, deopt_area: u64) -> u64 {
        let array = |input: u32| (self.array)(self.inputs[input as usize] as usize);
        match parameter {
            Parameter::Begin => items.start as u64,
            Parameter::End => items.end as u64,
            Parameter::Deopts => deopt_area,
            Parameter::DataTable => self.tables + WORD as u64,
            Parameter::LengthTable => self.tables + (WORD * (1 + self.handles)) as u64,
            Parameter::Input(input) => self.inputs[input as usize],
            Parameter::Length(input) => array(input).1 as u64,
            Parameter::Data(input) => array(input).0,
        }
    }
}

/// Runs grids of growing size until time is up or an item deoptimises. `run` waits for one, and returns its deopts.
pub fn run_grids(
    interface: &Interface,
    pending: &mut VecDeque<Items>,
    first_size: usize,
    deadline: Instant,
    mut run: impl FnMut(&Items) -> Result<Vec<DeoptRecord>, Error>,
) -> Result<Progress, Error> {
    let record_bytes = WORD * interface.words_per_record;
    let most = if interface.can_deoptimize() { MAX_DEOPT_BYTES / record_bytes } else { usize::MAX };
    let (mut size, mut progress) = (first_size, Progress::default());
    while let Some(items) = take_front(pending, size.min(most)) {
        progress.started += items.len() as u64;
        progress.deoptimized = run(&items)?;
        if !progress.deoptimized.is_empty() || Instant::now() > deadline {
            break;
        }
        size = size.saturating_mul(2);
    }
    Ok(progress)
}
