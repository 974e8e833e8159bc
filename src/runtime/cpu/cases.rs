//! The kinds of launch that a kernel meets, and when each has earned another variant.
//!
//! A case starts with all that is known of one launch. If launches keep differing, so that cases are pushed out before
//! they can pay, all are merged into one that has only what they share.

use std::time::Duration;

use super::race::Race;
use crate::analysis::Specialization;
use crate::pipeline::{VariantKey, VectorFactor};

const MAX_CASES: usize = 4;
/// A case is offered these in turn. The first is left out unless lanes may lose to scalar code, and the last unless
/// the kernel folds.
const FACTORS: [VectorFactor; 5] =
    [VectorFactor::Scalar, VectorFactor::Usual, VectorFactor::Half, VectorFactor::Double, VectorFactor::Unfetched];

/// The slot of a tuned variant, or `None` for the general one.
pub type Entrant = Option<usize>;

pub struct Case {
    pub id: u64,
    pub specialization: Specialization,
    /// That of the general variant which takes its launches.
    pub variant_key: VariantKey,
    pub race: Race<Entrant>,
    /// The slot that is being compiled for it.
    pub awaited: Option<usize>,
    ran: Duration,
    /// What it had run when it was last offered a variant.
    paid: Duration,
    offered: usize,
}

#[derive(Default)]
pub struct Cases {
    all: Vec<Case>,
    last_id: u64,
    /// The running time of the cases that were pushed out.
    lost: Duration,
}

impl Case {
    pub fn add_time(&mut self, time: Duration) {
        self.ran += time;
    }

    /// The next variant, if the case has run for `price` since the last.
    pub fn earned(&mut self, price: Duration, is_irregular: bool, folds: bool) -> Option<VectorFactor> {
        self.offered = self.offered.max((!is_irregular).into());
        let is_free = self.awaited.is_none() && self.race.is_settled();
        FACTORS[..FACTORS.len() - usize::from(!folds)]
            .get(self.offered)
            .copied()
            .filter(|_| is_free && self.ran >= self.paid + price)
    }

    pub fn wait_for(&mut self, slot: usize) {
        (self.awaited, self.offered, self.paid) = (Some(slot), self.offered + 1, self.ran);
    }
}

impl Cases {
    pub fn get(&mut self, id: u64) -> Option<&mut Case> {
        self.all.iter_mut().find(|case| case.id == id)
    }

    /// The case that has run for longest.
    pub fn busiest(&self) -> Option<&Case> {
        self.all.iter().max_by_key(|case| case.ran)
    }

    /// The case of a launch that `holds` and `seen` describe. `price` is as for [`Case::earned`].
    pub fn of(
        &mut self,
        variant_key: VariantKey,
        price: Duration,
        holds: impl Fn(&Specialization) -> bool,
        seen: impl FnOnce() -> Specialization,
    ) -> &mut Case {
        if let Some(position) =
            self.all.iter().position(|case| case.variant_key == variant_key && holds(&case.specialization))
        {
            return &mut self.all[position];
        }
        let mut specialization = seen();
        if self.all.len() == MAX_CASES {
            let idlest = (0..MAX_CASES).min_by_key(|&position| self.all[position].ran).expect("there are some");
            self.lost += self.all.remove(idlest).ran;
            if self.lost >= price {
                self.all.drain(..).for_each(|case| specialization.keep_common(&case.specialization));
                self.lost = Duration::ZERO;
            }
        }
        self.add(specialization, variant_key, None)
    }

    /// Replaces all the cases by one that keeps to this variant.
    pub fn impose(&mut self, specialization: Specialization, variant_key: VariantKey, slot: usize) {
        self.all.clear();
        self.add(specialization, variant_key, Some(slot)).offered = FACTORS.len();
    }

    fn add(&mut self, specialization: Specialization, variant_key: VariantKey, leader: Entrant) -> &mut Case {
        self.last_id += 1;
        let (id, race) = (self.last_id, Race::led_by(leader));
        self.all.push(Case {
            id,
            specialization,
            variant_key,
            race,
            awaited: None,
            ran: Duration::ZERO,
            paid: Duration::ZERO,
            offered: 0,
        });
        self.all.last_mut().expect("it was just added")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::opt::TripCounts;
    use crate::pipeline::Variant;

    const PRICE: Duration = Duration::from_millis(10);

    /// Runs launches of so many microseconds each, with a size and a step. Returns the facts of each compilation.
    fn compiled(launches: impl Iterator<Item = (i64, i64)>, micros: u64) -> Vec<Vec<i64>> {
        let (mut cases, mut compiled) = (Cases::default(), Vec::new());
        for (size, step) in launches {
            let seen = Specialization { values: [(0, size), (1, step)].into(), ..Specialization::default() };
            let holds = |specialization: &Specialization| {
                specialization.values.iter().all(|(input, value)| seen.values[input] == *value)
            };
            let case =
                cases.of(VariantKey { variant: Variant::Rows, trip_counts: TripCounts::Short }, PRICE, holds, || {
                    seen.clone()
                });
            case.add_time(Duration::from_micros(micros));
            if case.earned(PRICE, false, false).is_some() {
                compiled.push(case.specialization.values.values().copied().collect());
                case.wait_for(0);
            }
        }
        compiled
    }

    #[test]
    fn a_short_lived_kernel_earns_nothing() {
        assert!(compiled([(5, 0); 9].into_iter(), 1000).is_empty());
    }

    #[test]
    fn a_few_sizes_in_turn_each_get_a_variant() {
        assert_eq!(compiled((0..300).map(|turn| (turn % 3, 0)), 1000), [[0, 0], [1, 0], [2, 0]]);
    }

    #[test]
    fn a_value_that_keeps_changing_is_left_open_and_the_others_are_kept() {
        assert_eq!(compiled((0..1000).map(|step| (7, step)), 1000), [[7]]);
        let when_long = compiled((0..1000).map(|step| (7, step)), 50_000);
        assert_eq!((when_long.len(), &when_long[MAX_CASES]), (MAX_CASES + 1, &vec![7]));
    }

    #[test]
    fn brief_launches_of_other_sizes_do_not_cost_the_usual_one_its_facts() {
        assert_eq!(compiled((0..9).chain([99; 500]).map(|size| (size, 0)), 100), [[99, 0]]);
    }
}
