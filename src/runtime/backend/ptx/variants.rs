//! The variants of a kernel for a card, and which of them a launch may run.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::work::Work;
use crate::abi::Items;
use crate::abi::gpu::Interface;
use crate::bytecode::Kind;
use crate::device::Shape;
use crate::device::cuda::{self, Current};
use crate::device::transfer::Loaded;
use crate::ir::Deopt;
use crate::jvm::Env;
use crate::pipeline::{self, Error, GpuKernel, GpuOptions, Preconditions, Proofs, Sizes};
use crate::runtime::code::{Code, Language};
use crate::runtime::marshal::Marshalled;
use crate::runtime::resident;

/// Variants that rest on proofs from the ranges of a launch's values. The first takes all that hold for the first
/// launch, and the next those that hold for another too. One more variant takes none.
const RANGED_VARIANTS: usize = 2;
/// Ranges take longer to find than a small launch takes to run. So they are found for so many launches that differ, and
/// after that only for those with this many items.
const REMEMBERED_LAUNCHES: usize = 32;
const ITEMS_WORTH_RANGES: usize = 1 << 20;
/// The instructions of an item on a card with a watchdog. A wave of such items takes under a fifth of a second, even
/// if all are of doubles and a multiprocessor does only two of those in a cycle.
const MAX_WATCHED_WORK: u64 = 1 << 18;

pub struct Variant {
    name: &'static str,
    text: String,
    interface: Arc<Interface>,
    pub sites: Box<[Deopt]>,
    /// With each card's ordinal. A failure to load is not kept, since its cause may pass.
    loaded: Mutex<Vec<(usize, Arc<Loaded>)>>,
}

pub struct Variants {
    language: Language,
    checked: OnceLock<Result<Variant, Error>>,
    preconditions: OnceLock<Result<Preconditions, Error>>,
    unchecked: [Unchecked; RANGED_VARIANTS + 1],
    /// Which of those suits launches that have been seen.
    suited: Mutex<Vec<(Sizes, usize)>>,
    work: OnceLock<Result<Option<Work>, Error>>,
}

#[derive(Default)]
struct Unchecked {
    proofs: OnceLock<Proofs>,
    generated: OnceLock<Result<Variant, Error>>,
}

impl Variant {
    pub fn can_deoptimize(&self) -> bool {
        self.interface.can_deoptimize()
    }
}

impl Default for Variants {
    fn default() -> Variants {
        let (checked, preconditions, unchecked, suited, work) = Default::default();
        Variants { language: Language::new("ptx", "//"), checked, preconditions, unchecked, suited, work }
    }
}

impl Variants {
    /// Refuses a launch one of whose items might outlast a card's watchdog.
    pub fn check_items_are_short(&self, code: &Code, inputs: &[u64], shapes: &[Shape]) -> Result<(), Error> {
        let work = self.work.get_or_init(|| code.generate(|analyzed| Ok(Work::of(&analyzed.function))));
        match work.as_ref().map_err(Clone::clone)? {
            Some(work) if work.most(inputs, shapes) <= MAX_WATCHED_WORK => Ok(()),
            _ => Err(Error::TooLarge("an item's loops might outlast the watchdog of a card with a display".into())),
        }
    }

