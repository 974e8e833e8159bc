//! Holds scalar evolution, and the tests that are built from it, to concrete evaluation with values that wrap.

use fastrand::Rng;

use super::*;
use crate::analysis::{Loops, constant_step, polynomials};
use crate::ir::{Block, Flow, Function, Linear, Polynomial, evaluate};

const CASES: usize = 20_000;
/// Loops are run for so many iterations at most.
const PATIENCE: usize = 50;
/// The inputs of the loop in [`counted_loop`]. Two more are free for indices.
const START: usize = 0;
const LIMIT: usize = 1;
const BOUND: usize = 2;

/// An int that is often at the edge of overflowing.
fn edgy(random: &mut Rng) -> i64 {
    let near = [0, 0, 0, 0, i32::MAX, 1 << 30, 1 << 16, random.i32(..)][random.usize(..8)];
    near.wrapping_add(random.i32(-4..6)).into()
}

/// Java's result, where `given` has the inputs and the parameters.
fn run(function: &Function, value: Value, given: &[(Value, i64)]) -> i64 {
    let scalar = function.ty(value).scalar;
    let bits = match (given.iter().find(|it| it.0 == value), function.parts(value)) {
        (Some(&(_, number)), _) => number as u64,
        (_, (Op::Const(bits), _)) => bits,
        (_, (Op::Select, &[choice, a, b])) => {
            run(function, [b, a][run(function, choice, given) as usize], given) as u64
        }
        (_, (op, args)) => {
            let from = function.ty(args[0]).scalar;
            let padded = |&arg: &Value| run(function, arg, given) as u64 & u64::MAX >> (64 - from.bits());
            evaluate(op, from, scalar, &Vec::from_iter(args.iter().map(padded))).unwrap()
        }
    };
    if scalar == Scalar::I32 { (bits as i32).into() } else { bits as i64 }
}

fn inputs(builder: &mut Builder, scalar: Scalar, count: u32) -> Vec<Value> {
    (0..count).map(|input| builder.push(Op::Input(input), scalar, &[])).collect()
}

/// Mostly affine in the first leaf. Nothing is folded, so shift counts may need masking.
fn expression(builder: &mut Builder, random: &mut Rng, leaves: &[Value], size: usize) -> Value {
    use Binary::*;
    let (ty, mut values) = (builder.ty(leaves[0]), leaves.to_vec());
    (0..size).fold(leaves[0], |last, _| {
        let op = [Add, Add, Add, Sub, Sub, Mul, Mul, Shl, Xor, Shr][random.usize(..10)];
        let other = if random.bool() { builder.number(ty, edgy(random)) } else { values[random.usize(..values.len())] };
        let args = if random.u8(..4) == 0 { [other, last] } else { [last, other] };
        values.push(builder.push_verbatim(Op::Binary(op), ty, &args));
        values[values.len() - 1]
    })
}

#[test]
fn forms_have_the_values_of_their_expressions() {
    let (random, mut affine) = (&mut Rng::with_seed(1), 0);
    for scalar in [Scalar::I32, Scalar::I64].repeat(CASES / 2) {
        let function = &mut Function::new(1);
        let builder = &mut Builder::new(function, Function::ENTRY);
        let (leaves, size) = (inputs(builder, scalar, 3), random.usize(1..8));
        let [value, other] = [size, 2].map(|size| expression(builder, random, &leaves, size));
        let given = Vec::from_iter(leaves.iter().map(|&leaf| (leaf, edgy(random))));
        let of = |value| run(function, value, &given);
        let cut = |long: i64| if scalar == Scalar::I32 { (long as i32).into() } else { long };
        let total = |form: Linear| {
            let products = form.terms.iter().map(|&(term, coefficient)| of(term).wrapping_mul(coefficient));
            cut(products.fold(form.constant, i64::wrapping_add))
        };
        let (form, factor) = (Linear::of(function, value), edgy(random));
        if let Some(distance) = form.distance_from(&Linear::of(function, other)) {
            assert_eq!(distance, cut(of(value).wrapping_sub(of(other))), "{function}");
        }
        assert_eq!(total(form.clone()), of(value), "{function}");
        let both = cut(of(value).wrapping_mul(factor).wrapping_sub(of(other)));
        assert_eq!(total(form.scaled(factor).plus(function, other, -1)), both, "{function}");

        let is_leaf = |value| leaves.contains(&value).then_some(value);
        let Some(polynomial) = polynomials(function, &Flow::of(function), is_leaf)(value) else { continue };
        let at = |polynomial: &Polynomial<Value>| i64::from(polynomial.evaluate(|leaf| of(leaf) as i32));
        assert_eq!(at(&polynomial), of(value), "{function}");
        if let Some(AddRec { start, step }) = AddRec::along(&polynomial, leaves[0]) {
            assert!(start.terms.iter().chain(&step.terms).all(|(variables, _)| !variables.contains(&leaves[0])));
            assert_eq!(cut(at(&start) + of(leaves[0]) * at(&step)), of(value), "{function}");
            affine += 1;
        }
    }
    assert!(affine > CASES / 10, "{affine}");
}

