//! Long items on the CPU, under a collector that moves every array at every pause and wipes where it was.

mod support;

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Duration;

use sunda::abi::Buffer;
use sunda::abi::cpu::Decline;
use sunda::device::{
    Executable, Moves, Slice,
    cpu::{Compiled, Cpu},
};
use sunda::ir::{Binary, Condition, Element, Op, Scalar, Value};
use sunda::opt::TripCounts;
use sunda::pipeline::{self, Analyzed, Variant};
use support::{AVX2, Item, analyze};

const ITEMS: i32 = 40;
/// The handles of the arrays, which are the first inputs too. The last input is an int.
const STOP: usize = 1;
const OUT: usize = 2;
const ROWS: usize = 3;
const FIRST_ROW: usize = 4;

static CPU: LazyLock<Cpu> = LazyLock::new(|| Cpu::new(3).unwrap());

impl Item<'_> {
    fn element(&mut self, element: Element, array: Value, index: Value) -> Value {
        let place = self.place(array, index);
        self.0.push(Op::Load { element, speculative: false, is_constant: false }, element.scalar(), &place)
    }

    fn report(&mut self, index: Value, value: Value) {
        let out = self.input(OUT as u32, Scalar::Ref);
        let [data, length, index] = self.place(out, index);
        self.0.effect(Op::Store(Element::I32), &[data, length, index, value]);
    }

    /// `for (k = start, sum = 0; goes_on(k); k += step) sum += term(k)`.
    fn sum(
        &mut self,
        (start, step): (i32, i64),
        goes_on: impl FnOnce(&mut Self, Value) -> Value,
        term: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let [header, body, after] = [(); 3].map(|()| self.0.new_block());
        let [k, sum] = [(); 2].map(|()| self.0.function.add_param(header, Scalar::I32.into()));
        let first = [self.0.int(start), self.0.int(0)];
        self.0.jump(header, &first);
        self.0.block = header;
        let goes_on = goes_on(self, k);
        self.0.branch(goes_on, body, after);
        self.0.block = body;
        let term = term(self, k);
        let next = [self.0.binary_with(Binary::Add, k, step), self.0.binary(Binary::Add, sum, term)];
        self.0.jump(header, &next);
        self.0.block = after;
        sum
    }
}

type Kernel<'a> = (&'a Analyzed, Variant, TripCounts);

fn load((kernel, variant, trip_counts): Kernel) -> Box<Compiled> {
    let generated = pipeline::generate(kernel, variant, trip_counts, AVX2).unwrap();
    CPU.load(&generated.text, generated.records, Default::default()).unwrap()
}

struct Heap(Vec<Vec<AtomicI32>>);

impl Heap {
    /// Row `r` holds `r + 1` throughout.
    fn new(row_length: i32) -> Heap {
        let rows = (0..ITEMS).map(|item| FIRST_ROW as i32 + item % 3).collect();
        let arrays = [vec![], vec![0], vec![0; 2 * ITEMS as usize], rows];
        let arrays = arrays.into_iter().chain((1..=3).map(|each| vec![each; row_length as usize]));
        Heap(arrays.map(|array| array.into_iter().map(AtomicI32::new).collect()).collect())
    }

    /// The old arrays are returned too, so that no new one can be where they were.
    fn collect(&mut self) -> (Moves, Heap) {
        let moved = self.0.iter().map(|array| array.iter().map(|element| element.swap(0, Relaxed).into()).collect());
        let moved = moved.collect();
        let old = std::mem::replace(&mut self.0, moved);
        let bytes = |array: &[AtomicI32]| array.as_ptr() as usize..array.as_ptr_range().end as usize;
        (old.iter().zip(&self.0).map(|(old, new)| (bytes(old), bytes(new).start)).collect(), Heap(old))
    }

    /// Runs the items until they are done or the kernel declines.
    fn run(&mut self, kernel: Kernel, bound: i32, pause: impl FnMut(&mut Heap) -> Option<Moves>) -> Option<Decline> {
        self.run_loaded(&load(kernel), false, bound, pause)
    }

    fn run_loaded(
        &mut self,
        executable: &Compiled,
        is_small: bool,
        bound: i32,
        mut pause: impl FnMut(&mut Heap) -> Option<Moves>,
    ) -> Option<Decline> {
        let (inputs, pending) = (&[0, 1, 2, 3, u64::from(bound as u32)], &mut VecDeque::from_iter(Some(0..ITEMS)));
        while !pending.is_empty() {
            let buffer = |array: &Vec<AtomicI32>| Buffer {
                address: array.as_ptr() as usize,
                length: array.len() as i32,
                ..Buffer::default()
            };
            let (buffers, pause) = (&self.0.iter().map(buffer).collect::<Vec<_>>(), &mut |_: &[usize]| pause(self));
            let slice = Slice {
                inputs,
                buffers,
                pending,
                duration: Duration::from_millis(1),
                max_deopts: 1,
                pause,
                eden: None,
            };
            let progress = if is_small { executable.run_small(slice) } else { executable.run(slice) }.unwrap();
            assert_eq!(progress.deoptimized, []);
            if progress.declined.is_some() {
                return progress.declined;
            }
        }
        None
    }

    fn out(&self, index: i32) -> i32 {
        self.0[OUT][index as usize].load(Relaxed)
    }
}

