//! Atomic updates and constant loads: what the passes do around them, and what they do on the CPU.

mod support;

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use sunda::abi::Buffer;
use sunda::device::{Executable, Slice, cpu::Cpu};
use sunda::ir::{Binary, Condition, Element, Op, Scalar, Update, Value};
use sunda::opt::TripCounts;
use sunda::pipeline::{self, Analyzed, Variant};
use support::{AVX2, Item, PROVED, analyze};

const ITEMS: i64 = 1003;
const UPDATES: [Update; 5] = [Update::Add, Update::Min, Update::Max, Update::Exchange, Update::CompareExchange];

static ONE_CORE: LazyLock<Cpu> = LazyLock::new(|| Cpu::new(1).unwrap());
static FOUR_CORES: LazyLock<Cpu> = LazyLock::new(|| Cpu::new(4).unwrap());

impl Item<'_> {
    /// Updates an element of input 0. A `CompareExchange` expects one less than its value.
    fn update(&mut self, update: Update, orders: bool, index: Value, value: Value) -> Value {
        let (array, ty) = (self.input(0, Scalar::Ref), self.0.ty(value));
        let mut args = [&self.place(array, index)[..], &[value]].concat();
        args.extend((update == Update::CompareExchange).then(|| self.0.binary_with(Binary::Sub, value, 1)));
        self.0.push(Op::Atomic { element: Element::holding(ty.scalar), update, orders }, ty, &args)
    }

    /// Stores a long in input 1.
    fn report(&mut self, index: Value, value: Value) {
        let array = self.input(1, Scalar::Ref);
        let [data, length, index] = self.place(array, index);
        self.0.effect(Op::Store(Element::I64), &[data, length, index, value]);
    }

    /// The rest of the item is only for indices that are not multiples of three.
    fn skip_every_third(&mut self, i: Value) {
        let third = self.0.binary_with(Binary::Div, i, 3);
        let whole = self.0.binary_with(Binary::Mul, third, 3);
        let (is_skipped, end, rest) = (self.0.compare(Condition::Eq, whole, i), self.0.new_block(), self.0.new_block());
        self.0.branch(is_skipped, end, rest);
        self.0.block = rest;
    }
}

/// Runs all the items on two arrays of longs. Returns them, and how many items exited.
fn run(cpu: &'static Cpu, kernel: &Analyzed, variant: Variant, cells: &[i64]) -> ([Vec<i64>; 2], usize) {
    let generated = pipeline::generate(kernel, variant, TripCounts::Short, AVX2).unwrap();
    let executable = cpu.load(&generated.text, generated.records, Default::default()).unwrap();
    let arrays = [cells, &[0; ITEMS as usize]].map(|from| from.iter().map(|&x| x.into()).collect::<Vec<AtomicI64>>());
    let buffer = |array: &Vec<AtomicI64>| Buffer {
        address: array.as_ptr() as usize,
        length: array.len() as i32,
        ..Buffer::default()
    };
    let buffers = &[Buffer::default(), buffer(&arrays[0]), buffer(&arrays[1])];
    let (pending, mut deopts) = (&mut VecDeque::from_iter(Some(0..ITEMS as i32)), 0);
    while !pending.is_empty() {
        let slice = Slice {
            inputs: &[1, 2],
            buffers,
            pending,
            duration: Duration::from_secs(1),
            max_deopts: 100,
            pause: &mut |_| Some(Vec::new()),
            eden: None,
        };
        deopts += executable.run(slice).unwrap().deoptimized.len();
    }
    (arrays.map(|array| array.iter().map(|element| element.load(Relaxed)).collect()), deopts)
}

/// `if (i % 3 != 0) out[i] = update(cells[i & spread], (i ^ 5) - 7)`, or without the store.
fn updates(update: Update, orders: bool, spread: i64, reports: bool) -> Analyzed {
    analyze(|item, i| {
        item.skip_every_third(i);
        let (index, long) = (item.0.binary_with(Binary::And, i, spread), item.0.convert(Scalar::I64, i));
        let mixed = item.0.binary_with(Binary::Xor, long, 5);
        let value = item.0.binary_with(Binary::Sub, mixed, 7);
        let before = item.update(update, orders, index, value);
        if reports {
            item.report(i, before);
        }
    })
}

