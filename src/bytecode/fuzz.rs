//! Whatever the bytes, each reader gives an error or something sound, and soon. The seeds are fixed.

use fastrand::Rng;

use super::{Access, ClassFile, Code, Continuation, Entry, Method, Moment, Pool, Signature};

const ROUNDS: usize = 100_000;

/// The text `A`, its class, `(I)I`, a name and type, a method, a long, and a string.
const POOL: &[u8] = &[
    1, 0, 1, b'A', 7, 0, 1, 1, 0, 4, b'(', b'I', b')', b'I', 12, 0, 1, 0, 3, 10, 0, 2, 0, 4, 5, 0, 0, 0, 0, 0, 0, 0, 9,
    8, 0, 1,
];
/// A call, a branch, constants, a switch and a throw.
const CODE: &[u8] = &[
    26, 184, 0, 5, 153, 0, 7, 20, 0, 6, 88, 26, 171, 0, 0, 0, 0, 0, 0, 20, 0, 0, 0, 1, 0, 0, 0, 7, 255, 255, 255, 244,
    18, 8, 191,
];

/// A few bytes changed, added or dropped, or now and then nothing but noise.
fn mutate(original: &[u8], rng: &mut Rng) -> Vec<u8> {
    if rng.u8(..10) == 0 {
        return (0..rng.usize(..40)).map(|_| rng.u8(..)).collect();
    }
    let mut bytes = original.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..8) {
            0 => bytes.insert(at, rng.u8(..)),
            1 => bytes.truncate(at + 1),
            2 => bytes[at] = [0, 0x7f, 0x80, 0xff][rng.usize(..4)],
            3..=5 => bytes[at] = rng.u8(..20),
            _ => bytes[at] = rng.u8(..),
        }
    }
    bytes
}

/// Both outcomes must be common, or the mutations are not reaching the reader's depths.
fn fuzz(original: &[u8], read: impl Fn(&[u8]) -> Option<Code>) {
    assert!(read(original).is_some());
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..ROUNDS {
        let bytes = mutate(original, &mut rng);
        let Some(code) = read(&bytes) else { continue };
        accepted += 1;
        let count = code.instructions.len();
        let jumps = code.instructions.iter().enumerate().flat_map(|(pc, each)| each.successors(pc));
        assert!(jumps.chain(code.handlers.iter().map(|handler| handler.target)).all(|pc| pc < count), "{bytes:?}");
        assert!(code.handlers.iter().all(|handler| handler.covers.end <= count), "{bytes:?}");
        code.instructions.iter().for_each(|each| _ = each.effect());
    }
    assert!((ROUNDS / 50..ROUNDS * 9 / 10).contains(&accepted), "{accepted}");
}

fn decode(code: &[u8], pool: &[u8]) -> Option<Code> {
    Code::decode(code, &Pool::parse(pool).ok()?, 1, vec![(0, 1), (7, 2)]).ok()
}

#[test]
fn code() {
    fuzz(CODE, |code| decode(code, POOL));
}

#[test]
fn constant_pools() {
    fuzz(POOL, |pool| decode(CODE, pool));
}

/// A continuation's file has handlers, lines, stack maps and bootstrap methods.
#[test]
fn class_files() {
    let method = Method {
        class: "A".into(),
        class_version: 61,
        source_file: Some("A.java".into()),
        name: "m".into(),
        descriptor: "(I)V".into(),
        signature: Signature::parse("(I)V").unwrap(),
        access: Access(Access::STATIC),
        code: decode(CODE, POOL).and_then(|code| code.with_handlers(&[], &Pool::parse(POOL).ok()?).ok()),
    };
    let seed = Continuation::of(&method, Entry { pc: 0, stack_depth: 0, moment: Moment::Before }, false).unwrap();
    fuzz(&seed.file, |file| ClassFile::parse(file).ok()?.code(&seed.method, &seed.descriptor).ok());
}

#[test]
fn a_dynamic_constant_that_is_its_own_argument_is_refused() {
    let (handle, dynamic) = (9, 10);
    let mut pool = Pool::parse(&[POOL, &[15, 6, 0, 5, 17, 0, 0, 0, 4]].concat()).unwrap();
    pool.bootstraps = Some(vec![(handle, vec![8])]);
    assert!(pool.load(dynamic).is_ok());
    pool.bootstraps = Some(vec![(handle, vec![dynamic; 100])]);
    assert!(pool.load(dynamic).is_err());
}
