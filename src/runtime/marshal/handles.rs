//! What each handle of a launch stands for: first its inputs that are in no zone, then the arrays that a walk added,
//! and then the view arrays of its memory outside the heap.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::schema::kind_of;
use crate::abi::Buffer;
use crate::analysis::ArrayUse;
use crate::bytecode::Kind;
use crate::device::{Pause, Shape};
use crate::jvm::{Env, Object, PinRequest, Pins, Thrown, Walk, WalkedArray};

/// `-Xcheck:jni` limits a call's local references, so under it the objects past this many are held by global ones,
/// which cost several times as much.
pub const MAX_LOCAL_OBJECTS: usize = 256;

struct Entry<'e> {
    object: Object<'e>,
    /// An array of the walker's own may have spare elements past these.
    length: i32,
    /// `None` if the kernel touches no elements.
    kind: Option<Kind>,
    is_written: bool,
    /// What the kernel may do with it after finding its handle in a column.
    is_read_as_row: bool,
    is_written_as_row: bool,
    is_scratch: bool,
    is_root: bool,
    /// Whether it is an input in no zone, and so the program's own array.
    is_input: bool,
    /// Of elements outside the heap. The object is then no array, but a buffer or a segment.
    address: Option<usize>,
}

pub struct Handles<'e> {
    pub env: Env<'e>,
    /// By handle, less one.
    entries: Vec<Entry<'e>>,
    /// The handles for each identity hash, where one object must have one handle.
    identities: Option<FxHashMap<i32, SmallVec<[usize; 1]>>>,
    /// Of each handle outside the heap.
    pub origins: Vec<(usize, Origin)>,
    pins: Vec<PinRequest<'e>>,
    is_checked: bool,
}

/// What one handle of a view array stands for.
pub struct Page {
    pub address: usize,
    pub length: i32,
    pub is_read: bool,
    pub is_written: bool,
    /// Whether the kernel works out the handle, and does not have it as an input.
    pub is_row: bool,
    pub origin: Origin,
}

/// Where the program has the elements of a handle outside the heap. A device finds those of a file elsewhere.
#[derive(Clone)]
pub struct Origin {
    pub memory: Range<usize>,
    /// The bytes of the handle before that, which the kernel does not touch.
    pub padding: usize,
    pub is_file: bool,
}

impl<'e> Handles<'e> {
    pub fn new(env: Env<'e>, needs_identity: bool) -> Result<Self, Thrown<'e>> {
        // Pins of one array share its memory, so aliases need no care unless pins are copies.
        let is_checked = Pins::are_copies(env)?;
        let identities = (needs_identity || is_checked).then(FxHashMap::default);
        Ok(Handles { env, entries: Vec::new(), identities, origins: Vec::new(), pins: Vec::new(), is_checked })
    }

    /// Returns the handle of an input.
    pub fn add(&mut self, object: Object<'e>, usage: Option<ArrayUse>) -> u64 {
        let handle = self.find_or_claim(&object).unwrap_or_else(|| self.push(object));
        if let Some(usage) = usage {
            let entry = &mut self.entries[handle - 1];
            (entry.length, entry.is_input) = (entry.object.array_length(), true);
            entry.kind = entry.kind.or(usage.element.map(kind_of));
            assert!(entry.kind != Some(Kind::Reference), "an array whose references are touched is in a zone");
            self.use_directly(handle, usage, false);
        }
        handle as u64
    }

    /// Returns a handle whose data is the object's reference, for a kernel that uses it in place.
    pub fn add_root(&mut self, object: &Object<'e>) -> u64 {
        let handle = self.push(object.clone());
        (self.entries[handle - 1].is_root, self.entries[handle - 1].length) = (true, 1);
        handle as u64
    }

    pub fn use_directly(&mut self, handle: usize, usage: ArrayUse, is_scratch: bool) {
        let entry = &mut self.entries[handle - 1];
        entry.is_written |= usage.writes;
        entry.is_scratch = is_scratch;
    }

    /// By handle less one, the arrays whose elements the kernel touches.
    pub fn touched_arrays(&self) -> impl Iterator<Item = Option<&Object<'e>>> {
        self.entries.iter().map(|entry| entry.kind.map(|_| &entry.object))
    }

    /// `arrays` describes the handles that there are already, and then the walk's own.
    pub fn extend(&mut self, walk: &Walk<'e>, arrays: &[WalkedArray]) -> Result<(), Thrown<'e>> {
        self.entries.reserve(arrays.len());
        for (index, array) in arrays.iter().enumerate() {
            if index == self.entries.len() {
                self.push(walk.array(index)?);
                (self.entries[index].length, self.entries[index].kind) = (array.length, Some(array.kind));
            }
            let entry = &mut self.entries[index];
            (entry.is_read_as_row, entry.is_written_as_row) = (array.is_read_as_row, array.is_written_as_row);
            entry.is_written |= array.is_written_as_row;
        }
        Ok(())
    }

    /// Returns its handle. It must come after [`Self::extend`].
    pub fn add_page(&mut self, view: Object<'e>, kind: Kind, page: Page) -> u64 {
        self.entries.push(Entry {
            object: view,
            length: page.length,
            kind: Some(kind),
            is_written: page.is_written,
            is_read_as_row: page.is_row && page.is_read,
            is_written_as_row: page.is_row && page.is_written,
            address: Some(page.address),
            is_scratch: false,
            is_root: false,
            is_input: false,
        });
        self.origins.push((self.entries.len(), page.origin));
        self.entries.len() as u64
    }

    /// Call it once, after the last change to the arrays and before [`Self::with_buffers`].
    pub fn prepare_pins(&mut self) {
        self.pins.reserve(self.entries.len());
        self.pins.extend(self.entries.iter().filter_map(|entry| entry.pin(entry.is_written)));
    }

    pub fn object(&self, handle: usize) -> Object<'e> {
        self.entries[handle - 1].object.clone()
    }

