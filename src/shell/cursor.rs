//! Reads text from left to right.

#[derive(Default)]
pub struct Cursor<'a> {
    pub rest: &'a str,
    /// How many constructs are open.
    pub depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(rest: &'a str) -> Self {
        Self { rest, depth: 0 }
    }

    pub fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    pub fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    pub fn until(&mut self, end: &str) -> &'a str {
        let (taken, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    pub fn until_unescaped(&mut self, end: char) -> &'a str {
        let start = self.rest;
        while let Some(c) = self.next() {
            if c == end {
                return &start[..start.len() - self.rest.len() - 1];
            } else if c == '\\' {
                self.next();
            }
        }
        start
    }
}

/// Decodes the backslash escapes of `$'...'`, `printf` and `echo -e`.
pub fn unescape(text: &str) -> String {
    let mut cursor = Cursor::new(text);
    let mut plain = String::new();
    while let Some(c) = cursor.next() {
        if c != '\\' {
            plain.push(c);
            continue;
        }
        let (radix, most) = match () {
            () if cursor.eat("x") => (16, 2),
            () if cursor.eat("u") => (16, 4),
            () => (8, 3),
        };
        let length = cursor.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (digits, rest) = cursor.rest.split_at(length);
        cursor.rest = rest;
        match u32::from_str_radix(digits, radix).ok().and_then(char::from_u32) {
            Some(coded) => plain.push(coded),
            None => match cursor.next() {
                Some('n') => plain.push('\n'),
                Some('t') => plain.push('\t'),
                Some('r') => plain.push('\r'),
                Some(same @ ('\\' | '\'' | '"')) => plain.push(same),
                other => plain.extend([c].into_iter().chain(other)),
            },
        }
    }
    plain
}
