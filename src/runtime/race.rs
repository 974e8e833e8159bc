//! Chooses between two variants of a kernel by timing them. They give the same results, so every trial is real work.

use std::time::Duration;

/// A kernel runs this long before it has earned a second compilation.
const FIRST_RACE: Duration = Duration::from_millis(10);
/// The slices that each variant gets in a race.
const TRIALS: usize = 5;
/// Data changes, so the race is run again after this many times its own length.
const REST: u32 = 100;

pub struct Race {
    pub leader_is_scalar: bool,
    /// The running time left until the next race.
    wait: Duration,
    /// Seconds for each item in this race so far: with lanes, then scalar.
    trials: [Vec<f64>; 2],
    spent: Duration,
}

impl Default for Race {
    fn default() -> Self {
        Race { leader_is_scalar: false, wait: FIRST_RACE, trials: Default::default(), spent: Duration::ZERO }
    }
}

impl Race {
    pub fn next_is_scalar(&self) -> bool {
        if self.wait.is_zero() { self.trials[1].len() <= self.trials[0].len() } else { self.leader_is_scalar }
    }

    pub fn record(&mut self, was_scalar: bool, items: u64, time: Duration) {
        if !self.wait.is_zero() {
            self.wait = self.wait.saturating_sub(time);
            return;
        }
        self.spent += time;
        self.trials[usize::from(was_scalar)].push(time.as_secs_f64() / items as f64);
        if self.trials.iter().all(|trials| trials.len() >= TRIALS) {
            let [lanes, scalar] = std::mem::take(&mut self.trials).map(|mut trials| {
                trials.sort_by(f64::total_cmp);
                trials[trials.len() / 2]
            });
            self.leader_is_scalar = scalar < lanes;
            self.wait = FIRST_RACE.max(std::mem::take(&mut self.spent) * REST);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of slices that were scalar.
    fn scalar_share(race: &mut Race, slices: u32, micros: impl Fn(bool, u32) -> u64) -> f64 {
        let mut scalar = 0;
        for slice in 0..slices {
            let is_scalar = race.next_is_scalar();
            scalar += u32::from(is_scalar);
            race.record(is_scalar, 1000, Duration::from_micros(micros(is_scalar, slice)));
        }
        f64::from(scalar) / f64::from(slices)
    }

    #[test]
    fn a_short_lived_kernel_never_needs_the_scalar_variant() {
        assert_eq!(scalar_share(&mut Race::default(), 9, |_, _| 1000), 0.0);
    }

    #[test]
    fn the_faster_variant_wins_despite_outliers_and_loses_when_the_data_changes() {
        let race = &mut Race::default();
        assert!(
            scalar_share(race, 5000, |scalar, slice| if slice % 7 == 0 {
                9000
            } else if scalar {
                1000
            } else {
                1300
            }) > 0.95
        );
        assert!(scalar_share(race, 20_000, |scalar, _| if scalar { 3000 } else { 1000 }) < 0.1);
    }
}
