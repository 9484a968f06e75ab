//! Lines of words, as in OBJ and the text forms of PLY and STL.

use crate::{Error, Result, bail};
use glam::DVec3;
use rayon::prelude::*;
use std::borrow::Cow;

/// The text of a file, without its byte-order mark.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A place in a text. A line ends at LF, CR or both, unless a backslash continues it.
#[derive(Clone)]
pub(super) struct Words<'a> {
    text: &'a str,
    at: usize,
}

fn ends_line(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Cuts a text into runs of whole lines, for many threads to read.
    pub fn pieces(text: &'a str) -> Vec<Self> {
        const PIECE: usize = 1 << 18;
        let mut pieces = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let mut end = Self { text, at: text.ceil_char_boundary(at + PIECE) };
            end.skip_line();
            while end.at < text.len() && text[..end.at].trim_ascii_end().ends_with('\\') {
                while end.peek().is_some_and(|byte| byte.is_ascii_whitespace()) {
                    end.at += 1;
                }
                end.skip_line();
            }
            pieces.push(Self { text: &text[..end.at], at });
            at = end.at;
        }
        pieces
    }

    /// The number of bytes that are left.
    pub fn remaining(&self) -> usize {
        self.text.len() - self.at
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// The next word on this line. A `#` starts a comment.
    #[inline]
    pub fn word(&mut self) -> Option<&'a str> {
        loop {
            match self.peek()? {
                b'\n' | b'\r' | b'#' => return None,
                b'\\' => self.skip_line(),
                ..=b' ' => self.at += 1,
                _ => break,
            }
        }
        let start = self.at;
        let rest = &self.text.as_bytes()[start..];
        let ends_word = |&byte: &u8| byte <= b' ' || byte == b'#' || byte == b'\\';
        self.at += rest.iter().position(ends_word).unwrap_or(rest.len());
        Some(&self.text[start..self.at])
    }

    /// The next word, on whatever line it is.
    #[inline]
    pub fn any_word(&mut self) -> Option<&'a str> {
        while self.at < self.text.len() {
            match self.word() {
                None => self.skip_line(),
                word => return word,
            }
        }
        None
    }

    /// Moves to the start of the next line.
    #[inline]
    pub fn skip_line(&mut self) {
        let rest = &self.text.as_bytes()[self.at..];
        let end = rest.iter().position(|&byte| ends_line(byte)).unwrap_or(rest.len());
        self.at += rest.len().min(end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 });
    }

    /// The next three numbers on this line.
    #[inline]
    pub fn position(&mut self) -> Result<DVec3> {
        let mut position = [0.0; 3];
        for coordinate in &mut position {
            let Some(word) = self.word() else { bail!("a vertex needs three coordinates") };
            *coordinate = number(word)?;
        }
        let position = DVec3::from(position);
        crate::ensure!(position.is_finite(), "the vertex {position} is not finite");
        Ok(position)
    }

    /// Names the current line in an error.
    pub fn place(&self, error: Error) -> Error {
        let before = &self.text.as_bytes()[..self.at];
        let breaks = before.iter().filter(|&&byte| ends_line(byte)).count();
        let line = 1 + breaks - before.windows(2).filter(|pair| pair == b"\r\n").count();
        super::at(format_args!("line {line}"))(error)
    }
}

/// Reads every piece on some thread. The error is that of the earliest line.
pub(super) fn read_pieces<T: Send>(
    pieces: &[Words],
    read: impl Fn(usize, &mut Words) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let read = |(index, piece): (usize, &Words<'_>)| {
        let mut words = piece.clone();
        read(index, &mut words).map_err(|error| (words.at, error))
    };
    let results: Vec<_> = pieces.par_iter().enumerate().map(read).collect();
    let placed = |(result, piece): (Result<T, _>, &Words)| {
        result.map_err(|(at, error)| Words { text: piece.text, at }.place(error))
    };
    results.into_iter().zip(pieces).map(placed).collect()
}

#[inline]
pub(super) fn number(word: &str) -> Result<f64> {
    word.parse().map_err(|_| {
        let hint = if word.contains(',') { "; write 1.5 with a point, and no commas" } else { "" };
        Error::invalid(format!("{} is not a number{hint}", quoted(word)))
    })
}

/// A word from a file, made short and printable for a message.
pub(super) fn quoted(word: &str) -> String {
    format!("`{}`", word[..word.floor_char_boundary(40)].escape_debug())
}
