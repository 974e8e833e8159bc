//! The random generators that have no seed of the program's. They all draw from a counter of the item's own.

use crate::bytecode::{Dispatch, Kind, Library, Member, Method, MethodId, names};
use crate::front::parse::state::Hidden;
use crate::front::{Outcome, Source, Translator};
use crate::ir::{Binary, ObjectOp, Op, Scalar, Value};

/// An odd step, so that the counter takes all 2^64 values: 2^64 over the golden ratio.
const STEP: i64 = 0x9E37_79B9_7F4A_7C15_u64 as i64;
const RANDOM: &str = "java/util/Random";

impl Translator<'_> {
    /// Translates a call, if it is one by which a generator reaches what threads share.
    pub fn generator_method(&mut self, id: MethodId, method: &Method) -> Outcome<bool> {
        match (&*method.class, &*method.name) {
            (names::THREAD_LOCAL_RANDOM, "current") => {
                let descriptor = format!("L{};", method.class);
                let instance = Member::new(&method.class, "instance", &descriptor);
                let field = self.ask(|program, _| program.resolve_field(id, &instance, true))?;
                self.get_resolved_static(field, &descriptor)?;
            }
            // Its callers scramble the result.
            (names::THREAD_LOCAL_RANDOM, "nextSeed") => {
                self.state.discard(1);
                self.push_draw();
            }
            (RANDOM, "seedUniquifier") => {
                let scramble = Member::new("jdk/internal/util/random/RandomSupport", "mixStafford13", "(J)J");
                let (scramble, _) = self.ask(|program, _| program.resolve_method(id, Dispatch::Static, &scramble))?;
                self.push_draw();
                self.call(scramble, true)?;
            }
            ("java/lang/System", "nanoTime") if self.current().method.class == RANDOM => {
                let zero = self.builder.number(Scalar::I64, 0);
                self.state.push(Kind::Long, zero);
            }
            (RANDOM, "nextGaussian") if method.descriptor == "()D" => self.next_gaussian(id)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn next_gaussian(&mut self, inherited: MethodId) -> Outcome {
        self.for_each_class(1, &mut |this, class| {
            if this.program.class_name(class) != names::THREAD_LOCAL_RANDOM {
                return this.call(inherited, false);
            }
            let descriptor = format!("(L{};)D", names::THREAD_LOCAL_RANDOM);
            let stand_in =
                this.ask(|program, _| program.library_method(Library::Generators, "nextGaussian", &descriptor))?;
            this.call(stand_in.expect("the library has the methods that the front end names"), false)
        })
    }

    /// Pushes the counter's next value, which has yet to be scrambled.
    pub fn push_draw(&mut self) {
        let new = self.builder.binary_with(Binary::Add, self.state.get(Hidden::Random), STEP);
        self.state.set(Hidden::Random, new);
        let drawn = self.builder.push(Op::Object(ObjectOp::Draw), Scalar::I64, &[new]);
        self.effects += 1;
        self.state.push(Kind::Long, drawn);
    }

    /// Items start 2^32 steps apart, so their sequences do not meet.
    pub fn first_random_state(&mut self, item: Value) -> Value {
        let seed = self.input(Source::Seed, Kind::Long, None);
        let item = self.builder.convert(Scalar::I64, item);
        let start = self.builder.binary_with(Binary::Mul, item, STEP << 32);
        self.builder.binary(Binary::Add, seed, start)
    }
}
