//! Counts the threads that are using a driver, so that teardown frees nothing from under them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::Error;

/// How long teardown waits for launches to reach the end of a slice.
pub const TEARDOWN_TIMEOUT: Duration = Duration::from_secs(1);
/// How long, before that, it lets launches finish whose program never asked for a GPU.
pub const GRACE: Duration = Duration::from_millis(500);

pub struct Gate {
    /// What those who come too late are told.
    refusal: &'static str,
    /// Set only under the lock of `inside`.
    is_closed: AtomicBool,
    inside: Mutex<usize>,
    emptied: Condvar,
}

pub struct Pass<'g>(&'g Gate);

impl Gate {
    pub const fn new(refusal: &'static str) -> Gate {
        Gate { refusal, is_closed: AtomicBool::new(false), inside: Mutex::new(0), emptied: Condvar::new() }
    }

    pub fn check_open(&self) -> Result<(), Error> {
        if self.is_closed.load(Relaxed) {
            return Err(Error(self.refusal.into()));
        }
        Ok(())
    }

    pub fn enter(&self) -> Result<Pass<'_>, Error> {
        let mut inside = self.inside.lock();
        self.check_open()?;
        *inside += 1;
        Ok(Pass(self))
    }

    /// Lets no one else in, for good. Returns whether all who were inside have left in time.
    pub fn close(&self, timeout: Duration) -> bool {
        let mut inside = self.inside.lock();
        self.is_closed.store(true, Relaxed);
        self.emptied.wait_while_for(&mut inside, |inside| *inside > 0, timeout);
        *inside == 0
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        let mut inside = self.0.inside.lock();
        *inside -= 1;
        if *inside == 0 {
            self.0.emptied.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closing_waits_for_those_inside_and_keeps_others_out() {
        let gate = Gate::new("closed");
        let pass = gate.enter().unwrap();
        assert!(!gate.close(Duration::ZERO));
        assert!(gate.enter().is_err());
        std::thread::scope(|scope| {
            scope.spawn(move || drop(pass));
            assert!(gate.close(Duration::from_secs(600)));
        });
    }
}
