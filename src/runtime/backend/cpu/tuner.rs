//! Gives a kernel that keeps running variants made for its launches' values, and times them against each other.
//!
//! They are compiled in the background, one at a time in the process, so no launch waits for one.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::arguments::Arguments;
use super::profiles::{Candidate, LEAST_PRICE, Profile, Profiles};
use super::record::Record;
use super::{Loaded, Variants, target};
use crate::analysis::Specialization;
use crate::device::cpu::Compiled;
use crate::device::in_background;
use crate::ir::Deopt;
use crate::pipeline::{self, Error, Generated, Hints, Nesting, VariantKey, VectorFactor};
use crate::runtime::code::Code;
use crate::runtime::failure::guarded;
use crate::runtime::host::{cores, cpu};
use crate::runtime::report::statistics::Counter;
use crate::target::cpu::Remark;

/// The most variants that one kernel ever gets.
const SLOTS: usize = 48;
/// A variant is earned by running for this share of the kernel's longest compilation so far.
const PRICE_SHARE: u32 = 8;
/// Where nobody has asked for Sunda, all cores must run for half such a compilation. That doubles with each variant, up
/// to so many times, since the first ones gain the most.
const MOST_DOUBLINGS: usize = 4;
/// A kernel that an earlier process has tuned pays so many times as much, for any variant but the one that won there.
const RETUNING_FACTOR: u32 = 16;
/// A variant runs a whole launch, so that those it is compared with have the same items, unless that takes longer.
const LONGEST_TURN: Duration = Duration::from_millis(25);

static IS_COMPILING: AtomicBool = AtomicBool::new(false);

pub struct Tuned {
    loaded: Loaded,
    pub factor: VectorFactor,
    pub lanes: usize,
    pub remarks: Vec<Remark>,
    /// Its text and how long it took, until a launch has reported them.
    news: Mutex<Option<(String, Duration)>>,
}

impl Tuned {
    pub fn sites(&self) -> &[Deopt] {
        &self.loaded.sites
    }
}

/// `None` in a slot means that there is no such variant.
type Slots = [OnceLock<Option<Box<Tuned>>>; SLOTS];

#[derive(Default)]
pub struct Tuner {
    state: Mutex<State>,
    slots: OnceLock<Arc<Slots>>,
    longest_compile_nanos: AtomicU64,
    is_irregular: AtomicBool,
    is_unasked: AtomicBool,
    was_tuned_before: AtomicBool,
    /// Whether the last launch's profile may yet get a faster variant.
    is_unfinished: AtomicBool,
}

#[derive(Default)]
struct State {
    profiles: Profiles,
    slots_used: usize,
    record: Option<Record>,
    /// From [`Tuner::hurry`] to the end of that launch.
    is_hurried: bool,
}

/// The slices of one launch that one variant runs in a row.
#[derive(Clone, Copy)]
pub struct Turn {
    profile: u64,
    candidate: Candidate,
    items: u64,
    time: Duration,
}

/// A compilation that has all it needs, so that it can outlive its kernel. It gives `None` if there is no such variant.
type Order = Box<dyn FnOnce() -> Result<Option<Box<Tuned>>, Error> + Send>;

impl Tuner {
    /// For each general variant. `is_irregular` is as in [`pipeline::Generated`].
    pub fn note_general(&self, executable: &Compiled, time: Duration, is_irregular: bool) {
        self.is_irregular.fetch_or(is_irregular, Relaxed);
        self.note_compile(time);
        let record = Record::read(executable.key());
        let mut state = self.state.lock();
        if state.record.is_none() {
            self.was_tuned_before.store(record.winner.is_some(), Relaxed);
            (state.profiles.proven, state.record) = (record.winner.flatten(), Some(record));
        }
    }

    fn note_compile(&self, time: Duration) {
        self.longest_compile_nanos.fetch_max(time.as_nanos() as u64, Relaxed);
    }

    pub fn economize(&self) {
        if !self.is_unasked.load(Relaxed) {
            self.is_unasked.store(true, Relaxed);
        }
    }

    /// What the launches that have run for longest now use, unless that is the general variant.
    pub fn favourite(&self) -> Option<&Tuned> {
        let slot = self.state.lock().profiles.busiest()?.selector.leader()?;
        self.tuned(slot)
    }

    pub fn is_unfinished(&self) -> bool {
        self.is_unfinished.load(Relaxed)
    }

    /// Call it before a trial under `auto`, with nothing pinned. While the JVM leads, a turn is wasted on any variant
    /// that has lost to it already. So each new one runs at once, and otherwise the fastest so far does.
    pub fn hurry(&self, code: &Code) {
        let (mut state, mut newcomers) = (self.state.lock(), Vec::new());
        state.is_hurried = true;
        for profile in state.profiles.each() {
            let has_newcomer = profile.awaited.is_some_and(|slot| self.slots()[slot].get().is_some());
            if has_newcomer || !profile.has_untried_challenger() {
                profile.settle_by_totals();
                newcomers.extend(self.admit_newcomer(profile));
            }
        }
        drop(state);
        newcomers.into_iter().for_each(|tuned| report(code, tuned));
    }

