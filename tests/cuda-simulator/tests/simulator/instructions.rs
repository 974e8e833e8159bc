//! Corners of the ISA that C leaves undefined or never reaches, with the results that the ISA gives.

use cuda_simulator::constants::*;

use crate::support::*;

/// Each leaves its result in `%r0` or in `%rd0`.
const CASES: &[(&str, u64)] = &[
    ("cvt.rzi.s16.f32 %r0, 0f7FC00000;", 0),
    ("cvt.rzi.s32.f32 %r0, 0f7FC00000;", 0),
    ("cvt.rzi.u32.f32 %r0, 0f7FC00000;", 0),
    ("cvt.rzi.s64.f32 %rd0, 0f7FC00000;", 1 << 63),
    ("cvt.rzi.u64.f32 %rd0, 0f7FC00000;", 1 << 63),
    ("cvt.rzi.u16.f64 %r0, 0d7FF8000000000000;", 1 << 15),
    ("cvt.rzi.s32.f64 %r0, 0d7FF8000000000000;", 1 << 31),
    ("cvt.rni.u32.f64 %r0, 0d7FF8000000000000;", 1 << 31),
    ("cvt.rzi.s64.f64 %rd0, 0d7FF8000000000000;", 1 << 63),
    ("cvt.rzi.s32.f32 %r0, 3e9;", 0x7FFF_FFFF),
    ("cvt.rzi.s8.f32 %r0, -3e+9;", 0xFFFF_FF80),
    ("cvt.rzi.u32.f64 %r0, -2.5;", 0),
    ("cvt.rni.s32.f32 %r0, 2.5;", 2),
    ("cvt.rpi.s32.f32 %r0, 0f00000001;", 1),
    ("cvt.rpi.ftz.s32.f32 %r0, 0f00000001;", 0),
    ("cvt.sat.u8.s32 %r0, -5;", 0),
    ("cvt.sat.s16.u32 %r0, 0xFFFFFFFF;", 0x7FFF),
    ("cvt.u16.s8 %r0, 0x80;", 0xFF80),
    ("cvt.sat.f32.f32 %r0, 0f7FC00000;", 0),
    ("cvt.rn.f16.f32 %r0, -65520.0;", 0xFC00),
    ("cvt.rn.f16.f32 %r0, 0f33C00000;", 2),
    ("mov.b32 %r1, 0xFFFF8001; cvt.f32.f16 %r0, %r1;", 0xB380_0000),
    ("shl.b32 %r0, 1, 32;", 0),
    ("shr.u32 %r0, -1, 33;", 0),
    ("shr.s32 %r0, -2, 256;", 0xFFFF_FFFF),
    ("shl.b64 %rd0, 1, 64;", 0),
    ("shr.s64 %rd0, -2, -1;", u64::MAX),
    ("bfe.s32 %r0, 0x80000000, 28, 8;", 0xFFFF_FFF8),
    ("bfe.s32 %r0, -1, 4, 0;", 0),
    ("bfe.u32 %r0, -1, 40, 4;", 0),
    ("bfi.b32 %r0, 0xFF, 1, 28, 8;", 0xF000_0001),
    ("bfind.s32 %r0, -1;", 0xFFFF_FFFF),
    ("bfind.shiftamt.u32 %r0, 0x10;", 27),
    ("prmt.b32 %r0, 0x0180, 0x7F, 0x4C98;", 0x7F00_00FF),
    ("min.f32 %r0, 0f00000000, 0f80000000;", 1 << 31),
    ("max.f64 %rd0, 0d8000000000000000, 0d0000000000000000;", 0),
    ("min.f32 %r0, 0fFFC00000, 1.0;", 0x3F80_0000),
    ("max.f32 %r0, 1.0, 0f7FC00000;", 0x3F80_0000),
    ("abs.f64 %rd0, 0dFFF8000000000001;", 0xFFF8_0000_0000_0001),
    ("mul.ftz.f32 %r0, 0f80800000, 0.5;", 1 << 31),
    ("add.sat.f32 %r0, 0.75, 0.5;", 0x3F80_0000),
    ("setp.ne.f32 %p0, 0f7FC00000, 1.0; selp.b32 %r0, 1, 2, %p0;", 2),
    ("setp.neu.f32 %p0, 0f7FC00000, 1.0; selp.b32 %r0, 1, 2, %p0;", 1),
    ("mov.pred %p2, 0; setp.lt.and.s32 %p0|%p1, 2, 1, !%p2; @%p0 mov.b32 %r0, 1; @%p1 add.s32 %r0, %r0, 2;", 2),
    ("set.lt.u32.s32 %r0, -1, 0;", 0xFFFF_FFFF),
    ("slct.u32.f32 %r0, 1, 2, 0f80000000;", 1),
    ("add.sat.s32 %r0, 0x7FFFFFFF, 1;", 0x7FFF_FFFF),
    ("abs.s32 %r0, 0x80000000;", 1 << 31),
    ("add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0;", 6),
    ("sub.cc.u32 %r1, 0, 1; subc.u32 %r0, 5, 0;", 4),
    ("mul24.lo.s32 %r0, 0x1FFFFFF, 3;", 0xFFFF_FFFD),
    ("mov.b64 %rd1, {-1, 2}; mov.b64 {%r1, %r2}, %rd1; mov.b64 %rd0, {%r2, %r1};", 0xFFFF_FFFF_0000_0002),
    (
        "mov.b32 %r1, 1; list: .branchtargets a, b; brx.idx %r1, list; a: add.s32 %r0, %r0, 1; b: add.s32 %r0, %r0, 2;",
        2,
    ),
    ("{ bra on; trap; on: } { bra on; trap; on: mov.b32 %r0, 010; }", 8),
    ("call (%r0), twice, (21);", 42),
];

