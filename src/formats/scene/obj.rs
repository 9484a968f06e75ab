//! Wavefront OBJ. Only vertices and faces matter, so no material file is opened.

use super::polygon;
use super::words::{self, Words, quoted};
use crate::model::Mesh;
use crate::{Error, Result, bail, ensure};
use glam::DVec3;

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh> {
    let text = words::decode(bytes);
    // Vertices come first: a face may count back into an earlier piece, or need cutting up.
    let pieces = Words::new(&text).pieces(|before| !before.ends_with('\\'));
    let vertices = words::read_pieces(&pieces, |_, words| vertices(words))?;
    let (mut positions, mut faces, mut firsts) = (Vec::new(), Vec::new(), Vec::new());
    positions.reserve(vertices.iter().map(|piece| piece.positions.len()).sum());
    for (piece, found) in pieces.into_iter().zip(vertices) {
        if found.has_faces {
            faces.push(piece);
            firsts.push(positions.len());
        }
        positions.extend(found.positions);
    }
    if is_only_names(&text) {
        return Err(Error::NoGeometry);
    }
    ensure!(!faces.is_empty(), "the file has no triangles: no line starts with `f`");
    let triangles =
        words::read_pieces(&faces, |index, words| triangles(words, firsts[index], &positions))?;
    Mesh::new(positions, triangles.concat())
}

/// Whether this is what an exporter writes for objects that have no geometry.
fn is_only_names(text: &str) -> bool {
    let mut words = Words::new(text);
    while let Some(keyword) = words.any_word() {
        if !matches!(keyword, "o" | "g" | "s" | "mtllib" | "usemtl") {
            return false;
        }
        words.skip_line();
    }
    // A crash can leave a file of nothing but zeros.
    text.contains(char::is_alphabetic)
}

#[derive(Default)]
struct Vertices {
    positions: Vec<DVec3>,
    has_faces: bool,
}

fn vertices(words: &mut Words) -> Result<Vertices> {
    let mut found = Vertices::default();
    while let Some(keyword) = words.any_word() {
        match keyword {
            "v" | "V" => found.positions.push(words.position()?),
            "f" | "F" | "fo" => found.has_faces = true,
            "vt" | "vn" => {}
            "surf" => bail!("free-form surfaces (`surf`) are not supported; export polygons"),
            // Skipping a mistyped vertex would shift the number of every later one.
            _ => ensure!(!is_garbled(keyword), "{} is not an OBJ statement", quoted(keyword)),
        }
        words.skip_line();
    }
    Ok(found)
}

/// Whether this is `v` or `f` with something other than a space or a letter next to it.
fn is_garbled(keyword: &str) -> bool {
    let mut letters = keyword.matches(|c: char| c.is_ascii_alphabetic());
    matches!((letters.next(), letters.next()), (Some("v" | "f"), None | Some("e")))
}

/// `seen` is the number of vertices before this piece.
fn triangles(words: &mut Words, mut seen: usize, positions: &[DVec3]) -> Result<Vec<[u32; 3]>> {
    let (mut triangles, mut corners) = (Vec::new(), Vec::new());
    while let Some(keyword) = words.any_word() {
        match keyword {
            "v" | "V" => seen += 1,
            "f" | "F" | "fo" => {
                corners.clear();
                while let Some(word) = words.word() {
                    corners.push(corner(word, seen, positions.len())?);
                }
                polygon::triangulate(&corners, positions, &mut triangles)?;
            }
            _ => {}
        }
        words.skip_line();
    }
    Ok(triangles)
}

/// The vertex in `v`, `v/vt`, `v//vn` or `v/vt/vn`.
#[inline]
fn corner(word: &str, seen: usize, total: usize) -> Result<u32> {
    let digits = &word[..word.bytes().position(|byte| byte == b'/').unwrap_or(word.len())];
    let Ok(number) = digits.parse::<i64>() else {
        bail!("{} is not the number of a vertex", quoted(word));
    };
    let index = if number < 0 { seen as i64 + number } else { number - 1 };
    match u32::try_from(index) {
        Ok(index) if (index as usize) < total => Ok(index),
        _ if number == 0 => bail!("a face uses vertex 0, but OBJ counts from 1"),
        _ if number < 0 => bail!("a face uses vertex {number}, but only {seen} come before it"),
        _ => bail!("a face uses vertex {number}, but there are only {total} vertices"),
    }
}
