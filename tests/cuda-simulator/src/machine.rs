//! Runs a grid, one thread at a time, each until it ends or meets a barrier.

use crate::constants::*;
use crate::failure::{Outcome, violation};
use crate::ptx::program::{Call, Function, Module, Op, Place, Variable, slots};
use crate::region::{AddressSpace, RUBBISH};
use crate::spaces::{self, Spaces};

const MAX_CALL_DEPTH: usize = 1024;
const WARP_SIZE: u64 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
}

struct Frame<'m> {
    function: &'m Function,
    next: usize,
    registers: Vec<u64>,
}

struct Thread<'m> {
    frame: Frame<'m>,
    callers: Vec<(Frame<'m>, &'m Call)>,
    local: Vec<u8>,
}

enum Stop<'m> {
    Call(&'m Call),
    Return,
    Exit,
    Barrier(u32),
}

pub fn run(module: &Module, entry: &Function, shape: Shape, parameters: Vec<u8>, memory: &AddressSpace) -> Outcome {
    let mut spaces = Spaces::new(memory, parameters, module.has_cached_loads);
    let block_threads: Vec<_> = scattered(shape.block).collect();
    // A thread that ends is used again, so its registers and local memory hold another's leavings.
    let mut idle: Vec<Thread> = Vec::new();
    for (_, block) in scattered(shape.grid) {
        spaces.shared.clear();
        spaces.shared.resize(module.shared_bytes_with(shape.dynamic_shared_bytes as usize), RUBBISH);
        let mut waiting = Vec::new();
        let mut thread = idle.pop().unwrap_or_else(|| Thread::new(entry, shape));
        for &(rank, position) in &block_threads {
            thread.start(block, position, rank);
            if let Some(barrier) = thread.resume(module, &mut spaces)? {
                let next = idle.pop().unwrap_or_else(|| Thread::new(entry, shape));
                waiting.push((barrier, std::mem::replace(&mut thread, next)));
            }
        }
        idle.push(thread);
        while let Some(&(first, _)) = waiting.first() {
            if waiting.iter().any(|&(barrier, _)| barrier != first) {
                return Err(violation(CUDA_ERROR_LAUNCH_FAILED, "a block's threads wait at different barriers"));
            }
            for (_, mut thread) in std::mem::take(&mut waiting).into_iter().rev() {
                match thread.resume(module, &mut spaces)? {
                    Some(barrier) => waiting.push((barrier, thread)),
                    None => idle.push(thread),
                }
            }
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

impl<'m> Thread<'m> {
    fn new(entry: &'m Function, shape: Shape) -> Thread<'m> {
        let mut registers = entry.registers.clone();
        registers[slots::NTID..][..3].copy_from_slice(&shape.block.map(u64::from));
        registers[slots::NCTAID..][..3].copy_from_slice(&shape.grid.map(u64::from));
        registers[slots::FRAME] = 0;
        let frame = Frame { function: entry, next: 0, registers };
        Thread { frame, callers: Vec::new(), local: vec![RUBBISH; entry.local_bytes] }
    }

    fn start(&mut self, block: [u64; 3], position: [u64; 3], rank: u64) {
        if !self.callers.is_empty() {
            self.frame = self.callers.swap_remove(0).0;
            self.callers.clear();
            self.local.truncate(self.frame.function.local_bytes);
        }
        self.frame.next = 0;
        let registers = &mut self.frame.registers;
        registers[slots::CTAID..][..3].copy_from_slice(&block);
        registers[slots::TID..][..3].copy_from_slice(&position);
        registers[slots::LANEID] = rank % WARP_SIZE;
        registers[slots::WARPID] = rank / WARP_SIZE;
    }

    /// Returns the barrier at which it waits, or nothing if it has ended.
    fn resume(&mut self, module: &'m Module, spaces: &mut Spaces) -> Outcome<Option<u32>> {
        self.resume_unplaced(module, spaces).map_err(|failure| {
            let Frame { function, next, registers } = &self.frame;
            let (block, thread) = (&registers[slots::CTAID..][..3], &registers[slots::TID..][..3]);
            let line = function.lines[next - 1];
            failure.within(&format!("{}, line {line}, block {block:?}, thread {thread:?}", function.name))
        })
    }

    fn resume_unplaced(&mut self, module: &'m Module, spaces: &mut Spaces) -> Outcome<Option<u32>> {
        loop {
            match self.frame.execute(spaces, &mut self.local)? {
                Stop::Call(call) => self.enter(module, call)?,
                Stop::Return => match self.callers.pop() {
                    Some((caller, call)) => self.leave(caller, call),
                    None => return Ok(None),
                },
                Stop::Exit => return Ok(None),
                Stop::Barrier(barrier) => return Ok(Some(barrier)),
            }
        }
    }

    fn enter(&mut self, module: &'m Module, call: &'m Call) -> Outcome {
        let function = module.function_at(self.frame.registers[call.target as usize]);
        let function = function.filter(|function| call.fits(function));
        let function = function.ok_or_else(|| violation(CUDA_ERROR_INVALID_PC, "no such function can be called"))?;
        if self.callers.len() == MAX_CALL_DEPTH {
            return Err(violation(CUDA_ERROR_HARDWARE_STACK_ERROR, "the call stack overflows"));
        }
        let mut callee = Frame { function, next: 0, registers: function.registers.clone() };
        callee.registers[..slots::FRAME].copy_from_slice(&self.frame.registers[..slots::FRAME]);
        callee.registers[slots::FRAME] = self.local.len() as u64;
        self.local.resize(self.local.len() + function.local_bytes, RUBBISH);
        for (argument, parameter) in call.arguments.iter().zip(&function.parameters) {
            callee.receive(parameter, &self.frame, argument, &mut self.local);
        }
        self.callers.push((std::mem::replace(&mut self.frame, callee), call));
        Ok(())
    }

    fn leave(&mut self, caller: Frame<'m>, call: &Call) {
        let callee = std::mem::replace(&mut self.frame, caller);
        for (receiver, result) in call.results.iter().zip(&callee.function.results) {
            self.frame.receive(receiver, &callee, result, &mut self.local);
        }
        self.local.truncate(callee.registers[slots::FRAME] as usize);
    }
}

impl<'m> Frame<'m> {
    /// Copies an argument or a result from another frame.
    fn receive(&mut self, to: &Variable, sender: &Frame, from: &Variable, local: &mut [u8]) {
        let range = |frame: &Frame, offset: usize| {
            let start = frame.registers[slots::FRAME] as usize + offset;
            start..start + to.bytes
        };
        match (to.place, from.place) {
            (Place::Register(to), Place::Register(from)) => {
                self.registers[to as usize] = sender.registers[from as usize]
            }
            (Place::Register(to), Place::Memory(from)) => {
                self.registers[to as usize] = spaces::read(&local[range(sender, from)]);
            }
            (Place::Memory(to), Place::Register(from)) => {
                spaces::write(&mut local[range(self, to)], sender.registers[from as usize]);
            }
            (Place::Memory(to), Place::Memory(from)) => local.copy_within(range(sender, from), range(self, to).start),
        }
    }

    fn execute(&mut self, spaces: &mut Spaces, local: &mut [u8]) -> Outcome<Stop<'m>> {
        let (code, registers, mut next) = (&self.function.code[..], &mut self.registers[..], self.next);
        loop {
            let op = &code[next];
            next = next.wrapping_add(1);
            if let Op::Compute { compute, to, from: [a, b, c] } = *op {
                registers[to as usize] = compute(registers[a as usize], registers[b as usize], registers[c as usize]);
                continue;
            }
            self.next = next;
            match *op {
                Op::Compute { .. } => unreachable!("it is the fast path"),
                Op::Branch { condition, when, target } => {
                    if (registers[condition as usize] & 1 == 1) == when {
                        next = target as usize;
                    }
                }
                Op::Load { access, to, is_signed } => {
                    let value = spaces.load(access, registers[access.base as usize], local)?;
                    let spare = if is_signed { 64 - 8 * access.bytes } else { 0 };
                    registers[to as usize] = ((value << spare) as i64 >> spare) as u64;
                }
                Op::Store { access, from } => {
                    spaces.store(access, registers[access.base as usize], local, registers[from as usize])?;
                }
                Op::Atomic(ref atomic) => {
                    let ([b, c], access) = (atomic.from.map(|slot| registers[slot as usize]), atomic.access);
                    registers[atomic.to as usize] =
                        spaces.update(access, registers[access.base as usize], |old| (atomic.compute)(old, b, c))?;
                }
                Op::Call(ref call) => return Ok(Stop::Call(call)),
                Op::Barrier(barrier) => return Ok(Stop::Barrier(registers[barrier as usize] as u32)),
                Op::Return => return Ok(Stop::Return),
                Op::Exit => return Ok(Stop::Exit),
                Op::Trap => return Err(CUDA_ERROR_LAUNCH_FAILED.into()),
            }
        }
    }
}
