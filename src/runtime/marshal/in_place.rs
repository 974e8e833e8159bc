//! A launch's hold on the Java heap, for a kernel that uses objects where they are. Nothing is copied in. After each
//! slice, the references that items stored are given to the heap.

use std::cell::{Cell, RefCell};

use super::Unfit;
use crate::abi::Buffer;
use crate::abi::heap::InPlace;
use crate::abi::nursery::{HEADER_WORDS, Nursery, Survivors};
use crate::bytecode::ClassId;
use crate::device::Pause;
use crate::ir::{BIAS, Element};
use crate::jvm::{Env, Heap, Object, Roots, Symbols, Tenured, Thrown};

/// The most roots that a slice may need. A kernel that needs more works on a copy.
const MAX_ROOTS: usize = 1 << 18;
/// An array of so many usually fits into its thread's allocation buffer.
const MOST_EXPECTED_ROOTS: usize = 6 << 10;

pub struct OnHeap<'e> {
    env: Env<'e>,
    heap: &'static Heap,
    /// Those that the code knows, which must stay loaded while it runs. Those of the nursery come first, in order.
    classes: Vec<Object<'e>>,
    roots: RefCell<Roots>,
    capacity: Cell<usize>,
    /// Set once a slice has needed more roots than it can have.
    pub is_overwhelmed: Cell<bool>,
    /// About how many old objects a slice's log names, and a new array for them with whether it holds them.
    expected_roots: usize,
    array: RefCell<Option<(Object<'e>, bool)>>,
    /// What the slice that is ending has left.
    survivors: RefCell<Survivors>,
    /// The same, once it has been given to the heap.
    tenured: RefCell<Option<Tenured<'e>>>,
}

impl<'e> OnHeap<'e> {
    pub fn new(env: Env<'e>, symbols: &Symbols, schema: &InPlace, items: i32) -> Result<Self, Unfit<'e>> {
        let allocated = schema.nursery.iter().flat_map(|nursery| nursery.classes.keys());
        let classes = allocated.chain(&schema.classes).map(|&class| symbols.class(env, ClassId::from_u32(class)));
        let classes = classes.collect::<Option<_>>().ok_or(Unfit::NewClasses(Vec::new()))?;
        let (heap, roots) = (Heap::of(env).map_err(Unfit::NeedsCopy)?, Roots::new());
        let (capacity, survivors, tenured) = (roots.capacity().into(), RefCell::default(), RefCell::default());
        let logs = schema.nursery.as_ref().is_some_and(|nursery| nursery.logs);
        Ok(OnHeap {
            env,
            heap,
            classes,
            roots: roots.into(),
            capacity,
            is_overwhelmed: false.into(),
            expected_roots: if logs { (2 * items as usize).min(MOST_EXPECTED_ROOTS) } else { 0 },
            array: RefCell::default(),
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
        let (roots, array) = (&mut self.roots.borrow_mut(), &mut *self.array.borrow_mut());
        let fresh = (self.expected_roots > 0).then(|| self.env.null_array(self.expected_roots as i32).ok());
        *array = fresh.flatten().map(|array| (array, false));
        self.heap.hold(self.env, roots, |critical| {
            let buffers = locate(&mut |object, bytes| {
                let offset = bytes.map_or(BIAS, |bytes| self.heap.layout.elements_offset(bytes as u32));
                critical.address(object) + offset as usize
            });
            let result = work(buffers.as_ref(), &mut |pointers| critical.pause(pointers));
            let old = &self.survivors.borrow().roots;
            match array {
                Some((array, is_filled)) if old.len() <= self.expected_roots && critical.fill(array, old) => {
                    *is_filled = true
                }
                _ => critical.keep(old),
            }
            result
        })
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

    /// Call it at the very end of a slice, within [`Self::with_buffers`], and call [`Self::tenure`] after that.
    pub fn keep(&self, survivors: Survivors) {
        self.survivors.replace(survivors);
    }

    /// Makes the stores that the last slice logged.
    pub fn tenure(&self, nursery: Option<&Nursery>) -> Result<(), Thrown<'e>> {
        let survivors = self.survivors.take();
        self.tenured.take();
        if survivors.roots.is_empty() && survivors.words.is_empty() {
            return Ok(());
        }
        let roots = match self.array.take() {
            Some((array, true)) => array,
            _ => self.roots.borrow_mut().drain(self.env, self.heap)?,
        };
        let classes = Vec::from_iter(self.classes.iter().take(nursery.map_or(0, |it| it.classes.len())).map(Some));
        let plan = nursery.map_or(Vec::new(), |nursery| self.plan(nursery));
        self.tenured.replace(Some(Tenured::new(self.env, survivors, roots, &classes, &plan)?));
        Ok(())
    }

    /// As `Survivors.java` takes it.
    fn plan(&self, nursery: &Nursery) -> Vec<i32> {
        let mut plan = vec![nursery.classes.len() as i32 + 1; nursery.classes.len() + 1];
        for (position, fields) in nursery.classes.values().enumerate() {
            plan.extend(fields.iter().flat_map(|&(offset, element)| match element {
                Element::Ref => [offset, !(HEADER_WORDS + self.heap.layout.shadow_index(offset))],
                _ => [offset, element.bytes() as i32],
            }));
            plan[position + 1] = plan.len() as i32;
        }
        plan
    }

    /// The object of a reference among the last slice's survivors.
    pub fn object(&self, reference: u32) -> Result<Option<Object<'e>>, Thrown<'e>> {
        self.tenured.borrow().as_ref().map_or(Ok(None), |tenured| tenured.object(reference))
    }

    /// The first words of a `long[]` among them, and their shadows.
    pub fn longs(&self, reference: u32, count: usize) -> (Vec<u64>, Vec<u32>) {
        let tenured = self.tenured.borrow();
        let (words, shadows) = tenured.as_ref().expect("the array has survived").longs(reference, count);
        (words.into(), shadows.into())
    }
}