const TWICE: &str = ".func (.reg .b32 %out) twice(.reg .b32 %in) { add.s32 %out, %in, %in; ret; }\n.visible";

#[test]
fn corners_give_what_the_isa_says() {
    let each = CASES.iter().enumerate().map(|(position, (statements, _))| {
        let keep = format!("cvt.u64.u32 %rd1, %r0; or.b64 %rd0, %rd0, %rd1; st.u64 [%data+{}], %rd0;", 8 * position);
        format!("mov.b32 %r0, 0; mov.b64 %rd0, 0; {statements} {keep}\n")
    });
    let text = text_of(&each.collect::<String>()).replace(".visible", TWICE);
    open();
    let data = allocate(8 * CASES.len());
    assert_eq!(run(find(load(&text).unwrap(), "k"), 1, data), CUDA_SUCCESS);
    for ((statements, expected), found) in CASES.iter().zip(download::<u64>(data, CASES.len())) {
        assert_eq!(found, *expected, "{statements}");
    }

    let Some(ptxas) = nvidia("bin/ptxas") else { return };
    let (is_taken, output) = assemble(&ptxas, &text);
    assert!(is_taken, "{output}");
}

#[test]
fn each_thread_of_a_grid_runs_once_and_not_in_order() {
    let (grid, block, count) = ([3, 2, 4], [4, 5, 2], 960);
    let axes = ["ctaid.z", "ctaid.y", "ctaid.x", "tid.z", "tid.y", "tid.x"];
    let rank = axes.map(|axis| format!("mov.u32 %r1, %n{axis}; mov.u32 %r2, %{axis}; mad.lo.u32 %r0, %r0, %r1, %r2;"));
    let append = "atom.global.add.u32 %r1, [%data], 1; mad.wide.u32 %rd0, %r1, 4, %data; st.global.u32 [%rd0+4], %r0;";
    open();
    let (kernel, data) =
        (kernel_of(&format!("mov.u32 %r0, 0; {} {append}", rank.concat())), upload(&vec![0u32; count + 1]));
    assert_eq!(launch_on(std::ptr::null_mut(), kernel, grid, block, &[data]), CUDA_SUCCESS);
    let mut order = download::<u32>(data + 4, count);
    assert!(!order[..40].is_sorted() && !order.iter().map(|rank| rank / 40).is_sorted());
    order.sort();
    assert!(order.into_iter().eq(0..count as u32));
}
