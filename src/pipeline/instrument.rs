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
use std::sync::LazyLock;
use std::time::Instant;

use super::passes::{ALL, Pass};
use crate::ir::Function;

#[derive(Debug, Default, PartialEq)]
struct Options {
    verifies: bool,
    times: bool,
    dumps_all: bool,
    dumped: Vec<&'static str>,
}

static OPTIONS: LazyLock<Options> =
    LazyLock::new(|| Options::parse(&std::env::var("SUNDA_PASSES").unwrap_or_default()));

impl Options {
    fn parse(text: &str) -> Options {
        let mut options = Options::default();
        for word in text.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            match (word, ALL.iter().find(|pass| pass.name == word)) {
                ("verify", _) => options.verifies = true,
                ("time", _) => options.times = true,
                ("dump", _) => options.dumps_all = true,
                (_, Some(pass)) => options.dumped.push(pass.name),
                _ => log::warn!("SUNDA_PASSES: `{word}` is not `verify`, `time`, `dump` or the name of a pass"),
            }
        }
        options
    }

    fn run<R>(&self, pass: Pass, function: &mut Function, code: impl FnOnce(&mut Function) -> R) -> R {
        let observe = |function: &Function, when: &str, form: super::Form, dumps: bool| {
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
        let result = timed(pass.name, || code(function));
        observe(function, "after", pass.gives, self.dumps_all);
        result
    }
}

/// # Panics
///
/// If verification is on and fails. The runtime reports a panic in the compiler as a bug in Sunda.
pub(super) fn run<R>(pass: Pass, function: &mut Function, code: impl FnOnce(&mut Function) -> R) -> R {
    OPTIONS.run(pass, function, code)
}

/// Also serves the steps that are not passes: the front end and the emitters.
pub(super) fn timed<R>(name: &str, step: impl FnOnce() -> R) -> R {
    let start = OPTIONS.times.then(Instant::now);
    let result = step();
    if let Some(start) = start {
        print(format!("; time {name} {} us\n", start.elapsed().as_micros()));
    }
    result
}

/// One write keeps the text of concurrent compilations apart. A closed stderr must not fail a compilation.
fn print(text: String) {
    _ = io::stderr().write_all(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, Op, Scalar};
    use crate::pipeline::Form;

    #[test]
    fn words_choose_what_is_done_and_an_unknown_one_is_skipped() {
        let expected = Options { verifies: true, times: true, dumps_all: false, dumped: vec!["gvn"] };
        assert_eq!(Options::parse("verify, gvn,,no_such_pass,time"), expected);
    }

    #[test]
    #[should_panic(expected = "after `broken` the IR is not in Java form")]
    fn verification_names_the_pass_that_broke_the_function() {
        let pass = Pass { name: "broken", needs: Form::Java, gives: Form::Java };
        Options::parse("verify").run(pass, &mut Function::new(1), |function| {
            Builder::new(function, Function::ENTRY).push(Op::Item, Scalar::F32, &[]);
        });
    }
}
