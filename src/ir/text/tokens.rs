//! Splits a line of the text form into words, quoted strings and punctuation, and reads through them.

/// An error is the cause alone. The parser adds the line.
pub type Parsed<T> = Result<T, String>;

const PUNCTUATION: &str = "()[]{}:=";

pub fn split(mut line: &str) -> Parsed<Vec<&str>> {
    let is_blank = |letter: char| letter.is_whitespace() || letter == ',';
    let mut tokens = Vec::new();
    loop {
        line = line.trim_start_matches(is_blank);
        let length = match line.chars().next() {
            None | Some(';') => return Ok(tokens),
            Some('"') => {
                let mut is_escaped = true;
                let is_last = |letter| {
                    let was_escaped = is_escaped;
                    is_escaped = letter == '\\' && !was_escaped;
                    letter == '"' && !was_escaped
                };
                line.find(is_last).ok_or("a string has no closing quote")? + 1
            }
            Some(letter) if PUNCTUATION.contains(letter) => 1,
            _ => line.find(|it| is_blank(it) || it == ';' || PUNCTUATION.contains(it)).unwrap_or(line.len()),
        };
        tokens.push(&line[..length]);
        line = &line[length..];
    }
}

/// What is left of a line, or of a pair of brackets.
#[derive(Clone, Copy)]
pub struct Tokens<'a>(pub &'a [&'a str]);

impl<'a> Tokens<'a> {
    /// Takes the next token if `read` makes something of it. `what` describes the tokens that would do.
    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let (&token, rest) = self.0.split_first().ok_or_else(|| format!("{what} is missing"))?;
        self.0 = rest;
        read(token).ok_or_else(|| format!("expected {what}, but found `{token}`"))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.0.first() == Some(&token);
        self.0 = &self.0[usize::from(is_next)..];
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        self.take(&format!("`{token}`"), |found| (found == token).then_some(()))
    }

    pub fn end(self) -> Parsed<()> {
        self.0.first().map_or(Ok(()), |token| Err(format!("`{token}` is not expected here")))
    }

    /// Lets `read` have all that is within the brackets that come next, or nothing if there are none.
    pub fn within<T>(&mut self, [open, close]: [&str; 2], read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mut inner = Tokens(&[]);
        if self.eat(open) {
            let mut depth = 1;
            let is_last = |&token: &&str| {
                depth += i32::from(token == open) - i32::from(token == close);
                depth == 0
            };
            let length = self.0.iter().position(is_last).ok_or_else(|| format!("`{close}` is missing"))?;
            (inner.0, self.0) = (&self.0[..length], &self.0[length + 1..]);
        }
        let result = read(&mut inner)?;
        inner.end().map(|()| result)
    }

    /// Calls `read` until no token is left.
    pub fn all<T>(&mut self, mut read: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        std::iter::from_fn(|| (!self.0.is_empty()).then(|| read(self))).collect()
    }
}
