//! Runs a grid, block by block. Each thread runs until it ends or must wait for others, at a barrier or a shuffle.
//!
//! A thread that has ended counts as having arrived everywhere.

use crate::constants::*;
use crate::failure::{Outcome, violation};
use crate::machine::{Shape, Thread, WARP_SIZE, Wait};
use crate::ptx::program::{Function, Module, Shuffle, ShuffleMode};
use crate::region::{AddressSpace, RUBBISH};
use crate::spaces::Spaces;

const LANES: usize = WARP_SIZE as usize;

struct Block<'m, 'a> {
    module: &'m Module,
    spaces: Spaces<'a>,
    /// By rank, in whole warps.
    waiting: Vec<Option<(Wait<'m>, Thread<'m>)>>,
    waiting_count: usize,
    /// A thread that ends is used again, so its registers and local memory hold another's leavings.
    idle: Vec<Thread<'m>>,
    /// Of the whole grid.
    jumps_left: u64,
}

/// It times out once its threads have jumped backwards more than `most_jumps` times in all.
pub fn run(
    module: &Module,
    entry: &Function,
    shape: Shape,
    parameters: Vec<u8>,
    memory: &AddressSpace,
    most_jumps: Option<u64>,
) -> Outcome {
    let spaces = Spaces::new(memory, parameters, module.has_cached_loads);
    let threads: Vec<_> = scattered(shape.block).collect();
    let mut block = Block {
        module,
        spaces,
        waiting: Vec::new(),
        waiting_count: 0,
        idle: Vec::new(),
        jumps_left: most_jumps.unwrap_or(u64::MAX),
    };
    block.waiting.resize_with(threads.len().next_multiple_of(LANES), || None);
    for (_, place) in scattered(shape.grid) {
        block.spaces.shared.start_block(module.shared_bytes_with(shape.dynamic_shared_bytes as usize));
        let mut thread = block.idle.pop().unwrap_or_else(|| Thread::new(entry, shape));
        for &(rank, position) in &threads {
            thread.start(place, position, rank);
            if let Some(wait) = thread.resume(module, &mut block.spaces, &mut block.jumps_left)? {
                let next = block.idle.pop().unwrap_or_else(|| Thread::new(entry, shape));
                block.waiting[rank as usize] = Some((wait, std::mem::replace(&mut thread, next)));
                block.waiting_count += 1;
            }
        }
        block.idle.push(thread);
        while block.waiting_count > 0 {
            for first in (0..block.waiting.len()).step_by(LANES).rev() {
                block.finish_shuffles(first)?;
            }
            block.check_barrier()?;
            block.spaces.shared.pass_barrier();
            threads.iter().rev().try_for_each(|&(rank, _)| block.resume(rank as usize))?;
        }
    }
    Ok(())
}

/// Each point of a box once, with its rank: the last one first, and then by long strides.
fn scattered(extent: [u32; 3]) -> impl Iterator<Item = (u64, [u64; 3])> {
    fn gcd(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    let [width, height, depth] = extent.map(u64::from);
    let count = width * height * depth;
    let stride = (count / 8 * 5..).find(|&stride| gcd(stride, count) == 1).expect("count + 1 would do");
    let ranks = std::iter::successors(Some(count - 1), move |&rank| Some((rank + (count - stride)) % count));
    ranks.take(count as usize).map(move |rank| (rank, [rank % width, rank / width % height, rank / width / height]))
}

fn lanes_of(members: u32) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| members >> lane & 1 == 1)
}

/// The lane that `lane` reads, unless that is out of its segment.
fn source_lane(mode: ShuffleMode, lane: usize, operand: u64, bounds: u64) -> Option<usize> {
    let [operand, clamp, segment] = [operand, bounds, bounds >> 8].map(|field| field as usize % LANES);
    let (first, bound) = (lane & segment, lane & segment | clamp & !segment);
    match mode {
        ShuffleMode::Up => lane.checked_sub(operand).filter(|&source| source >= bound),
        ShuffleMode::Down => Some(lane + operand).filter(|&source| source <= bound),
        ShuffleMode::Butterfly => Some(lane ^ operand).filter(|&source| source <= bound),
        ShuffleMode::Index => Some(first | operand & !segment).filter(|&source| source <= bound),
    }
}

impl<'m> Block<'m, '_> {
    /// Runs the thread of this rank on, if it has not ended.
    fn resume(&mut self, rank: usize) -> Outcome {
        let Some((wait, thread)) = &mut self.waiting[rank] else { return Ok(()) };
        match thread.resume(self.module, &mut self.spaces, &mut self.jumps_left)? {
            Some(next) => *wait = next,
            None => {
                self.idle.extend(self.waiting[rank].take().map(|(_, thread)| thread));
                self.waiting_count -= 1;
            }
        }
        Ok(())
    }

    fn shuffle_at(&self, rank: usize) -> Option<(&'m Shuffle, u32)> {
        match self.waiting[rank] {
            Some((Wait::Shuffle { shuffle, members }, _)) => Some((shuffle, members)),
            _ => None,
        }
    }

    /// Runs a warp on for as long as all the members of some shuffle have arrived.
    fn finish_shuffles(&mut self, first: usize) -> Outcome {
        let kind = |block: &Self, lane: usize| block.shuffle_at(first + lane).map(|(it, members)| (it.mode, members));
        loop {
            let is_complete = |&(mode, members): &(ShuffleMode, u32)| {
                lanes_of(members)
                    .all(|lane| self.waiting[first + lane].is_none() || kind(self, lane) == Some((mode, members)))
            };
            let Some((_, members)) = (0..LANES).filter_map(|lane| kind(self, lane)).find(is_complete) else {
                return Ok(());
            };
            self.exchange(first, members);
            lanes_of(members).try_for_each(|lane| self.resume(first + lane))?;
        }
    }

    fn exchange(&mut self, first: usize, members: u32) {
        let mut offered = [u64::from_ne_bytes([RUBBISH; 8]); LANES];
        for lane in lanes_of(members) {
            if let Some((Wait::Shuffle { shuffle, .. }, thread)) = &mut self.waiting[first + lane] {
                offered[lane] = thread.registers()[shuffle.value as usize];
            }
        }
        for lane in lanes_of(members) {
            if let Some((Wait::Shuffle { shuffle, .. }, thread)) = &mut self.waiting[first + lane] {
                let registers = thread.registers();
                let [operand, bounds] = [shuffle.lane, shuffle.bounds].map(|slot| registers[slot as usize]);
                let source = source_lane(shuffle.mode, lane, operand, bounds);
                registers[shuffle.to as usize] = offered[source.unwrap_or(lane)];
                registers[shuffle.is_in_range as usize] = source.is_some().into();
            }
        }
    }

    /// No shuffle can finish, so all the threads that remain must be at one barrier.
    fn check_barrier(&self) -> Outcome {
        let mut first = None;
        for (wait, thread) in self.waiting.iter().flatten() {
            let fault = match *wait {
                Wait::Shuffle { .. } => "a deadlock: a member of this shuffle waits elsewhere",
                Wait::Barrier { number, aligned_at } => match *first.get_or_insert((number, aligned_at)) {
                    (other, _) if other != number => "a deadlock: a block's threads wait at different barriers",
                    (_, other) if other != aligned_at => "a block's threads meet at different aligned instructions",
                    _ => continue,
                },
            };
            return Err(thread.place(violation(CUDA_ERROR_LAUNCH_FAILED, fault)));
        }
        Ok(())
    }
}
