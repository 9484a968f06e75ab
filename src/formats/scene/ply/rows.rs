//! The rows of a PLY file, turned into vertices and triangles.

use super::header::{Element, Role};
use super::values::Values;
use crate::formats::scene::{at, polygon};
use crate::model::Mesh;
use crate::{Error, Result, ensure};
use glam::DVec3;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Found {
    /// As the header gives it: faces may come before the vertices.
    vertex_count: usize,
    positions: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    /// The corners of the faces that are not triangles, and for each its row and length.
    corners: Vec<u32>,
    polygons: Vec<(usize, usize)>,
}

impl Found {
    /// Reads `rows`, which count through all elements. The file has room for that many.
    pub fn read(
        elements: &[Element],
        rows: Range<usize>,
        values: &mut impl Values,
    ) -> Result<Self> {
        let vertices = elements.iter().find(|element| element.is_vertex());
        let mut found = Self { vertex_count: vertices.map_or(0, |e| e.count), ..Self::default() };
        let mut first = 0;
        for element in elements {
            let within = |row: usize| row.saturating_sub(first).min(element.count);
            let (rows, is_vertex) = (within(rows.start)..within(rows.end), element.is_vertex());
            first += element.count;
            if is_vertex {
                found.positions.reserve(rows.len());
            } else if element.has(Role::Face) {
                found.triangles.reserve(rows.len());
            }
            for row in rows {
                let position = found.row(element, row, values).map_err(|error| {
                    at(format_args!("{} {row} (counting from 0)", element.name))(error)
                })?;
                if is_vertex {
                    found.positions.push(position);
                }
            }
        }
        Ok(found)
    }

    pub fn append(mut self, later: Self) -> Self {
        self.positions.extend(later.positions);
        self.triangles.extend(later.triangles);
        self.corners.extend(later.corners);
        self.polygons.extend(later.polygons);
        self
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
                    let mut triangle = [0; 3];
                    for corner in &mut triangle {
                        *corner = self.corner(values.next(property.kind, false)?)?;
                    }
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
        #[cold]
        fn missing(value: f64, count: usize) -> Error {
            Error::invalid(format!("it uses vertex {value}, but there are only {count} vertices"))
        }
        let (index, count) = (value as u32, self.vertex_count);
        let exists = f64::from(index) == value && (index as usize) < count;
        if exists { Ok(index) } else { Err(missing(value, count)) }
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

    pub fn into_mesh(mut self) -> Result<Mesh> {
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
