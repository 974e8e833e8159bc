//! Turns a launch's inputs into words and handles, and its objects into the columns of [`crate::abi::heap`].
//!
//! Objects are walked by the Java package `dev.sunda.internal.heap`, since a field costs ten times as much through JNI.

mod arrivals;
mod classes;
mod eden;
mod handles;
mod in_place;
mod loans;
mod plain;
mod schema;
mod views;

use std::cell::RefCell;

pub use arrivals::Arrivals;
pub use classes::Strangers;
use handles::Handles;
pub use handles::{MAX_LOCAL_OBJECTS, Origin};
pub use in_place::OnHeap;
use loans::Loans;
pub use plain::with_plain_inputs;
pub use views::cautions;

use super::code::Code;
use crate::abi::Budget;
use crate::abi::Buffer;
use crate::abi::heap::{Supply, ZoneId};
use crate::device::{Pause, Shape};
use crate::front::Arrival;
use crate::ir::{Operand, Scalar};
use crate::jvm::{Env, JavaValue, Limits, Object, Symbols, Thrown, Walk, Walked};

/// The entries of a log come out of the budget of objects, which is then so many times as large.
const UNITS_WITH_LOG: i32 = 4;
/// Each load looks through the whole log, so an item's time would grow with the square of its stores.
const LONGEST_SEARCHED_LOG: i32 = 256;

/// Why a kernel cannot run over these inputs. Nothing has been changed.
pub enum Unfit<'e> {
    /// Zones hold objects of these classes, for which the kernel was not compiled.
    NewClasses(Vec<(ZoneId, Object<'e>)>),
    /// Items have reached these blocks, which the kernel lacks.
    NewPaths(Vec<Arrival>),
    /// One root, or one array of references, is in two zones, of which one or both write it.
    Aliased,
    /// It uses them in place, and must not, for a reason that is worded to follow "because".
    NeedsCopy(String),
    /// What is too much, worded to follow "because".
    TooLarge(String),
    /// A trial's time has run out.
    Overdue,
    Thrown(Thrown<'e>),
}

impl<'e> From<Thrown<'e>> for Unfit<'e> {
    fn from(thrown: Thrown<'e>) -> Self {
        if thrown.is_a(c"java/lang/OutOfMemoryError") {
            Unfit::TooLarge("the Java heap has no room for a copy of its objects".into())
        } else {
            Unfit::Thrown(thrown)
        }
    }
}

/// What new objects need: each item's budget, and the most items that a window need hold.
#[derive(Clone, Copy)]
pub struct Capacity {
    pub budget: Budget,
    pub items: i32,
    /// See [`super::backend::runner::Runner::WINDOW_WIDTH`].
    pub width: i32,
    pub limits: Limits,
}

pub struct Marshalled<'e> {
    pub inputs: Vec<u64>,
    handles: Handles<'e>,
    /// `None` if the kernel has no zones.
    walk: Option<Walk<'e>>,
    /// `None` unless it uses objects in place.
    pub on_heap: Option<OnHeap<'e>>,
    /// They end with the device's work, so that an item that is handed back may close an arena.
    loans: RefCell<Loans<'e>>,
    window: i32,
    item_count: i32,
    shares_new_objects: bool,
}

