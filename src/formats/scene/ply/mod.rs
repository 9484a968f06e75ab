//! Stanford PLY: text, or binary in either byte order.

mod header;
mod rows;
mod values;

use super::check_totals;
use super::words::{self, Words};
use crate::model::Mesh;
use crate::{Error, Result, ensure};
use header::{Element, Encoding, Role};
use rayon::prelude::*;
use rows::Found;
use values::Bytes;

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh> {
    let (head, body) = split_binary(bytes).unwrap_or((bytes, &[]));
    let text = words::decode(head);
    let mut words = Words::new(&text);
    let (encoding, elements) = header::parse(&mut words).map_err(|error| words.place(error))?;
    let rows = count_rows(&elements, words.remaining() + body.len())?;
    let found = match encoding {
        Encoding::Text => read_text(&elements, rows, words)?,
        Encoding::LittleEndian => Found::read(&elements, 0..rows, &mut Bytes::<false>(body))?,
        Encoding::BigEndian => Found::read(&elements, 0..rows, &mut Bytes::<true>(body))?,
    };
    found.into_mesh()
}

/// The header and the body, if the file is binary.
fn split_binary(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (mut end, mut binary) = (0, false);
    // The body may start with any byte, so only the first line tells how lines end.
    let first = bytes.iter().position(|byte| b"\r\n".contains(byte))?;
    let newline = if bytes[first..].starts_with(b"\r\n") { b'\n' } else { bytes[first] };
    for line in bytes.split_inclusive(|&byte| byte == newline) {
        end += line.len();
        let line = line.trim_ascii();
        if let Some(format) = line.strip_prefix(b"format") {
            binary = format.trim_ascii().starts_with(b"binary");
        } else if line == b"end_header" {
            break;
        }
    }
    binary.then(|| bytes.split_at(end))
}

/// The number of rows, once the header is known to describe a mesh that `room` bytes can hold.
fn count_rows(elements: &[Element], mut room: usize) -> Result<usize> {
    ensure!(elements.iter().any(Element::is_vertex), "the header has no `vertex` with x, y and z");
    if elements.iter().all(|element| element.count == 0) {
        return Err(Error::NoGeometry);
    }
    let faces = elements.iter().filter(|e| e.has(Role::Face) || e.has(Role::Strips));
    let faces = faces.map(|element| element.count as u64).fold(0, u64::saturating_add);
    ensure!(
        faces > 0,
        "the file has no triangles (no `face` with `vertex_indices`); a point cloud needs meshing \
         first"
    );
    check_totals(1, faces)?;
    for Element { name, count, properties } in elements {
        // Every value takes at least a byte.
        ensure!(
            *count <= room / properties.len(),
            "the file is cut short: the header promises {count} of `{name}`, but {room} bytes are left"
        );
        room -= count * properties.len();
    }
    Ok(elements.iter().map(|element| element.count).sum())
}

/// A row is a line, so counting lines tells each thread which rows it has.
fn read_text(elements: &[Element], rows: usize, mut words: Words) -> Result<Found> {
    words.skip_line();
    let pieces = words.pieces(|_| true);
    let counts: Vec<_> = pieces.par_iter().cloned().map(Words::count_lines).collect();
    let mut starts = vec![0];
    counts.iter().for_each(|count| starts.push(starts[starts.len() - 1] + count));
    let found = words::read_pieces(&pieces, |index, words| {
        let found = Found::read(elements, starts[index]..starts[index + 1], words)?;
        ensure!(words.any_word().is_none(), "there are more rows than the header declares");
        Ok(found)
    })?;
    let lines = starts[pieces.len()];
    ensure!(lines >= rows, "the file is cut short: it has {lines} of its {rows} rows");
    Ok(found.into_iter().reduce(Found::append).unwrap_or_default())
}
