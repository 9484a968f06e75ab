//! The scene as the newest field has it, and how far the real one has moved from there.

use super::{Change, Tick};
use crate::Result;
use crate::field::FieldBuilder;
use crate::model::{Aabb, Mesh, Scene};
use glam::DAffine3;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// What is known of the builder's copy of the scene.
#[derive(Default)]
pub struct Snapshot {
    /// The caller's own `Arc` for each mesh.
    sources: Vec<Arc<Mesh>>,
    /// For instances that strayed but stayed under the threshold, where they were last measured.
    /// While they rest there, they are not measured again.
    cleared: Vec<Option<(Arc<Mesh>, DAffine3)>>,
}

/// How far a vertex moved from one mesh to another, or `None` if their triangles differ.
type Bends = HashMap<[*const Mesh; 2], Option<f64>>;

impl Snapshot {
    /// Has `builder` copy `scene`. A mesh that equals one it holds is not uploaded again.
    pub fn retake(&mut self, builder: &mut FieldBuilder, scene: &Scene) -> Result<()> {
        let ours = &builder.held().scene.meshes;
        let is_known = scene.has_meshes(&self.sources);
        let meshes = if is_known { ours.clone() } else { self.share(ours, &scene.meshes) };
        builder.set_scene_with(scene, &meshes)?;
        self.sources.clone_from(&scene.meshes);
        self.forget_measurements();
        Ok(())
    }

    /// Has every instance that strayed measured again, as a new threshold needs.
    pub fn forget_measurements(&mut self) {
        self.cleared.clear();
    }

    /// `meshes`, each replaced by one of `ours` if that is the same.
    fn share(&self, ours: &[Arc<Mesh>], meshes: &[Arc<Mesh>]) -> Vec<Arc<Mesh>> {
        let key = |mesh: &Mesh| {
            let Aabb { min, max } = mesh.bounds();
            (mesh.triangles().len(), [min, max].map(|corner| corner.to_array().map(f64::to_bits)))
        };
        let by_source: HashMap<_, _> = self.sources.iter().map(Arc::as_ptr).zip(ours).collect();
        let by_key: HashMap<_, _> = ours.iter().map(|mesh| (key(mesh), mesh)).collect();
        let shared = |(index, mesh): (usize, &Arc<Mesh>)| {
            let alike = [ours.get(index), by_key.get(&key(mesh)).copied()];
            let equal = || alike.into_iter().flatten().find(|&known| known == mesh);
            by_source.get(&Arc::as_ptr(mesh)).copied().or_else(equal).unwrap_or(mesh).clone()
        };
        meshes.iter().enumerate().map(shared).collect()
    }

    /// The first of `instances` that is more than `motion` voxels from where `held` has it.
    ///
    /// `scene` has as many instances as `held`. The work is added to `tick`.
    pub fn compare(
        &mut self,
        [scene, held]: [&Scene; 2],
        instances: Range<usize>,
        [motion, voxel]: [f64; 2],
        tick: &mut Tick,
    ) -> Option<Change> {
        let mut bends = Bends::new();
        let count = scene.instances.len();
        for index in instances.start..instances.end.min(count) {
            tick.instances_checked += 1;
            let (now, then) = (&scene.instances[index], &held.instances[index]);
            let replaced = Some(Change::Replaced { instance: index });
            // A broken instance counts as a change, and the refresh then says what is wrong.
            let Some(mesh) = scene.meshes.get(now.mesh) else { return replaced };
            let rests_at = |other: &Arc<Mesh>, place: &DAffine3| {
                Arc::ptr_eq(mesh, other) && now.world_from_mesh == *place
            };
            if rests_at(&self.sources[then.mesh], &then.world_from_mesh)
                || matches!(self.cleared.get(index), Some(Some((m, place))) if rests_at(m, place))
            {
                continue;
            }
            let before = &self.sources[then.mesh];
            let pair = [mesh, before].map(Arc::as_ptr);
            let bend = match pair[0] == pair[1] {
                true => Some(0.0),
                false => *bends.entry(pair).or_insert_with(|| bend(mesh, before, tick)),
            };
            let Some(bend) = bend.filter(|_| now.world_from_mesh.is_finite()) else {
                return replaced;
            };
            let places = [&now.world_from_mesh, &then.world_from_mesh];
            if displacement_bound(before, bend, places) / voxel > motion {
                let voxels = displacement([mesh, before], places, tick) / voxel;
                if voxels > motion {
                    return Some(Change::Moved { instance: index, voxels });
                }
            }
            self.cleared.resize(count, None);
            self.cleared[index] = Some((mesh.clone(), now.world_from_mesh));
        }
        None
    }
}

fn bend(now: &Mesh, then: &Mesh, tick: &mut Tick) -> Option<f64> {
    let is_alike =
        now.positions().len() == then.positions().len() && now.triangles() == then.triangles();
    is_alike.then(|| displacement([now, then], [&DAffine3::IDENTITY; 2], tick))
}

/// The furthest that any vertex has moved. No point of a triangle moves further than its corners.
fn displacement([now, then]: [&Mesh; 2], places: [&DAffine3; 2], tick: &mut Tick) -> f64 {
    tick.vertices_checked += now.positions().len() as u64;
    let shift = difference(places);
    let pairs = now.positions().iter().zip(then.positions());
    let moves = pairs.map(|(&now, &then)| {
        (shift.transform_point3(then) + places[0].matrix3 * (now - then)).length_squared()
    });
    moves.fold(0.0, f64::max).sqrt()
}

/// At least [`displacement`], from the box of the earlier mesh and how far that has bent since.
fn displacement_bound(then: &Mesh, bend: f64, places: [&DAffine3; 2]) -> f64 {
    let moves = then.bounds().transformed(&difference(places));
    let stretch = places[0].matrix3.to_cols_array().iter().map(|x| x * x).sum::<f64>().sqrt();
    moves.min.abs().max(moves.max.abs()).length() + stretch * bend
}

/// From a point of a mesh to its displacement between two placements.
fn difference([now, then]: [&DAffine3; 2]) -> DAffine3 {
    DAffine3::from_mat3_translation(now.matrix3 - then.matrix3, now.translation - then.translation)
}
