//! Splits a grid into blocks with no thread to spare, for a kernel that is not told the extents.

use crate::device::transfer::Grid;
/// What a card and a kernel allow.
#[derive(Clone, Copy)]
pub struct Limits {
    pub threads: u32,
    pub block: [u32; 3],
    pub grid: [u32; 3],
}

/// One block if all fits, and otherwise blocks that are as long in X as they can be. `None` if there is no way.
pub fn tile(extents: [u32; 3], limits: Limits) -> Option<Grid> {
    let sizes = |axis: usize| {
        let divides =
            move |size: &u32| extents[axis].is_multiple_of(*size) && extents[axis] / size <= limits.grid[axis];
        (1..=limits.block[axis].min(extents[axis])).filter(divides)
    };
    let mut threads = [sizes(0).next()?, sizes(1).next()?, sizes(2).next()?];
    for axis in 0..3 {
        let others = threads.iter().product::<u32>() / threads[axis];
        threads[axis] = sizes(axis).take_while(|size| size * others <= limits.threads).last()?;
    }
    Some(Grid { blocks: [0, 1, 2].map(|axis| extents[axis] / threads[axis]), threads })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_divide_the_extents_within_every_limit() {
        let limits = Limits { threads: 1024, block: [1024, 1024, 64], grid: [i32::MAX as u32, 65535, 65535] };
        let threads = |extents| tile(extents, limits).map(|grid| grid.threads);
        assert_eq!(threads([8, 16, 8]), Some([8, 16, 8]));
        assert_eq!(threads([3000, 7, 1]), Some([1000, 1, 1]));
        assert_eq!(threads([1031, 6, 128]), Some([1, 6, 64]));
        assert_eq!(threads([1024, 100_000, 1]), Some([512, 2, 1]));
        assert_eq!(threads([1, 65537, 1]), None);
    }
}