    /// The tuned variant for the next slice, if any. `turn` is kept while the launch stays in its profile. Each
    /// section of a stream has other items, so those share one profile from the start.
    pub fn choose(
        &self,
        code: &Code,
        variant_key: VariantKey,
        arguments: &Arguments,
        is_section: bool,
        turn: &mut Option<Turn>,
    ) -> Option<&Loaded> {
        let (analyzed, mut state) = (&code.analyzed, self.state.lock());
        let price = self.price(state.slots_used);
        let profile = state.profiles.of(
            variant_key,
            (!is_section).then_some(price),
            |specialization| arguments.satisfy(analyzed, specialization),
            || arguments.specialization(analyzed),
        );
        let fresh = || Turn { profile: profile.id, candidate: profile.selector.next(), items: 0, time: Duration::ZERO };
        let Turn { candidate, .. } = *turn.insert(turn.filter(|turn| turn.profile == profile.id).unwrap_or_else(fresh));
        self.tuned(candidate?).map(|tuned| &tuned.loaded)
    }

    /// Call it after each slice that was not declined, with nothing pinned.
    pub fn record(&self, code: &Code, turn: &mut Option<Turn>, items: u64, time: Duration, is_last: bool) {
        let Some(Turn { profile, candidate, items: earlier, time: spent }) = turn.take() else { return };
        if candidate.and_then(|slot| self.tuned(slot)).is_some() {
            Counter::TunedItems.add(items);
        }
        let (items, spent) = (earlier + items, spent + time);
        let mut state = self.state.lock();
        let State { profiles, slots_used, record, is_hurried } = &mut *state;
        // A compilation would slow the rest of the trial.
        let (must_wait, is_hurried) =
            (*is_hurried && !is_last && spent < LONGEST_TURN, is_last && std::mem::take(is_hurried));
        let Some(found) = profiles.get(profile) else { return };
        found.add_time(candidate, items - earlier, time);
        let folds = code.analyzed.function.combiner.is_some();
        let mut has_verdict = false;
        if is_hurried && found.next_factor(folds).is_some() {
            // The newest variant keeps the turn.
        } else if is_last || spent >= LONGEST_TURN {
            let was_comparing = !found.selector.is_settled();
            found.selector.record(candidate, items, spent);
            has_verdict = was_comparing && found.selector.is_settled();
        } else {
            *turn = Some(Turn { profile, candidate, items, time: spent });
        }
        let newcomer = self.admit_newcomer(found);
        if found.next_factor(folds) != Some(VectorFactor::Nest) && self.is_led_by_clear_winner(code, found) {
            found.finish();
        }
        if *slots_used < SLOTS
            && !must_wait
            && let Some(factor) =
                found.earned(self.price(*slots_used), self.is_irregular.load(Relaxed), folds, is_hurried)
            && let Ok(order) = order(code, found.launch_for(factor), found.variant_key, factor, None)
            && self.start(order, *slots_used, &code.name)
        {
            found.wait_for(*slots_used);
            *slots_used += 1;
        }
        self.is_unfinished.store(*slots_used < SLOTS && found.is_unfinished(folds), Relaxed);
        let leader = found.selector.leader();
        let is_telling = has_verdict && profiles.busiest().is_some_and(|busiest| busiest.id == profile);
        let winner = leader.and_then(|slot| self.tuned(slot)).map(|tuned| tuned.factor);
        let write = record.as_mut().filter(|_| is_telling).and_then(|record| record.update(winner));
        // Other threads wait for the lock with their arrays pinned, and a report may wait for a file.
        drop(state);
        write.into_iter().for_each(|write| write());
        if let Some(tuned) = newcomer {
            report(code, tuned);
        }
    }

    /// For tests: makes a variant for exactly this specialisation the only one, with each vectorisation factor in turn,
    /// or as a nest with any legal plan.
    pub fn tune_at_once(
        &self,
        code: &Code,
        variant_key: VariantKey,
        specialization: Specialization,
    ) -> Result<(), Error> {
        let State { profiles, slots_used, .. } = &mut *self.state.lock();
        let is_done = |profile: &Profile| {
            profile.variant_key == variant_key
                && profile.specialization == specialization
                && profile.selector.leader().is_some()
        };
        if *slots_used == SLOTS || profiles.busiest().is_some_and(is_done) {
            return Ok(());
        }
        use VectorFactor::*;
        let (factors, seed) =
            ([Usual, Half, Unfetched, Scalar, Usual, Double], *slots_used + code.analyzed.function.values.len());
        let factor = factors[seed % factors.len()];
        let compile = |factor| {
            order(code, specialization.clone(), variant_key, factor, Some(seed as u64))
                .and_then(|it| code.generate(|_| it()))
        };
        let nest = if variant_key.nesting != Nesting::Never && seed % 5 != 0 { compile(Nest)? } else { None };
        let chosen = nest.map_or_else(|| compile(factor), |nest| Ok(Some(nest)))?;
        let Some(tuned) = chosen.map_or_else(|| compile(Usual), |tuned| Ok(Some(tuned)))? else {
            return Ok(());
        };
        report(code, &tuned);
        _ = self.slots()[*slots_used].set(Some(tuned));
        profiles.impose(specialization, variant_key, *slots_used);
        *slots_used += 1;
        Ok(())
    }

