//! What a case's header may tell its pass.

use std::str::FromStr;

use sunda::abi::Parameter;
use sunda::analysis::{Grouping, Specialization};

/// Each is written `name=value`, or is a flag. A pass ignores those that it has no use for.
pub struct Arguments {
    /// `lanes=8` and `by_rows`. There are four lanes by default.
    pub grouping: Grouping,
    /// `value.INPUT=7`, `length.INPUT=100`, `alone=INPUT` and `last_item=99`.
    pub specialization: Specialization,
    /// Of a GPU kernel: `inputs=2` makes its first two parameters the first two inputs.
    pub parameters: Vec<Parameter>,
    /// `booleans=INPUT`: that input is a `boolean[]`.
    pub booleans: Vec<u32>,
    /// `scratch=INPUT`: that input holds the ints of the items' own arrays, and the next is their budget.
    pub scratch: u32,
    /// `max_size=400`: the instructions that a loop may be unrolled to.
    pub max_size: usize,
    /// Loops are unrolled as they are versioned, as for a GPU.
    pub unrolls: bool,
    /// No loop is taken to be short for having bounds that are fixed for the launch.
    pub any_trip_count: bool,
    /// The launcher of a GPU kernel has made its bounds checks.
    pub proved: bool,
}

impl Arguments {
    pub fn parse(text: &str) -> Result<Arguments, String> {
        let mut arguments = Arguments {
            grouping: Grouping { lanes: 4, by_rows: false },
            specialization: Specialization::default(),
            parameters: Vec::new(),
            booleans: Vec::new(),
            scratch: 0,
            max_size: 400,
            unrolls: false,
            any_trip_count: false,
            proved: false,
        };
        for word in text.split_whitespace() {
            arguments.set(word).ok_or(format!("`{word}` is not an argument"))?;
        }
        Ok(arguments)
    }

    fn set(&mut self, word: &str) -> Option<()> {
        match word.split(['.', '=']).collect::<Vec<_>>()[..] {
            ["lanes", lanes] => self.grouping.lanes = number(lanes)?,
            ["by_rows"] => self.grouping.by_rows = true,
            ["value", input, value] => _ = self.specialization.values.insert(number(input)?, number(value)?),
            ["length", input, length] => _ = self.specialization.lengths.insert(number(input)?, number(length)?),
            ["alone", input] => _ = self.specialization.alone.insert(number(input)?),
            ["last_item", item] => self.specialization.last_item = Some(number(item)?),
            ["inputs", count] => self.parameters = (0..number(count)?).map(Parameter::Input).collect(),
            ["booleans", input] => self.booleans.push(number(input)?),
            ["scratch", input] => self.scratch = number(input)?,
            ["max_size", size] => self.max_size = number(size)?,
            ["unrolls"] => self.unrolls = true,
            ["any_trip_count"] => self.any_trip_count = true,
            ["proved"] => self.proved = true,
            _ => return None,
        }
        Some(())
    }
}

fn number<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}
