//! STL, binary or text. The corners' order gives each facet's side; its normal is not read.

use super::words::{self, Words};
use super::{check_totals, polygon};
use crate::model::Mesh;
use crate::{Error, Result, bail, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;

const HEADER: usize = 84;
const FACET: usize = 50;

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh> {
    // Many binary files start with "solid" too, so the length decides. Text where the count would
    // be promises more than 7 GB.
    let promised = bytes.get(80..).and_then(<[u8]>::first_chunk).map(|n| u32::from_le_bytes(*n));
    let facets = bytes.get(HEADER..).unwrap_or_default().as_chunks::<FACET>().0;
    let start = words::decode(&bytes[..bytes.len().min(1024)]);
    let is_text = !start.contains('\0')
        && Words::new(&start).any_word().is_some_and(|word| is_prefix("solid", word));
    match promised.map(|count| count as usize) {
        Some(count) if !is_text && count <= facets.len() => {
            let spare = &facets[count..];
            ensure!(
                spare.as_flattened().iter().all(|&byte| byte == 0),
                "the header counts {count} triangles, but the file holds {}; export it again",
                facets.len()
            );
            // A crash can leave a file of nothing but zeros.
            ensure!(count > 0 || spare.is_empty(), "the file has no triangles, only zeros");
            binary(&facets[..count])
        }
        _ if is_text => text(&words::decode(bytes)),
        Some(count) => bail!(
            "not an STL file, or one cut short: the header promises {count} triangles, but there \
             is room for {}",
            facets.len()
        ),
        None => bail!("not an STL file, or one cut short in its header"),
    }
}

fn is_prefix(prefix: &str, word: &str) -> bool {
    word.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

/// Some of a file's facets, with a vertex that was added lately not added again.
///
/// STL repeats a vertex for each of its facets, which tend to lie close together in the file. A
/// table that fits the cache finds most repeats, and those that it misses only cost memory.
struct Piece {
    positions: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    recent: Vec<u32>,
}

impl Piece {
    const BITS: u32 = 14;

    fn new() -> Self {
        Self { positions: Vec::new(), triangles: Vec::new(), recent: vec![0; 1 << Self::BITS] }
    }

    #[inline(always)]
    fn add(&mut self, position: DVec3) -> u32 {
        let mix = |hash: u64, x: f64| {
            (hash ^ x.to_bits()).rotate_left(32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let hash = position.to_array().into_iter().fold(0, mix);
        let slot = &mut self.recent[(hash >> (64 - Self::BITS)) as usize];
        if self.positions.get(*slot as usize) != Some(&position) {
            *slot = self.positions.len() as u32;
            self.positions.push(position);
        }
        *slot
    }

    fn finish(self) -> (Vec<DVec3>, Vec<[u32; 3]>) {
        (self.positions, self.triangles)
    }
}

fn join(pieces: Vec<(Vec<DVec3>, Vec<[u32; 3]>)>) -> Result<Mesh> {
    let mut positions = Vec::with_capacity(pieces.iter().map(|piece| piece.0.len()).sum());
    let mut triangles = Vec::with_capacity(pieces.iter().map(|piece| piece.1.len()).sum());
    for piece in pieces {
        let first = positions.len() as u32;
        positions.extend(piece.0);
        triangles.extend(piece.1.iter().map(|corners| corners.map(|corner| first + corner)));
    }
    if triangles.is_empty() { Err(Error::NoGeometry) } else { Mesh::new(positions, triangles) }
}

fn binary(facets: &[[u8; FACET]]) -> Result<Mesh> {
    const PIECE: usize = 1 << 17;
    check_totals(1, facets.len() as u64)?;
    let read = |(number, facets): (usize, &[[u8; FACET]])| {
        let mut piece = Piece::new();
        piece.triangles.reserve(facets.len());
        for (index, facet) in (number * PIECE..).zip(facets) {
            let [a, b, c]: [Vec3; 3] = bytemuck::pod_read_unaligned(&facet[12..48]);
            ensure!(
                a.is_finite() && b.is_finite() && c.is_finite(),
                "triangle {index} (counting from 0) has a vertex that is not finite"
            );
            let corners = [piece.add(a.into()), piece.add(b.into()), piece.add(c.into())];
            piece.triangles.push(corners);
        }
        Ok(piece.finish())
    };
    let pieces: Vec<_> = facets.par_chunks(PIECE).enumerate().map(read).collect();
    join(pieces.into_iter().collect::<Result<_>>()?)
}

fn text(text: &str) -> Result<Mesh> {
    // Ctrl-Z or zeros may follow the last line.
    let mut lines = text.trim_end_matches(|c| c <= ' ').rsplit(['\n', '\r']);
    let last = lines.find_map(|line| Words::new(line).word()).unwrap_or_default();
    ensure!(
        is_prefix("endsolid", last) || last.eq_ignore_ascii_case("end"),
        "the file is cut short: its last line is not `endsolid`"
    );
    let ends_facet = |before: &str| before.ends_with("endfacet") || before.ends_with("ENDFACET");
    join(words::read_pieces(&Words::new(text).pieces(ends_facet), |_, words| facets(words))?)
}

fn facets(words: &mut Words) -> Result<(Vec<DVec3>, Vec<[u32; 3]>)> {
    let (mut piece, mut corners) = (Piece::new(), Vec::new());
    while let Some(word) = words.any_word() {
        if word.eq_ignore_ascii_case("vertex") {
            corners.push(piece.add(words.position()?));
        } else if word.eq_ignore_ascii_case("endloop") {
            polygon::triangulate(&corners, &piece.positions, &mut piece.triangles)?;
            corners.clear();
        } else if word.eq_ignore_ascii_case("facet") {
            ensure!(corners.is_empty(), "the facet before this one has no `endloop`");
        } else if is_prefix("solid", word) || is_prefix("endsolid", word) {
            words.skip_line();
        }
    }
    ensure!(corners.is_empty(), "the last facet has no `endloop`");
    Ok(piece.finish())
}
