//! The text of a recording. It has its own operands, so it stays valid when the probes' change.
//!
//! After the lines `card` and `driver`, each form has a line `form`, a line `operand` for each operand with the values
//! that it takes, and lines `results` for all their combinations, the last operand changing fastest. The last line is
//! `end`. Values are bits, in hexadecimal.

use std::fmt;

use crate::Fallible;

const MAX_CASES: usize = 1 << 20;

pub struct Recording {
    pub card: String,
    pub driver: i32,
    pub tables: Vec<Table>,
}

pub struct Table {
    pub form: String,
    pub operands: Vec<Vec<u64>>,
    pub results: Vec<u64>,
}

impl Table {
    /// An operand that the form lacks is zero.
    pub fn cases(&self) -> Vec<[u64; 3]> {
        let values = |position: usize| self.operands.get(position).map_or(&[0][..], Vec::as_slice).iter().copied();
        values(0).flat_map(|a| values(1).flat_map(move |b| values(2).map(move |c| [a, b, c]))).collect()
    }

    fn is_whole(&self) -> bool {
        let cases = self.operands.iter().fold(1usize, |cases, values| cases.saturating_mul(values.len()));
        (1..=3).contains(&self.operands.len()) && (1..=MAX_CASES).contains(&cases) && cases == self.results.len()
    }
}

impl Recording {
    pub fn summary(&self) -> String {
        let results: usize = self.tables.iter().map(|table| table.results.len()).sum();
        format!("{results} results of {} forms", self.tables.len())
    }

    pub fn parse(text: &str) -> Fallible<Recording> {
        let mut lines = text.trim_end().strip_suffix("\nend").ok_or("it has no end")?.lines();
        let mut header = |name| lines.next().and_then(|line| line.strip_prefix(name)).ok_or("it has no header");
        let mut recording =
            Recording { card: header("card ")?.into(), driver: header("driver ")?.parse()?, tables: Vec::new() };
        let values = |text: &str| text.split(' ').map(|it| u64::from_str_radix(it, 16)).collect::<Result<Vec<_>, _>>();
        for line in lines {
            match (line.split_once(' '), recording.tables.last_mut()) {
                (Some(("form", form)), _) => {
                    recording.tables.push(Table { form: form.into(), operands: Vec::new(), results: Vec::new() });
                }
                (Some(("operand", rest)), Some(table)) => table.operands.push(values(rest)?),
                (Some(("results", rest)), Some(table)) => table.results.extend(values(rest)?),
                _ => return Err(format!("unexpected line '{line}'").into()),
            }
        }
        match recording.tables.iter().find(|table| !table.is_whole()) {
            Some(table) => Err(format!("the results of {} do not fit its operands", table.form).into()),
            None if recording.tables.is_empty() => Err("it has no results".into()),
            None => Ok(recording),
        }
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let spell = |values: &[u64]| values.iter().map(|value| format!("{value:x}")).collect::<Vec<_>>().join(" ");
        writeln!(out, "card {}\ndriver {}", self.card, self.driver)?;
        for table in &self.tables {
            writeln!(out, "form {}", table.form)?;
            table.operands.iter().try_for_each(|values| writeln!(out, "operand {}", spell(values)))?;
            let row = table.operands.last().map_or(1, Vec::len);
            table.results.chunks(row).try_for_each(|values| writeln!(out, "results {}", spell(values)))?;
        }
        writeln!(out, "end")
    }
}