#[test]
fn forms_cancel_and_their_growth_is_bounded() {
    let x = Polynomial::variable(0);
    let overflowed = x.clone().scaled(1 << 16).scaled(1 << 16);
    assert_eq!(overflowed.as_constant(), Some(0));
    assert_eq!(x.clone().binary(Binary::Add, 5.into()).unwrap().binary(Binary::Sub, x.clone()), Some(5.into()));
    let powers = std::iter::successors(Some(x), |power| power.clone().binary(Binary::Mul, power.clone()));
    assert_eq!(powers.take(9).count(), 3);
}

#[test]
fn a_constant_step_leads_from_each_lane_to_the_next() {
    use Binary::*;
    let (random, mut found) = (&mut Rng::with_seed(2), 0);
    for scalar in [Scalar::I32, Scalar::I64].repeat(CASES / 2) {
        let (op, is_constant) = ([Add, Sub, Mul, Shl, Shr, And][random.usize(..6)], random.bool());
        let [a, b, a_step, b_step] = [(); 4].map(|()| edgy(random));
        let steps = [a_step, if is_constant { 0 } else { b_step }];
        let Some(step) = constant_step(op, scalar, steps.map(|it| it as i32), is_constant.then_some(b)) else {
            continue;
        };
        let function = &mut Function::new(1);
        let builder = &mut Builder::new(function, Function::ENTRY);
        let [first, later] = [0, 7].map(|lane| {
            let [a, b] = [a + lane * steps[0], b + lane * steps[1]].map(|operand| builder.number(scalar, operand));
            builder.binary(op, a, b)
        });
        assert_eq!(builder.binary_with(Add, first, 7 * i64::from(step)), later, "{a} {op:?} {b}, by {steps:?}");
        found += 1;
    }
    assert!(found > CASES / 4, "{found}");
}

/// Ends the entry block with a loop from `start` that compares its variable with `limit` in any way. Returns its header
/// and its body.
fn counted_loop(builder: &mut Builder, random: &mut Rng, [start, limit]: [Value; 2]) -> [Block; 2] {
    let step = [1, 1, -1, edgy(random) | 1, 2, -4][random.usize(..6)];
    let [header, body, after] = [(); 3].map(|()| builder.new_block());
    builder.jump(header, &[start]);
    builder.block = header;
    let param = builder.function.add_param(header, Scalar::I32.into());
    let (condition, mut operands, mut targets) =
        ([Condition::Lt, Condition::Lt, Condition::Eq][random.usize(..3)], [param, limit], [body, after]);
    random.shuffle(&mut operands);
    random.shuffle(&mut targets);
    let test = builder.compare(condition, operands[0], operands[1]);
    builder.branch(test, targets[0], targets[1]);
    builder.block = body;
    let next = builder.binary_with(Binary::Add, param, step);
    builder.jump(header, &[next]);
    [header, body]
}

/// Whether the header goes on to the body.
fn goes_on(function: &Function, [header, body]: [Block; 2], given: &[(Value, i64)]) -> bool {
    let branch = &function.blocks[header].terminator;
    branch.edges()[1 - run(function, branch.operand().unwrap(), given) as usize].target == body
}

fn bounds(random: &mut Rng) -> [i64; 2] {
    let start = edgy(random);
    [start, if random.bool() { edgy(random) } else { (start as i32).wrapping_add(random.i32(-20..20)).into() }]
}