#[test]
fn lanes_take_turns_in_the_order_of_their_items() {
    for (update, spread, reports) in UPDATES.into_iter().flat_map(|u| [(u, 0, true), (u, 0, false), (u, 3, true)]) {
        let start = [0, 1, -1, -8];
        let (mut cells, mut out) = (start.to_vec(), vec![0; ITEMS as usize]);
        for i in (0..ITEMS).filter(|i| i % 3 != 0) {
            let (cell, value) = (&mut cells[(i & spread) as usize], (i ^ 5) - 7);
            out[i as usize] = if reports { *cell } else { 0 };
            *cell = match update {
                Update::Add => *cell + value,
                Update::Min => value.min(*cell),
                Update::Max => value.max(*cell),
                Update::CompareExchange if *cell != value - 1 => *cell,
                _ => value,
            };
        }
        let (kernel, expected) = (updates(update, spread > 0, spread, reports), ([cells, out], 0));
        for variant in [Variant::Flat, Variant::Scalar] {
            assert_eq!(run(&ONE_CORE, &kernel, variant, &start), expected, "{update:?} {spread} {reports} {variant:?}");
        }
    }
}

#[test]
fn cores_draw_each_ticket_once() {
    let kernel = analyze(|item, i| {
        let (zero, one) = (item.0.int(0), item.0.number(Scalar::I64, 1));
        let ticket = item.update(Update::Add, true, zero, one);
        item.report(i, ticket);
    });
    let ([cells, mut tickets], _) = run(&FOUR_CORES, &kernel, Variant::Flat, &[0]);
    tickets.sort_unstable();
    assert_eq!((cells, tickets), (vec![ITEMS], (0..ITEMS).collect()));
}

#[test]
fn a_tally_counts_items_that_exit_later_and_none_that_exit_before() {
    let kernel = analyze(|item, i| {
        let (zero, two) = (item.0.int(0), item.0.number(Scalar::I64, 2));
        item.update(Update::Add, false, zero, two);
        let beyond = item.0.binary_with(Binary::Add, i, 10);
        item.report(beyond, two);
    });
    let text = pipeline::generate(&kernel, Variant::Flat, TripCounts::Short, AVX2).unwrap().text;
    assert_eq!(text.matches("atomicrmw").count(), text.matches("ret i32").count(), "{text}");
    let ([cells, _], deopts) = run(&FOUR_CORES, &kernel, Variant::Flat, &[5]);
    assert_eq!((cells, deopts), (vec![5 + 2 * ITEMS], 10));
    assert_eq!(run(&ONE_CORE, &kernel, Variant::Flat, &[]).1, ITEMS as usize);
}

#[test]
fn an_item_sees_its_own_relaxed_update() {
    let kernel = analyze(|item, i| {
        let (cells, zero, one) = (item.input(0, Scalar::Ref), item.0.int(0), item.0.number(Scalar::I64, 1));
        item.update(Update::Add, false, zero, one);
        let load = Op::Load { element: Element::I64, speculative: false, is_constant: false };
        let place = item.place(cells, zero);
        let seen = item.0.push(load, Scalar::I64, &place);
        item.report(i, seen);
    });
    assert_eq!(run(&ONE_CORE, &kernel, Variant::Scalar, &[0]).0[1], (1..=ITEMS).collect::<Vec<_>>());
}

#[test]
fn only_a_constant_load_crosses_an_ordered_update() {
    let loads_around = |orders, is_constant| {
        let kernel = analyze(|item, i| {
            let (x, y, zero) = (item.input(1, Scalar::Ref), item.input(2, Scalar::Ref), item.0.int(0));
            let (place, load) =
                (item.place(x, zero), Op::Load { element: Element::F32, speculative: false, is_constant });
            let before = item.0.push(load, Scalar::F32, &place);
            item.update(Update::Exchange, orders, i, i);
            let after = item.0.push(load, Scalar::F32, &place);
            let (other, sum) = (item.load(y, i), item.0.binary(Binary::Add, before, after));
            let sum = item.0.binary(Binary::Add, sum, other);
            item.store(y, i, sum);
        });
        let text = kernel.function.to_string();
        let (entry, rest) = text.split_once("\nb1:").unwrap();
        [entry, rest].map(|part| part.matches("load(").count())
    };
    assert_eq!(
        [loads_around(true, false), loads_around(false, false), loads_around(true, true)],
        [[0, 3], [0, 2], [1, 1]]
    );
}

#[test]
fn a_gpu_reads_marks_and_fences_what_it_updates() {
    for (orders, spelling) in [(false, "atom.global.cas.b64"), (true, "atom.acquire.gpu.global.cas.b64")] {
        let kernel = pipeline::generate_ptx(&updates(Update::CompareExchange, orders, 3, true), PROVED).unwrap();
        assert!(kernel.text.contains(spelling) && kernel.text.contains("fence.sc") == orders, "{}", kernel.text);
        let transfer = &kernel.interface.transfers[&0];
        assert!(transfer.reads_anywhere && transfer.has_marks && transfer.exact_writes.is_empty());
    }
}
