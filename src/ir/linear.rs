//! Linear forms and polynomials in Java's wrapping arithmetic.
//!
//! Ints form a ring under `+`, `-` and `*`, and so do longs. A form that is made with the ring's laws alone therefore
//! has the very value that the code computes, whatever overflows on the way. It says nothing of order: `x + 1` may be
//! less than `x`.

use super::{Binary, Function, Op, Scalar, Value};

/// How many values are examined for one linear form. The rest stay whole, as terms.
const MAX_STEPS: u32 = 40;
/// Repeated multiplication would otherwise grow a polynomial without bound.
const MAX_MONOMIALS: usize = 9;
const MAX_DEGREE: usize = 4;

/// Terms times coefficients, plus a constant. It is an int unless it was made from a long.
#[derive(Clone, Debug)]
pub struct Linear<T = Value> {
    /// Each term once, in the order in which they were met, with a coefficient that is not zero.
    pub terms: Vec<(T, i64)>,
    pub constant: i64,
    is_long: bool,
}

/// A linear form whose terms are products of variables, each product in sorted order.
pub type Polynomial<T> = Linear<Vec<T>>;

impl<T> From<i32> for Linear<T> {
    fn from(constant: i32) -> Self {
        Linear { terms: Vec::new(), constant: constant.into(), is_long: false }
    }
}

impl<T> Default for Linear<T> {
    fn default() -> Self {
        0.into()
    }
}

impl<T: Eq> Eq for Linear<T> {}

impl<T: PartialEq> PartialEq for Linear<T> {
    fn eq(&self, other: &Self) -> bool {
        self.distance_from(other) == Some(0)
    }
}

impl<T: PartialEq> Linear<T> {
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self - other`, if that is a constant.
    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        let is_parallel = self.terms.len() == other.terms.len() && self.terms.iter().all(|it| other.terms.contains(it));
        is_parallel.then(|| wrap(self.constant.wrapping_sub(other.constant), self.is_long))
    }

    /// Takes a term out, and returns its coefficient.
    pub fn remove(&mut self, term: &T) -> Option<i64> {
        Some(self.terms.remove(self.terms.iter().position(|(each, _)| each == term)?).1)
    }

    /// Also cuts the coefficients down to the form's type, as every operation must when it ends.
    pub fn scaled(mut self, factor: i64) -> Self {
        self.constant = wrap(self.constant.wrapping_mul(factor), self.is_long);
        self.terms.iter_mut().for_each(|(_, each)| *each = wrap(each.wrapping_mul(factor), self.is_long));
        self.terms.retain(|&(_, coefficient)| coefficient != 0);
        self
    }

    /// `None` stands for the constant's term.
    fn add_term(&mut self, term: Option<T>, coefficient: i64) {
        let Some(term) = term else { return self.constant = self.constant.wrapping_add(coefficient) };
        match self.terms.iter_mut().find(|(known, _)| *known == term) {
            Some((_, known)) => *known = known.wrapping_add(coefficient),
            None => self.terms.push((term, coefficient)),
        }
    }
}

impl Linear {
    /// Takes an int or a long apart. It needs no block to be complete, so the front end can use it too.
    pub fn of(function: &Function, value: Value) -> Linear {
        Linear::down_to(function, value, &|_| false)
    }

    /// Takes it apart no further than the values for which `is_term` holds.
    pub fn down_to(function: &Function, value: Value, is_term: &dyn Fn(Value) -> bool) -> Linear {
        let mut form = Linear { is_long: function.ty(value).scalar == Scalar::I64, ..Linear::default() };
        form.add(function, value, 1, is_term, &mut { MAX_STEPS });
        form.scaled(1)
    }

    /// Adds a multiple of a value of its own type.
    pub fn plus(mut self, function: &Function, value: Value, factor: i64) -> Linear {
        self.add(function, value, factor, &|_| false, &mut { MAX_STEPS });
        self.scaled(1)
    }

    fn add(&mut self, function: &Function, value: Value, by: i64, is_term: &dyn Fn(Value) -> bool, steps: &mut u32) {
        *steps = steps.saturating_sub(1);
        if let Some(constant) = function.integer_of(value) {
            return self.add_term(None, constant.wrapping_mul(by));
        }
        if let ((Op::Binary(op), &[a, b]), 1.., false) = (function.parts(value), *steps, is_term(value)) {
            if let Binary::Add | Binary::Sub = op {
                self.add(function, a, by, is_term, steps);
                return self.add(function, b, if op == Binary::Add { by } else { by.wrapping_neg() }, is_term, steps);
            } else if let Some(factor) = as_factor(op, function.integer_of(b), self.is_long) {
                return self.add(function, a, by.wrapping_mul(factor), is_term, steps);
            }
        }
        self.add_term(Some(value), by);
    }
}

impl<T: Copy + Ord> Polynomial<T> {
    pub fn variable(variable: T) -> Self {
        Linear { terms: vec![(vec![variable], 1)], ..Linear::default() }
    }

    /// The sum of products of variables and a coefficient. `None` if it is too large to keep.
    pub fn sum(monomials: impl IntoIterator<Item = (Vec<T>, i64)>) -> Option<Self> {
        let mut sum = Self::default();
        for (mut variables, coefficient) in monomials {
            variables.sort_unstable();
            sum.add_term((!variables.is_empty()).then_some(variables), coefficient);
        }
        Some(sum.scaled(1))
            .filter(|sum| sum.terms.len() <= MAX_MONOMIALS && sum.terms.iter().all(|it| it.0.len() <= MAX_DEGREE))
    }

    /// The constant is among them, as a product of no variables.
    pub fn monomials(&self) -> impl Iterator<Item = (Vec<T>, i64)> {
        self.terms.iter().cloned().chain([(Vec::new(), self.constant)])
    }

    /// `self op other`, if that is a polynomial.
    pub fn binary(self, op: Binary, other: Self) -> Option<Self> {
        let times =
            |(left, a): (Vec<T>, i64)| other.monomials().map(move |(right, b)| ([&left[..], &right].concat(), a * b));
        match op {
            Binary::Add => Self::sum(self.monomials().chain(other.monomials())),
            Binary::Sub => self.binary(Binary::Add, other.scaled(-1)),
            Binary::Mul => Self::sum(self.monomials().flat_map(times)),
            _ => Some(self.scaled(as_factor(op, other.as_constant(), false)?)),
        }
    }

    pub fn evaluate(&self, value_of: impl Fn(T) -> i32) -> i32 {
        let product = |(variables, coefficient): &(Vec<T>, i64)| {
            variables.iter().map(|&variable| value_of(variable)).fold(*coefficient as i32, i32::wrapping_mul)
        };
        self.terms.iter().map(product).fold(self.constant as i32, i32::wrapping_add)
    }
}

/// What `x op constant` multiplies `x` by, if that is all that it does.
fn as_factor(op: Binary, constant: Option<i64>, is_long: bool) -> Option<i64> {
    match op {
        Binary::Mul => constant,
        Binary::Shl => Some(1 << (constant? & if is_long { 63 } else { 31 })),
        _ => None,
    }
}

fn wrap(number: i64, is_long: bool) -> i64 {
    if is_long { number } else { (number as i32).into() }
}
