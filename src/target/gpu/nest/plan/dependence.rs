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
    /// What must be compared if threads take the iterations of the `dimensions`, and each runs the rest of `scope`.
    /// `None` if an index is not affine.
    pub fn all(nest: &Nest, scope: Axes, dimensions: &[Axes]) -> Option<Vec<Difference>> {
        let (accesses, whole) = (Vec::from_iter(nest.accesses_in(scope)), nest.within(Axis::OUTERMOST));
        let items = Vec::from_iter(nest.item_axes().iter().map(Axes::from));
        let mut found = Vec::new();
        for &other in &accesses {
            let around: Axes = nest.around(nest.sites[&other].axis).collect();
            let is_repeated = !nest.is_scratch(other) && dimensions.iter().any(|loops| !loops.meets(around));
            let is_rival = |&store: &Value| nest.is_store(store) && nest.place(store).data == nest.place(other).data;
            for store in nest.accesses().filter(is_rival) {
                // Items are in no order, so only the accesses of one are compared.
                if accesses.contains(&store) {
                    found.push(Difference::of(nest, [store, other], scope - nest.item_axes(), dimensions)?);
                }
                // Unless several threads make one load, which must give them all the same even if items race.
                if is_repeated {
                    found.push(Difference::of(nest, [store, other], whole, &items)?);
                }
            }
        }
        Some(found)
    }

    fn of(nest: &Nest, accesses: [Value; 2], scope: Axes, dimensions: &[Axes]) -> Option<Difference> {
        let [one, other] = accesses.map(|access| split(nest, access, scope, dimensions));
        let ((left, minuend), (right, subtrahend)) = one.zip(other)?;
        let parallel = dimensions.iter().filter_map(|loops| loops.iter().next()).collect();
        Some(Difference { sides: [left, right], offset: minuend.binary(Binary::Sub, subtrahend)?, parallel })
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
