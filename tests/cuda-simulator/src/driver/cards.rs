//! Initialisation, and what the cards say of themselves.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::CONTROLS;
use crate::constants::*;
use crate::failure::{Outcome, require, violation};

pub const MAX_THREADS_PER_BLOCK: u32 = 1024;
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
pub const MAX_SHARED_BYTES: u32 = 48 << 10;
pub const MULTIPROCESSORS: u32 = 4;
pub const THREADS_PER_MULTIPROCESSOR: u32 = 2048;
pub const REGISTERS_PER_BLOCK: u32 = 65_536;

static IS_INITIALISED: AtomicBool = AtomicBool::new(false);

pub fn initialise(flags: u32) -> Outcome {
    require(flags == 0, "the flags must be 0")?;
    if CONTROLS.cards == 0 {
        return Err(CUDA_ERROR_NO_DEVICE.into());
    }
    IS_INITIALISED.store(true, Relaxed);
    Ok(())
}

pub fn count() -> Outcome<i32> {
    let count = IS_INITIALISED.load(Relaxed).then_some(CONTROLS.cards);
    count.ok_or_else(|| violation(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded"))
}

/// A card's handle is its ordinal.
pub fn check(card: i32) -> Outcome<i32> {
    if (0..count()?).contains(&card) { Ok(card) } else { Err(CUDA_ERROR_INVALID_DEVICE.into()) }
}

pub fn name(card: i32) -> Outcome<String> {
    Ok(format!("Sunda PTX Simulator {}", check(card)?))
}

pub fn attribute(attribute: i32, card: i32) -> Outcome<i32> {
    check(card)?;
    let value = match attribute {
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK => MAX_THREADS_PER_BLOCK,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X => MAX_BLOCK[0],
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y => MAX_BLOCK[1],
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z => MAX_BLOCK[2],
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X => MAX_GRID[0],
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y => MAX_GRID[1],
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z => MAX_GRID[2],
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK => MAX_SHARED_BYTES,
        CU_DEVICE_ATTRIBUTE_WARP_SIZE => 32,
        CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK => REGISTERS_PER_BLOCK,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT => MULTIPROCESSORS,
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR => THREADS_PER_MULTIPROCESSOR,
        CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT => 2,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR => CONTROLS.capability.0.into(),
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR => CONTROLS.capability.1.into(),
        CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY | CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED => 1,
        CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT => CONTROLS.watchdog.is_some().into(),
        CU_DEVICE_ATTRIBUTE_INTEGRATED
        | CU_DEVICE_ATTRIBUTE_COMPUTE_MODE
        | CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING
        | CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM => 0,
        _ => return Err(violation(CUDA_ERROR_INVALID_VALUE, format!("attribute {attribute} is not simulated"))),
    };
    Ok(value as i32)
}
