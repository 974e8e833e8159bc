//! Chooses among variants of a kernel by timing them, two at a time. They give the same results, so every trial is real
//! work.

use std::collections::VecDeque;
use std::time::Duration;

/// Shorter turns are added up into one trial.
const SHORTEST_TRIAL: Duration = Duration::from_micros(300);
/// The trials that each side gets in a comparison, and those that are enough if each has the same winner by this
/// factor.
const TRIALS: usize = 5;
const FEW_TRIALS: usize = 2;
const CLEAR_LEAD: f64 = 1.3;
/// Data changes, so a loser tries again after this many times the length of the last comparison.
const REST: u32 = 100;

pub struct Selector<E> {
    leader: E,
    comparison: Option<Comparison<E>>,
    /// Those that have waited longest are first.
    losers: VecDeque<E>,
    /// The running time left until one of them tries again.
    rest: Duration,
}

struct Comparison<E> {
    challenger: E,
    /// Seconds for each item in the trials so far: the challenger's, then the leader's.
    trials: [Vec<f64>; 2],
    /// The items and the time of the trial that is under way.
    current: (u64, Duration),
    spent: Duration,
}

impl<E: Copy + PartialEq> Selector<E> {
    pub fn led_by(leader: E) -> Self {
        Selector { leader, comparison: None, losers: VecDeque::new(), rest: Duration::ZERO }
    }

    pub fn leader(&self) -> E {
        self.leader
    }

    pub fn is_settled(&self) -> bool {
        self.comparison.is_none()
    }

    /// The selector must be settled.
    pub fn challenge(&mut self, challenger: E) {
        let (trials, current, spent) = Default::default();
        self.comparison = Some(Comparison { challenger, trials, current, spent });
    }

    pub fn challenger(&self) -> Option<E> {
        self.comparison.as_ref().map(|comparison| comparison.challenger)
    }

    /// Ends any comparison, and makes this one the leader.
    pub fn settle(&mut self, winner: E) {
        self.losers.extend(self.comparison.take().map(|comparison| comparison.challenger));
        self.losers.push_back(std::mem::replace(&mut self.leader, winner));
        self.losers.retain(|&loser| loser != winner);
    }

    /// Whose turn it is.
    pub fn next(&self) -> E {
        self.comparison
            .as_ref()
            .filter(|comparison| comparison.side() == 0)
            .map_or(self.leader, |comparison| comparison.challenger)
    }

    pub fn record(&mut self, runner: E, items: u64, time: Duration) {
        let is_due = runner == self.next();
        let Some(comparison) = &mut self.comparison else {
            self.rest = self.rest.saturating_sub(time);
            if let Some(loser) = self.rest.is_zero().then(|| self.losers.pop_front()).flatten() {
                self.challenge(loser);
            }
            return;
        };
        if let Some(has_won) = is_due.then(|| comparison.record(items, time)).flatten() {
            let loser = if has_won {
                std::mem::replace(&mut self.leader, comparison.challenger)
            } else {
                comparison.challenger
            };
            self.losers.push_back(loser);
            (self.rest, self.comparison) = (comparison.spent * REST, None);
        }
    }
}

impl<E> Comparison<E> {
    fn side(&self) -> usize {
        usize::from(self.trials[0].len() > self.trials[1].len())
    }

    /// Returns whether the challenger has won, once that is known. Neighbouring trials are compared, since they have
    /// the most alike items and the same disturbances.
    fn record(&mut self, items: u64, time: Duration) -> Option<bool> {
        self.spent += time;
        self.current = (self.current.0 + items, self.current.1 + time);
        if self.current.1 < SHORTEST_TRIAL {
            return None;
        }
        let (items, time) = std::mem::take(&mut self.current);
        self.trials[self.side()].push(time.as_secs_f64() / items as f64);
        let leads = || self.trials[0].iter().zip(&self.trials[1]).map(|(challenger, leader)| leader / challenger);
        let is_clear = leads().all(|lead| lead > CLEAR_LEAD) || leads().all(|lead| lead < 1.0 / CLEAR_LEAD);
        let count = self.trials[1].len();
        (count >= if is_clear { FEW_TRIALS } else { TRIALS })
            .then(|| 2 * leads().filter(|&lead| lead > 1.0).count() > count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of the turns that a candidate got.
    fn share_of(wanted: char, selector: &mut Selector<char>, turns: u32, micros: impl Fn(char, u32) -> u64) -> f64 {
        let mut count = 0;
        for turn in 0..turns {
            let runner = selector.next();
            count += u32::from(runner == wanted);
            selector.record(runner, 1000, Duration::from_micros(micros(runner, turn)));
        }
        f64::from(count) / f64::from(turns)
    }

    #[test]
    fn the_faster_variant_wins_despite_outliers_and_loses_when_the_data_changes() {
        let selector = &mut Selector::led_by('a');
        selector.challenge('b');
        let usual = |runner| if runner == 'b' { 1000 } else { 1200 };
        assert!(share_of('b', selector, 5000, |runner, turn| if turn % 7 == 0 { 9000 } else { usual(runner) }) > 0.95);
        assert!(share_of('b', selector, 40_000, |runner, _| if runner == 'b' { 3000 } else { 1000 }) < 0.1);
    }

    #[test]
    fn a_far_slower_challenger_gets_two_turns() {
        let selector = &mut Selector::led_by('a');
        selector.challenge('b');
        assert_eq!(share_of('b', selector, 100, |runner, _| if runner == 'b' { 9000 } else { 1000 }), 0.02);
    }

    #[test]
    fn the_best_of_several_leads_even_if_turns_are_very_short() {
        let selector = &mut Selector::led_by('a');
        for challenger in ['b', 'c', 'd'] {
            selector.challenge(challenger);
            share_of('c', selector, 1000, |runner, _| if runner == 'c' { 5 } else { 6 });
            assert!(selector.is_settled());
        }
        assert_eq!(selector.leader(), 'c');
    }
}
