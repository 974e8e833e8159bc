//! A kernel for each form of instruction that Sunda emits. Block `i` reads case `i`, and writes result `i`.

use crate::edges;

/// How an operand is held.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Pred,
    /// A shift's count.
    Count,
    B32,
    B64,
    F32,
    F64,
}

use Kind::*;

pub struct Probe {
    pub form: String,
    result: Kind,
    operands: Vec<Kind>,
}

pub fn all() -> Vec<Probe> {
    let mut probes = Vec::new();
    let mut add = |names: &str, ty: &str, result: Kind, operands: &[Kind]| {
        let probe = |name| Probe { form: format!("{name}.{ty}"), result, operands: operands.into() };
        probes.extend(names.split(' ').map(probe));
    };
    add("mov not", "pred", Pred, &[Pred]);
    add("and or xor", "pred", Pred, &[Pred, Pred]);
    for (kind, [bits, signed, unsigned]) in [(B32, ["b32", "s32", "u32"]), (B64, ["b64", "s64", "u64"])] {
        add("mov not brev", bits, kind, &[kind]);
        add("popc clz", bits, B32, &[kind]);
        add("and or xor", bits, kind, &[kind, kind]);
        add("shl", bits, kind, &[kind, Count]);
        add("selp", bits, kind, &[kind, kind, Pred]);
        add("neg abs ld.global ld.global.nc", signed, kind, &[kind]);
        add("add sub mul.lo mul.hi div rem min max", signed, kind, &[kind, kind]);
        add("min max", unsigned, kind, &[kind, kind]);
        add("mad.lo", signed, kind, &[kind, kind, kind]);
        add("setp.eq setp.ne setp.lt setp.le", signed, Pred, &[kind, kind]);
        add("setp.lt", unsigned, Pred, &[kind, kind]);
        add("st.global", signed, B64, &[kind]);
        add("cvt.rn.f32", signed, F32, &[kind]);
        add("cvt.rn.f64", signed, F64, &[kind]);
        for atom in ["atom.global", "atom.acquire.gpu.global"] {
            add(&format!("{atom}.add"), unsigned, kind, &[kind, kind]);
            add(&format!("{atom}.min {atom}.max"), signed, kind, &[kind, kind]);
            add(&format!("{atom}.exch"), bits, kind, &[kind, kind]);
            add(&format!("{atom}.cas"), bits, kind, &[kind, kind, kind]);
        }
        for ty in [signed, unsigned] {
            add("shr", ty, kind, &[kind, Count]);
        }
    }
    for (ty, wide) in [("s32", "s64"), ("u32", "u64")] {
        add(&format!("cvt.{wide}"), ty, B64, &[B32]);
        add(&format!("cvt.{ty}"), wide, B32, &[B64]);
        add("mul.wide", ty, B64, &[B32, B32]);
        add("mad.wide", ty, B64, &[B32, B32, B64]);
    }
    for ty in ["s8", "u8", "s16", "u16"] {
        add("ld.global ld.global.nc cvt.s32", ty, B32, &[B32]);
        add("st.global", ty, B64, &[B32]);
    }
    for (kind, ty) in [(F32, "f32"), (F64, "f64")] {
        add("mov neg abs sqrt.rn ld.global ld.global.nc", ty, kind, &[kind]);
        add(&format!("cvt.rni.{ty} cvt.rzi.{ty} cvt.rmi.{ty} cvt.rpi.{ty}"), ty, kind, &[kind]);
        add("add.rn sub.rn mul.rn div.rn min max", ty, kind, &[kind, kind]);
        add("fma.rn", ty, kind, &[kind, kind, kind]);
        add("selp", ty, kind, &[kind, kind, Pred]);
        add("setp.eq setp.lt setp.le setp.nan", ty, Pred, &[kind, kind]);
        add("cvt.rzi.s32", ty, B32, &[kind]);
        add("cvt.rzi.s64", ty, B64, &[kind]);
        add("st.global", ty, B64, &[kind]);
    }
    for (kind, types) in [(B32, "b32 s32 u32"), (B64, "b64 s64 u64"), (F32, "f32"), (F64, "f64")] {
        types.split(' ').for_each(|ty| add("ld.shared st.shared", ty, kind, &[kind]));
    }
    for (kind, types) in [(B32, "s8 s16 u16 s32"), (F32, "f32")] {
        types.split(' ').for_each(|ty| add("ld.global.v4 ld.global.nc.v4", ty, kind, &[kind]));
    }
    add("dp4a.s32 dp4a.u32", "s32", B32, &[B32, B32, B32]);
    add("dp4a.s32 dp4a.u32", "u32", B32, &[B32, B32, B32]);
    add("shf.l.wrap", "b32", B32, &[B32, B32, Count]);
    add("mov", "u64", B64, &[B64]);
    add("shfl.sync.up shfl.sync.down shfl.sync.bfly shfl.sync.idx", "b32", B32, &[Count, Count]);
    add("ld.const", "f64", F64, &[F64]);
    add("cvt.f32", "f16", F32, &[B32]);
    add("cvt.rn.f16", "f32", B32, &[F32]);
    add("cvt.f64", "f32", F64, &[F32]);
    add("cvt.rn.f32", "f64", F32, &[F64]);
    probes
}

pub fn module(probes: &[Probe]) -> String {
    let head = ".version 6.3\n.target sm_70\n.address_size 64\n";
    let table = ".const .align 8 .f64 table[2] = {0d0000000000000001, 0dBFE45F306DC9C883};\n";
    let vectors = ".global .align 16 .u32 vectors[8] = {0x80FF7F01, 0xBF800000, 3, 4, 0x7FFF8001, 0x00000001, 7, 8};\n";
    probes.iter().fold([head, table, vectors].concat(), |text, probe| text + &probe.kernel())
}

