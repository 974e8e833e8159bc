//! Modules, their kernels, and launches.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::cards::{self, MAX_BLOCK, MAX_GRID, MAX_SHARED_BYTES, MAX_THREADS_PER_BLOCK};
use super::report::{self, Counter};
use super::{CONTROLS, Handle, contexts};
use crate::constants::*;
use crate::failure::{Outcome, require, violation};
use crate::machine::Shape;
use crate::ptx::{self, program};

/// Not a power of two, as on many cards, so that a launcher cannot lean on one.
const BEST_BLOCK: u32 = 768;

struct Module {
    program: Arc<program::Module>,
    kernels: Vec<Handle>,
}

pub struct Kernel {
    program: Arc<program::Module>,
    index: usize,
}

/// `log` gets the reason if the text is refused.
pub fn load(image: &[u8], log: &mut String) -> Outcome<Handle> {
    let context = contexts::current()?;
    if image.starts_with(b"\x7FELF") {
        *log = "the simulator runs only PTX text".into();
        return Err(CUDA_ERROR_NO_BINARY_FOR_GPU.into());
    }
    let (text, (major, minor)) = (String::from_utf8_lossy(image), CONTROLS.capability);
    let parsed = ptx::parse(&text, CONTROLS.newest_ptx(), u32::from(major) * 10 + u32::from(minor));
    let program = Arc::new(parsed.map_err(|refusal| {
        *log = refusal.log;
        refusal.status
    })?);
    keep(image).map_err(|cause| violation(CUDA_ERROR_OPERATING_SYSTEM, format!("SUNDA_SIM_MODULES: {cause}")))?;
    program.variables.iter().for_each(|(_, region)| context.address_space.insert(region.clone()));
    let entries = program.functions.iter().enumerate().filter(|(_, function)| function.is_entry);
    let kernels = entries.map(|(index, _)| context.insert(Kernel { program: program.clone(), index })).collect();
    report::add(Counter::Modules, 1);
    Ok(context.insert(Module { program, kernels }))
}

/// Named by content, so that many processes can share the folder and each text is there once.
fn keep(image: &[u8]) -> std::io::Result<()> {
    let Some(folder) = &CONTROLS.modules else { return Ok(()) };
    let mut hasher = DefaultHasher::new();
    image.hash(&mut hasher);
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join(format!("{:016x}.ptx", hasher.finish())), image)
}

pub fn unload(module: Handle) -> Outcome {
    contexts::releasing(|context| {
        let module = context.remove::<Module>(module)?;
        report::add(Counter::Modules, -1);
        module.program.variables.iter().for_each(|(_, region)| _ = context.address_space.remove(region.address));
        module.kernels.iter().try_for_each(|&kernel| context.remove::<Kernel>(kernel).map(drop))
    })
}

pub fn find_kernel(module: Handle, name: &[u8]) -> Outcome<Handle> {
    let context = contexts::current()?;
    let is_named = |&handle: &Handle| context.get::<Kernel>(handle).is_ok_and(|it| it.entry().name.as_bytes() == name);
    Ok(context.get::<Module>(module)?.kernels.iter().copied().find(is_named).ok_or(CUDA_ERROR_NOT_FOUND)?)
}

/// Its address and size.
pub fn find_variable(module: Handle, name: &[u8]) -> Outcome<(u64, usize)> {
    let module = contexts::current()?.get::<Module>(module)?;
    let found = module.program.variables.iter().find(|(known, _)| known.as_bytes() == name);
    Ok(found.map(|(_, region)| (region.address, region.bytes)).ok_or(CUDA_ERROR_NOT_FOUND)?)
}

pub fn kernel(handle: Handle) -> Outcome<Arc<Kernel>> {
    contexts::current()?.get(handle)
}

impl Kernel {
    pub fn entry(&self) -> &program::Function {
        &self.program.functions[self.index]
    }

    fn max_threads(&self) -> u32 {
        let required = self
            .entry()
            .required_block
            .map(|block| block.iter().fold(1, |all: u64, &it| all.saturating_mul(it.into())));
        required.or(self.entry().max_threads).unwrap_or(u64::MAX).min(MAX_THREADS_PER_BLOCK.into()) as u32
    }

    pub fn attribute(&self, attribute: i32) -> Outcome<i32> {
        Ok(match attribute {
            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => self.max_threads() as i32,
            CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => self.program.shared_bytes as i32,
            CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => self.entry().local_bytes as i32,
            // Nothing is allocated here, so this is the most with which a multiprocessor can be full.
            CU_FUNC_ATTRIBUTE_NUM_REGS => (cards::REGISTERS_PER_BLOCK / cards::THREADS_PER_MULTIPROCESSOR) as i32,
            _ => return Err(violation(CUDA_ERROR_INVALID_VALUE, format!("attribute {attribute} is not simulated"))),
        })
    }

    /// A limit of 0 is none.
    pub fn best_block(&self, limit: i32) -> Outcome<i32> {
        require(limit >= 0, "a negative limit")?;
        Ok((BEST_BLOCK.min(self.max_threads()) as i32).min(if limit == 0 { i32::MAX } else { limit }))
    }

    pub fn blocks_per_multiprocessor(&self, threads: i32) -> Outcome<i32> {
        require(threads > 0, "a block of no threads")?;
        let fitting = cards::THREADS_PER_MULTIPROCESSOR / (threads as u32).next_multiple_of(32);
        Ok(if threads as u32 > self.max_threads() { 0 } else { fitting.min(32) as i32 })
    }

    fn check(&self, Shape { grid, block, dynamic_shared_bytes }: Shape) -> Outcome {
        let fits =
            |extent: [u32; 3], limits: [u32; 3]| extent.iter().zip(limits).all(|(it, max)| (1..=max).contains(it));
        let block_fits = fits(block, MAX_BLOCK) && block.iter().product::<u32>() <= self.max_threads();
        if !fits(grid, MAX_GRID) || !block_fits || self.entry().required_block.is_some_and(|it| it != block) {
            return Err(violation(
                CUDA_ERROR_INVALID_VALUE,
                format!("{grid:?} blocks of {block:?} threads are not allowed"),
            ));
        }
        let shared_bytes = self.program.shared_bytes + dynamic_shared_bytes as usize;
        require(shared_bytes <= MAX_SHARED_BYTES as usize, "too much shared memory")
    }
}

pub fn launch(handle: Handle, shape: Shape, stream: Handle, parameters: Vec<u8>) -> Outcome {
    kernel(handle)?.check(shape)?;
    contexts::current()?.submit(stream, move |context| {
        let kernel = context.get::<Kernel>(handle).map_err(|failure| failure.within("a queued launch"))?;
        crate::block::run(&kernel.program, kernel.entry(), shape, parameters, &context.address_space, CONTROLS.watchdog)
    })?;
    report::add(Counter::Launches, 1);
    Ok(())
}
