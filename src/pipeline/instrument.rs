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

/// The words of `SUNDA_PASSES`.
pub(super) struct Options(Vec<String>);

impl Options {
    pub(super) fn parse(text: &str, passes: &[Pass]) -> Options {
        let is_known =
            |word: &str| ["verify", "time", "dump"].contains(&word) || passes.iter().any(|it| it.name == word);
        let words = text.split(',').map(str::trim).filter(|word| !word.is_empty());
        for word in words.clone().filter(|word| !is_known(word)) {
            log::warn!("SUNDA_PASSES: `{word}` is not `verify`, `time`, `dump` or the name of a pass");
        }
        Options(words.map(String::from).collect())
    }

    fn has(&self, word: &str) -> bool {
        self.0.iter().any(|each| each == word)
    }

    /// Panics if verification is on and fails. The runtime reports a panic in the compiler as a bug in Sunda.
    pub(super) fn run<R>(&self, pass: Pass, function: &mut Function, code: impl FnOnce(&mut Function) -> R) -> R {
        let observe = |function: &Function, when: &str, form: Form, dumps: bool| {
            if dumps || self.has(pass.name) {
                print(format!("; {when} {}\n{function}\n", pass.name));
            }
            if self.has("verify")
                && let Err(invalid) = form.verify(function)
            {
                panic!("{when} `{}` the IR is not in {form:?} form: {invalid}", pass.name);
            }
        };
        observe(function, "before", pass.needs, false);
        let result = self.time(pass.name, || code(function));
        observe(function, "after", pass.gives, self.has("dump"));
        result
    }

    pub(super) fn time<R>(&self, name: &str, step: impl FnOnce() -> R) -> R {
        let start = self.has("time").then(Instant::now);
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
        let options = Options::parse("verify, gvn,,no_such_pass,time", &[PASS]);
        assert_eq!(["verify", "time", "dump", "gvn"].map(|word| options.has(word)), [true, true, false, true]);
    }

    #[test]
    #[should_panic(expected = "after `gvn` the IR is not in Java form")]
    fn verification_names_the_pass_that_broke_the_function() {
        Options::parse("verify", &[]).run(PASS, &mut Function::new(1), |function| {
            Builder::new(function, Function::ENTRY).push(Op::Item, Scalar::F32, &[]);
        });
    }
}
