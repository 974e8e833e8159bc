//! A launch's hold on the Java heap, for a kernel that uses objects where they are. Nothing is copied in. A slice
//! gets room in eden for the objects that its items store, and Java makes whatever stores its workers could not.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use super::Unfit;
use super::eden::{EdenUse, Usage};
use crate::abi::heap::InPlace;
use crate::abi::nursery::{Nursery, Survivors, shadow_distance};
use crate::abi::{Buffer, Items};
use crate::bytecode::ClassId;
use crate::device::eden::{Eden, Plan};
use crate::device::{self, Pause, Progress, Slice};
use crate::ir::{BIAS, Element};
use crate::jvm::{Blocks, Env, Heap, Object, Reserve, Roots, Symbols, Tenured, Thrown};
use crate::runtime::code::Code;
use crate::runtime::host;

/// The most roots that a slice may need. A kernel that needs more works on a copy.
const MAX_ROOTS: usize = 1 << 18;

/// What is allocated for one slice of a kernel that logs.
#[derive(Default)]
struct Room<'e> {
    plan: Option<Arc<Plan>>,
    blocks: Option<Blocks<'e>>,
    is_rationed: bool,
    /// An array of nulls for the survivors' roots, and its length.
    roots: Option<(Object<'e>, usize)>,
}

pub struct OnHeap<'e> {
    env: Env<'e>,
    heap: &'static Heap,
    /// Those that the code knows, which must stay loaded while it runs. Those of the nursery come first, in order.
    classes: Vec<Object<'e>>,
    roots: RefCell<Roots>,
    capacity: Cell<usize>,
    /// Set once a slice has needed more roots than it can have.
    pub is_overwhelmed: Cell<bool>,
    room: RefCell<Room<'e>>,
    reserve: RefCell<Reserve<'e>>,
    /// The room's blocks, from the start of a critical section until a slice takes them.
    eden: Cell<Option<Eden>>,
    /// The room's array, once it holds the survivors' roots.
    filled: Cell<Option<Object<'e>>>,
    /// What the slice that is ending has left.
    survivors: RefCell<Survivors>,
    /// The same, once it has been given to the heap.
    tenured: RefCell<Option<Tenured<'e>>>,
}

impl<'e> OnHeap<'e> {
    pub fn new(env: Env<'e>, symbols: &Symbols, schema: &InPlace) -> Result<Self, Unfit<'e>> {
        let allocated = schema.nursery.iter().flat_map(|nursery| nursery.classes.keys());
        let classes = allocated.chain(&schema.classes).map(|&class| symbols.class(env, ClassId::from_u32(class)));
        let classes = classes.collect::<Option<_>>().ok_or(Unfit::NewClasses(Vec::new()))?;
        let (heap, roots) = (Heap::of(env).map_err(Unfit::NeedsCopy)?, Roots::new());
        let (capacity, survivors, tenured) = (roots.capacity().into(), RefCell::default(), RefCell::default());
        Ok(OnHeap {
            env,
            heap,
            classes,
            roots: roots.into(),
            capacity,
            is_overwhelmed: false.into(),
            room: RefCell::default(),
            reserve: RefCell::default(),
            eden: None.into(),
            filled: None.into(),
            survivors,
            tenured,
        })
    }

    /// Calls `work` while no object moves. It must not call the JVM. `locate` gives the buffers their addresses, as
    /// [`super::Handles::buffers`] does.
    pub fn with_buffers<T, B: AsRef<[Buffer]>>(
        &self,
        locate: impl FnOnce(&mut dyn FnMut(&Object<'e>, Option<usize>) -> usize) -> B,
        work: impl FnOnce(&[Buffer], Pause) -> T,
    ) -> Result<T, Thrown<'e>> {
        let (mut is_filled, room) = (false, self.room.take());
        let result = self.heap.hold(self.env, &mut self.roots.borrow_mut(), |critical| {
            let buffers = locate(&mut |object, bytes| {
                let offset = bytes.map_or(BIAS, |bytes| self.heap.layout.elements_offset(bytes as u32));
                critical.address(object) + offset as usize
            });
            self.eden.set(room.plan.map(|plan| critical.eden(plan, room.blocks.as_ref(), room.is_rationed)));
            let result = work(buffers.as_ref(), &mut |pointers| critical.pause(pointers));
            self.eden.take();
            let old = &self.survivors.borrow().roots;
            is_filled =
                room.roots.as_ref().is_some_and(|(array, length)| old.len() <= *length && critical.fill(array, old));
            if !is_filled {
                critical.keep(old);
            }
            result
        });
        self.filled.set(room.roots.filter(|_| is_filled).map(|(array, _)| array));
        result
    }

    /// Makes sure of room for what the next slice leaves to Java. Returns false if the heap is nearly full.
    pub fn hold_reserve(&self) -> Result<bool, Thrown<'e>> {
        Ok(Reserve::find(self.env)?.map(|reserve| self.reserve.replace(reserve)).is_some())
    }

    /// For the next critical section, in which a slice of these items is to run on at most so many cores. If the heap
    /// has too little, the slice leaves more to Java.
    pub fn make_room(&self, code: &Code, pending: &VecDeque<Items>, cores: usize) -> Result<(), Thrown<'e>> {
        let Some(nursery) = code.analyzed.schema.nursery().filter(|nursery| nursery.logs) else { return Ok(()) };
        let usage = code.slot::<EdenUse>();
        if usage.plan.get().is_none() {
            _ = usage.plan.set(self.heap.plan(nursery, &self.classes)?.map(Arc::new));
        }
        let threads = cores.clamp(1, host::cores());
        let ration = usage.ration(count(pending), threads, self.heap.bytes());
        let blocks = || self.heap.new_blocks(self.env, ration.blocks, ration.block_bytes).ok();
        let roots = || self.env.null_array(ration.roots as i32).ok().map(|array| (array, ration.roots));
        self.room.replace(Room {
            plan: usage.plan.get().cloned().flatten(),
            blocks: if ration.blocks > 0 { blocks() } else { None },
            is_rationed: ration.is_partial,
            roots: if ration.roots > 0 { roots() } else { None },
        });
        Ok(())
    }

