//! The speculation log: what earlier translations of a body have found out.
//!
//! A translation assumes the best of code that it has not read yet. Where that proves wrong it logs the failure, and
//! the body is translated again. Every entry makes the code more general, or unrolls a loop once, so there is an end
//! to them.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::bytecode::{Caution, ClassId, FieldId, MethodId, ViewKey};
use crate::front::Translator;
use crate::front::escape::merges::Differences;
use crate::front::speculation::coverage::Coverage;

/// A place in the inlined code. Two places that happen to share one also share their entries, which does no harm.
pub type Site = u32;

/// It is valid only with the IDs of the program from which it was learnt.
#[derive(Clone, Default)]
pub struct SpeculationLog {
    /// Fields that an item may write, which therefore are not inputs.
    pub(crate) written: FxHashSet<FieldId>,
    /// The classes that objects are known to have where the code depends on them.
    pub(crate) classes: FxHashMap<Site, BTreeSet<ClassId>>,
    /// How each loop changes what the item holds.
    pub(crate) loops: FxHashMap<Site, Differences>,
    /// The loops that count through virtual arrays, each with whether it is still held to be short enough to unroll.
    pub(crate) unrolled: FxHashMap<Site, bool>,
    /// The classes and lengths of arrays that would have been virtual if all their indices were constants.
    pub(crate) allocated: FxHashSet<(ClassId, usize)>,
    /// The loops that a recursive call returns into.
    pub(crate) reentered: FxHashSet<Site>,
    pub(crate) recursive: FxHashSet<MethodId>,
    /// Those that are only taken for recursive, so as to be compiled once.
    pub(crate) shared: FxHashSet<MethodId>,
    /// Those that belong to the loop of whichever recursion calls them.
    pub(crate) joined: FxHashSet<MethodId>,
    /// How many times a small one is inlined into itself.
    pub(crate) peeled: FxHashMap<MethodId, usize>,
    /// The recursions in which some call is no tail call.
    pub(crate) returning: FxHashSet<Site>,
    /// The argument slots of recursive methods that differ from call to call.
    pub(crate) varying: FxHashSet<(MethodId, usize)>,
    /// Calls that items may not reach, and that do not fit in the kernel, with the limit that each passes.
    pub(crate) skipped: FxHashMap<Site, String>,
    pub coverage: Coverage,
    /// Whether it has proved impossible to leave out the locks of virtual objects.
    pub keeps_locks: bool,
    cautions: FxHashMap<ViewKey, Caution>,
    /// Whether one input or array of references has been reached in two ways, and written in one.
    pub has_aliases: bool,
    pub way: Way,
    /// How many kernels have been replaced because an item met a class that they did not know.
    pub class_deopts: u32,
}

/// How a kernel reaches the objects that existed before it. It only ever moves down this list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Way {
    /// No translation has met one yet.
    #[default]
    Undecided,
    /// On the Java heap. No launch has seen their classes beforehand, so the code guards them.
    InPlace {
        /// Items may see what other threads do during the launch, so only final fields are inputs.
        acquires: bool,
        /// Items store references in old objects, and each such store takes a unit of their budget.
        logs: bool,
    },
    /// In a copy, for this reason, which is worded to follow "because".
    Copied(String),
}

impl SpeculationLog {
    pub fn classes_at(&self, site: Site) -> impl Iterator<Item = ClassId> {
        self.classes.get(&site).into_iter().flatten().copied()
    }

    /// Whether an argument slot of a recursive method may differ from call to call.
    pub(crate) fn varies(&self, method: MethodId, slot: usize) -> bool {
        self.shared.contains(&method) || self.varying.contains(&(method, slot))
    }

    pub fn is_in_place(&self) -> bool {
        matches!(self.way, Way::InPlace { .. })
    }

    pub(crate) fn caution(&self, view: ViewKey) -> Caution {
        self.cautions.get(&view).copied().unwrap_or_default()
    }

    /// Adds to what is not assumed of a view. Returns whether that changed the log.
    pub fn heed(&mut self, view: ViewKey, caution: Caution) -> bool {
        let old = self.caution(view);
        self.cautions.insert(view, old.and(caution));
        old.and(caution) != old
    }

    /// Adds a class to those that a site covers. Returns whether that changed the log.
    pub fn add_class(&mut self, site: Site, class: ClassId) -> bool {
        self.classes.entry(site).or_default().insert(class)
    }
}

impl Translator<'_> {
    /// The current instruction, within its chain of calls. `detail` tells apart what shares an instruction.
    pub(crate) fn site(&self, detail: usize) -> Site {
        let mut hasher = FxHasher::default();
        self.activations.iter().for_each(|call| (call.id, call.pc).hash(&mut hasher));
        detail.hash(&mut hasher);
        hasher.finish() as Site
    }
}
