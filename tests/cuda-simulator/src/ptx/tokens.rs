//! Splits PTX into tokens, and reads them one by one.

use super::Parsed;

pub struct Tokens<'t> {
    /// Each with its line. The last one is empty.
    tokens: Vec<(&'t str, u32)>,
    position: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Integer(u64),
    Single(u32),
    Double(f64),
}

fn is_name_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$')
}

/// The length of the token, comment or blank with which some text begins.
fn first_length(text: &str, first: char) -> usize {
    let run = |belongs: fn(char) -> bool| text[1..].find(|it| !belongs(it)).map_or(text.len(), |length| length + 1);
    let through = |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
    match first {
        '/' if text.starts_with("//") => through(2, "\n"),
        '/' if text.starts_with("/*") => through(2, "*/"),
        '"' => through(1, "\""),
        '.' => run(is_name_part),
        _ if first == '%' || is_name_part(first) => {
            let length = run(|it| it == '.' || is_name_part(it));
            let mantissa = text[..length].strip_suffix(['e', 'E']).and_then(|it| it.parse::<f64>().ok());
            if first.is_ascii_digit() && mantissa.is_some() && text[length..].starts_with(['+', '-']) {
                return length + 1 + text[length + 1..].bytes().take_while(u8::is_ascii_digit).count();
            }
            length
        }
        _ => first.len_utf8(),
    }
}

impl<'t> Tokens<'t> {
    pub fn new(mut text: &'t str) -> Tokens<'t> {
        let (mut tokens, mut line) = (Vec::new(), 1);
        while let Some(first) = text.chars().next() {
            let (token, rest) = text.split_at(first_length(text, first));
            if first.is_ascii_whitespace() || token.starts_with("//") || token.starts_with("/*") {
                line += token.bytes().filter(|&byte| byte == b'\n').count() as u32;
            } else {
                tokens.push((token, line));
            }
            text = rest;
        }
        tokens.push(("", line));
        Tokens { tokens, position: 0 }
    }

    /// Of the token that was last taken.
    pub fn line(&self) -> u32 {
        self.tokens[self.position.saturating_sub(1)].1
    }

    pub fn peek(&self) -> &'t str {
        self.tokens[self.position].0
    }

    pub fn take(&mut self) -> Parsed<&'t str> {
        let token = self.peek();
        if token.is_empty() {
            return Err("the text ends too soon".into());
        }
        self.position += 1;
        Ok(token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.position += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, wanted: &str) -> Parsed {
        let token = self.take()?;
        if token == wanted { Ok(()) } else { Err(format!("syntax error near '{token}': expected '{wanted}'")) }
    }

    pub fn skip_through(&mut self, last: &str) -> Parsed {
        while self.take()? != last {}
        Ok(())
    }

    pub fn skip_line(&mut self) {
        let line = self.line();
        while !self.peek().is_empty() && self.tokens[self.position].1 == line {
            self.position += 1;
        }
    }

    pub fn is_at_name(&self) -> bool {
        self.peek().starts_with(|first: char| first == '%' || is_name_part(first) && !first.is_ascii_digit())
    }

    pub fn name(&mut self) -> Parsed<&'t str> {
        let (is_name, token) = (self.is_at_name(), self.take()?);
        if is_name { Ok(token) } else { Err(format!("syntax error near '{token}': expected a name")) }
    }

    /// Items between commas, through the closing token.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn literal(&mut self) -> Parsed<Literal> {
        let (is_negative, token) = (self.eat("-"), self.take()?);
        let integer = |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
        let literal = match token.split_at_checked(2) {
            Some(("0f" | "0F", digits)) if digits.len() == 8 => {
                integer(digits, 16).map(|it| Literal::Single(it as u32))
            }
            Some(("0d" | "0D", digits)) if digits.len() == 16 => {
                integer(digits, 16).map(|bits| Literal::Double(f64::from_bits(bits)))
            }
            Some(("0x" | "0X", digits)) => integer(digits, 16).map(Literal::Integer),
            Some(("0b" | "0B", digits)) => integer(digits, 2).map(Literal::Integer),
            _ if token.contains(['.', 'e', 'E']) => token.parse().ok().map(Literal::Double),
            _ => integer(token, if token.starts_with('0') { 8 } else { 10 }).map(Literal::Integer),
        };
        Ok(match literal.ok_or_else(|| format!("syntax error near '{token}': expected a number"))? {
            literal if !is_negative => literal,
            Literal::Integer(value) => Literal::Integer(value.wrapping_neg()),
            Literal::Single(bits) => Literal::Single(bits ^ 1 << 31),
            Literal::Double(value) => Literal::Double(-value),
        })
    }

    pub fn integer(&mut self) -> Parsed<i64> {
        match self.literal()? {
            Literal::Integer(value) => Ok(value as i64),
            _ => Err("expected an integer".into()),
        }
    }

    /// A count or a size.
    pub fn size(&mut self) -> Parsed<usize> {
        let value = self.integer()?;
        u32::try_from(value).map(|size| size as usize).map_err(|_| format!("{value} is out of range"))
    }

    /// What follows a name in an address, if anything does.
    pub fn offset(&mut self) -> Parsed<i64> {
        if self.eat("+") { self.integer() } else { Ok(0) }
    }
}
