//! How many single-precision cores a card has, which the driver does not say.

use super::Card;

impl Card {
    pub fn cores(&self) -> u32 {
        self.multiprocessors * cores_per_multiprocessor(self.capability)
    }
}

fn cores_per_multiprocessor(capability: (u32, u32)) -> u32 {
    match capability {
        (1, _) => 8,
        (2, 0) => 32,
        (2, _) => 48,
        (3, _) => 192,
        (6, 0) | (7, _) | (8, 0) => 64,
        // 5.x, the rest of 6.x and 8.x, and 9.0 to 12.1. It is also the best guess for a card yet to come.
        _ => 128,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_generation_has_its_count_and_an_unknown_one_has_some() {
        let expected: [(u32, &[(u32, u32)]); 6] = [
            (8, &[(1, 0), (1, 3)]),
            (32, &[(2, 0)]),
            (48, &[(2, 1)]),
            (192, &[(3, 0), (3, 5), (3, 7)]),
            (64, &[(6, 0), (7, 0), (7, 2), (7, 5), (8, 0)]),
            (128, &[(5, 0), (5, 2), (6, 1), (8, 6), (8, 7), (8, 9), (9, 0), (10, 0), (12, 0), (12, 1), (99, 9)]),
        ];
        for (cores, capabilities) in expected {
            for &capability in capabilities {
                assert_eq!(cores_per_multiprocessor(capability), cores, "{capability:?}");
            }
        }
    }
}