impl<'e> Marshalled<'e> {
    /// `inputs` are the front end's. With `needs_identity`, one array has one handle even if the kernel compares no
    /// references. A launch comes here through `Volatiles::marshal`.
    pub fn new(
        env: Env<'e>,
        symbols: &Symbols,
        code: &Code,
        inputs: Vec<JavaValue<'e>>,
        capacity: Capacity,
        needs_identity: bool,
        log: Option<&Object<'e>>,
    ) -> Result<Self, Unfit<'e>> {
        // Whether items may be repeated after a fault in a mapped file is judged by their handles.
        let needs_identity = needs_identity || !symbols.view_arrays.is_empty();
        let mut this = Marshalled::on_heap(env, symbols, code, &inputs, capacity, needs_identity, log)?;
        views::bind(&symbols.view_arrays, &inputs, Some(this.loans.get_mut()), &mut this.handles, &mut this.inputs)?;
        Ok(this)
    }

    /// The same, for a look at a launch that will not run. It keeps no arena from being closed, so the elements of its
    /// handles must not be touched.
    pub fn rehearsal(
        env: Env<'e>,
        symbols: &Symbols,
        code: &Code,
        inputs: Vec<JavaValue<'e>>,
        capacity: Capacity,
        needs_identity: bool,
    ) -> Result<Self, Unfit<'e>> {
        let mut this = Marshalled::on_heap(env, symbols, code, &inputs, capacity, needs_identity, None)?;
        views::bind(&symbols.view_arrays, &inputs, None, &mut this.handles, &mut this.inputs)?;
        Ok(this)
    }

    /// All but the windows.
    fn on_heap(
        env: Env<'e>,
        symbols: &Symbols,
        code: &Code,
        inputs: &[JavaValue<'e>],
        mut capacity: Capacity,
        needs_identity: bool,
        log: Option<&Object<'e>>,
    ) -> Result<Self, Unfit<'e>> {
        let (uses, schema) = (&code.analyzed.uses, &code.analyzed.schema);
        if code.analyzed.is_pruned {
            code.slot::<Arrivals>().check()?;
        }
        capacity.budget.objects *= if schema.nursery().is_some_and(|it| it.logs) { UNITS_WITH_LOG } else { 1 };
        let count = schema.supplies.keys().next_back().map_or(0, |&last| last as usize + 1).max(inputs.len());
        let mut this = Marshalled {
            inputs: vec![0; count],
            handles: Handles::new(env, needs_identity || uses.needs_identity)?,
            walk: None,
            on_heap: None,
            loans: RefCell::default(),
            window: i32::MAX,
            item_count: capacity.items,
            shares_new_objects: schema.zones.iter().any(|zone| !zone.is_private && !zone.allocated.is_empty()),
        };
        let is_in_place = |input: &u32| schema.in_place.as_ref().is_some_and(|it| it.roots.contains_key(input));
        let is_plain =
            |it: &u32| !schema.roots.contains_key(it) && !schema.supplies.contains_key(it) && !is_in_place(it);
        for (&input, &usage) in uses.inputs.iter().filter(|(input, _)| is_plain(input)) {
            this.inputs[input as usize] = match &inputs[input as usize] {
                JavaValue::Number(number) => number.bits(),
                JavaValue::Reference(object) => object.clone().map_or(0, |object| this.handles.add(object, usage)),
            };
        }
        if !schema.zones.is_empty() {
            this.walk_objects(env, symbols, code, inputs, capacity, log)?;
        }
        if let Some(in_place) = &schema.in_place {
            if schema.nursery().is_some_and(|it| it.searches) && capacity.budget.objects > LONGEST_SEARCHED_LOG {
                return Err(Unfit::NeedsCopy("its items store many references, and may load them again".into()));
            }
            let object = |input: u32| inputs[input as usize].object();
            if in_place.apart.iter().any(|&(a, b)| object(a).zip(object(b)).is_some_and(|(a, b)| a.is(b))) {
                return Err(Unfit::Aliased);
            }
            code.slot::<Strangers>().check(env, symbols, in_place, inputs)?;
            this.on_heap = Some(OnHeap::new(env, symbols, in_place)?);
            for &input in in_place.roots.keys() {
                this.inputs[input as usize] = inputs[input as usize].object().map_or(0, |it| this.handles.add_root(it));
            }
            for (&input, supply) in &schema.supplies {
                match supply {
                    Supply::ObjectBudget => this.inputs[input as usize] = capacity.budget.objects as u64,
                    Supply::ElementBudget => this.inputs[input as usize] = capacity.budget.elements as u64,
                    _ => {}
                }
            }
        }
        this.handles.prepare_pins();
        Ok(this)
    }

    fn walk_objects(
        &mut self,
        env: Env<'e>,
        symbols: &Symbols,
        code: &Code,
        inputs: &[JavaValue<'e>],
        Capacity { budget, items, width, limits }: Capacity,
        log: Option<&Object<'e>>,
    ) -> Result<(), Unfit<'e>> {
        let (uses, schema) = (&code.analyzed.uses, &code.analyzed.schema);
        let roots_of = |zone: ZoneId| {
            let roots = schema.roots.iter().filter(move |root| *root.1 == zone);
            roots.filter_map(|(&input, _)| inputs[input as usize].object())
        };
        if schema.apart.iter().any(|&(a, b)| roots_of(a).any(|one| roots_of(b).any(|other| one.is(other)))) {
            return Err(Unfit::Aliased);
        }
        let walker = match code.walker.get() {
            Some(known) => known,
            None => {
                let fresh = schema::prepare(env, symbols, schema)?;
                code.walker.get_or_init(|| fresh)
            }
        };
        let root = |input: &u32| inputs[*input as usize].object();
        let objects: Vec<_> = schema.roots.keys().map(root).chain(self.handles.touched_arrays()).collect();
        let (walk, words, arrays) =
            match walker.walk(env, &objects, [items, budget.objects, budget.elements, width], log, limits)? {
                Walked::Done { walk, words, arrays } => (walk, words, arrays),
                Walked::NewClasses(classes) => return Err(Unfit::NewClasses(classes)),
                Walked::SharedReferenceArray => return Err(Unfit::Aliased),
                Walked::Overdue => return Err(Unfit::Overdue),
                Walked::TooLarge(limit) => return Err(Unfit::TooLarge(limit)),
            };
        let walk = self.walk.insert(walk);
        self.window = walk.window;
        self.handles.extend(walk, &arrays)?;
        for (&input, &word) in schema.roots.keys().chain(schema.supplies.keys()).zip(&words) {
            self.inputs[input as usize] = word.into();
            if let Some(&Some(usage)) = uses.inputs.get(&input).filter(|_| schema.supplies.contains_key(&input)) {
                self.handles.use_directly(word as usize, usage, schema.is_scratch(input));
            }
        }
        Ok(())
    }

    pub fn env(&self) -> Env<'e> {
        self.handles.env
    }

    /// How many items may run before their new objects' places are used again: `i32::MAX` if nothing is allocated.
    pub fn window(&self) -> i32 {
        self.window
    }

    /// One more than the launch's highest item.
    pub fn item_count(&self) -> i32 {
        self.item_count
    }

    /// Whether a handle that is not null stands for an array on the heap, and no column leads to it.
    pub fn is_plain_array(&self, handle: usize) -> bool {
        self.handles.is_plain_array(handle)
    }

    /// The Java array of a handle whose elements the kernel touches on the heap.
    pub fn array(&self, handle: usize) -> Option<&Object<'e>> {
        self.handles.array(handle)
    }

    /// Whether the kernel has a handle's array as an input, and not from a walk.
    pub fn is_input(&self, handle: usize) -> bool {
        self.handles.is_input(handle)
    }

    /// Of the handles outside the heap.
    pub fn origins(&self) -> impl Iterator<Item = (usize, &Origin)> {
        self.handles.origins.iter().map(|(handle, origin)| (*handle, origin))
    }

    /// Whether the kernel may write an object, or an array that it finds through one.
    pub fn writes_objects(&self) -> bool {
        self.walk.as_ref().is_some_and(|walk| walk.is_written)
    }

    /// If not, no new object outlives its item, unless that item deoptimises.
    pub fn needs_new_walk_for_each_window(&self) -> bool {
        self.shares_new_objects
    }

    /// Gives the objects what the kernel changed. It must be called once, when the device is done.
    pub fn write_back(&self) -> Result<(), Thrown<'e>> {
        self.loans.take();
        self.walk.as_ref().map_or(Ok(()), Walk::write_back)
    }

    /// Whether the device must stop using this, since an arena is being closed, a mapped file has faulted or the
    /// objects must be copied after all.
    pub fn is_recalled(&self) -> bool {
        let is_overwhelmed = self.on_heap.as_ref().is_some_and(|on_heap| on_heap.is_overwhelmed.get());
        is_overwhelmed || self.has_faulted() || self.loans.borrow().is_recalled()
    }

    /// Whether the device is given memory that can fault.
    pub fn has_files(&self) -> bool {
        self.loans.borrow().has_files()
    }

    /// Whether a mapped file has faulted under the device. It does not call the JVM.
    pub fn has_faulted(&self) -> bool {
        self.loans.borrow().has_faulted()
    }

    /// The object of a number in a zone, or else of a handle. This may be asked only after [`Self::write_back`].
    pub fn object(&self, zone: Option<ZoneId>, bits: u64) -> Result<Option<Object<'e>>, Thrown<'e>> {
        match (zone, bits as u32) {
            (_, 0) => Ok(None),
            (Some(zone), number) => self.walk.as_ref().expect("zones are walked").object(zone, number),
            (None, handle) => Ok(Some(self.handles.object(handle as usize))),
        }
    }

    /// The object of a saved reference, on the same terms.
    pub fn operand(&self, Operand { scalar, zone }: Operand, bits: u64) -> Result<Option<Object<'e>>, Thrown<'e>> {
        match &self.on_heap {
            Some(on_heap) if scalar == Scalar::Ptr => on_heap.object(bits as u32),
            _ => self.object(zone, bits),
        }
    }

    /// Calls `work` with the arrays pinned. It must not call the JVM.
    pub fn with_buffers<T>(&self, work: impl FnOnce(&[Buffer], Pause) -> T) -> Result<T, Thrown<'e>> {
        match &self.on_heap {
            Some(on_heap) => on_heap.with_buffers(|address_of| self.handles.buffers(address_of), work),
            None => self.handles.with_buffers(work),
        }
    }

    /// Calls `work` with one array pinned, whose elements the kernel touches. It must not call the JVM.
    pub fn with_elements(&self, handle: usize, is_written: bool, work: impl FnOnce(usize)) -> Result<(), Thrown<'e>> {
        self.handles.with_elements(handle, is_written, work)
    }

    /// By handle.
    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        self.handles.shapes()
    }

    pub fn is_written(&self, handle: usize) -> bool {
        self.handles.is_written(handle)
    }
}
