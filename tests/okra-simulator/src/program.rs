//! A kernel as gccbrig compiles it, and the structures through which GCC's HSAIL runtime launches it.
#![allow(unsafe_code)]

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use object::{Object, ObjectSection, ObjectSymbol};
use parking_lot::Mutex;

use crate::Outcome;
use crate::tools::Tools;

const DEFAULT_GROUP_SIZE: u32 = 256;
const MAX_GROUP_SIZE: u64 = 1024;
/// A kernel runs on its caller's thread, which in a JVM may have little stack left.
const STACK_BYTES: usize = 256 << 10;

/// What a kernel with barriers calls, in place of a plain loop over its items.
const LAUNCH_WITH_FIBERS: &str = "__hsail_launch_kernel";

/// The runtime keeps the fibers that implement barriers in global variables.
static BARRIERS: Mutex<()> = Mutex::new(());

/// As `okra_range_t`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Grid {
    pub dimensions: u32,
    pub sizes: [u32; 3],
    /// With 0, the simulator picks.
    pub group_sizes: [u32; 3],
    pub reserved: u32,
}

/// HSA's kernel dispatch packet.
#[repr(C)]
#[derive(Default)]
struct Packet {
    header: u16,
    dimensions: u16,
    group_sizes: [u16; 3],
    reserved: u16,
    sizes: [u32; 3],
    private_bytes: u32,
    group_bytes: u32,
    unused: [u64; 4],
}

#[repr(C)]
struct LaunchData {
    packet: *const Packet,
    runtime_state: [u64; 12],
    arguments: *const u128,
}

pub struct Program {
    run: unsafe extern "C" fn(*mut LaunchData, *mut u128),
    group_bytes: u32,
    private_bytes: u32,
    argument_bytes: usize,
    has_barriers: bool,
    _library: Library,
}

impl Program {
    pub fn build(tools: &Tools, text: &[u8], entry: &str) -> Outcome<Program> {
        let directory = tempfile::Builder::new().prefix("okra-simulator").tempdir()?;
        let path = tools.build(directory.path(), text)?;
        let image = std::fs::read(&path)?;
        let file = object::File::parse(&*image)?;
        let section = file.section_by_name(&format!("phsa.desc.{entry}")).map(|it| it.data());
        // The descriptor is packed: whether it is a kernel, and then the sizes of three segments.
        let Some([1, sizes @ ..]) = section.transpose()? else { return Err(format!("&{entry} is no kernel").into()) };
        let &[group, private, argument, ..] = sizes.as_chunks().0 else { return Err("a short descriptor".into()) };
        // SAFETY: the library has no initialisers, and gccbrig gives every kernel's launcher this type.
        let (run, library) = unsafe {
            let library = Library::open(Some(&path), RTLD_NOW | RTLD_LOCAL)?;
            (*library.get(entry.as_bytes())?, library)
        };
        Ok(Program {
            run,
            group_bytes: u32::from_ne_bytes(group),
            private_bytes: u32::from_ne_bytes(private),
            argument_bytes: u32::from_ne_bytes(argument) as usize,
            has_barriers: file.dynamic_symbols().any(|symbol| symbol.name() == Ok(LAUNCH_WITH_FIBERS)),
            _library: library,
        })
    }

    pub fn run(&self, grid: Grid, arguments: &[u8]) -> Outcome<()> {
        // The descriptor counts padding up to the segment's alignment.
        if arguments.len().next_multiple_of(size_of::<u128>()) != self.argument_bytes {
            let (wanted, given) = (self.argument_bytes, arguments.len());
            return Err(format!("the kernel takes {wanted} bytes of arguments, and was given {given}").into());
        }
        let packet = Packet { private_bytes: self.private_bytes, group_bytes: self.group_bytes, ..grid.packet()? };
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte));
        let arguments: Vec<u128> = arguments.chunks(size_of::<u128>()).map(word).collect();
        let mut group_memory = vec![0u128; (self.group_bytes as usize).div_ceil(size_of::<u128>())];
        let mut data = LaunchData { packet: &raw const packet, runtime_state: [0; 12], arguments: arguments.as_ptr() };
        let _alone = self.has_barriers.then(|| BARRIERS.lock());
        // SAFETY: the segments have the sizes that the kernel asks for. Whoever launches it vouches for its code.
        let run = || unsafe { (self.run)(&raw mut data, group_memory.as_mut_ptr()) };
        stacker::maybe_grow(STACK_BYTES, 8 * STACK_BYTES, run);
        Ok(())
    }
}

impl Grid {
    fn packet(self) -> Outcome<Packet> {
        if !(1..=3).contains(&self.dimensions) {
            return Err(format!("a grid cannot have {} dimensions", self.dimensions).into());
        }
        let sizes = [0, 1, 2].map(|axis| if axis < self.dimensions as usize { self.sizes[axis] } else { 1 });
        let group_sizes = [0, 1, 2].map(|axis| match self.group_sizes[axis] {
            0 if axis == 0 => sizes[0].min(DEFAULT_GROUP_SIZE),
            asked => sizes[axis].min(asked.max(1)),
        });
        let group = group_sizes.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
        if !(1..=MAX_GROUP_SIZE).contains(&group) {
            return Err(format!("a grid of {sizes:?} cannot have groups of {group_sizes:?}").into());
        }
        let (dimensions, group_sizes) = (self.dimensions as u16, group_sizes.map(|size| size as u16));
        Ok(Packet { dimensions, sizes, group_sizes, ..Packet::default() })
    }
}
