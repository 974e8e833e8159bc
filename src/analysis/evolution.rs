//! Scalar evolution: how an int changes from one iteration of a loop to the next, or from one item or lane to the next.
//!
//! An *add-recurrence* `{start, +, step}` is `start + n * step` at the `n`th of them; see Bachmann, Wang and Zima,
//! "Chains of Recurrences" (1994). Everything here wraps as Java does, and so is exact without conditions. A client
//! that needs order, as the removal of a bounds check does, must also rule out a wrap: `induction` and
//! `opt::loops::expand` have those tests.
//!
//! | To learn | Use |
//! |---|---|
//! | whether two indices differ by a constant | [`Linear::distance_from`] |
//! | a loop's induction variables, and how far they go | [`Evolution`] |
//! | the step of an index in each loop of a nest, as a formula | [`polynomials`], then [`AddRec::along`] |
//! | its start and step in one loop, as code before that loop | `opt::loops::expand` |
//! | its step from lane to lane | [`constant_step`] |

use cranelift_entity::SecondaryMap;

use super::{Loop, Loops};
use crate::ir::{Binary, Block, Flow, Function, Linear, Op, Polynomial, Scalar, Value, evaluate};

/// Answers questions about the loops of a function in loop-simplify form. It does not hold the function, so a pass may
/// change one loop and then ask about another.
pub struct Evolution<'a> {
    pub flow: &'a Flow,
    pub loops: &'a Loops,
    /// The block that defines each value. Constants have none, and nor have values that were made later.
    pub homes: SecondaryMap<Value, Option<Block>>,
}

impl<'a> Evolution<'a> {
    pub fn of(function: &Function, flow: &'a Flow, loops: &'a Loops) -> Self {
        Evolution { flow, loops, homes: flow.homes(function) }
    }

    /// Whether a value is defined outside a loop.
    pub fn is_invariant(&self, inner: Loop, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.loops.contains(inner, home))
    }

    /// Whether a value is a constant or belongs to the entry block, and so is the same for every item.
    pub fn is_fixed(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| home == Function::ENTRY)
    }

    pub fn is_invariant_form(&self, inner: Loop, form: &Linear) -> bool {
        form.terms.iter().all(|&(term, _)| self.is_invariant(inner, term))
    }
}

/// `{start, +, step}`.
#[derive(Clone, Copy)]
pub struct AddRec<T> {
    pub start: T,
    pub step: T,
}

impl<T: Copy + Ord> AddRec<Polynomial<T>> {
    /// How a polynomial changes as one variable counts up from zero, if it is affine in that variable.
    pub fn along(whole: &Polynomial<T>, variable: T) -> Option<Self> {
        let (mut start, mut step) = (Vec::new(), Vec::new());
        for (variables, coefficient) in whole.monomials() {
            let others = Vec::from_iter(variables.iter().copied().filter(|&each| each != variable));
            match variables.len() - others.len() {
                0 => start.push((others, coefficient)),
                1 => step.push((others, coefficient)),
                _ => return None,
            }
        }
        Some(AddRec { start: Polynomial::sum(start)?, step: Polynomial::sum(step)? })
    }
}

/// Returns a function that gives an int as a polynomial, if it is made of nothing but constants and variables.
/// `variable` says which values are variables: the item, inputs, induction variables or whatever else the caller can
/// reason about.
pub fn polynomials<'a, T: Copy + Ord + 'a>(
    function: &'a Function,
    flow: &Flow,
    variable: impl Fn(Value) -> Option<T> + 'a,
) -> impl Fn(Value) -> Option<Polynomial<T>> + 'a {
    let get = move |computed: &SecondaryMap<Value, Option<Polynomial<T>>>, value: Value| match function.parts(value) {
        _ if function.ty(value).scalar != Scalar::I32 => None,
        (Op::Const(bits), _) => Some((bits as i32).into()),
        _ => computed[value].clone().or_else(|| variable(value).map(Polynomial::variable)),
    };
    let mut computed = SecondaryMap::new();
    for inst in flow.insts(function) {
        if let (Op::Binary(op), &[a, b]) = function.parts(inst) {
            computed[inst] = get(&computed, a).zip(get(&computed, b)).and_then(|(a, b)| a.binary(op, b));
        }
    }
    move |value| get(&computed, value)
}

/// If `a op b` is an add-recurrence, its step is `op` applied to the two things that are returned. `steps` are those of
/// `a` and `b`, and `invariants` are `a` and `b` themselves, where they do not change.
pub fn step_operands<T>(op: Binary, steps: [T; 2], invariants: [Option<T>; 2]) -> Option<[T; 2]> {
    match (op, steps, invariants) {
        (Binary::Add | Binary::Sub, steps, _) => Some(steps),
        (Binary::Mul | Binary::Shl, [step, _], [_, Some(by)]) | (Binary::Mul, [_, step], [Some(by), _]) => {
            Some([step, by])
        }
        _ => None,
    }
}

/// The step of `a op b`, if it is a constant that fits an int. `constant` is the value of `b`, where that is known.
pub fn constant_step(op: Binary, scalar: Scalar, steps: [i32; 2], constant: Option<i64>) -> Option<i32> {
    if steps == [0, 0] {
        return Some(0);
    }
    let operands = step_operands(op, steps.map(i64::from), [None, constant])?;
    let step = evaluate(Op::Binary(op), scalar, scalar, &operands.map(|operand| operand as u64))?;
    if scalar == Scalar::I32 { Some(step as i32) } else { (step as i64).try_into().ok() }
}
