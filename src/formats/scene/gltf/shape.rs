//! A glTF mesh as one shape. Its primitives are joined, since a material's edge is no edge here.

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{Document, NO_DRACO, Primitive, entry};
use crate::formats::scene::{at, polygon};
use crate::model::Mesh;
use crate::model::rig::{Influence, Shape};
use crate::{Result, bail, ensure};
use glam::{DVec3, Vec3};
use std::sync::Arc;

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

/// The accessor of the positions and the mode, unless the primitive is points, lines or nothing.
fn surface(primitive: &Primitive) -> Option<(usize, u32)> {
    let mode = primitive.mode.unwrap_or(TRIANGLES);
    primitive.attributes.get("POSITION").map(|&index| (index, mode)).filter(|_| mode >= TRIANGLES)
}

/// The most triangles that the primitives can have, without reading them.
pub(super) fn triangle_count(document: &Document, primitives: &[Primitive]) -> Result<u64> {
    primitives.iter().try_fold(0, |total: u64, primitive| {
        let Some((positions, mode)) = surface(primitive) else { return Ok(total) };
        let corners = primitive.indices.unwrap_or(positions);
        let corners = entry(&document.accessors, "accessors", corners)?.count as u64;
        Ok(total.saturating_add(if mode == TRIANGLES {
            corners / 3
        } else {
            corners.saturating_sub(2)
        }))
    })
}

/// The shape, if it has any triangles.
pub(super) fn read(buffers: &Buffers, primitives: &[Primitive]) -> Result<Option<Shape>> {
    let sets = |primitive: &Primitive| {
        (0..).take_while(|set| primitive.attributes.contains_key(&format!("JOINTS_{set}"))).count()
    };
    let sets = primitives.iter().map(sets).max().unwrap_or(0);
    let mut joined = Joined { sets, ..Joined::default() };
    for (index, primitive) in primitives.iter().enumerate() {
        joined.add(buffers, primitive).map_err(at(format_args!("primitives[{index}]")))?;
    }
    let Joined { positions, triangles, morphs, influences, .. } = joined;
    if triangles.is_empty() {
        return Ok(None);
    }
    Ok(Some(Shape { mesh: Arc::new(Mesh::new(positions, triangles)?), morphs, influences }))
}

#[derive(Default)]
struct Joined {
    positions: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    morphs: Vec<Vec<(u32, Vec3)>>,
    influences: Vec<Influence>,
    /// Each vertex has four influences a set.
    sets: usize,
}

impl Joined {
    fn add(&mut self, buffers: &Buffers, primitive: &Primitive) -> Result<()> {
        let Some((index, mode)) = surface(primitive) else { return Ok(()) };
        let positions = Accessor::<3>::open(buffers, index)?;
        if positions.is_blank() {
            ensure!(!primitive.extensions.draco, "{NO_DRACO}");
            bail!("accessors[{index}] has no data; is it compressed by an unsupported extension?");
        }
        let mut triangles = triangles(buffers, primitive, mode, positions.count)?;
        let vertices = Vertices::used_by(&mut triangles, positions.count);
        let first = self.positions.len() as u32;
        triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner += first);
        if self.triangles.is_empty() {
            self.triangles = triangles;
        } else {
            self.triangles.extend(triangles);
        }
        self.positions.extend(vertices.read(buffers, index)?.map(DVec3::from));

