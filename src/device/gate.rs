//! Keeps track of the threads that are using a driver, so that teardown frees nothing from under them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{RwLock, RwLockReadGuard};

use super::Error;

/// How long teardown waits for launches to reach the end of a slice.
pub const TEARDOWN_TIMEOUT: Duration = Duration::from_secs(1);
/// How long, before that, it lets launches finish whose program never asked for a GPU.
const GRACE: Duration = Duration::from_millis(500);

/// Those of one kind of GPU.
pub struct Gates {
    /// Passed by whatever calls the driver.
    pub driver: Gate,
    /// Passed for the whole of a launch that could as well use the CPU. Teardown lets it finish, if it is quick.
    pub unasked: Gate,
}

pub struct Gate {
    /// What those who come too late are told.
    refusal: &'static str,
    is_closed: AtomicBool,
    inside: RwLock<()>,
}

pub type Pass<'g> = RwLockReadGuard<'g, ()>;

impl Gates {
    pub const fn new(refusal: &'static str) -> Gates {
        Gates { driver: Gate::new(refusal), unasked: Gate::new("teardown has begun") }
    }

    /// Stops launches at their next slice, and makes all later ones fail. Returns whether they have stopped in time,
    /// so that the driver's context may be freed.
    pub fn close(&self, driver: &str) -> bool {
        self.unasked.close(GRACE);
        let is_empty = self.driver.close(TEARDOWN_TIMEOUT);
        if !is_empty {
            warn_of_running_launch(driver);
        }
        is_empty
    }
}

pub fn warn_of_running_launch(driver: &str) {
    log::warn!("a launch is still running after {TEARDOWN_TIMEOUT:?}, so the {driver} context is left as it is");
}

impl Gate {
    const fn new(refusal: &'static str) -> Gate {
        Gate { refusal, is_closed: AtomicBool::new(false), inside: RwLock::new(()) }
    }

    /// Fails once teardown has begun.
    pub fn check_open(&self) -> Result<(), Error> {
        if self.is_closed.load(Relaxed) { Err(Error(self.refusal.into())) } else { Ok(()) }
    }

    /// A thread may hold several passes.
    pub fn enter(&self) -> Result<Pass<'_>, Error> {
        let pass = self.inside.try_read_recursive().filter(|_| !self.is_closed.load(Relaxed));
        pass.ok_or_else(|| Error(self.refusal.into()))
    }

    /// Lets no one else in, for good. Returns whether all who were inside have left in time.
    fn close(&self, timeout: Duration) -> bool {
        self.is_closed.store(true, Relaxed);
        self.inside.try_write_for(timeout).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closing_waits_for_those_inside_and_keeps_others_out() {
        let gate = Gate::new("closed");
        let passes = [gate.enter().unwrap(), gate.enter().unwrap()];
        assert!(!gate.close(Duration::ZERO));
        assert!(gate.enter().is_err());
        std::thread::scope(|scope| {
            let closer = scope.spawn(|| gate.close(Duration::from_secs(600)));
            drop(passes);
            assert!(closer.join().unwrap());
        });
    }
}
