//! Runs one thread, until it ends or must wait for others.

use crate::constants::*;
use crate::failure::{Failure, Outcome, violation};
use crate::ptx::program::{Call, Function, Module, Op, Place, Shuffle, Variable, slots};
use crate::region::RUBBISH;
use crate::spaces::{self, Spaces};

const MAX_CALL_DEPTH: usize = 1024;
pub const WARP_SIZE: u64 = 32;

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

pub struct Thread<'m> {
    /// In its block.
    rank: u16,
    frame: Frame<'m>,
    callers: Vec<(Frame<'m>, &'m Call)>,
    local: Vec<u8>,
}

#[derive(Clone, Copy)]
pub enum Wait<'m> {
    /// An aligned barrier has the address of its op, since all threads must come by the same instruction.
    Barrier {
        number: u32,
        aligned_at: Option<usize>,
    },
    Shuffle {
        shuffle: &'m Shuffle,
        members: u32,
    },
}

enum Stop<'m> {
    Call(&'m Call),
    Return,
    Exit,
    Wait(Wait<'m>),
}

impl<'m> Thread<'m> {
    pub fn new(entry: &'m Function, shape: Shape) -> Thread<'m> {
        let mut registers = entry.registers.clone();
        registers[slots::NTID..][..3].copy_from_slice(&shape.block.map(u64::from));
        registers[slots::NCTAID..][..3].copy_from_slice(&shape.grid.map(u64::from));
        registers[slots::FRAME] = 0;
        let frame = Frame { function: entry, next: 0, registers };
        Thread { rank: 0, frame, callers: Vec::new(), local: vec![RUBBISH; entry.local_bytes] }
    }

    pub fn start(&mut self, block: [u64; 3], position: [u64; 3], rank: u64) {
        if !self.callers.is_empty() {
            self.frame = self.callers.swap_remove(0).0;
            self.callers.clear();
            self.local.truncate(self.frame.function.local_bytes);
        }
        (self.rank, self.frame.next) = (rank as u16, 0);
        let registers = &mut self.frame.registers;
        registers[slots::CTAID..][..3].copy_from_slice(&block);
        registers[slots::TID..][..3].copy_from_slice(&position);
        registers[slots::LANEID] = rank % WARP_SIZE;
        registers[slots::WARPID] = rank / WARP_SIZE;
    }

    pub fn registers(&mut self) -> &mut [u64] {
        &mut self.frame.registers
    }

    /// Returns what it waits for, or nothing if it has ended.
    #[inline]
    pub fn resume(
        &mut self,
        module: &'m Module,
        spaces: &mut Spaces,
        jumps_left: &mut u64,
    ) -> Outcome<Option<Wait<'m>>> {
        spaces.shared.thread = self.rank;
        self.resume_unplaced(module, spaces, jumps_left).map_err(|failure| self.place(failure))
    }

    /// Adds where the thread is.
    #[cold]
    pub fn place(&self, failure: Failure) -> Failure {
        let Frame { function, next, registers } = &self.frame;
        let (block, thread) = (&registers[slots::CTAID..][..3], &registers[slots::TID..][..3]);
        let line = function.lines[next - 1];
        failure.within(&format!("{}, line {line}, block {block:?}, thread {thread:?}", function.name))
    }

    fn resume_unplaced(
        &mut self,
        module: &'m Module,
        spaces: &mut Spaces,
        jumps_left: &mut u64,
    ) -> Outcome<Option<Wait<'m>>> {
        loop {
            match self.frame.execute(spaces, &mut self.local, jumps_left)? {
                Stop::Call(call) => self.enter(module, call)?,
                Stop::Return => match self.callers.pop() {
                    Some((caller, call)) => self.leave(caller, call),
                    None => return Ok(None),
                },
                Stop::Exit => return Ok(None),
                Stop::Wait(wait) => return Ok(Some(wait)),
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

    fn execute(&mut self, spaces: &mut Spaces, local: &mut [u8], jumps_left: &mut u64) -> Outcome<Stop<'m>> {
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
                        if (target as usize) < next {
                            *jumps_left = jumps_left.checked_sub(1).ok_or(CUDA_ERROR_LAUNCH_TIMEOUT)?;
                        }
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
                Op::Barrier { number, is_aligned } => {
                    let aligned_at = is_aligned.then_some(std::ptr::from_ref(op).addr());
                    return Ok(Stop::Wait(Wait::Barrier { number: registers[number as usize] as u32, aligned_at }));
                }
                Op::Shuffle(ref shuffle) => {
                    let members = registers[shuffle.members as usize] as u32;
                    if members >> registers[slots::LANEID] & 1 == 0 {
                        return Err(violation(CUDA_ERROR_LAUNCH_FAILED, "the thread is no member of its shuffle"));
                    }
                    return Ok(Stop::Wait(Wait::Shuffle { shuffle, members }));
                }
                Op::Return => return Ok(Stop::Return),
                Op::Exit => return Ok(Stop::Exit),
                Op::Trap => return Err(CUDA_ERROR_LAUNCH_FAILED.into()),
            }
        }
    }
}
