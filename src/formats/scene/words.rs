//! Lines of words, as in OBJ and the text forms of PLY and STL.

use crate::{Error, Result, bail, ensure};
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

/// The length of the run before the first byte that is `wanted`, which must be below `BELOW` or a
/// backslash.
///
/// Eight bytes are ruled out at a time, because a branch on each byte is mispredicted once a word.
#[inline(always)]
fn run_length<const BELOW: u8>(bytes: &[u8], wanted: impl Fn(u8) -> bool) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // The lowest byte that is under `limit` gets its top bit set, and no byte before it does.
    let under = |lanes: u64, limit: u8| lanes.wrapping_sub(ONES * u64::from(limit)) & !lanes;
    let mut at = 0;
    while let Some(lanes) = bytes[at..].first_chunk().copied().map(u64::from_le_bytes) {
        let backslash = under(lanes ^ (ONES * u64::from(b'\\')), 1);
        let suspects = (under(lanes, BELOW) | backslash) & (ONES << 7);
        at += suspects.trailing_zeros() as usize / 8;
        if suspects != 0 {
            if wanted(bytes[at]) {
                return at;
            }
            at += 1;
        }
    }
    at + bytes[at..].iter().take_while(|&&byte| !wanted(byte)).count()
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Cuts the rest into runs of whole lines, for many threads to read. `may_end` is given the
    /// text up to a line's last word, and says whether a run may end there.
    pub fn pieces(mut self, may_end: impl Fn(&str) -> bool) -> Vec<Self> {
        const PIECE: usize = 1 << 18;
        let (text, mut pieces) = (self.text, Vec::new());
        while self.at < text.len() {
            let at = self.at;
            self.at = text.ceil_char_boundary(at + PIECE);
            self.skip_line();
            while !may_end(text[at..self.at].trim_ascii_end()) && self.any_word().is_some() {
                self.skip_line();
            }
            pieces.push(Self { text: &text[..self.at], at });
        }
        pieces
    }

    /// The number of lines with a word on them that are left.
    pub fn count_lines(mut self) -> usize {
        std::iter::from_fn(|| self.any_word().map(|_| self.skip_line())).count()
    }

    /// The number of bytes that are left.
    pub fn remaining(&self) -> usize {
        self.text.len() - self.at
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// The next word on this line. A `#` starts a comment.
    #[inline(always)]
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
        let ends_word = |byte: u8| byte <= b' ' || byte == b'#' || byte == b'\\';
        self.at += run_length::<{ b'#' + 1 }>(rest, ends_word);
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
        let end = run_length::<{ b'\r' + 1 }>(rest, ends_line);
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
        ensure!(position.is_finite(), "the vertex {position} is not finite");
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
    let read = |(index, piece)| {
        let mut words = Words::clone(piece);
        read(index, &mut words).map_err(|error| (words, error))
    };
    let results: Vec<_> = pieces.par_iter().enumerate().map(read).collect();
    results.into_iter().collect::<Result<_, _>>().map_err(|(words, error)| words.place(error))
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
