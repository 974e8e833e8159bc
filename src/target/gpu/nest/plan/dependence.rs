//! The subscripts that a launcher must compare before the iterations of an item's loops may be threads.

use crate::analysis::nest::{Axes, Axis, Nest};
use crate::ir::{Binary, Polynomial, Value};

/// Each counter with its coefficient. Loops that are one dimension go by the first of them.
pub type Affine = Vec<(Axis, Polynomial<Value>)>;

/// A store's index less that of another access through the same pointer.
pub struct Difference {
    pub sides: [Affine; 2],
    /// The part that stays the same within the loops.
    pub offset: Polynomial<Value>,
    /// The two must not meet unless these counters are equal.
    pub parallel: Axes,
}

impl Difference {
    /// Those of all that may conflict within `scope`, which holds the `dimensions`. `None` if an index is not affine.
    pub fn all(nest: &Nest, scope: Axes, dimensions: &[Axes]) -> Option<Vec<Difference>> {
        // Items are in no order, so only the accesses of one are compared.
        let (accesses, scope) = (Vec::from_iter(nest.accesses_in(scope)), scope - nest.item_axes());
        let parallel = dimensions.iter().filter_map(|loops| loops.iter().next()).collect();
        let mut found = Vec::new();
        for &store in accesses.iter().filter(|&&access| nest.is_store(access)) {
            for &other in accesses.iter().filter(|&&other| nest.place(other).data == nest.place(store).data) {
                let [one, two] = [store, other].map(|access| split(nest, access, scope, dimensions));
                let ((left, minuend), (right, subtrahend)) = one.zip(two)?;
                let offset = minuend.binary(Binary::Sub, subtrahend)?;
                found.push(Difference { sides: [left, right], offset, parallel });
            }
        }
        Some(found)
    }
}

/// The part of an index that varies within `scope`, and the rest.
fn split(nest: &Nest, access: Value, scope: Axes, dimensions: &[Axes]) -> Option<(Affine, Polynomial<Value>)> {
    let place = nest.place(access);
    (nest.is_known(place.index) && !nest.axes(place.data).meets(scope)).then_some(())?;
    let (mut affine, mut rest) = (Affine::new(), Vec::new());
    for (factors, coefficient) in nest.polynomial(place.index)?.monomials() {
        let (varying, fixed): (Vec<Value>, _) = factors.into_iter().partition(|&it| nest.axes(it).meets(scope));
        let counter = match varying[..] {
            [] => {
                rest.push((fixed, coefficient));
                continue;
            }
            [counter] => nest.axis_of(counter)?,
            _ => return None,
        };
        let dimension = dimensions.iter().find(|loops| loops.contains(counter));
        let axis = dimension.and_then(|loops| loops.iter().next()).unwrap_or(counter);
        let term = Polynomial::sum([(fixed, coefficient)])?;
        match affine.iter_mut().find(|(known, _)| *known == axis) {
            Some((_, sum)) => *sum = sum.clone().binary(Binary::Add, term)?,
            None => affine.push((axis, term)),
        }
    }
    Some((affine, Polynomial::sum(rest)?))
}
