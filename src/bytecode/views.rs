//! How a kernel sees memory outside the Java heap.
//!
//! A *view* is a direct buffer or a native `MemorySegment` that is an input. A *view array* shows a view's bytes as
//! elements of one kind, and its handle is an input too. So every later stage takes for granted of it what holds for
//! Java's arrays. A launch checks that, and where it does not hold, gives the next translation a [`Caution`].

use super::Kind;

/// A page has two to this power of elements.
pub const PAGE_BITS: u32 = 30;

/// What a view array's handle stands for. Each form can do all that the earlier ones can, but costs more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// The view's own elements, as far as an int can index them. A view that may not be used has none.
    #[default]
    Own,
    /// A range of memory that covers the view, and all views that must see each other's stores.
    Shared,
    /// The same in pages, for more elements than an int can index. The handle is the first page's, as an int, and the
    /// others follow.
    Paged,
}

/// What a translation must not take for granted of one view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caution {
    /// Its view arrays hold integers of at most so many bytes, out of which wider values are put together.
    pub grain: Option<usize>,
    pub form: Form,
    /// It may have more bytes than an int can count.
    pub is_large: bool,
}

impl Caution {
    pub fn with_grain(bytes: usize) -> Caution {
        Caution { grain: Some(bytes), ..Caution::default() }
    }

    pub fn with_form(form: Form) -> Caution {
        Caution { form, ..Caution::default() }
    }

    pub fn and(self, other: Caution) -> Caution {
        Caution {
            grain: self.grain.into_iter().chain(other.grain).min(),
            form: self.form.max(other.form),
            is_large: self.is_large || other.is_large,
        }
    }
}

/// Names a view by the way that leads to it, and so is the same in every translation of a body.
pub type ViewKey = u64;

/// A view as a kernel sees it. Its numbers are those of inputs.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub key: ViewKey,
    pub object: u32,
    pub address: u32,
    /// A buffer's limit, or a segment's size.
    pub extent: u32,
    /// The bytes that `extent` counts as one.
    pub scale: usize,
}

/// A view as an array of one kind. Its numbers are those of inputs.
#[derive(Clone, Debug)]
pub struct ViewArray {
    pub view: View,
    pub kind: Kind,
    pub form: Form,
    pub is_read: bool,
    pub is_written: bool,
    /// The launch sets this input, and the next two.
    pub handle: u32,
    /// Unless it has its own handle: the view's first element, and how many it has. They are longs if there are pages.
    pub bounds: Option<[u32; 2]>,
    /// Whether the code reckons offsets in ints.
    pub must_be_small: bool,
    /// Whether an index may be past the ints.
    pub has_long_indices: bool,
    /// Inputs, and what each must be a multiple of for the offsets to fall on whole elements.
    pub multiples: Vec<(u32, u64)>,
}
