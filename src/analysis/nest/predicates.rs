//! The conditions under which code runs, in disjunctive normal form, so that those of two arms merge where they join.

use crate::ir::Value;

/// A condition, and whether it holds.
pub type Literal = (Value, bool);

#[derive(Clone)]
pub struct Predicate {
    pub value: Value,
    /// What holds wherever the value does.
    pub literals: Vec<Literal>,
}

/// The ways in which code is reached, each as the branches that were taken.
#[derive(Clone, Default)]
pub struct Paths(pub Vec<Vec<Literal>>);

impl Paths {
    pub fn always() -> Paths {
        Paths(vec![Vec::new()])
    }

    pub fn and(&self, literal: Literal) -> Paths {
        Paths(self.0.iter().map(|path| [&path[..], &[literal]].concat()).collect())
    }

    /// Two paths that differ only in the side of one branch become one.
    pub fn add(&mut self, other: &Paths) {
        for mut path in other.0.iter().cloned() {
            while let Some((twin, at)) = self.0.iter().zip(0..).find_map(|(it, twin)| Some((twin, fork(it, &path)?))) {
                self.0.remove(twin);
                path.remove(at);
            }
            self.0.push(path);
        }
    }

    pub fn common(&self) -> Vec<Literal> {
        let first = self.0.first().into_iter().flatten();
        first.copied().filter(|literal| self.0.iter().all(|path| path.contains(literal))).collect()
    }

    /// For a place where these literals are known to hold.
    pub fn given(&self, literals: &[Literal]) -> Paths {
        Paths(self.0.iter().map(|path| path.iter().copied().filter(|it| !literals.contains(it)).collect()).collect())
    }
}

/// The one position at which two paths take opposite sides, if they are otherwise the same.
fn fork(one: &[Literal], other: &[Literal]) -> Option<usize> {
    let at = one.iter().zip(other).position(|(a, b)| a != b)?;
    (one[at].0 == other[at].0 && one[at + 1..] == other[at + 1..]).then_some(at)
}
