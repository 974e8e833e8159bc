//! The kinds of launch that a kernel meets, and when each has earned another variant.
//!
//! A profile starts with all that is known of one launch. If launches keep differing, so that profiles are pushed out
//! before they can pay, all are merged into one that has only what they share.

use std::collections::VecDeque;
use std::time::Duration;

use super::selector::Selector;
use crate::analysis::Specialization;
use crate::pipeline::{Nesting, VariantKey, VectorFactor};

const MAX_PROFILES: usize = 8;
/// No variant is earned by running for less than this.
pub const LEAST_PRICE: Duration = Duration::from_millis(5);
/// A profile is offered these in turn. The first is left out unless its launches may run as nests, the second unless
/// lanes may lose to scalar code, and the last unless the kernel folds.
pub const FACTORS: [VectorFactor; 6] = [
    VectorFactor::Nest,
    VectorFactor::Scalar,
    VectorFactor::Usual,
    VectorFactor::Half,
    VectorFactor::Double,
    VectorFactor::Unfetched,
];

/// The slot of a tuned variant, or `None` for the general one.
pub type Candidate = Option<usize>;

pub struct Profile {
    pub id: u64,
    pub specialization: Specialization,
    /// All that was known of its first launch.
    example: Specialization,
    /// That of the general variant which takes its launches.
    pub variant_key: VariantKey,
    pub selector: Selector<Candidate>,
    /// The slot that is being compiled for it.
    pub awaited: Option<usize>,
    ran: Duration,
    /// The items that each candidate has run, and their time.
    totals: Vec<(Candidate, u64, Duration)>,
    /// What it had run when it was last offered a variant.
    paid: Duration,
    to_offer: VecDeque<VectorFactor>,
    /// Whether the first of those has won in an earlier process, and so need not be earned.
    is_next_proven: bool,
}

#[derive(Default)]
pub struct Profiles {
    all: Vec<Profile>,
    last_id: u64,
    /// The running time of the profiles that were pushed out.
    lost: Duration,
    /// What has won in an earlier process. New profiles are offered it first.
    pub proven: Option<VectorFactor>,
}

impl Profile {
    pub fn add_time(&mut self, candidate: Candidate, items: u64, time: Duration) {
        self.ran += time;
        match self.totals.iter_mut().find(|total| total.0 == candidate) {
            Some(total) => (total.1, total.2) = (total.1 + items, total.2 + time),
            None => self.totals.push((candidate, items, time)),
        }
    }

    /// Whether its challenger has yet to run.
    pub fn has_untried_challenger(&self) -> bool {
        self.selector.challenger().is_some_and(|challenger| self.totals.iter().all(|total| total.0 != challenger))
    }

    /// Ends any comparison, and lets the candidate lead that has been fastest so far.
    pub fn settle_by_totals(&mut self) {
        let cost = |&(_, items, time): &(Candidate, u64, Duration)| time.as_secs_f64() / items.max(1) as f64;
        let fastest = self.totals.iter().min_by(|one, other| cost(one).total_cmp(&cost(other)));
        self.selector.settle(fastest.map_or(self.selector.leader(), |total| total.0));
    }

    /// The next variant, if the profile has run for `price` since the last. It need not wait for a comparison to end
    /// if it is hurried.
    pub fn earned(
        &mut self,
        price: Duration,
        is_irregular: bool,
        folds: bool,
        is_hurried: bool,
    ) -> Option<VectorFactor> {
        if !is_irregular && !self.is_next_proven && self.next_factor(folds) == Some(VectorFactor::Scalar) {
            self.to_offer.pop_front();
        }
        let price = if self.is_next_proven { LEAST_PRICE } else { price };
        let is_free = self.awaited.is_none() && (is_hurried || self.selector.is_settled());
        self.next_factor(folds).filter(|_| is_free && self.ran >= self.paid + price)
    }

    /// Whether it has a variant to come, or one that has not been judged.
    pub fn is_unfinished(&self, folds: bool) -> bool {
        self.next_factor(folds).is_some() || self.awaited.is_some() || !self.selector.is_settled()
    }

    pub fn next_factor(&self, folds: bool) -> Option<VectorFactor> {
        self.to_offer.front().copied().filter(|&factor| folds || factor != VectorFactor::Unfetched)
    }

    /// What a variant is compiled for. A nest assumes nothing, and only needs a typical launch.
    pub fn launch_for(&self, factor: VectorFactor) -> Specialization {
        if factor == VectorFactor::Nest { &self.example } else { &self.specialization }.clone()
    }

    /// Offers it no more variants.
    pub fn finish(&mut self) {
        self.to_offer.clear();
    }

    pub fn wait_for(&mut self, slot: usize) {
        self.to_offer.pop_front();
        (self.awaited, self.paid, self.is_next_proven) = (Some(slot), self.ran, false);
    }
}

impl Profiles {
    pub fn get(&mut self, id: u64) -> Option<&mut Profile> {
        self.all.iter_mut().find(|profile| profile.id == id)
    }

    pub fn each(&mut self) -> impl Iterator<Item = &mut Profile> {
        self.all.iter_mut()
    }

    /// The profile that has run for longest.
    pub fn busiest(&self) -> Option<&Profile> {
        self.all.iter().max_by_key(|profile| profile.ran)
    }

