//! Verifies, times and dumps passes, as the environment variable `SUNDA_PASSES` asks. Its words are separated by
//! commas.
//!
//! | Word | Effect |
//! |---|---|
//! | `verify` | Checks the form of the IR before and after each pass. A fault fails the compilation. |
//! | `time` | Prints how long each pass took, on stderr. |
//! | `dump` | Prints the IR after each pass, on stderr. |
//! | The name of a pass | Prints the IR before and after that pass. |

use std::io::{self, Write};
use std::time::Instant;

use super::Form;
use crate::ir::Function;

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub name: &'static str,
    pub needs: Form,
    pub gives: Form,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Options {
    verifies: bool,
    times: bool,
    dumps_all: bool,
    dumped: Vec<&'static str>,
}

impl Options {
    pub(super) fn parse(text: &str, passes: &[Pass]) -> Options {
        let mut options = Options::default();
        for word in text.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            match (word, passes.iter().find(|pass| pass.name == word)) {
                ("verify", _) => options.verifies = true,
                ("time", _) => options.times = true,
                ("dump", _) => options.dumps_all = true,
                (_, Some(pass)) => options.dumped.push(pass.name),
                _ => log::warn!("SUNDA_PASSES: `{word}` is not `verify`, `time`, `dump` or the name of a pass"),
            }
        }
        options
    }

    /// Panics if verification is on and fails. The runtime reports a panic in the compiler as a bug in Sunda.
    pub(super) fn run<R>(&self, pass: Pass, function: &mut Function, code: impl FnOnce(&mut Function) -> R) -> R {
        let observe = |function: &Function, when: &str, form: Form, dumps: bool| {
            if dumps || self.dumped.contains(&pass.name) {
                print(format!("; {when} {}\n{function}\n", pass.name));
            }
            if self.verifies
                && let Err(invalid) = form.verify(function)
            {
                panic!("{when} `{}` the IR is not in {form:?} form: {invalid}", pass.name);
            }
        };
        observe(function, "before", pass.needs, false);
        let result = self.time(pass.name, || code(function));
        observe(function, "after", pass.gives, self.dumps_all);
        result
    }

    pub(super) fn time<R>(&self, name: &str, step: impl FnOnce() -> R) -> R {
        let start = self.times.then(Instant::now);
        let result = step();
        start.inspect(|start| print(format!("; time {name} {} us\n", start.elapsed().as_micros())));
        result
    }
}

/// One write keeps the text of concurrent compilations apart. A closed stderr must not fail a compilation.
fn print(text: String) {
    _ = io::stderr().write_all(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, Op, Scalar};

    const PASS: Pass = Pass { name: "gvn", needs: Form::Java, gives: Form::Java };

    #[test]
    fn words_choose_what_is_done_and_an_unknown_one_is_skipped() {
        let expected = Options { verifies: true, times: true, dumps_all: false, dumped: vec!["gvn"] };
        assert_eq!(Options::parse("verify, gvn,,no_such_pass,time", &[PASS]), expected);
    }

    #[test]
    #[should_panic(expected = "after `gvn` the IR is not in Java form")]
    fn verification_names_the_pass_that_broke_the_function() {
        Options::parse("verify", &[]).run(PASS, &mut Function::new(1), |function| {
            Builder::new(function, Function::ENTRY).push(Op::Item, Scalar::F32, &[]);
        });
    }
}