        self.morphs.resize(self.morphs.len().max(primitive.targets.len()), Vec::new());
        for (morph, target) in self.morphs.iter_mut().zip(&primitive.targets) {
            let Some(&index) = target.get("POSITION") else { continue };
            let offsets =
                vertices.read(buffers, index)?.map(|offset| DVec3::from(offset).as_vec3());
            morph.extend((first..).zip(offsets).filter(|moved| moved.1 != Vec3::ZERO));
        }
        self.add_influences(buffers, primitive, &vertices)
    }

    fn add_influences(
        &mut self,
        buffers: &Buffers,
        primitive: &Primitive,
        vertices: &Vertices,
    ) -> Result<()> {
        let (start, each) = (self.influences.len(), 4 * self.sets);
        buffers.spend(vertices.used.len() * self.sets)?;
        self.influences.resize(self.positions.len() * each, Influence::default());
        let added = &mut self.influences[start..];
        for set in 0..self.sets {
            let find = |name: &str| primitive.attributes.get(&format!("{name}_{set}"));
            let Some(&joints) = find("JOINTS") else { break };
            let Some(&weights) = find("WEIGHTS") else {
                bail!("JOINTS_{set} has no WEIGHTS_{set}")
            };
            let read =
                vertices.read::<4>(buffers, joints)?.zip(vertices.read::<4>(buffers, weights)?);
            for (slots, (joints, weights)) in added.chunks_mut(each).zip(read) {
                ensure!(weights.iter().all(|w| w.is_finite()), "a skin weight is not finite");
                for (i, slot) in slots[4 * set..][..4].iter_mut().enumerate() {
                    *slot = Influence { joint: joints[i] as u32, weight: weights[i] as f32 };
                }
            }
        }
        if primitive.attributes.contains_key("JOINTS_0") {
            // Exporters leave unpainted vertices without weight; viewers give them to the first joint.
            let unpainted = |slots: &&mut [Influence]| slots.iter().all(|slot| slot.weight <= 0.0);
            added.chunks_mut(each).filter(unpainted).for_each(|slots| slots[0].weight = 1.0);
        }
        Ok(())
    }
}

fn triangles(
    buffers: &Buffers,
    primitive: &Primitive,
    mode: u32,
    vertices: usize,
) -> Result<Vec<[u32; 3]>> {
    let corners = match primitive.indices {
        Some(index) => Accessor::all(buffers, index, |[corner]| corner as u32)?,
        None => buffers.spend(vertices).map(|()| (0..vertices as u32).collect())?,
    };
    if let Some(at) = corners.iter().position(|&corner| corner as usize >= vertices) {
        bail!("index {at} is {}, but there are only {vertices} vertices", corners[at]);
    }
    Ok(match mode {
        TRIANGLES => {
            let count = corners.len();
            ensure!(count.is_multiple_of(3), "{count} corners do not make whole triangles");
            bytemuck::try_cast_vec(corners).unwrap_or_else(|(_, flat)| flat.as_chunks().0.to_vec())
        }
        STRIP => polygon::strip(&corners).collect(),
        FAN => corners.windows(2).skip(1).map(|edge| [edge[0], edge[1], corners[0]]).collect(),
        _ => bail!("{mode} is not a glTF mode"),
    })
}

/// The elements of a primitive's attributes that are read.
struct Vertices {
    used: Vec<u32>,
    /// The elements in each attribute.
    count: usize,
}

impl Vertices {
    /// Renumbers the corners if they use a small part of attributes that many primitives share.
    fn used_by(triangles: &mut [[u32; 3]], count: usize) -> Self {
        let corners = triangles.as_flattened_mut();
        if corners.len() >= count {
            return Self { used: (0..count as u32).collect(), count };
        }
        let mut used = corners.to_vec();
        used.sort_unstable();
        used.dedup();
        corners.iter_mut().for_each(|c| *c = used.partition_point(|other| other < c) as u32);
        Self { used, count }
    }

    fn read<const N: usize>(
        &self,
        buffers: &Buffers,
        index: usize,
    ) -> Result<impl Iterator<Item = [f64; N]>> {
        let accessor = Accessor::open(buffers, index)?;
        let (found, count) = (accessor.count, self.count);
        ensure!(found >= count, "accessors[{index}] has {found} elements for {count} vertices");
        buffers.spend(self.used.len())?;
        Ok(self.used.iter().map(move |&vertex| accessor.get(vertex as usize)))
    }
}
