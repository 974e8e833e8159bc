//! NVIDIA cards, through the driver alone: raw symbols, then checked calls, then types that own and free.

#[macro_use]
mod driver;
mod card;
mod cores;
mod declaration;
mod foreign;
mod mapped;
mod memory;
mod module;
mod pages;
mod pool;
mod stream;
mod sys;
mod tiling;

use std::sync::OnceLock;
use std::time::Instant;

pub use card::{Card, Current};
pub use foreign::{Foreign, Pointer};
pub use mapped::Mapped;
pub use memory::Mapping;
pub use module::Module;
pub use stream::Stream;
pub use sys::Address;

use super::Error;
use super::gate::{Gates, TEARDOWN_TIMEOUT, warn_of_running_launch};
use sys::Driver;

static CARDS: OnceLock<Result<Vec<Card>, Error>> = OnceLock::new();
pub static GATES: Gates = Gates::new("the CUDA context has been destroyed, by destroyContext or the JVM's shutdown");

/// Readies a card for launches, or says why it cannot be used.
pub fn open(library: Option<&str>, ordinal: usize) -> Result<&'static Card, Error> {
    cards(library)?;
    Ok(card(ordinal)?.enter()?.card)
}

/// Lists the cards, at least one, and makes no context. The first call loads the driver, from `library` if that is
/// given, and its outcome stands.
pub fn cards(library: Option<&str>) -> Result<&'static [Card], Error> {
    let _pass = GATES.driver.enter()?;
    CARDS.get_or_init(|| list_cards(Box::leak(Box::new(Driver::load(library)?)))).as_deref().map_err(Clone::clone)
}

pub fn card(ordinal: usize) -> Result<&'static Card, Error> {
    let cards = CARDS.get().ok_or_else(|| Error("the CUDA driver is not initialised".into()))?;
    let cards = cards.as_ref().map_err(Clone::clone)?;
    cards.get(ordinal).ok_or_else(|| {
        let listed: Vec<String> = cards.iter().map(Card::to_string).collect();
        Error(format!("there is no card {ordinal}, only {}", listed.join(" and ")))
    })
}

fn list_cards(driver: &'static Driver) -> Result<Vec<Card>, Error> {
    let mut count = 0;
    // SAFETY: the pointer is to a local.
    unsafe { call!(driver, cuDeviceGetCount(&raw mut count)) }?;
    if count <= 0 {
        return Err(Error("the driver finds no NVIDIA card".into()));
    }
    let cards = (0..count as usize).map(|ordinal| Card::describe(driver, ordinal)).collect::<Result<Vec<_>, _>>()?;
    cards.iter().for_each(|card| log::info!("found {card}"));
    Ok(cards)
}

/// Whether the work that is in flight on all cards has ended in time.
pub fn wait_until(deadline: Instant) -> bool {
    CARDS.get().into_iter().flatten().flatten().all(|card| card.wait_until(deadline))
}

/// If launches stop in time, this frees what Sunda made and releases the contexts; otherwise it frees nothing.
pub fn shut_down() {
    if !GATES.close("CUDA") {
        return;
    }
    if wait_until(Instant::now() + TEARDOWN_TIMEOUT) {
        CARDS.get().into_iter().flatten().flatten().for_each(Card::tear_down);
    } else {
        warn_of_running_launch("CUDA");
    }
}
