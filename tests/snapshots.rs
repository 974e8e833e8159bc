//! One input, and its text at each stage and for each target. `INSTA_UPDATE=always cargo test` refreshes the files.

mod support;

use insta::assert_snapshot;
use sunda::ir::{Binary, Condition, Scalar};
use sunda::opt::TripCounts;
use sunda::pipeline::{self, Analyzed, GpuOptions, Variant};
use support::{AVX2, PROVED, analyze};

/// `y[i] = x[i] * x[i]; z[i + 1] = x[i]`, whose last check follows a store.
fn two_stores() -> Analyzed {
    analyze(|item, i| {
        let [x, y, z] = [0, 1, 2].map(|number| item.input(number, Scalar::Ref));
        let (a, b) = (item.load(x, i), item.load(x, i));
        let square = item.0.binary(Binary::Mul, a, b);
        item.store(y, i, square);
        let (next, again) = (item.0.binary_with(Binary::Add, i, 1), item.load(x, i));
        item.store(z, next, again);
    })
}

/// `for (k = 0; k < n; k++) sum += x[k * n + i % n]; y[i] = sum`, with `i / n` for `i % n` if `by_row`.
fn sum_over_a_loop(by_row: bool) -> Analyzed {
    analyze(|item, i| {
        let (x, y, n) = (item.input(0, Scalar::Ref), item.input(1, Scalar::Ref), item.input(2, Scalar::I32));
        let b = &mut item.0;
        let row = b.binary(Binary::Div, i, n);
        let row_start = b.binary(Binary::Mul, row, n);
        let offset = if by_row { row } else { b.binary(Binary::Sub, i, row_start) };
        let (header, body, after) = (b.new_block(), b.new_block(), b.new_block());
        let [k, sum] = [Scalar::I32, Scalar::F32].map(|scalar| b.function.add_param(header, scalar.into()));
        let zeros = [b.int(0), b.number(Scalar::F32, 0)];
        b.jump(header, &zeros);
        b.block = header;
        let goes_on = b.compare(Condition::Lt, k, n);
        b.branch(goes_on, body, after);
        b.block = body;
        let start = b.binary(Binary::Mul, k, n);
        let index = b.binary(Binary::Add, start, offset);
        let element = item.load(x, index);
        let next = [item.0.binary_with(Binary::Add, k, 1), item.0.binary(Binary::Add, sum, element)];
        item.0.jump(header, &next);
        item.0.block = after;
        item.store(y, i, sum);
    })
}

#[test]
fn two_stores_at_every_stage() {
    let kernel = two_stores();
    assert_snapshot!("two_stores_ir", kernel.function.to_string());
    assert_snapshot!(
        "two_stores_llvm",
        pipeline::generate(&kernel, Variant::Rows, TripCounts::Short, AVX2).unwrap().text
    );
    assert_snapshot!("two_stores_ptx", pipeline::generate_ptx(&kernel, PROVED).unwrap().text);
    let checked = GpuOptions { assumes_checks: false, ..PROVED };
    assert_snapshot!("two_stores_ptx_checked", pipeline::generate_ptx(&kernel, checked).unwrap().text);
    let in_place = GpuOptions { assumes_checks: false, shares_memory: true };
    assert_snapshot!("two_stores_hsail", pipeline::generate_hsail(&kernel, in_place).unwrap().text);
}

#[test]
fn rows_and_columns_need_no_gathers() {
    for by_row in [false, true] {
        let kernel = sum_over_a_loop(by_row);
        let [rows, flat] = [Variant::Rows, Variant::Flat]
            .map(|variant| pipeline::generate(&kernel, variant, TripCounts::Short, AVX2).unwrap());
        assert!(!rows.text.contains("masked.gather") && !rows.is_irregular, "{}", rows.text);
        assert!(flat.text.contains("masked.gather") && flat.is_irregular, "{}", flat.text);
        assert!(rows.text.contains("fadd <32 x float>") != by_row, "a row's sum is the same in every lane");
    }
}

#[test]
fn a_counted_loop_has_a_copy_without_checks() {
    let text = pipeline::generate_ptx(&sum_over_a_loop(false), PROVED).unwrap().text;
    let (unchecked, checked) = text.split_once("nounroll").unwrap();
    let loads: Vec<_> = unchecked.match_indices("ld.global.nc.f32").map(|(at, _)| at).collect();
    assert_eq!(loads.len(), 16 + 4, "a long stretch and a short one");
    assert!(!unchecked[loads[0]..loads[15]].contains("setp"), "{text}");
    assert!(checked.contains("setp.lt.u32"), "{text}");
}

#[test]
fn the_table_of_doubles_fits_a_cards_constant_memory() {
    let kernel = analyze(|item, i| {
        let y = item.input(0, Scalar::Ref);
        let b = &mut item.0;
        let sum = (1..=9000).fold(b.convert(Scalar::F64, i), |sum, term| {
            let term = b.function.constant(b.ty(sum), 1f64.to_bits() + term);
            b.binary(Binary::Add, sum, term)
        });
        let sum = b.convert(Scalar::F32, sum);
        item.store(y, i, sum);
    });
    let text = pipeline::generate_ptx(&kernel, PROVED).unwrap().text;
    assert!(text.contains(".f64 doubles[4096]"));
    assert_eq!(text.matches("add.rn.f64").count(), 9000);
}