    /// The profile of a launch that `holds` and `seen` describe. `price` is as for [`Profile::earned`]. Without one,
    /// a launch that differs is merged with the others at once.
    pub fn of(
        &mut self,
        variant_key: VariantKey,
        price: Option<Duration>,
        holds: impl Fn(&Specialization) -> bool,
        seen: impl FnOnce() -> Specialization,
    ) -> &mut Profile {
        if let Some(position) =
            self.all.iter().position(|profile| profile.variant_key == variant_key && holds(&profile.specialization))
        {
            return &mut self.all[position];
        }
        let example = seen();
        let mut specialization = example.clone();
        if self.all.len() == MAX_PROFILES {
            let idlest = (0..MAX_PROFILES).min_by_key(|&position| self.all[position].ran).expect("there are some");
            self.lost += self.all.remove(idlest).ran;
        }
        if price.is_none_or(|price| self.lost >= price) {
            // Those for other general variants are not in its way.
            let is_merged = |profile: &mut Profile| price.is_some() || profile.variant_key == variant_key;
            self.all.extract_if(.., is_merged).for_each(|profile| specialization.keep_common(&profile.specialization));
            self.lost = Duration::ZERO;
        }
        let profile = self.add(specialization, variant_key, None);
        profile.example = example;
        profile
    }

    /// Replaces all the profiles by one that keeps to this variant.
    pub fn impose(&mut self, specialization: Specialization, variant_key: VariantKey, slot: usize) {
        self.all.clear();
        self.add(specialization, variant_key, Some(slot)).finish();
    }

    fn add(&mut self, specialization: Specialization, variant_key: VariantKey, leader: Candidate) -> &mut Profile {
        self.last_id += 1;
        let (id, selector) = (self.last_id, Selector::led_by(leader));
        let suits = |&factor: &VectorFactor| factor != VectorFactor::Nest || variant_key.nesting != Nesting::Never;
        let proven = self.proven.filter(suits);
        let others = FACTORS.into_iter().filter(|factor| suits(factor) && Some(*factor) != proven);
        self.all.push(Profile {
            id,
            example: specialization.clone(),
            specialization,
            variant_key,
            selector,
            awaited: None,
            ran: Duration::ZERO,
            totals: Vec::new(),
            paid: Duration::ZERO,
            to_offer: proven.into_iter().chain(others).collect(),
            is_next_proven: proven.is_some(),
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

    /// Runs launches of so many microseconds each, with a size and a step. Returns the values of each compilation.
    fn compiled(launches: impl Iterator<Item = (i64, i64)>, micros: u64) -> Vec<Vec<i64>> {
        compiled_at(Some(PRICE), launches, micros)
    }

    fn compiled_at(price: Option<Duration>, launches: impl Iterator<Item = (i64, i64)>, micros: u64) -> Vec<Vec<i64>> {
        let (mut profiles, mut compiled) = (Profiles::default(), Vec::new());
        for (size, step) in launches {
            let seen = Specialization { values: [(0, size), (1, step)].into(), ..Specialization::default() };
            let holds = |specialization: &Specialization| {
                specialization.values.iter().all(|(input, value)| seen.values[input] == *value)
            };
            let profile = profiles.of(
                VariantKey { variant: Variant::Rows, trip_counts: TripCounts::Short, nesting: Nesting::Never },
                price,
                holds,
                || seen.clone(),
            );
            profile.add_time(None, 1, Duration::from_micros(micros));
            if profile.earned(PRICE, false, false, false).is_some() {
                compiled.push(profile.specialization.values.values().copied().collect());
                profile.wait_for(0);
            }
        }
        compiled
    }

    #[test]
    fn what_has_won_before_is_offered_first_and_at_the_least_price() {
        let mut profiles = Profiles { proven: Some(VectorFactor::Half), ..Profiles::default() };
        let key = VariantKey { variant: Variant::Rows, trip_counts: TripCounts::Short, nesting: Nesting::Never };
        let profile = profiles.of(key, Some(PRICE), |_| true, Specialization::default);
        let mut offers = Vec::new();
        for step in 1..20 {
            profile.add_time(None, 1, LEAST_PRICE);
            if let Some(factor) = profile.earned(3 * LEAST_PRICE, false, false, false) {
                offers.push((step, factor));
                profile.wait_for(0);
                profile.awaited = None;
            }
        }
        assert_eq!(offers, [(1, VectorFactor::Half), (4, VectorFactor::Usual), (7, VectorFactor::Double)]);
    }

    #[test]
    fn a_comparison_that_is_cut_short_keeps_the_fastest_so_far() {
        let mut profiles = Profiles::default();
        let key = VariantKey { variant: Variant::Rows, trip_counts: TripCounts::Short, nesting: Nesting::Never };
        let profile = profiles.of(key, None, |_| true, Specialization::default);
        profile.add_time(None, 10, PRICE);
        for (slot, items) in [(0, 50), (1, 20)] {
            profile.selector.challenge(Some(slot));
            assert!(profile.has_untried_challenger());
            profile.add_time(Some(slot), items, PRICE);
            profile.settle_by_totals();
            assert_eq!((profile.selector.next(), profile.selector.is_settled()), (Some(0), true));
        }
    }

    #[test]
    fn sections_share_one_variant() {
        assert_eq!(compiled_at(None, (0..300).map(|turn| (7, turn % 3)), 1000), [[7]]);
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
        assert_eq!((when_long.len(), &when_long[MAX_PROFILES]), (MAX_PROFILES + 1, &vec![7]));
    }

    #[test]
    fn small_launches_of_other_sizes_do_not_cost_the_usual_one_its_specialization() {
        assert_eq!(compiled((0..9).chain([99; 500]).map(|size| (size, 0)), 100), [[99, 0]]);
    }
}
