//! Turns a launch's inputs into words and handles, walking nested arrays only as deep as the kernel does.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::abi::Buffer;
use crate::analysis::{ArrayUse, Uses};
use crate::bytecode::Kind;
use crate::device::Shape;
use crate::ir::Element;
use crate::jvm::{Env, JavaValue, Object, PinRequest, Pins, Thrown};

/// `-Xcheck:jni` limits a call's local references, so under it the objects past this many are held by global ones,
/// which cost several times as much.
pub const MAX_LOCAL_OBJECTS: usize = 256;

struct Entry<'e> {
    object: Object<'e>,
    usage: ArrayUse,
    /// The part of that which is due to its being an element of another array.
    usage_as_row: ArrayUse,
    length: i32,
    /// The handles of its elements, if it is an array of references whose elements are read.
    rows: Vec<u32>,
}

pub struct Marshalled<'e> {
    env: Env<'e>,
    pub inputs: Vec<u64>,
    /// By handle, less one.
    entries: Vec<Entry<'e>>,
    /// The handles for each identity hash, where one object must have one handle.
    identities: Option<FxHashMap<i32, SmallVec<[u32; 1]>>>,
    pins: Vec<PinRequest<'e>>,
    is_checked: bool,
}

impl<'e> Marshalled<'e> {
    /// With `needs_identity`, one object has one handle even if the kernel compares no references.
    pub fn new(
        env: Env<'e>,
        inputs: Vec<JavaValue<'e>>,
        uses: &Uses,
        needs_identity: bool,
    ) -> Result<Self, Thrown<'e>> {
        // Pins of one array share its memory, so aliases need no care unless pins are copies.
        let is_checked = Pins::are_copies(env)?;
        let identities = (needs_identity || uses.needs_identity || is_checked).then(FxHashMap::default);
        let mut this = Marshalled {
            env,
            inputs: vec![0; inputs.len()],
            entries: Vec::new(),
            identities,
            pins: Vec::new(),
            is_checked,
        };
        for (&input, levels) in &uses.inputs {
            this.inputs[input as usize] = match &inputs[input as usize] {
                JavaValue::Number(number) => number.bits(),
                JavaValue::Reference(object) => this.add(object.clone(), levels, false)?.into(),
            };
        }
        let pin = |entry: &Entry<'e>| {
            Some(PinRequest {
                array: entry.object.clone(),
                kind: entry.primitive()?,
                length: entry.length,
                is_written: entry.usage.writes,
            })
        };
        this.pins = this.entries.iter().filter_map(pin).collect();
        Ok(this)
    }

    pub fn object(&self, handle: u64) -> Option<Object<'e>> {
        handle.checked_sub(1).map(|index| self.entries[index as usize].object.clone())
    }

    /// Calls `work` with the arrays pinned. It must not call the JVM.
    pub fn with_buffers<T>(&self, work: impl FnOnce(&[Buffer], &mut Pins<'_, 'e>) -> T) -> Result<T, Thrown<'e>> {
        Pins::hold_renewably(self.env, &self.pins, |pins| {
            let mut addresses = pins.addresses().iter().copied();
            let buffer = |entry: &Entry| Buffer {
                address: match entry.primitive() {
                    Some(_) => addresses.next().expect("each primitive array was pinned"),
                    None if entry.rows.is_empty() => 0,
                    None => entry.rows.as_ptr() as usize,
                },
                length: entry.length,
                element_bytes: entry.usage.element.map_or(0, |element| element.bytes() as usize),
                holds_handles: !entry.rows.is_empty(),
                is_written: entry.usage.writes,
            };
            let buffers: Vec<Buffer> = [Buffer::default()].into_iter().chain(self.entries.iter().map(buffer)).collect();
            work(&buffers, pins)
        })
    }

    /// By handle.
    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        let shape = |entry: &Entry| Shape {
            length: entry.length,
            element_bytes: entry.usage.element.map_or(0, |element| element.bytes() as usize),
            is_read_as_row: entry.usage_as_row.reads,
            is_written_as_row: entry.usage_as_row.writes,
        };
        [Shape::default()].into_iter().chain(self.entries.iter().map(shape))
    }

    pub fn is_written(&self, handle: usize) -> bool {
        handle.checked_sub(1).is_some_and(|index| self.entries[index].usage.writes)
    }

    /// Calls `work` with one array pinned, whose elements the kernel touches. It must not call the JVM.
    pub fn with_elements(&self, handle: usize, is_written: bool, work: impl FnOnce(usize)) -> Result<(), Thrown<'e>> {
        let entry = &self.entries[handle - 1];
        let Some(kind) = entry.primitive() else {
            work(entry.rows.as_ptr() as usize);
            return Ok(());
        };
        let request = PinRequest { array: entry.object.clone(), kind, length: entry.length, is_written };
        Pins::hold(self.env, &[request], |addresses| work(addresses[0]))
    }

    /// Returns the handle. `levels` is the object's use as an array, that of its elements, and so on.
    fn add(&mut self, object: Option<Object<'e>>, levels: &[ArrayUse], is_row: bool) -> Result<u32, Thrown<'e>> {
        let Some(object) = object else { return Ok(0) };
        let handle = self.handle(object);
        let Some((usage, deeper)) = levels.split_first() else { return Ok(handle) };
        let entry = &mut self.entries[handle as usize - 1];
        entry.length = entry.object.array_length();
        entry.usage.element = entry.usage.element.or(usage.element);
        entry.usage.reads |= usage.reads;
        entry.usage.writes |= usage.writes;
        entry.usage_as_row.reads |= is_row && usage.reads;
        entry.usage_as_row.writes |= is_row && usage.writes;
        if usage.element == Some(Element::Ref) {
            let (array, length, known) = (entry.object.clone(), entry.length, std::mem::take(&mut entry.rows));
            // An array that is met again keeps the rows that it had, whatever other threads have done since.
            let row = |index: i32| {
                let row = match known.get(index as usize) {
                    Some(&handle) => self.object(handle.into()),
                    None => array.reference_at(index)?,
                };
                self.add(row, deeper, true)
            };
            self.entries[handle as usize - 1].rows = (0..length).map(row).collect::<Result<_, _>>()?;
        }
        Ok(handle)
    }

    fn handle(&mut self, object: Object<'e>) -> u32 {
        let new = self.entries.len() as u32 + 1;
        if let Some(identities) = &mut self.identities {
            let handles = identities.entry(object.identity_hash()).or_default();
            if let Some(&known) = handles.iter().find(|&&handle| self.entries[handle as usize - 1].object.is(&object)) {
                return known;
            }
            handles.push(new);
        }
        let object =
            if self.is_checked && self.entries.len() >= MAX_LOCAL_OBJECTS { object.into_global() } else { object };
        self.entries.push(Entry {
            object,
            usage: ArrayUse::default(),
            usage_as_row: ArrayUse::default(),
            length: 0,
            rows: Vec::new(),
        });
        new
    }
}

impl Entry<'_> {
    /// The kind of its elements, if it needs pinning.
    fn primitive(&self) -> Option<Kind> {
        Some(match self.usage.element.filter(|_| self.length > 0)? {
            Element::I8 => Kind::Byte,
            Element::I16 => Kind::Short,
            Element::U16 => Kind::Char,
            Element::I32 => Kind::Int,
            Element::I64 => Kind::Long,
            Element::F32 => Kind::Float,
            Element::F64 => Kind::Double,
            Element::Ref | Element::Ptr => return None,
        })
    }
}
