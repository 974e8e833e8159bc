//! Makes one store of those that the arms of a branch make to one place, so that it needs no mask.

use super::extraction::Extractor;
use super::predicates::Paths;
use super::{Axis, Statement};
use crate::ir::{Args, Op, Scalar, Value};

impl Extractor<'_> {
    pub fn add_store(&mut self, op: Op, scalar: Scalar, mut args: Args, axis: Axis, mut paths: Paths) -> Value {
        if let Some((at, twin)) = self.twin(&args, axis, &paths) {
            self.nest.loops[axis].body.remove(at);
            self.nest.sites.shift_remove(&twin);
            let (earlier, stored) = (self.stores[&twin].clone(), self.nest.function.values[twin].args[3]);
            paths.add(&earlier);
            let came = self.predicate(&earlier.given(&paths.common())).value;
            args[3] = self.push(Op::Select, self.nest.function.ty(stored).scalar, &[came, stored, args[3]]);
        }
        let store = self.add_access(op, scalar, &args, axis, &paths);
        self.stores.insert(store, paths);
        store
    }

    /// An earlier store to the same place, and its position, if neither these paths nor any statement since can follow it.
    fn twin(&self, args: &Args, axis: Axis, paths: &Paths) -> Option<(usize, Value)> {
        let (nest, body) = (&self.nest, &self.nest.loops[axis].body);
        let (at, twin) = body.iter().enumerate().rev().find_map(|(at, &statement)| match statement {
            Statement::Access(it) if nest.is_store(it) && nest.function.values[it].args[..3] == args[..3] => {
                Some((at, it))
            }
            _ => None,
        })?;
        let own = &nest.sites[&twin].predicate.literals;
        let excludes = |literals: &[_]| own.iter().any(|&(condition, holds)| literals.contains(&(condition, !holds)));
        let is_elsewhere = |statement: &Statement| match *statement {
            Statement::Access(access) => excludes(&nest.sites[&access].predicate.literals),
            Statement::Loop(inner) => excludes(&nest.loops[inner].predicate.literals),
        };
        (excludes(&paths.common()) && body[at + 1..].iter().all(is_elsewhere)).then_some((at, twin))
    }
}