    /// The Java array of a handle whose elements the kernel touches on the heap.
    pub fn array(&self, handle: usize) -> Option<&Object<'e>> {
        let entry = &self.entries[handle.checked_sub(1)?];
        entry.pinned_kind().map(|_| &entry.object)
    }

    pub fn is_input(&self, handle: usize) -> bool {
        handle.checked_sub(1).is_some_and(|index| self.entries[index].is_input)
    }

    pub fn is_written(&self, handle: usize) -> bool {
        handle.checked_sub(1).is_some_and(|index| self.entries[index].is_written)
    }

    pub fn is_plain_array(&self, handle: usize) -> bool {
        let entry = &self.entries[handle - 1];
        entry.address.is_none() && !entry.is_read_as_row && !entry.is_written_as_row
    }

    pub fn with_buffers<T>(&self, work: impl FnOnce(&[Buffer], Pause) -> T) -> Result<T, Thrown<'e>> {
        Pins::hold_renewably(self.env, &self.pins, |pins| {
            let mut addresses = pins.addresses().iter().copied();
            let buffers = self.buffers(|_, _| addresses.next().expect("each such array was pinned"));
            pins.with_pauses(|pause| work(&buffers, pause))
        })?
    }

    /// `address_of` is asked, in order, about each array with the size of its elements, and about each root.
    pub fn buffers(&self, mut address_of: impl FnMut(&Object<'e>, Option<usize>) -> usize) -> SmallVec<[Buffer; 8]> {
        let buffer = |entry: &Entry<'e>| Buffer {
            address: match entry.pinned_kind() {
                None if !entry.is_root => entry.address.unwrap_or(0),
                kind => address_of(&entry.object, kind.map(Kind::bytes)),
            },
            length: entry.length,
            element_bytes: entry.kind.map_or(0, Kind::bytes),
            is_written: entry.is_written,
        };
        let mut buffers: SmallVec<[Buffer; 8]> = smallvec![Buffer::default()];
        buffers.extend(self.entries.iter().map(buffer));
        buffers
    }

    pub fn with_elements(&self, handle: usize, is_written: bool, work: impl FnOnce(usize)) -> Result<(), Thrown<'e>> {
        let entry = &self.entries[handle - 1];
        let (request, fixed) = (entry.pin(is_written), entry.address.unwrap_or(0));
        Pins::hold(self.env, request.as_slice(), |addresses| work(addresses.first().copied().unwrap_or(fixed)))
    }

    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        let shape = |entry: &Entry| Shape {
            length: entry.length,
            element_bytes: entry.kind.map_or(0, Kind::bytes),
            is_read_as_row: entry.is_read_as_row,
            is_written_as_row: entry.is_written_as_row,
            is_scratch: entry.is_scratch,
        };
        [Shape::default()].into_iter().chain(self.entries.iter().map(shape))
    }

    /// The handle that an object has, if identity is kept. Otherwise the next one is set aside for it.
    fn find_or_claim(&mut self, object: &Object<'e>) -> Option<usize> {
        let handles = self.identities.as_mut()?.entry(object.identity_hash()).or_default();
        let known = handles.iter().copied().find(|&handle| self.entries[handle - 1].object.is(object));
        if known.is_none() {
            handles.push(self.entries.len() + 1);
        }
        known
    }

    fn push(&mut self, object: Object<'e>) -> usize {
        let object =
            if self.is_checked && self.entries.len() >= MAX_LOCAL_OBJECTS { object.into_global() } else { object };
        let (length, kind, is_written, is_read_as_row, is_written_as_row, is_scratch, address) = Default::default();
        self.entries.push(Entry {
            object,
            length,
            kind,
            is_written,
            is_read_as_row,
            is_written_as_row,
            is_scratch,
            is_root: false,
            is_input: false,
            address,
        });
        self.entries.len()
    }
}

impl<'e> Entry<'e> {
    /// The kind of its elements, if it needs pinning.
    fn pinned_kind(&self) -> Option<Kind> {
        self.kind.filter(|_| self.length > 0 && self.address.is_none())
    }

    fn pin(&self, is_written: bool) -> Option<PinRequest<'e>> {
        self.pinned_kind().map(|kind| PinRequest { array: self.object.clone(), kind, length: self.length, is_written })
    }
}