impl Kind {
    fn ty(self) -> &'static str {
        match self {
            Pred => "pred",
            Count | B32 => "b32",
            B64 => "b64",
            F32 => "f32",
            F64 => "f64",
        }
    }
}

impl Probe {
    pub fn entry(&self) -> String {
        self.form.replace('.', "_")
    }

    /// In each block.
    pub fn threads(&self) -> u32 {
        if self.form.starts_with("shfl") { 32 } else { 1 }
    }

    /// Three operands get fewer values each, to keep a recording small.
    pub fn edges(&self) -> Vec<Vec<u64>> {
        self.operands.iter().map(|&kind| edges::of(kind, self.operands.len() < 3)).collect()
    }

    /// The ISA leaves open what an integer division by zero gives, and which NaN arithmetic gives.
    pub fn agrees(&self, case: &[u64; 3], found: u64, recorded: u64) -> bool {
        let name = self.form.split('.').next().unwrap_or_default();
        let is_nan = |bits: u64| match self.result {
            F32 => f32::from_bits(bits as u32).is_nan(),
            F64 => f64::from_bits(bits).is_nan(),
            _ => false,
        };
        found == recorded
            || matches!(name, "div" | "rem") && matches!(self.result, B32 | B64) && case[1] == 0
            || !matches!(name, "mov" | "selp" | "ld" | "st") && is_nan(found) && is_nan(recorded)
    }

    fn kernel(&self) -> String {
        let mut lines = vec![format!(".reg .{} %result", self.result.ty())];
        let names = &["%a", "%b", "%c"][..self.operands.len()];
        for (position, (name, kind)) in names.iter().zip(&self.operands).enumerate() {
            lines.push(format!(".reg .{} {name}", kind.ty()));
            let address = format!("[%case+{}]", 8 * position);
            lines.extend(match kind {
                Pred => vec![format!("ld.global.b32 %word, {address}"), format!("setp.ne.b32 {name}, %word, 0")],
                _ => vec![format!("ld.global.{} {name}, {address}", kind.ty())],
            });
        }
        let form = &self.form;
        let keep = match self.result {
            Pred => vec!["selp.b32 %word, 1, 0, %result".into(), "st.global.b32 [%out], %word".into()],
            kind => vec![format!("st.global.{} [%out], %result", kind.ty())],
        };
        lines.extend(match form.split('.').next() {
            Some("ld" | "st") if form.contains(".shared.") => {
                let (declaration, rest) = (".shared .align 8 .b8 cell[8]".into(), &form[2..]);
                [vec![declaration, format!("st{rest} [cell], %a"), format!("ld{rest} %result, [cell]")], keep].concat()
            }
            // A kernel cannot write there, so the operand only fills the cases.
            Some("ld") if form.contains(".const.") => [vec![format!("{form} %result, [table+8]")], keep].concat(),
            // Each lane offers its own number, and the lane that the first operand names keeps what it got.
            Some("shfl") => vec![
                "bar.sync 0".into(),
                "mov.u32 %word, %laneid".into(),
                format!("{form} %result, %word, %b, {}, 0xffffffff", if form.contains(".up.") { 0 } else { 31 }),
                "and.b32 %a, %a, 31".into(),
                ".reg .pred %keeps".into(),
                "setp.eq.s32 %keeps, %a, %word".into(),
                "@%keeps st.global.b32 [%out], %result".into(),
            ],
            // Cases are not aligned for vectors, so they take turns at the module's two, and keep the second lane.
            Some("ld") if form.contains(".v4.") => {
                let (ty, lanes) = (self.result.ty(), "{%other0, %result, %other1, %other2}");
                let pick = vec![
                    format!(".reg .{ty} %other<3>"),
                    "mov.u64 %case, vectors".into(),
                    "and.b32 %word, %word, 1".into(),
                    "mad.wide.u32 %case, %word, 16, %case".into(),
                    format!("{form} {lanes}, [%case]"),
                ];
                [pick, keep].concat()
            }
            Some("st") => vec![format!("{form} [%out], %a")],
            // The result is the new value plus twice the old one, so that it shows both.
            Some("atom") => {
                let (ty, signed) = (self.result.ty(), self.result.ty().replace('b', "s"));
                let update = vec![
                    format!("st.global.{ty} [%out], %a"),
                    "fence.sc.gpu".into(),
                    format!("{form} %result, [%out], {}", names[1..].join(", ")),
                    format!("ld.global.{ty} %a, [%out]"),
                    format!("mad.lo.{signed} %result, %result, 2, %a"),
                ];
                [update, keep].concat()
            }
            Some("ld") => [vec![format!("{form} %result, [%case]")], keep].concat(),
            _ => [vec![format!("{form} %result, {}", names.join(", "))], keep].concat(),
        });
        format!(
            "
.visible .entry {}(.param .u64 cases, .param .u64 results)
{{
    .reg .b32 %word;
    .reg .b64 %case, %out;
    mov.u32 %word, %ctaid.x;
    ld.param.b64 %case, [cases];
    ld.param.b64 %out, [results];
    mad.wide.u32 %case, %word, 24, %case;
    mad.wide.u32 %out, %word, 8, %out;
    st.global.b64 [%out], 0;
    {};
    ret;
}}
",
            self.entry(),
            lines.join(";\n    ")
        )
    }
}
