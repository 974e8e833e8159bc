//! The IR's text form: what is printed reads back as the same function, and a mistake is named with its line.
//!
//! `tests/dumps` holds what `-Dsunda.dump` wrote for some Java lambdas.

use std::fs;

use fastrand::Rng;
use sunda::ir::{Flow, Function, Op, Scalar, Terminator, Type, Value};
use sunda::pipeline::Form;

use crate::arguments::Arguments;
use crate::{adapters, entries};

/// All that a pass can see of a function, told by `Debug`, and so without the help of the printer.
fn contents(function: &Function) -> Vec<String> {
    let flow = Flow::of(function);
    let blocks = || flow.order.iter().map(|&block| &function.blocks[block]);
    let values: Vec<Value> = blocks().flat_map(|block| block.params.iter().chain(&block.insts).copied()).collect();
    let operand =
        |value: Value| (function.ty(value), function.bits_of(value), values.iter().position(|&it| it == value));
    let operands = |values: &[Value]| values.iter().copied().map(operand).collect::<Vec<_>>();
    let Function { lanes, draws, variables, combiner, suspensions, .. } = function;
    let mut contents = vec![format!("{lanes} {draws} {variables:?} {combiner:?} {suspensions:?}")];
    contents.extend(values.iter().map(|&value| match function.parts(value) {
        (Op::Guard(deopt), args) => format!("{:?} {:?}", function.deopts[deopt], operands(args)),
        (op, args) => format!("{op:?} {:?} {:?}", op.has_result().then(|| function.ty(value)), operands(args)),
    }));
    for block in blocks() {
        let (tested, edges) = (block.terminator.operand().map(operand), block.terminator.edges().iter());
        let edges: Vec<_> = edges.map(|edge| (flow.position(edge.target), operands(&edge.args))).collect();
        contents.push(format!("{} {} {} {tested:?} {edges:?}", block.params.len(), block.insts.len(), block.is_cold));
    }
    contents
}

pub fn assert_round_trip(function: &Function) {
    let text = function.to_string();
    let parsed: Function = text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(parsed.to_string(), text);
    contents(&parsed).into_iter().zip(contents(function)).for_each(|(read, written)| assert_eq!(read, written));
}

fn dumps() -> Vec<String> {
    let dumps: Vec<String> = entries("dumps").into_iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(!dumps.is_empty());
    dumps
}

#[test]
fn dumps_print_as_they_were_written() {
    for dump in dumps() {
        let written: String =
            dump.lines().filter(|line| !line.starts_with(';')).flat_map(|line| [line, "\n"]).collect();
        assert_eq!(dump.parse::<Function>().unwrap().to_string(), written);
    }
}

#[test]
fn the_example_in_the_documentation_is_a_valid_function() {
    let example = include_str!("../../src/ir/text/mod.rs").split("```").nth(1).unwrap().replace("//!", "");
    Form::Java.verify(&example.strip_prefix("text").unwrap().parse().unwrap()).unwrap();
}

#[test]
fn kernels_survive_a_round_trip_after_every_pass() {
    let cpu = "place_safepoints uniform_induction vectorize sink_cold_vectors relocate_pointers lower";
    let gpu =
        "plan_transfers version_loops assign_to_threads trivial_parameters select_instructions lower select_operands";
    let mut random = Rng::with_seed(16);
    for dump in dumps() {
        for names in [cpu, cpu, gpu, gpu] {
            let flags =
                ["by_rows", "any_trip_count", "unrolls"].map(|flag| if random.bool() { flag } else { "" }).join(" ");
            let arguments = Arguments::parse(&format!("lanes={} {flags}", [1, 4, 8][random.usize(..3)])).unwrap();
            let mut function: Function = dump.parse().unwrap();
            for name in names.split(' ') {
                adapters::run(name, &mut function, &arguments);
                assert_round_trip(&function);
            }
        }
    }
}

#[test]
fn constants_keep_their_bits() {
    let mut random = Rng::with_seed(16);
    let floats = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -f64::NAN, 1e300, 1e-40, 1e16, 0.1];
    let edges = floats.into_iter().flat_map(|float| [float.to_bits(), (float as f32).to_bits().into()]);
    for bits in edges.chain([1, u64::MAX]).chain((0..1000).map(|_| random.u64(..))) {
        for scalar in [Scalar::Bool, Scalar::I32, Scalar::I64, Scalar::F32, Scalar::F64, Scalar::Ref, Scalar::Ptr] {
            let mut function = Function::new(1);
            let constant = function.constant(Type { scalar, is_vector: bits % 3 == 0 }, bits);
            function.blocks[Function::ENTRY].terminator = Terminator::Return(Some(constant));
            assert_round_trip(&function);
        }
    }
}

