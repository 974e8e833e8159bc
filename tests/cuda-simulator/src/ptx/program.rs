//! A decoded module.
//!
//! Registers, literals and special registers are all slots of a frame, with 64 bits each. The bits above a value's
//! width mean nothing, so whatever reads a slot narrows it first.

use std::sync::Arc;

use crate::region::Region;

pub type Slot = u32;
pub type Compute = fn(u64, u64, u64) -> u64;

/// The slots with which every frame begins. The first four names have three each.
pub mod slots {
    pub const TID: usize = 0;
    pub const NTID: usize = 3;
    pub const CTAID: usize = 6;
    pub const NCTAID: usize = 9;
    pub const LANEID: usize = 12;
    pub const WARPID: usize = 13;
    /// Where the frame's variables start in local memory.
    pub const FRAME: usize = 14;
    pub const COUNT: usize = 15;
}

/// No variable in local or shared memory may ask for more.
pub const MAX_ALIGNMENT: usize = 256;
pub const FIRST_FUNCTION_ADDRESS: u64 = 3 << 52;
const SHARED_WINDOW: u64 = 1 << 52;
const LOCAL_WINDOW: u64 = 2 << 52;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Const,
    Shared,
    Local,
    /// A kernel's parameters. Those of a function live in local memory.
    Param,
}

impl Space {
    /// What is added to an address in this space to make it generic.
    pub fn window(self) -> u64 {
        match self {
            Space::Shared => SHARED_WINDOW,
            Space::Local => LOCAL_WINDOW,
            _ => 0,
        }
    }

    /// The space that a generic address is in, and the address there.
    #[inline]
    pub fn of(generic: u64) -> (Space, u64) {
        match generic >> 32 << 32 {
            SHARED_WINDOW => (Space::Shared, generic - SHARED_WINDOW),
            LOCAL_WINDOW => (Space::Local, generic - LOCAL_WINDOW),
            _ => (Space::Global, generic),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Access {
    pub base: Slot,
    pub offset: i32,
    pub space: Space,
    pub bytes: u8,
    pub alignment: u8,
    /// Whether it is `ld.global.nc`.
    pub is_cached: bool,
}

#[repr(u8)]
pub enum Op {
    Compute { to: Slot, from: [Slot; 3], compute: Compute },
    Branch { when: bool, condition: Slot, target: u32 },
    Load { is_signed: bool, access: Access, to: Slot },
    Store { access: Access, from: Slot },
    Atomic(Box<Atomic>),
    Call(Box<Call>),
    Barrier { is_aligned: bool, number: Slot },
    Shuffle(Box<Shuffle>),
    Return,
    Exit,
    Trap,
}

pub struct Atomic {
    pub access: Access,
    /// Of the old value and the two operands.
    pub compute: Compute,
    pub to: Slot,
    pub from: [Slot; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum ShuffleMode {
    Up,
    Down,
    Butterfly,
    Index,
}

pub struct Shuffle {
    pub mode: ShuffleMode,
    pub to: Slot,
    pub is_in_range: Slot,
    pub value: Slot,
    /// A lane, a distance or a mask, as the mode has it.
    pub lane: Slot,
    /// The clamp in bits 0 to 4, and the mask of the segment in bits 8 to 12.
    pub bounds: Slot,
    pub members: Slot,
}

pub struct Call {
    pub target: Slot,
    pub arguments: Vec<Variable>,
    pub results: Vec<Variable>,
}

#[derive(Clone, Copy)]
pub enum Place {
    Register(Slot),
    /// An offset among a kernel's parameters, or else in the frame's local memory.
    Memory(usize),
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub place: Place,
    pub bytes: usize,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub is_entry: bool,
    pub parameters: Vec<Variable>,
    pub results: Vec<Variable>,
    pub parameter_bytes: usize,
    pub local_bytes: usize,
    pub max_threads: Option<u64>,
    pub required_block: Option<[u32; 3]>,
    /// What a new frame holds: the literals, and rubbish.
    pub registers: Vec<u64>,
    /// Empty if the function is only declared.
    pub code: Vec<Op>,
    /// For each op, its line in the text.
    pub lines: Vec<u32>,
}

#[derive(Default)]
pub struct Module {
    pub functions: Vec<Function>,
    /// Those in global and constant memory.
    pub variables: Vec<(String, Arc<Region>)>,
    pub shared_bytes: usize,
    pub has_cached_loads: bool,
}

/// Static shared memory lies below this and dynamic above, since the first may still grow when the second is named.
pub const DYNAMIC_SHARED_START: usize = 48 << 10;

impl Call {
    pub fn fits(&self, callee: &Function) -> bool {
        let alike = |a: &[Variable], b: &[Variable]| a.iter().map(|it| it.bytes).eq(b.iter().map(|it| it.bytes));
        alike(&self.arguments, &callee.parameters) && alike(&self.results, &callee.results)
    }
}

impl Module {
    pub fn function_at(&self, address: u64) -> Option<&Function> {
        let function = self.functions.get(address.checked_sub(FIRST_FUNCTION_ADDRESS)? as usize)?;
        (!function.is_entry && !function.code.is_empty()).then_some(function)
    }

    /// How far a block's shared addresses reach.
    pub fn shared_bytes_with(&self, dynamic: usize) -> usize {
        if dynamic == 0 { self.shared_bytes } else { DYNAMIC_SHARED_START + dynamic }
    }
}
