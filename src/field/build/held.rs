//! The builder's copy of a scene, and what has changed in it since the GPU got it.

use crate::Result;
use crate::model::{Instance, Mesh, Scene};
use rayon::prelude::*;
use std::sync::Arc;

/// Moves are noted and uploaded in blocks of this many instances.
pub(super) const BLOCK: usize = 256;
/// Fewer blocks are not worth waking another thread for.
const TASK_BLOCKS: usize = 8;

/// A scene without its names.
#[derive(Default)]
pub(crate) struct HeldScene {
    pub scene: Scene,
    /// For each block, whether the GPU has yet to get its transforms.
    pub(super) stale: Vec<bool>,
}

impl HeldScene {
    /// Takes the transforms of `scene`, if they are valid and all else is as it was.
    pub(super) fn follow(&mut self, scene: &Scene, meshes: &[Arc<Mesh>]) -> bool {
        let Some(moved) = self.moved_blocks(&scene.instances, meshes) else { return false };
        let pairs = self.scene.instances.par_chunks_mut(BLOCK).zip(blocks(&scene.instances));
        pairs.zip(&moved).filter(|block| *block.1).for_each(|((held, new), _)| {
            let instances = held.iter_mut().zip(new);
            instances.for_each(|(held, new)| held.world_from_mesh = new.world_from_mesh);
        });
        self.stale.iter_mut().zip(moved).for_each(|(stale, moved)| *stale |= moved);
        true
    }

    fn moved_blocks(&self, instances: &[Instance], meshes: &[Arc<Mesh>]) -> Option<Vec<bool>> {
        let held = &self.scene;
        if instances.is_empty()
            || instances.len() != held.instances.len()
            || !held.has_meshes(meshes)
        {
            return None;
        }
        let has_moved = |(now, then): (&[Instance], &[Instance])| {
            now.iter().zip(then).try_fold(false, |any, (now, then)| {
                let rests = now.world_from_mesh == then.world_from_mesh;
                let is_valid = now.mesh == then.mesh && (rests || now.world_from_mesh.is_finite());
                is_valid.then_some(any || !rests)
            })
        };
        blocks(instances).zip(blocks(&held.instances)).map(has_moved).collect()
    }

    /// Becomes a copy of `scene`, with `meshes` for its own.
    pub(super) fn replace(&mut self, scene: &Scene, meshes: &[Arc<Mesh>]) -> Result<()> {
        scene.check()?;
        let unnamed = |instance: &Instance| Instance::new(instance.mesh, instance.world_from_mesh);
        self.scene.meshes = meshes.to_vec();
        self.scene.instances.clear();
        self.scene.instances.extend(scene.instances.iter().map(unnamed));
        self.stale = vec![true; scene.instances.len().div_ceil(BLOCK)];
        Ok(())
    }

    /// Whether `test` holds for an instance that may have changed since the last build.
    pub fn any_stale(&self, test: impl Fn(&Instance) -> bool + Sync) -> bool {
        let flagged = blocks(&self.scene.instances).zip(&self.stale);
        flagged.any(|(block, &stale)| stale && block.iter().any(&test))
    }
}

pub(super) fn blocks(instances: &[Instance]) -> impl IndexedParallelIterator<Item = &[Instance]> {
    instances.par_chunks(BLOCK).with_min_len(TASK_BLOCKS)
}
