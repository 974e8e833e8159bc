//! The variants of a kernel for a GPU, and which of them a launch may run.

use std::borrow::Cow;
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::OwnsMemory;
use super::nests::Nests;
use crate::abi::Items;
use crate::device::Shape;
use crate::device::transfer::{Device, Loaded};
use crate::jvm::Env;
use crate::pipeline::{Error, GpuOptions, Preconditions, Proofs, Sizes};
use crate::runtime::backend::gpu::GpuVariant;
use crate::runtime::code::{Code, VariantCache};
use crate::runtime::marshal::Marshalled;
use crate::runtime::resident;
use crate::target::gpu::nest::{Choice, Schedule};

/// Variants that rest on proofs from the ranges of a launch's values. The first takes all that hold for the first
/// launch, and the next those that hold for another too. One more variant takes none.
const RANGED_VARIANTS: usize = 2;
/// Ranges take longer to find than a small launch takes to run. So they are found for so many launches that differ, and
/// after that only for those with this many items.
const REMEMBERED_LAUNCHES: usize = 32;
const ITEMS_WORTH_RANGES: usize = 1 << 20;

pub type Variant<D> = GpuVariant<Loaded<D>>;
/// A launch's own inputs, and any that its variant adds.
pub type Inputs<'m> = Cow<'m, [u64]>;

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Checked,
    /// With the position of its proofs.
    Unchecked(usize),
    Nest(Schedule),
}

pub struct Variants<G: OwnsMemory> {
    cache: VariantCache<Key, Variant<G::Device>>,
    preconditions: OnceLock<Result<Preconditions, Error>>,
    nests: Nests,
    /// Those of each unchecked variant.
    proofs: [OnceLock<Proofs>; RANGED_VARIANTS + 1],
    /// Which of those suits launches that have been seen.
    suited: Mutex<Vec<(Sizes, usize)>>,
}

impl<G: OwnsMemory> Default for Variants<G> {
    fn default() -> Self {
        let (preconditions, nests, proofs, suited) = Default::default();
        Variants { cache: VariantCache::new(G::LANGUAGE, G::LANGUAGE, "//"), preconditions, nests, proofs, suited }
    }
}

impl<G: OwnsMemory> Variants<G> {
    /// The best variant that is right for these items, and the inputs that it takes.
    pub(super) fn generate<'m>(
        &self,
        code: &Code,
        marshalled: &'m Marshalled,
        shapes: &[Shape],
        items: &Items,
    ) -> Result<(&Variant<G::Device>, Inputs<'m>), Error> {
        let inputs = &marshalled.inputs[..];
        let is_aliased = writes_what_is_only_read(code, marshalled);
        match if is_aliased { None } else { self.nests.choose(code, marshalled, shapes, items)? } {
            Some((nests, Choice { schedule, extents })) => {
                let generate = |_: &_| G::GENERATE_NEST(nests, schedule, inputs.len());
                let variant = self.cache.get_or_generate(code, Key::Nest(schedule), schedule.name(), generate)?;
                Ok((variant, [inputs, &extents].concat().into()))
            }
            None => Ok((self.for_items(code, marshalled, shapes, items)?, inputs.into())),
        }
    }

    /// Of those with a thread for each item, the one with the fewest checks.
    fn for_items(
        &self,
        code: &Code,
        marshalled: &Marshalled,
        shapes: &[Shape],
        items: &Items,
    ) -> Result<&Variant<G::Device>, Error> {
        let preconditions =
            self.preconditions.get_or_init(|| code.generate(Preconditions::of)).as_ref().map_err(Clone::clone)?;
        let (inputs, length) = (&marshalled.inputs, |handle: usize| shapes[handle].length);
        let entry = |column: u64, index: i32| marshalled.object(None, column).ok()??.int_at(index).ok();
        if preconditions.admits(inputs, length, items) && !writes_what_is_only_read(code, marshalled) {
            let number = match self.proofs[0].get() {
                Some(proofs) if proofs.is_empty() => 0,
                _ => self.choose(code, preconditions, preconditions.sizes(inputs, length, entry, items), items)?,
            };
            let proofs = self.proofs[number].get().expect("it has been chosen");
            let generate = |analyzed: &_| G::GENERATE_UNCHECKED(preconditions, analyzed, false, proofs);
            self.cache.get_or_generate(code, Key::Unchecked(number), "Unchecked", generate)
        } else {
            let options = GpuOptions { assumes_checks: false, shares_memory: false };
            self.cache.get_or_generate(code, Key::Checked, "Checked", |analyzed| G::GENERATE(analyzed, options))
        }
    }

    /// The number of the first unchecked variant all of whose proofs hold for this launch.
    fn choose(&self, code: &Code, preconditions: &Preconditions, sizes: Sizes, items: &Items) -> Result<usize, Error> {
        let mut suited = self.suited.lock();
        if let Some(&(_, number)) = suited.iter().find(|(seen, _)| *seen == sizes) {
            return Ok(number);
        }
        if suited.len() == REMEMBERED_LAUNCHES && items.len() < ITEMS_WORTH_RANGES {
            let has_none = |proofs: &OnceLock<Proofs>| proofs.get().is_some_and(Proofs::is_empty);
            self.proofs[RANGED_VARIANTS].get_or_init(Proofs::new);
            return Ok(self.proofs.iter().position(has_none).expect("the last has none"));
        }
        let proved = code.generate(|_| Ok(preconditions.prove(&sizes)))?;
        let mut before = &proved;
        for (number, proofs) in self.proofs.iter().enumerate() {
            before = proofs.get_or_init(|| if number < RANGED_VARIANTS { before & &proved } else { Proofs::new() });
            if before.is_subset(&proved) {
                suited.truncate(REMEMBERED_LAUNCHES - 1);
                suited.push((sizes, number));
                return Ok(number);
            }
        }
        unreachable!("the last variant suits every launch")
    }

    pub(super) fn load<'k>(
        &self,
        env: Env,
        code: &Code,
        variant: &'k Variant<G::Device>,
        device: &G::Device,
    ) -> Result<&'k Loaded<G::Device>, Error> {
        let attempt = || Loaded::new(device, &variant.kernel.text, &variant.kernel.interface);
        self.cache.get_or_load(code, variant, device.properties().ordinal, || match attempt() {
            Err(cause) if G::Device::is_full(&cause) && resident::make_room(env, device.id())? => attempt(),
            outcome => outcome,
        })
    }
}

/// Whether an array that is written under one name is only read under another.
fn writes_what_is_only_read(code: &Code, marshalled: &Marshalled) -> bool {
    let inputs = code.analyzed.uses.inputs.iter();
    let mut only_read = inputs.filter(|(_, usage)| usage.is_some_and(|usage| usage.reads && !usage.writes));
    only_read.any(|(&input, _)| marshalled.is_written(marshalled.inputs[input as usize] as usize))
}