#[test]
fn rare_attributes_print_as_they_were_written() {
    let text = r#"function lanes: 8, draws: true, variables: [<ptr>]
b0:
    v0: ref = new_array(3, u16) 0, 0, 2
    v1: i32 = class_of v0
    v2: i32 = class_of(0) v0
    v3: i32 = access(field(2), get(volatile)) v0
    access(element(i32), set) v0, 1, -7
    v4: i64 = pack({suspension: 1, operand: 2}) v0
    v5: i32 = three_way(-1) NaNf, -Infinityf
    v6: f64 = apply(0x10, jni) NaN, f64#0x7ff8000000000001
    v7: i32 = atomic(i32, compare_exchange, orders) ptr#0x0, 1, 0, 1, 2
    v8: <i32> = unzip(8, 1, 0) <1>, <2>
    v9: f32 = native(read_cell({offset: 4, stride: 16})) 0
    guard false, v0 else unsupported("a; \"b\" = \\"), resumption: blocked("c"), at: "\u{1b}é\n\t\r\0'"
    return -1L
"#;
    assert_eq!(text.parse::<Function>().unwrap().to_string(), text);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let mistakes = [
        ("x: i32 = frob 1", "expected an operation, but found `frob`"),
        ("x: int = add 1, 2", "expected a type, but found `int`"),
        ("x: i32 = add 1, y", "`y` is neither a constant nor a value that is defined above"),
        ("x: i32 = add 1, 2147483648", "`2147483648` is neither a constant nor a value that is defined above"),
        ("i: i32 = item", "the value `i` is defined twice"),
        ("true: bool = lt i, 1", "expected the name of a value, but found `true`"),
        ("x: i32 = input", "a number is missing"),
        ("x: i32 = input(0", "`)` is missing"),
        ("x: i32 = load(i32, fast) null, 1, i", "`fast` is not expected here"),
        ("x: i32 = get(0)", "the function has no variable 0"),
        ("x: i32 = const(1)", "constants and parameters are not instructions"),
        ("add i, 1", "the result needs a name and a type, as in `x: i32 =`"),
        ("x: i32 = poll", "there is no result to call `x`"),
        ("guard true, i", "`else` is missing"),
        ("guard true else fails", "expected a cause, but found `fails`"),
        ("guard true else throws, at: \"A.java", "a string has no closing quote"),
        (
            "guard true else throws, frames: [{pc: 1, ip: 2}]",
            "expected one of method, pc, locals, stack, live, but found `ip`",
        ),
        ("jump nowhere", "expected the name of a block, but found `nowhere`"),
        ("jump entry", "no edge may lead to the entry block"),
        ("entry:", "the block `entry` is defined twice"),
        ("next:", "the block `entry` does not end with jump, branch or return"),
        ("poll", "the block `entry` does not end with jump, branch or return"),
    ];
    let error = |text: &str| text.parse::<Function>().unwrap_err().to_string();
    for (line, cause) in mistakes {
        assert_eq!(error(&format!("; A comment.\nentry:\ni: i32 = item\n\n{line}")), format!("line 5: {cause}"));
    }
    assert_eq!(error("entry:\nreturn\npoll"), "line 3: expected a label, as in `name:`, to begin a block");
    assert_eq!(error(""), "line 1: there is no block");
}

#[test]
fn a_typing_error_gives_an_error_or_a_function_that_prints() {
    let (mut random, mut errors) = (Rng::with_seed(16), 0);
    for dump in dumps() {
        for _ in 0..100 {
            let mut letters: Vec<char> = dump.chars().collect();
            let (from, to) = (random.usize(..letters.len()), random.usize(..letters.len()));
            letters[to] = letters[from];
            match String::from_iter(letters).parse::<Function>() {
                Ok(function) => assert_round_trip(&function),
                Err(_) => errors += 1,
            }
        }
    }
    assert!(errors > 100, "{errors}");
}
