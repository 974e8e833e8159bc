//! What the GPUs share that work on the host's own arrays: a kernel's parameters, and the grids that make up a slice.

use std::collections::VecDeque;
use std::time::Instant;

use super::{Error, Progress, put_back};
use crate::abi::Parameter;
use crate::abi::gpu::Interface;
use crate::abi::{Buffer, DeoptRecord, Items};

/// A grid is no larger than this leaves room for, should all its items deoptimise.
const MAX_DEOPT_BYTES: usize = 64 << 20;

/// Where the device finds one slice's data.
pub struct Bindings<'a> {
    pub inputs: &'a [u64],
    pub buffers: &'a [Buffer],
    /// By handle.
    pub addresses: Vec<u64>,
    pub data_table: u64,
    pub length_table: u64,
}

impl Bindings<'_> {
    pub fn value_of(&self, parameter: Parameter, items: &Items, deopt_area: u64) -> u64 {
        let handle = |input: u32| self.inputs[input as usize] as usize;
        match parameter {
            Parameter::Begin => items.start as u64,
            Parameter::End => items.end as u64,
            Parameter::Deopts => deopt_area,
            Parameter::DataTable => self.data_table,
            Parameter::LengthTable => self.length_table,
            Parameter::Input(input) => self.inputs[input as usize],
            Parameter::Length(input) => self.buffers[handle(input)].length as u64,
            Parameter::Data(input) => self.addresses[handle(input)],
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
    let record_bytes = size_of::<u64>() * interface.words_per_record;
    let most = if interface.can_deoptimize() { MAX_DEOPT_BYTES / record_bytes } else { usize::MAX };
    let (mut size, mut progress) = (first_size, Progress { started: 0, deoptimized: Vec::new(), declined: None });
    while let Some(mut items) = pending.pop_front() {
        let end = items.start + items.len().min(size).min(most) as i32;
        put_back(pending, end..std::mem::replace(&mut items.end, end));
        progress.started += items.len() as u64;
        progress.deoptimized = run(&items)?;
        if !progress.deoptimized.is_empty() || Instant::now() > deadline {
            break;
        }
        size = size.saturating_mul(2);
    }
    Ok(progress)
}
