//! STL, binary or text. The corners' order gives each facet's side; its normal is not read.

use super::words::{self, Words};
use super::{check_totals, polygon};
use crate::model::Mesh;
use crate::{Result, bail, ensure};
use glam::DVec3;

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

/// Vertices, of which one that was added lately is not added again.
///
/// STL repeats a vertex for each of its facets, which tend to lie close together in the file. A
/// table that fits the cache finds most repeats, and those that it misses only cost memory.
struct Welder {
    positions: Vec<DVec3>,
    recent: Vec<u32>,
}

impl Welder {
    const BITS: u32 = 16;

    fn new() -> Self {
        Self { positions: Vec::new(), recent: vec![0; 1 << Self::BITS] }
    }

    #[inline]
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
}

fn binary(facets: &[[u8; FACET]]) -> Result<Mesh> {
    check_totals(1, facets.len() as u64)?;
    let mut welder = Welder::new();
    let mut triangles = Vec::with_capacity(facets.len());
    for (index, facet) in facets.iter().enumerate() {
        let corners: [[f32; 3]; 3] = bytemuck::pod_read_unaligned(&facet[12..48]);
        ensure!(
            corners.as_flattened().iter().all(|x| x.is_finite()),
            "triangle {index} (counting from 0) has a vertex that is not finite"
        );
        triangles.push(corners.map(|corner| welder.add(corner.map(f64::from).into())));
    }
    Mesh::new(welder.positions, triangles)
}

fn text(text: &str) -> Result<Mesh> {
    let mut words = Words::new(text);
    let (mut welder, mut triangles) = (Welder::new(), Vec::new());
    solids(&mut words, &mut welder, &mut triangles).map_err(|error| words.place(error))?;
    Mesh::new(welder.positions, triangles)
}

fn solids(words: &mut Words, welder: &mut Welder, triangles: &mut Vec<[u32; 3]>) -> Result<()> {
    let (mut corners, mut ended) = (Vec::new(), false);
    while let Some(word) = words.any_word() {
        if word.eq_ignore_ascii_case("vertex") {
            corners.push(welder.add(words.position()?));
            ended = false;
        } else if word.eq_ignore_ascii_case("endloop") {
            polygon::triangulate(&corners, &welder.positions, triangles)?;
            corners.clear();
        } else if word.eq_ignore_ascii_case("facet") {
            ensure!(corners.is_empty(), "the facet before this one has no `endloop`");
        } else if is_prefix("solid", word) || is_prefix("endsolid", word) {
            ended = true;
            words.skip_line();
        }
    }
    ensure!(ended && corners.is_empty(), "the file is cut short: it stops before `endsolid`");
    Ok(())
}
