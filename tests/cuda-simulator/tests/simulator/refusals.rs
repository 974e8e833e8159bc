//! PTX that the simulator must refuse. `ptxas` must refuse it too.

use cuda_simulator::constants::*;

use crate::support::*;

/// Statements, and part of the log.
const BAD_STATEMENTS: &[(&str, &str)] = &[
    ("sing.s32 %r0, %r1;", "line 7; error: unknown instruction, in 'sing.s32'"),
    ("add.s32 %r4, %r0, %r1;", "unknown symbol '%r4'"),
    ("{ .reg .b32 %inner; } mov.b32 %inner, 0;", "unknown symbol '%inner'"),
    (".reg .b32 %u;", "duplicate definition"),
    ("add.s32 %r0, %rd0, %r1;", "'%rd0' is not a S32 register"),
    ("add.s32 %r0, %f0, %r1;", "'%f0' is not a S32 register"),
    ("add.f32 %u, %f0, %f1;", "'%u' is not a F32 register"),
    ("add.f32 %f0, %f0, 1;", "is not a F32"),
    ("add.s32 %r0, %r0, 0f3F800000;", "is not a S32"),
    ("add.s32 %r0, %r1;", "expected 3"),
    ("add.s32 1, %r0, %r1;", "expected a S32 register"),
    ("add.s32 %r0, %tid.x, 1;", "unknown symbol"),
    ("add.b32 %r0, %r0, %r1;", "unexpected type"),
    ("add.rn.s32 %r0, %r0, %r1;", "unexpected modifier '.rn'"),
    ("add.sat.f64 %fd0, %fd0, %fd1;", "unexpected modifier '.sat'"),
    ("mul.s32 %r0, %r0, %r1;", "is required"),
    ("mul.wide.s32 %r0, %r0, %r1;", "is not a S64 register"),
    ("div.f32 %f0, %f0, %f1;", "is required"),
    ("rem.f32 %f0, %f0, %f1;", "unexpected type"),
    ("neg.u32 %r0, %r1;", "unexpected type"),
    ("shl.s32 %r0, %r0, 1;", "unexpected type"),
    ("shl.b64 %rd0, %rd0, %rd1;", "is not a U32 register"),
    ("popc.b64 %rd0, %rd1;", "is not a U32 register"),
    ("selp.pred %p0, %p1, %p2, %p3;", "unexpected type"),
    ("setp.lt.b32 %p0, %r0, %r1;", "unexpected type"),
    ("setp.nan.s32 %p0, %r0, %r1;", "unexpected type"),
    ("setp.eq.pred %p0, %p1, %p2;", "unexpected type"),
    ("cvt.s32.f32 %r0, %f0;", "is required"),
    ("cvt.f32.s32 %f0, %r0;", "is required"),
    ("cvt.f32.f64 %f0, %fd0;", "is required"),
    ("cvt.rn.f64.f32 %fd0, %f0;", "unexpected modifier '.rn'"),
    ("cvt.sat.s64.s32 %rd0, %r0;", "unexpected modifier '.sat'"),
    ("ld.global.u64 %r0, [%data];", "is not a U64 register"),
    ("ld.global.u32 %r0, [%f0];", "is no address"),
    ("ld.global.v4.u32 {%r0, %r1}, [%data];", "a vector of that length"),
    ("ld.shared.nc.u32 %r0, [%data];", "unexpected modifier '.nc'"),
    ("st.const.u32 [%data], %r0;", "read-only"),
    ("atom.global.add.s64 %rd0, [%data], 1;", "unexpected type"),
    ("shfl.sync.down.f32 %f0, %f1, 1, 31, -1;", "is required"),
    ("shfl.sync.down.b32 %rd0, %rd1, 1, 31, -1;", "is not a B32 register"),
    ("shfl.sync.down.b32 %r0, %r1, 1, 31;", "expected 5"),
    ("shfl.sync.b32 %r0, %r1, 1, 31, -1;", "is required"),
    ("@%r0 ret;", "is not a Pred register"),
    ("bra nowhere;", "unknown label 'nowhere'"),
    ("twice: twice:", "duplicate definition of label"),
    ("call missing;", "unknown symbol 'missing'"),
    (".shared .b8 large[49153]; st.shared.u8 [large], 0;", "too much shared data"),
    ("mov.b32 %r0, 0", "syntax error"),
    ("é", "syntax error"),
];

#[test]
fn bad_ptx_is_refused_as_ptxas_refuses_it() {
    let calling = |head: &str| format!("{HEADER}{head}\n.entry k() {{ .reg .b32 %r; call f, (%r); }}");
    let modules = [
        (String::new(), "ends too soon"),
        (text_of("").replace("ret; }", ""), "ends too soon"),
        (text_of("").replace("6.3", "5.0"), "does not support sm_70"),
        (text_of("").replace("6.3", "8.8").replace("sm_70", "sm_100"), "higher than the card's sm_90"),
        (text_of("").replace("address_size 64", "address_size 32"), "only .address_size 64"),
        (format!("{HEADER}.entry k(.param .b8 large[4400]) {{ ret; }}"), "too much parameter space"),
        (calling(".extern .func f(.param .b32 a);"), "unresolved extern function 'f'"),
        (calling(".func f() { ret; }"), "does not match the parameters"),
    ];
    let statements = BAD_STATEMENTS.iter().map(|&(statements, reason)| (text_of(statements), reason));
    let cases: Vec<_> = statements.chain(modules).collect();
    open();
    load(&text_of("")).unwrap();
    for (text, reason) in &cases {
        let (status, log) = load(text).expect_err(text);
        assert!(status == CUDA_ERROR_INVALID_PTX && log.contains(reason), "{text}\n{log}");
    }

    let Some(ptxas) = nvidia("bin/ptxas") else { return };
    assert!(assemble(&ptxas, &text_of("")).0);
    let taken: Vec<_> = cases.iter().filter(|(text, _)| assemble(&ptxas, text).0).collect();
    assert!(taken.is_empty(), "ptxas takes {taken:#?}");
}

#[test]
fn an_old_driver_refuses_newer_ptx() {
    isolated(&[("SUNDA_SIM_DRIVER_VERSION", "9020")], &["leaked_modules 0"], || {
        open();
        assert_eq!(load(&text_of("")).unwrap_err().0, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    });
}

#[test]
fn an_old_card_refuses_a_newer_target() {
    isolated(&[("SUNDA_SIM_CAPABILITY", "6.1")], &[], || {
        open();
        assert!(load(&text_of("")).unwrap_err().1.contains("sm_70 is higher than the card's sm_61"));
    });
}
