//! When a kernel runs as a nest: from its first launch if the cost model promises much, and otherwise if the tuner finds
//! that it pays.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::analysis::Specialization;
use crate::pipeline::{self, Analyzed, Error, Generated, Hints, Nesting, Target};

/// What the model must promise, as a ratio to the vectoriser's code: for a nest to be the first variant, to get a
/// trial, and to spare the other variants theirs.
const FIRST_GAIN: f64 = 1.5;
const TRIAL_GAIN: f64 = 0.9;
const CLEAR_GAIN: f64 = 1.5;
/// In a shorter launch the inspector would cost too much.
const FEWEST_CYCLES: f64 = 4000.0;
/// After so many launches in a row have been declined, only one in so many is offered.
const MAX_MISSES: u32 = 4;
const RETRY_PERIOD: u32 = 64;

/// What is known of one kernel's nests.
#[derive(Default)]
pub struct Nests {
    /// The plan of the first variant, if that is a nest, and of the last that was compiled.
    plans: Mutex<[Vec<String>; 2]>,
    is_clear_winner: AtomicBool,
    misses: AtomicU32,
}

impl Nests {
    pub fn generate_first(
        &self,
        analyzed: &Analyzed,
        launch: Specialization,
        target: Target,
    ) -> Result<Option<Generated>, Error> {
        let plan = pipeline::plan_nest(analyzed, &Hints { launch, ..Hints::default() }, target);
        let Some(plan) = plan.filter(|it| it.usual_cycles >= FEWEST_CYCLES.max(FIRST_GAIN * it.cycles)) else {
            return Ok(None);
        };
        let generated = pipeline::generate_nest(&plan, target)?;
        generated.as_ref().inspect(|_| *self.plans.lock() = [plan.describe(), plan.describe()]);
        Ok(generated)
    }

    /// A challenger for the launches that are like the hints', unless it would be the variant that they have.
    pub fn generate_later(
        &self,
        analyzed: &Analyzed,
        hints: &Hints,
        nesting: Nesting,
        target: Target,
    ) -> Result<Option<Generated>, Error> {
        let Some(plan) = pipeline::plan_nest(analyzed, hints, target) else { return Ok(None) };
        let (gain, description) = (plan.usual_cycles / plan.cycles, plan.describe());
        log::debug!("a nest would gain {gain:.1} times, with {}", description.join("; "));
        self.is_clear_winner.store(
            gain >= CLEAR_GAIN && !plan.sizes.is_guessed && plan.has_lanes_throughout() && !plan.is_tiny(),
            Relaxed,
        );
        let is_new = nesting != Nesting::First || self.plans.lock()[0] != description;
        if hints.seed.is_none() && !(is_new && gain >= TRIAL_GAIN && plan.usual_cycles >= FEWEST_CYCLES) {
            return Ok(None);
        }
        let generated = pipeline::generate_nest(&plan, target)?;
        generated.as_ref().inspect(|_| self.plans.lock()[1] = description);
        Ok(generated)
    }

    /// One line for each tile of the latest plan.
    pub fn plan(&self) -> Vec<String> {
        self.plans.lock()[1].clone()
    }

    pub fn is_clear_winner(&self) -> bool {
        self.is_clear_winner.load(Relaxed)
    }

    /// Call it once for each launch.
    pub fn is_worth_offering(&self) -> bool {
        self.misses.load(Relaxed) < MAX_MISSES || self.misses.fetch_add(1, Relaxed).is_multiple_of(RETRY_PERIOD)
    }

    /// Notes whether a nest has finished a launch, or has declined it.
    pub fn note(&self, has_finished: bool) {
        match has_finished {
            true => self.misses.store(0, Relaxed),
            false => _ = self.misses.fetch_add(1, Relaxed),
        }
    }
}