#[test]
fn trip_counts_and_their_bounds_are_those_of_the_loop() {
    let (random, mut counted) = (&mut Rng::with_seed(3), 0);
    for _ in 0..CASES {
        let (function, [start, limit]) = (&mut Function::new(1), bounds(random));
        let builder = &mut Builder::new(function, Function::ENTRY);
        let constants = [start, limit].map(|bound| builder.number(Scalar::I32, bound));
        let blocks = counted_loop(builder, random, constants);
        let flow = &Flow::of(function);
        let loops = &Loops::of(function, flow);
        let inner = loops.headed_by(blocks[0]).unwrap();
        let Some(test) = Evolution::of(function, flow, loops).bounding_test(function, inner, |_| true) else {
            continue;
        };
        let InductionVariable { param, step, .. } = test.variable;
        let trips =
            (0..PATIENCE).take_while(|&n| goes_on(function, blocks, &[(param, start + n as i64 * step)])).count();
        if let Some(count) = test.trip_count(function) {
            assert_eq!(count.min(PATIENCE), trips, "{function}");
            counted += usize::from(count > 1);
        }
        assert!(test.most_runs(start, limit).is_none_or(|most| most > trips as u64), "{function}");
        let most = most_iterations(&mut Builder::new(function, Function::ENTRY), test, PATIENCE as i64);
        assert!(function.integer_of(most).unwrap() >= trips as i64, "{function}");
    }
    assert!(counted > CASES / 20, "{counted}");
}

#[test]
fn what_is_proved_before_a_loop_holds_in_its_iterations() {
    let (random, mut proved) = (&mut Rng::with_seed(4), [0; 2]);
    for _ in 0..4 * CASES {
        let function = &mut Function::new(1);
        let builder = &mut Builder::new(function, Function::ENTRY);
        let (inputs, size) = (inputs(builder, Scalar::I32, 5), random.usize(..4));
        let blocks = counted_loop(builder, random, [inputs[START], inputs[LIMIT]]);
        let param = builder.function.blocks[blocks[0]].params[0];
        let index = expression(builder, random, &[param, inputs[3], inputs[4]], size);
        let flow = &Flow::of(function);
        let loops = &Loops::of(function, flow);
        let (evolution, inner) = (&Evolution::of(function, flow, loops), loops.headed_by(blocks[0]).unwrap());
        let Some(test) = evolution.header_test_or_equality(function, inner) else { continue };
        let builder = &mut Builder::new(function, Function::ENTRY);
        let mut expander = Expander::new(builder, evolution, inner, test);
        let Some(AddRec { start, step }) = expander.recurrence(builder, index) else { continue };
        let always = [Condition::Below, Condition::Lt].map(|it| expander.always(builder, it, [index, inputs[BOUND]]));

        let ([first, limit], bound) = (bounds(random), edgy(random) & i64::from(i32::MAX));
        let given = Vec::from_iter(inputs.iter().copied().zip([first, limit, bound, edgy(random), edgy(random)]));
        let of = |value| run(function, value, &given);
        if of(expander.is_counted) == 0 {
            continue;
        }
        let at = |n: i64| [&given[..], &[(param, first + n * test.variable.step)]].concat();
        let (last, [is_below, is_less]) = (of(expander.last_iteration), always.map(|it| of(it.unwrap()) == 1));
        assert!(!goes_on(function, blocks, &at(last + 1)), "{function}{given:?}");
        for n in [0, last.min(1), last / 2, random.i64(0..=last), last] {
            let value = run(function, index, &at(n));
            assert!(goes_on(function, blocks, &at(n)), "{function}{given:?} at {n}");
            assert_eq!(value as i32, (of(start) + n * of(step)) as i32, "{function}{given:?} at {n}");
            assert!(!is_below || (0..bound).contains(&value), "{function}{given:?} at {n}");
            assert!(!is_less || value < bound, "{function}{given:?} at {n}");
        }
        proved = [proved[0] + usize::from(is_below), proved[1] + usize::from(is_less)];
    }
    assert!(proved.iter().all(|&count| count > CASES / 50), "{proved:?}");
}