/// Each item adds up its row again and again, and reports the rounds and their total, until it is told to stop.
fn sums_its_row_until_stopped() -> Analyzed {
    analyze(|item, i| {
        let [stop, rows] = [STOP, ROWS].map(|input| item.input(input as u32, Scalar::Ref));
        let (length, row) = (item.input(4, Scalar::I32), item.element(Element::Ref, rows, i));
        let goes_on = |item: &mut Item, round| {
            let (zero, slot) = (item.0.int(0), item.0.binary_with(Binary::Add, i, ITEMS.into()));
            item.report(slot, round);
            let flag = item.element(Element::I32, stop, zero);
            item.0.compare_with(Condition::Eq, flag, 0)
        };
        let total = item.sum((0, 1), goes_on, |item, _| {
            let in_row = |item: &mut Item, k| item.0.compare(Condition::Lt, k, length);
            item.sum((0, 1), in_row, |item, k| item.element(Element::I32, row, k))
        });
        item.report(i, total);
    })
}

#[test]
fn items_go_on_where_their_arrays_have_moved() {
    let kernel = sums_its_row_until_stopped();
    for (variant, is_small) in [(Variant::Flat, false), (Variant::Scalar, false), (Variant::Flat, true)] {
        for (trip_counts, length) in [(TripCounts::Short, 9), (TripCounts::Any, 100_003)] {
            let (mut heap, mut old) = (Heap::new(length), Vec::new());
            let pause = |heap: &mut Heap| {
                let (moves, was) = heap.collect();
                old.push(was);
                heap.0[STOP][0].store((old.len() >= 5).into(), Relaxed);
                Some(moves)
            };
            assert_eq!(heap.run_loaded(&load((&kernel, variant, trip_counts)), is_small, length, pause), None);
            assert!(heap.out(ITEMS) > 0);
            for item in 0..ITEMS {
                assert_eq!(heap.out(item), heap.out(ITEMS + item).wrapping_mul(length * (item % 3 + 1)));
            }
            assert!(old.iter().flat_map(|heap| &heap.0).flatten().all(|element| element.load(Relaxed) == 0));
        }
    }
}

#[test]
fn a_pause_that_fails_ends_endless_items() {
    let kernel = (&sums_its_row_until_stopped(), Variant::Flat, TripCounts::Short);
    assert_eq!(Heap::new(9).run(kernel, 9, |_| None), Some(Decline::Abandoned));
}

/// The sum of a counter's squares, from `start` to the last input.
fn counts(start: i32, step: i32, includes_limit: bool) -> Analyzed {
    analyze(|item, i| {
        let limit = item.input(4, Scalar::I32);
        let goes_on = |item: &mut Item, k| {
            let (low, high) = if step > 0 { (k, limit) } else { (limit, k) };
            item.0.compare(if includes_limit { Condition::Le } else { Condition::Lt }, low, high)
        };
        let sum = item.sum((start, step.into()), goes_on, |item, k| item.0.binary(Binary::Mul, k, k));
        item.report(i, sum);
    })
}

#[test]
fn strips_run_each_round_once() {
    let near_the_top = i32::MAX - 100_000;
    let loops = [(0, 1, 70_001), (5, 1, 5), (9, -1, -50_000), (3, 7, -9), (near_the_top, 3, i32::MAX - 3)];
    // The counter of the last wraps round many times before it passes its limit.
    for (start, step, limit) in loops.into_iter().chain([(0, 1_000_003, i32::MAX - 1000)]) {
        for includes_limit in [false, true] {
            let goes_on = |k: &i32| (if step > 0 { *k < limit } else { *k > limit }) || includes_limit && *k == limit;
            let rounds = std::iter::successors(Some(start), |k| Some(k.wrapping_add(step))).take_while(goes_on);
            let expected = rounds.fold(0i32, |sum, k| sum.wrapping_add(k.wrapping_mul(k)));
            let (kernel, mut heap) = (counts(start, step, includes_limit), Heap::new(1));
            assert_eq!(heap.run((&kernel, Variant::Scalar, TripCounts::Any), limit, |_| Some(Moves::new())), None);
            assert_eq!(heap.out(0), expected, "from {start} by {step} to {limit}, {includes_limit}");
        }
    }
}

#[test]
fn a_loop_that_is_short_for_the_whole_launch_has_no_poll() {
    let kernel = counts(0, 1, true);
    let parks = |trip_counts| {
        pipeline::generate(&kernel, Variant::Flat, trip_counts, AVX2).unwrap().text.contains("call i64 %")
    };
    assert!(parks(TripCounts::Any) && !parks(TripCounts::Short));
    let run = |kernel, limit| Heap::new(1).run((kernel, Variant::Flat, TripCounts::Short), limit, |_| unreachable!());
    assert_eq!([run(&kernel, 1000), run(&kernel, 10_000_000)], [None, Some(Decline::LongLoops)]);
    assert_eq!(run(&counts(i32::MAX - 5, 1, true), i32::MAX), Some(Decline::LongLoops), "it would never end");
}

#[test]
fn items_that_grow_long_stop_being_small() {
    let (executable, mut heap) = (load((&counts(0, 1_000_003, false), Variant::Scalar, TripCounts::Any)), Heap::new(1));
    let mut is_small_after = |bound| {
        heap.run_loaded(&executable, executable.is_small(ITEMS as usize), bound, |_| Some(Moves::new()));
        executable.is_small(ITEMS as usize)
    };
    assert!((0..100_000).any(|_| is_small_after(0)));
    assert!((0..100_000).any(|_| !is_small_after(i32::MAX - 1000)));
}
