//! All that the copy engine asks of a GPU that has memory of its own.

use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::abi::gpu::Interface;
use crate::device::Error;
use crate::device::watchdog::Ramp;

/// A byte's place in the GPU's memory.
pub type Address = u64;

/// A kind of GPU, and an ordinal among those.
pub type GpuId = (TypeId, usize);

/// A GPU that this thread may use for as long as the value lives.
pub trait Device: Sized + 'static {
    type Queue: Queue<Self>;
    type Event;
    /// A kernel that the driver has compiled.
    type Module: Send + Sync;

    /// The GPU of this kind that has the ordinal. It must have been opened.
    fn enter(ordinal: usize) -> Result<Self, Error>;

    /// Whether a call has failed for want of room on the GPU.
    fn is_full(error: &Error) -> bool;

    /// Compiles an emitter's text, which is for memory that is not shared with the host.
    fn compile(&self, text: &str, interface: &Interface) -> Result<Compiled<Self>, Error>;

    fn id(&self) -> GpuId {
        (TypeId::of::<Self>(), self.properties().ordinal)
    }

    fn properties(&self) -> Properties;

    /// Fails once teardown has begun, which ends a launch at its next step.
    fn check_open(&self) -> Result<(), Error>;

    fn allocate(&self, bytes: usize, fit: Fit) -> Result<DeviceMemory, Error>;

    fn allocate_host(&self, bytes: usize) -> Result<HostMemory, Error>;

    fn queue(&self) -> Result<Self::Queue, Error>;

    /// An event that is not timed may be cheaper.
    fn event(&self, is_timed: bool) -> Result<Self::Event, Error>;

    /// Both events must be timed, and must have been reached.
    fn time_between(&self, earlier: &Self::Event, later: &Self::Event) -> Result<Duration, Error>;

    /// Where the engine keeps this GPU's channels between launches.
    fn idle_channels(&self) -> &Mutex<Vec<Channel<Self>>>;

    /// Teardown must wait for it before it frees anything.
    fn in_flight(&self) -> &InFlight<Self>;

    /// Whether that is empty, on a GPU that need not be entered.
    fn is_idle(ordinal: usize) -> bool;
}

/// How much more than was asked for an allocation may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// It is brief, and may take more so that a later one can reuse it.
    Loose,
    /// It may last long.
    Tight,
}

/// Work that runs in order, and may overlap that of other queues. Only `wait` blocks. Each call takes the device that
/// made the queue.
pub trait Queue<D: Device> {
    /// `parameters` holds them all, laid out as the entry declares them. It is copied before this returns.
    ///
    /// # Safety
    /// The module, and any host memory that the kernel can reach, must last until the queue has run it.
    unsafe fn launch(&self, device: &D, module: &D::Module, grid: Grid, parameters: &[u8]) -> Result<(), Error>;

    /// # Safety
    /// The host's bytes must stay valid and unchanged until the queue has run the copy.
    unsafe fn upload(&self, device: &D, to: Address, from: *const u8, bytes: usize) -> Result<(), Error>;

    /// # Safety
    /// The host's bytes must stay valid and unused until the queue has run the copy.
    unsafe fn download(&self, device: &D, to: *mut u8, from: Address, bytes: usize) -> Result<(), Error>;

    /// Within the GPU's memory. The two ranges must not overlap.
    fn copy(&self, device: &D, to: Address, from: Address, bytes: usize) -> Result<(), Error>;

    fn clear(&self, device: &D, address: Address, bytes: usize) -> Result<(), Error>;

    /// The event is reached when all that is queued so far has run.
    fn record(&self, device: &D, event: &D::Event) -> Result<(), Error>;

    /// Later work waits for what came before the event's latest recording.
    fn follow(&self, device: &D, event: &D::Event) -> Result<(), Error>;

    /// Blocks until all that is queued has run.
    fn wait(&self, device: &D) -> Result<(), Error>;
}

/// A queue with its staging buffer and its events. The device only keeps it, and the engine uses it.
pub struct Channel<D: Device> {
    pub(super) queue: D::Queue,
    /// Reached when the uploads and kernels of this channel's step, and of all earlier steps, have run.
    pub(super) computed: D::Event,
    pub(super) staging: HostMemory,
    /// By `Moment`, once the channel has served a timed launch.
    pub(super) timers: Vec<D::Event>,
    pub(super) is_timed: bool,
    /// Whether the queue may have work that has not run.
    pub(super) is_busy: bool,
}

/// The work for which nobody has waited yet. The device only keeps it, and the engine uses it.
pub struct InFlight<D: Device>(pub(super) Mutex<State<D>>);

pub(super) struct State<D: Device> {
    /// It is borrowed from the idle ones for as long as there is work.
    pub channel: Option<Channel<D>>,
    /// Oldest first.
    pub work: VecDeque<Work<D>>,
    /// How much work there has been before that.
    pub ended: u64,
    /// The bytes of the staging buffer that the work may be reading.
    pub staged: usize,
    /// With its size. One serves every launch, since each one's uploads come after the kernel before.
    pub workspace: Option<(Arc<DeviceMemory>, usize)>,
}

pub(super) struct Work<D: Device> {
    /// With the place of its lambda.
    pub launch: Option<(Arc<D::Module>, Arc<str>)>,
    pub _memory: Vec<Arc<DeviceMemory>>,
}

pub struct Compiled<D: Device> {
    pub module: Arc<D::Module>,
    /// `full_grid` blocks of this many threads fill the GPU, and no block is larger.
    pub block_size: u32,
    pub full_grid: u32,
    /// A GPU with a watchdog has one.
    pub ramp: Option<Ramp>,
}

pub struct Properties {
    pub ordinal: usize,
    pub multiprocessors: u32,
    pub memory_bytes: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

/// Holds whatever its last user left. No queued work may still use it when it is dropped.
pub struct DeviceMemory {
    pub address: Address,
    /// Frees the memory when it is dropped, on any thread.
    pub _owner: Box<dyn Send + Sync>,
}

/// Page-locked, so that copies to and from it are asynchronous.
pub struct HostMemory {
    pub address: usize,
    /// Where kernels find it.
    pub mapped: Address,
    pub bytes: usize,
    /// As for [`DeviceMemory`].
    pub _owner: Box<dyn Send + Sync>,
}
