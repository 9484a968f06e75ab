//! Triangle meshes and their placements.

use super::{Aabb, limits};
use crate::{Result, bail, ensure};
use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;
use std::sync::Arc;

/// The world's up axis, for formats such as glTF that fix their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Up {
    /// Keep glTF's Y-up world.
    #[default]
    Y,
    /// Turn it as Blender's import does: (x, y, z) becomes (x, -z, y).
    Z,
}

impl Up {
    /// The turn from glTF's world into this one.
    pub fn world_from_gltf(self) -> DAffine3 {
        match self {
            Self::Y => DAffine3::IDENTITY,
            Self::Z => DAffine3::from_mat3(DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y)),
        }
    }
}

/// At least one triangle, with finite corners.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    positions: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    bounds: Aabb,
}

impl Mesh {
    /// Checks the indices and positions. Triangles without area are valid.
    pub fn new(positions: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        ensure!(!triangles.is_empty(), "the mesh has no triangles");
        if let Some(index) = positions.iter().position(|position| !position.is_finite()) {
            bail!("vertex {index} (counting from 0) is {}, which is not finite", positions[index]);
        }
        let mut used = vec![false; positions.len()];
        for (triangle, corners) in triangles.iter().enumerate() {
            for &corner in corners {
                let Some(slot) = used.get_mut(corner as usize) else {
                    bail!(
                        "triangle {triangle} uses vertex {corner} (both counting from 0), but \
                         there are only {} vertices",
                        positions.len()
                    );
                };
                *slot = true;
            }
        }
        let bounds = Aabb::around(positions.iter().zip(&used).filter(|p| *p.1).map(|p| *p.0));
        // A vertex that no triangle uses moves onto one that is used, so it widens no bounds.
        let mut positions = positions;
        let stand_in = positions[triangles[0][0] as usize];
        positions.iter_mut().zip(used).filter(|p| !p.1).for_each(|p| *p.0 = stand_in);
        Ok(Self { positions, triangles, bounds })
    }

    /// The vertices. One that no triangle uses repeats another.
    pub fn positions(&self) -> &[DVec3] {
        &self.positions
    }

    /// The corners of each triangle, anticlockwise seen from outside.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The box around the triangles.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }
}

/// One placement of a mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// An index into [`Scene::meshes`].
    pub mesh: usize,
    /// Any affine transform, mirrored ones included.
    pub world_from_mesh: DAffine3,
    /// A label for messages.
    pub name: Option<String>,
}

impl Instance {
    /// An unnamed placement.
    pub fn new(mesh: usize, world_from_mesh: DAffine3) -> Self {
        Self { mesh, world_from_mesh, name: None }
    }
}

/// Meshes and their placements.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// The shapes. Scenes that share an `Arc` are known to share the shape without comparing it.
    pub meshes: Vec<Arc<Mesh>>,
    /// Where the shapes stand.
    pub instances: Vec<Instance>,
}

impl From<Mesh> for Scene {
    fn from(mesh: Mesh) -> Self {
        Self { meshes: vec![Arc::new(mesh)], instances: vec![Instance::new(0, DAffine3::IDENTITY)] }
    }
}

impl Scene {
    /// Adds everything in `other`.
    pub fn append(&mut self, other: Scene) {
        let first = self.meshes.len();
        self.meshes.extend(other.meshes);
        let shift = |instance: Instance| Instance { mesh: first + instance.mesh, ..instance };
        self.instances.extend(other.instances.into_iter().map(shift));
    }

    /// Refuses a scene that is empty or past a limit, or has a broken instance.
    pub fn check(&self) -> Result<()> {
        ensure!(!self.instances.is_empty(), "the scene has no triangles");
        let count = self.instances.len();
        ensure!(
            count <= limits::INSTANCES,
            "{count} instances; the limit is {}",
            limits::INSTANCES
        );
        for (index, instance) in self.instances.iter().enumerate() {
            let place = || match &instance.name {
                Some(name) => format!("instance {index} ({name})"),
                None => format!("instance {index}"),
            };
            ensure!(
                instance.mesh < self.meshes.len(),
                "{} uses mesh {}, but there are only {} meshes",
                place(),
                instance.mesh,
                self.meshes.len()
            );
            ensure!(instance.world_from_mesh.is_finite(), "{}: transform is not finite", place());
        }
        let count = self.triangle_count();
        ensure!(
            count <= limits::TRIANGLES,
            "{count} triangles after instancing; the limit is {}",
            limits::TRIANGLES
        );
        Ok(())
    }

    /// Whether `meshes` are the very `Arc`s of this scene, in order.
    pub(crate) fn has_meshes(&self, meshes: &[Arc<Mesh>]) -> bool {
        self.meshes.iter().map(Arc::as_ptr).eq(meshes.iter().map(Arc::as_ptr))
    }

    /// The number of triangles after instancing.
    pub fn triangle_count(&self) -> u64 {
        self.instances.iter().map(|i| self.meshes[i.mesh].triangles.len() as u64).sum()
    }

    /// The world-space corners of each triangle of one instance.
    pub fn triangles_of<'a>(
        &'a self,
        instance: &'a Instance,
    ) -> impl IndexedParallelIterator<Item = [DVec3; 3]> + 'a {
        let mesh = &self.meshes[instance.mesh];
        let place = |i: u32| instance.world_from_mesh.transform_point3(mesh.positions[i as usize]);
        mesh.triangles.par_iter().with_min_len(4096).map(move |corners| corners.map(place))
    }

    /// A world-space box around one instance, found without a look at its vertices.
    pub(crate) fn loose_bounds_of(&self, instance: &Instance) -> Aabb {
        self.meshes[instance.mesh].bounds.transformed(&instance.world_from_mesh)
    }

    /// The smallest world-space box around one instance.
    pub fn bounds_of(&self, instance: &Instance) -> Aabb {
        let (mesh, transform) = (&self.meshes[instance.mesh], &instance.world_from_mesh);
        let rows = transform.matrix3.transpose().to_cols_array_2d();
        if rows.iter().all(|row| row.iter().filter(|&&entry| entry != 0.0).count() <= 1) {
            return self.loose_bounds_of(instance);
        }
        Aabb::around(mesh.positions.iter().map(|&position| transform.transform_point3(position)))
    }

    /// The smallest world-space box around everything.
    pub fn bounds(&self) -> Aabb {
        // An instance whose loose box adds nothing needs no look at its vertices.
        let grow = |all: Aabb, instance: &Instance| {
            let loose = self.loose_bounds_of(instance);
            if all.contains(&loose) { all } else { all.union(self.bounds_of(instance)) }
        };
        let parts = self.instances.par_iter().with_min_len(256).fold(|| Aabb::EMPTY, grow);
        parts.reduce(|| Aabb::EMPTY, Aabb::union)
    }
}
