//! JSON with errors that name the place.

use super::file;
use crate::{Error, Result};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use std::{io::Write, path::Path};

/// A list of which only the length is kept, so that one past a limit takes no memory.
pub(super) type Counted = Vec<IgnoredAny>;

/// Parses `text`. An error names the key, the line and the column.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|plain| {
        // Keeping the path of keys slows parsing, so only a file that failed pays for it.
        let mut parser = serde_json::Deserializer::from_str(text);
        match serde_path_to_error::deserialize::<_, T>(&mut parser) {
            Err(placed) => Error::invalid(placed),
            Ok(_) => Error::invalid(plain),
        }
    })
}

/// Reads and parses a file.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    file::parse_text(path, parse)
}

/// Writes `value` atomically, indented.
pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    file::write_atomic(path, |writer| {
        serde_json::to_writer_pretty(&mut *writer, value).map_err(std::io::Error::from)?;
        Ok(writeln!(writer)?)
    })
}