    /// The variant with the fewest checks that is right for these items.
    pub(super) fn generate(
        &self,
        code: &Code,
        marshalled: &Marshalled,
        shapes: &[Shape],
        items: &Items,
    ) -> Result<&Variant, Error> {
        let preconditions =
            self.preconditions.get_or_init(|| code.generate(Preconditions::of)).as_ref().map_err(Clone::clone)?;
        let (inputs, length) = (&marshalled.inputs, |handle: usize| shapes[handle].length);
        let entry = |column: u64, index: i32| {
            let column = marshalled.object(None, column).ok()??;
            Some(column.element(Kind::Int, index).ok()?.number().bits() as i32)
        };
        let generated = if preconditions.admits(inputs, length, items) && !writes_what_is_only_read(code, marshalled) {
            let number = match self.unchecked[0].proofs.get() {
                Some(proofs) if proofs.is_empty() => 0,
                _ => self.choose(code, preconditions, preconditions.sizes(inputs, length, entry, items), items)?,
            };
            let Unchecked { proofs, generated } = &self.unchecked[number];
            let proofs = proofs.get().expect("it has been chosen");
            generated.get_or_init(|| {
                self.keep(
                    code,
                    "Unchecked",
                    code.generate(|analyzed| preconditions.generate_ptx(analyzed, false, proofs)),
                )
            })
        } else {
            let options = GpuOptions { assumes_checks: false, shares_memory: false };
            self.checked.get_or_init(|| {
                self.keep(code, "Checked", code.generate(|analyzed| pipeline::generate_ptx(analyzed, options)))
            })
        };
        generated.as_ref().map_err(Clone::clone)
    }

    /// The number of the first unchecked variant all of whose proofs hold for this launch.
    fn choose(&self, code: &Code, preconditions: &Preconditions, sizes: Sizes, items: &Items) -> Result<usize, Error> {
        let mut suited = self.suited.lock();
        if let Some(&(_, number)) = suited.iter().find(|(seen, _)| *seen == sizes) {
            return Ok(number);
        }
        if suited.len() == REMEMBERED_LAUNCHES && items.len() < ITEMS_WORTH_RANGES {
            let has_none = |variant: &Unchecked| variant.proofs.get().is_some_and(Proofs::is_empty);
            self.unchecked[RANGED_VARIANTS].proofs.get_or_init(Proofs::new);
            return Ok(self.unchecked.iter().position(has_none).expect("the last has none"));
        }
        let proved = code.generate(|_| Ok(preconditions.prove(&sizes)))?;
        let mut before = &proved;
        for (number, Unchecked { proofs, .. }) in self.unchecked.iter().enumerate() {
            before = proofs.get_or_init(|| if number < RANGED_VARIANTS { before & &proved } else { Proofs::new() });
            if before.is_subset(&proved) {
                suited.truncate(REMEMBERED_LAUNCHES - 1);
                suited.push((sizes, number));
                return Ok(number);
            }
        }
        unreachable!("the last variant suits every launch")
    }

    fn keep(&self, code: &Code, name: &'static str, kernel: Result<GpuKernel, Error>) -> Result<Variant, Error> {
        let GpuKernel { text, interface, sites } = kernel?;
        code.dump(&self.language, name, &text);
        Ok(Variant { name, text, interface: interface.into(), sites: sites.into(), loaded: Mutex::default() })
    }

    pub(super) fn load(
        &self,
        env: Env,
        code: &Code,
        variant: &Variant,
        current: &Current,
    ) -> Result<Arc<Loaded>, Error> {
        let (mut loaded, card) = (variant.loaded.lock(), current.card.ordinal);
        if let Some((_, known)) = loaded.iter().find(|(ordinal, _)| *ordinal == card) {
            return Ok(known.clone());
        }
        let attempt = || Loaded::new(current, &variant.text, variant.interface.clone());
        let load = || match attempt() {
            Err(cause) if cuda::is_full(&cause) && resident::make_room(env, current.card)? => attempt(),
            outcome => outcome,
        };
        let new = Arc::new(code.load(&self.language, variant.name, load)?);
        loaded.push((card, new.clone()));
        Ok(new)
    }
}

/// Whether an array that is written under one name is only read under another.
fn writes_what_is_only_read(code: &Code, marshalled: &Marshalled) -> bool {
    let inputs = code.analyzed.uses.inputs.iter();
    let mut only_read = inputs.filter(|(_, usage)| usage.is_some_and(|usage| usage.reads && !usage.writes));
    only_read.any(|(&input, _)| marshalled.is_written(marshalled.inputs[input as usize] as usize))
}