    /// Whether a nest leads, which no other variant could beat by the cost model.
    fn is_led_by_clear_winner(&self, code: &Code, profile: &Profile) -> bool {
        let is_nest = match profile.selector.leader() {
            None => profile.variant_key.nesting == Nesting::First,
            Some(slot) => self.tuned(slot).is_some_and(|tuned| tuned.factor == VectorFactor::Nest),
        };
        is_nest && profile.awaited.is_none() && code.slot::<Variants>().nests.is_clear_winner()
    }

    fn price(&self, slots_used: usize) -> Duration {
        let compile = Duration::from_nanos(self.longest_compile_nanos.load(Relaxed));
        let factor = if self.was_tuned_before.load(Relaxed) { RETUNING_FACTOR } else { 1 };
        let price = LEAST_PRICE.max(compile / PRICE_SHARE) * factor;
        let unasked = compile * (1 << slots_used.min(MOST_DOUBLINGS)) / (2 * cores() as u32);
        if self.is_unasked.load(Relaxed) { price.max(unasked) } else { price }
    }

    fn slots(&self) -> &Arc<Slots> {
        self.slots.get_or_init(|| Arc::new([const { OnceLock::new() }; SLOTS]))
    }

    fn tuned(&self, slot: usize) -> Option<&Tuned> {
        self.slots()[slot].get()?.as_deref()
    }

    fn admit_newcomer(&self, profile: &mut Profile) -> Option<&Tuned> {
        let slot =
            profile.awaited.take_if(|&mut slot| profile.selector.is_settled() && self.slots()[slot].get().is_some())?;
        self.tuned(slot).inspect(|_| profile.selector.challenge(Some(slot)))
    }

    /// Returns false if another compilation is under way. One that fails leaves the kernel as it was.
    fn start(&self, order: Order, slot: usize, name: &str) -> bool {
        if IS_COMPILING.swap(true, Relaxed) {
            return false;
        }
        let (slots, name) = (self.slots().clone(), name.to_owned());
        let compile = move || {
            let tuned = guarded(order).inspect_err(|cause| log::info!("{name} is not tuned, because {cause}"));
            _ = slots[slot].set(tuned.ok().flatten());
            IS_COMPILING.store(false, Relaxed);
        };
        in_background("sunda-tuner", compile).inspect_err(|_| IS_COMPILING.store(false, Relaxed)).is_ok()
    }
}

/// Whether a variant of any kernel is being compiled.
pub fn is_compiling() -> bool {
    IS_COMPILING.load(Relaxed)
}

/// `seed` is as in [`Hints`].
fn order(
    code: &Code,
    specialization: Specialization,
    key: VariantKey,
    factor: VectorFactor,
    seed: Option<u64>,
) -> Result<Order, Error> {
    let (analyzed, target, variants) = (code.analyzed.clone(), target(code)?, code.slot::<Variants>());
    let (nests, extents) = (variants.nests.clone(), variants.first_nest().and_then(|it| it.executable.extents()));
    Ok(Box::new(move || {
        let start = Instant::now();
        let generated = match factor {
            VectorFactor::Nest => nests.generate_later(
                &analyzed,
                &Hints { launch: specialization, extents, is_challenger: true, seed },
                key.nesting,
                target,
            )?,
            _ => pipeline::generate_tuned(&analyzed, &specialization, key, factor, target)?,
        };
        let Some(Generated { text, records, sites, remarks, .. }) = generated else { return Ok(None) };
        let lanes = records.lanes;
        let executable = cpu().and_then(|cpu| cpu.load(&text, records, super::options(target, false)));
        let loaded = Loaded::new(executable.map_err(|cause| Error::Device(cause.0))?, sites, None);
        Ok(Some(Box::new(Tuned { loaded, factor, lanes, remarks, news: Mutex::new(Some((text, start.elapsed()))) })))
    }))
}

/// Dumps, counts and logs a variant as the launching thread would have, had it compiled that itself.
fn report(code: &Code, tuned: &Tuned) {
    if let Some((text, time)) = tuned.news.lock().take() {
        let name = format!("tuned {:?}", tuned.factor);
        let Variants { general, tuner, .. } = code.slot();
        general.dump(code, &name, &text);
        tuner.note_compile(time);
        general.note_load(code, &name, time, None);
    }
}
