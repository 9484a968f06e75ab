//! Stanford PLY: text, or binary in either byte order.

mod header;
mod values;

use super::words::{self, Words, quoted};
use super::{at, check_totals, polygon};
use crate::model::Mesh;
use crate::{Result, bail, ensure};
use glam::DVec3;
use header::{Element, Encoding, Role};
use values::{Bytes, Values};

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh> {
    let (head, body) = split_binary(bytes).unwrap_or((bytes, &[]));
    let text = words::decode(head);
    let mut words = Words::new(&text);
    let (encoding, elements) = header::parse(&mut words).map_err(|error| words.place(error))?;
    let mut found = Found::new(&elements)?;
    match encoding {
        Encoding::Text => found.read_text(&elements, &mut words).map_err(|e| words.place(e))?,
        Encoding::LittleEndian => found.read(&elements, &mut Bytes::<false>(body))?,
        Encoding::BigEndian => found.read(&elements, &mut Bytes::<true>(body))?,
    }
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

#[derive(Default)]
struct Found {
    /// As the header gives it: faces may come before the vertices.
    vertex_count: usize,
    positions: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    /// The corners of the faces that are not triangles, and for each its row and length.
    corners: Vec<u32>,
    polygons: Vec<(usize, usize)>,
}

impl Found {
    fn new(elements: &[Element]) -> Result<Self> {
        let has_position = |element: &&Element| (0..3).all(|i| element.has(Role::Coordinate(i)));
        let Some(vertices) = elements.iter().find(has_position) else {
            bail!("the header has no `vertex` element with x, y and z");
        };
        let faces = elements.iter().filter(|e| e.has(Role::Face) || e.has(Role::Strips));
        let faces = faces.map(|element| element.count as u64).fold(0, u64::saturating_add);
        ensure!(
            faces > 0,
            "the file has no triangles (no `face` with `vertex_indices`); a point cloud needs \
             meshing first"
        );
        check_totals(1, faces)?;
        Ok(Self { vertex_count: vertices.count, ..Self::default() })
    }

    fn read_text(&mut self, elements: &[Element], words: &mut Words) -> Result<()> {
        self.read(elements, words)?;
        ensure!(words.any_word().is_none(), "there are more rows than the header declares");
        Ok(())
    }

    fn read(&mut self, elements: &[Element], values: &mut impl Values) -> Result<()> {
        for element in elements.iter().filter(|element| !element.properties.is_empty()) {
            let Element { name, count, properties } = element;
            ensure!(
                *count <= values.remaining() / properties.len(),
                "the file is cut short: the header promises {count} of {}, but {} bytes are left",
                quoted(name),
                values.remaining()
            );
            let is_vertex = element.has(Role::Coordinate(0));
            if is_vertex {
                self.positions.reserve(*count);
            } else if element.has(Role::Face) {
                self.triangles.reserve(*count);
            }
            for row in 0..*count {
                let position = self.row(element, row, values).map_err(|error| {
                    at(format_args!("{} {row} (counting from 0)", name.escape_debug()))(error)
                })?;
                if is_vertex {
                    self.positions.push(position);
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn row(&mut self, element: &Element, row: usize, values: &mut impl Values) -> Result<DVec3> {
        let mut position = [0.0; 3];
        for (column, property) in element.properties.iter().enumerate() {
            let value = values.next(property.length.unwrap_or(property.kind), column == 0)?;
            if property.length.is_none() {
                if let Role::Coordinate(axis) = property.role {
                    ensure!(value.is_finite(), "the coordinate {value} is not finite");
                    position[axis] = value;
                }
                continue;
            }
            let length = value as u32 as usize;
            ensure!(length as f64 == value, "{value} is not the length of a list");
            let mut next = || values.next(property.kind, false);
            match property.role {
                Role::Face if length == 3 => {
                    let mut corner = || self.corner(next()?);
                    let triangle = [corner()?, corner()?, corner()?];
                    self.triangles.push(triangle);
                }
                Role::Face => {
                    for _ in 0..length {
                        self.corners.push(self.corner(next()?)?);
                    }
                    self.polygons.push((row, length));
                }
                Role::Strips => self.strips(length, next)?,
                _ => (0..length).try_for_each(|_| next().map(drop))?,
            }
        }
        values.end_row()?;
        Ok(position.into())
    }

    #[inline(always)]
    fn corner(&self, value: f64) -> Result<u32> {
        let (index, count) = (value as u32, self.vertex_count);
        ensure!(
            f64::from(index) == value && (index as usize) < count,
            "it uses vertex {value}, but there are only {count} vertices"
        );
        Ok(index)
    }

    /// A list of triangle strips, with -1 between them.
    fn strips(&mut self, length: usize, mut next: impl FnMut() -> Result<f64>) -> Result<()> {
        let mut strip = Vec::new();
        for _ in 0..length {
            match next()? {
                -1.0 => self.triangles.extend(polygon::strip(&std::mem::take(&mut strip))),
                value => strip.push(self.corner(value)?),
            }
        }
        self.triangles.extend(polygon::strip(&strip));
        Ok(())
    }

    fn into_mesh(mut self) -> Result<Mesh> {
        let mut rest = &self.corners[..];
        for (row, length) in self.polygons {
            let corners;
            (corners, rest) = rest.split_at(length);
            polygon::triangulate(corners, &self.positions, &mut self.triangles)
                .map_err(at(format_args!("face {row} (counting from 0)")))?;
        }
        Mesh::new(self.positions, self.triangles)
    }
}