    /// Whether a slice can hold so many pointers into the heap.
    pub fn has_roots_for(&self, pointers: usize) -> bool {
        pointers <= self.capacity.get()
    }

    /// Makes it so. Returns false if they are too many.
    pub fn reserve_roots(&self, pointers: usize) -> bool {
        if pointers <= MAX_ROOTS {
            self.roots.borrow_mut().reserve(self.env, self.heap, pointers);
            self.capacity.set(self.roots.borrow().capacity());
        }
        self.is_overwhelmed.set(pointers > MAX_ROOTS);
        pointers <= MAX_ROOTS
    }

    /// Runs a slice whose stores are to reach the heap. Call it last within [`Self::with_buffers`], and call
    /// [`Self::tenure`] after that.
    pub fn run(
        &self,
        code: &Code,
        slice: Slice,
        run: impl FnOnce(Slice) -> Result<Progress, device::Error>,
    ) -> Result<Progress, device::Error> {
        let (eden, pending) = (self.eden.take().map(Arc::new), count(slice.pending));
        let mut progress = run(Slice { eden: eden.clone(), ..slice })?;
        if code.analyzed.schema.nursery().is_some_and(|nursery| nursery.logs) {
            let usage = Usage { bytes: eden.map_or(0, |eden| eden.demand()), roots: progress.survivors.roots.len() };
            code.slot::<EdenUse>().record(usage, progress.started as usize, progress.started as usize == pending);
        }
        self.survivors.replace(std::mem::take(&mut progress.survivors));
        Ok(progress)
    }

    /// Makes the stores that the last slice logged.
    pub fn tenure(&self, nursery: Option<&Nursery>) -> Result<(), Thrown<'e>> {
        let survivors = self.survivors.take();
        self.tenured.take();
        if survivors.roots.is_empty() && survivors.words.is_empty() {
            return Ok(());
        }
        let reserve = self.reserve.borrow();
        let roots = match self.filled.take() {
            Some(array) => array,
            None => reserve.backing(|| self.roots.borrow_mut().drain(self.env, self.heap))?,
        };
        let classes = Vec::from_iter(self.classes.iter().take(nursery.map_or(0, |it| it.classes.len())).map(Some));
        let plan = nursery.map_or(Vec::new(), |nursery| self.plan(nursery));
        self.tenured.replace(Some(Tenured::new(self.env, survivors, roots, &classes, &plan, &reserve)?));
        Ok(())
    }

    /// As `Survivors.java` takes it.
    fn plan(&self, nursery: &Nursery) -> Vec<i32> {
        let mut plan = vec![nursery.classes.len() as i32 + 1; nursery.classes.len() + 1];
        for (position, fields) in nursery.classes.values().enumerate() {
            plan.extend(fields.iter().flat_map(|&(offset, element)| match element {
                Element::Ref => [offset, !shadow_distance(self.heap.layout, offset)],
                _ => [offset, element.bytes() as i32],
            }));
            plan[position + 1] = plan.len() as i32;
        }
        plan
    }

    /// The object of a reference among the last slice's survivors.
    pub fn object(&self, reference: u32) -> Result<Option<Object<'e>>, Thrown<'e>> {
        self.tenured
            .borrow()
            .as_ref()
            .map_or(Ok(None), |tenured| self.reserve.borrow().backing(|| tenured.object(reference)))
    }

    /// The first words of a `long[]` among them, and their shadows.
    pub fn longs(&self, reference: u32, count: usize) -> (Vec<u64>, Vec<u32>) {
        let tenured = self.tenured.borrow();
        let (words, shadows) = tenured.as_ref().expect("the array has survived").longs(reference, count);
        (words.into(), shadows.into())
    }
}

fn count(pending: &VecDeque<Items>) -> usize {
    pending.iter().map(Items::len).sum()
}
