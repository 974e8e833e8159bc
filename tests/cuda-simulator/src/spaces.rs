//! A running kernel's view of memory: the state spaces, and the checks on each access.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::constants::*;
use crate::failure::{Failure, Outcome, violation};
use crate::ptx::program::{Access, Space};
use crate::region::{AddressSpace, Region, describe_miss, window_of};
use crate::shared::{Act, Shared};

const RECENT_WINDOWS: usize = 64;

pub struct Spaces<'a> {
    address_space: &'a AddressSpace,
    /// Whether the module has `ld.global.nc`, so that accesses must be remembered.
    has_cached_loads: bool,
    touched: Vec<Touched>,
    positions: FxHashMap<u64, usize>,
    /// A direct-mapped cache of `positions`.
    recent: [(u64, usize); RECENT_WINDOWS],
    parameters: Vec<u8>,
    pub shared: Shared,
}

struct Touched {
    region: Arc<Region>,
    /// For each aligned 64 bytes, a bit for each that was read through the non-coherent cache, then for each written.
    history: Vec<[u64; 2]>,
}

enum Cell<'a> {
    Global(&'a Region, usize),
    Private(&'a mut [u8]),
}

impl<'a> Spaces<'a> {
    pub fn new(address_space: &'a AddressSpace, parameters: Vec<u8>, has_cached_loads: bool) -> Spaces<'a> {
        Spaces {
            address_space,
            has_cached_loads,
            touched: Vec::new(),
            positions: FxHashMap::default(),
            recent: [(u64::MAX, 0); RECENT_WINDOWS],
            parameters,
            shared: Shared::default(),
        }
    }

    #[inline]
    pub fn load(&mut self, access: Access, base: u64, local: &mut [u8]) -> Outcome<u64> {
        Ok(match self.cell(access, base, local, Act::Read)? {
            Cell::Global(region, offset) => region.load(offset, access.bytes.into()),
            Cell::Private(bytes) => read(bytes),
        })
    }

    #[inline]
    pub fn store(&mut self, access: Access, base: u64, local: &mut [u8], value: u64) -> Outcome {
        match self.cell(access, base, local, Act::Write(value))? {
            Cell::Global(region, offset) => region.store(offset, access.bytes.into(), value),
            Cell::Private(bytes) => write(bytes, value),
        }
        Ok(())
    }

    /// Returns the old value. Atomics cannot reach local memory, so it is not offered.
    pub fn update(&mut self, access: Access, base: u64, change: impl Fn(u64) -> u64) -> Outcome<u64> {
        Ok(match self.cell(access, base, &mut [], Act::Update)? {
            Cell::Global(region, offset) => region.update(offset, access.bytes.into(), change),
            Cell::Private(bytes) => {
                let old = read(bytes);
                write(bytes, change(old));
                old
            }
        })
    }

    #[inline(always)]
    fn cell<'c>(&'c mut self, access: Access, base: u64, local: &'c mut [u8], act: Act) -> Outcome<Cell<'c>> {
        let (address, bytes) = (base.wrapping_add_signed(access.offset.into()), usize::from(access.bytes));
        if address & u64::from(access.alignment - 1) != 0 {
            let what = format!("{address:#x} is misaligned for {} bytes", access.alignment);
            return Err(violation(CUDA_ERROR_MISALIGNED_ADDRESS, what));
        }
        let (space, address) =
            if access.space == Space::Generic { Space::of(address) } else { (access.space, address) };
        let private = match space {
            Space::Generic | Space::Global | Space::Const => {
                return self.global(address, bytes, act != Act::Read, access.is_cached);
            }
            Space::Param => &mut self.parameters[..],
            Space::Shared => {
                let (start, size) = (address as usize, self.shared.size());
                let end = start.checked_add(bytes).filter(|&end| end <= size);
                let end = end.ok_or_else(|| out_of_range(address, bytes, size, space))?;
                return self.shared.reach(start..end, act).map(Cell::Private);
            }
            Space::Local => local,
        };
        let size = private.len();
        let cell = private.get_mut(address as usize..).and_then(|rest| rest.get_mut(..bytes));
        cell.map(Cell::Private).ok_or_else(|| out_of_range(address, bytes, size, space))
    }

    #[inline(always)]
    fn global(&mut self, address: u64, bytes: usize, writes: bool, is_cached: bool) -> Outcome<Cell<'_>> {
        let window = window_of(address);
        let (recent, position) = self.recent[window as usize % RECENT_WINDOWS];
        let position = if recent == window { position } else { self.touch(address, bytes)? };
        let Touched { region, history } = &mut self.touched[position];
        let offset = region.offset_of(address, bytes);
        let offset = offset.ok_or_else(|| illegal(describe_miss(address, bytes, Some(region))))?;
        if writes && region.is_read_only {
            return Err(illegal(format!("a store to {address:#x}, which is read-only")));
        }
        if self.has_cached_loads && (writes || is_cached) {
            let [cached, written] = &mut history[(address / 64 - region.address / 64) as usize];
            *(if writes { &mut *written } else { &mut *cached }) |= ((1 << bytes) - 1) << (address % 64);
            if *cached & *written != 0 {
                return Err(illegal(format!("one launch both stores to {address:#x} and reads it with ld.global.nc")));
            }
        }
        Ok(Cell::Global(region, offset))
    }

    #[cold]
    fn touch(&mut self, address: u64, bytes: usize) -> Outcome<usize> {
        let window = window_of(address);
        if !self.positions.contains_key(&window) {
            let region =
                self.address_space.near(address).ok_or_else(|| illegal(describe_miss(address, bytes, None)))?;
            let history = vec![[0; 2]; if self.has_cached_loads { region.bytes / 64 + 2 } else { 0 }];
            self.positions.insert(window, self.touched.len());
            self.touched.push(Touched { region, history });
        }
        let position = self.positions[&window];
        self.recent[window as usize % RECENT_WINDOWS] = (window, position);
        Ok(position)
    }
}

#[cold]
fn out_of_range(address: u64, bytes: usize, size: usize, space: Space) -> Failure {
    illegal(format!("{bytes} bytes at {address:#x} are out of range in {size} bytes of {space:?} memory"))
}

#[cold]
fn illegal(what: String) -> Failure {
    violation(CUDA_ERROR_ILLEGAL_ADDRESS, what)
}

/// Little-endian, of at most 8 bytes.
#[inline]
pub fn read(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

pub fn write(bytes: &mut [u8], value: u64) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}
