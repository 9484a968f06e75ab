//! From triangles to a distance field.

mod clip;
mod flood;
mod held;
mod instances;
mod meshes;
mod outside;
mod rebase;
mod sheets;
mod tree;
mod voxelize;
mod walk;

pub use outside::{share_left_out, share_outside};

use super::GpuField;
use crate::gpu::{Gpu, Recorder, Scratch};
use crate::model::{FieldInfo, FieldSettings, Grid, Mesh, Scene};
use crate::{Result, ensure};
use glam::UVec3;
use held::HeldScene;
use instances::{GpuInstances, GridScene};
use meshes::GpuMeshes;
use sheets::{KnownSheets, Pieces};
use std::sync::Arc;
use tree::Tree;
use walk::Goal;

/// The bytes of scenes that went to the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uploaded {
    /// Vertices and indices.
    pub mesh_bytes: u64,
    /// Instances.
    pub transform_bytes: u64,
}

/// The scene as last uploaded, and for which field.
struct Placement {
    info: FieldInfo,
    is_rebased: bool,
    instances: GpuInstances,
    /// Found only for a signed field.
    pieces: Option<Pieces>,
}

impl Placement {
    /// Whether uploading the stale blocks of `held` is enough for a build of `info`.
    fn can_follow(&self, held: &HeldScene, info: &FieldInfo) -> bool {
        let needs_rebasing = rebase::is_needed(&held.scene, info);
        self.info == *info
            && !held.any_stale(|instance| self.is_rebased || needs_rebasing(instance))
    }
}

/// Builds fields of a scene that it keeps on the GPU, and keeps its working memory between builds.
pub struct FieldBuilder {
    gpu: Gpu,
    held: HeldScene,
    meshes: GpuMeshes,
    sheets: KnownSheets,
    placed: Option<Placement>,
    uploaded: Uploaded,
    scratch: Scratch,
    /// The count of doubtful signs.
    ambiguous: wgpu::Buffer,
}

impl FieldBuilder {
    /// A builder with no scene yet.
    pub fn new(gpu: &Gpu) -> Self {
        let ambiguous = gpu.storage("ambiguous voxels", &[0_u32]);
        Self {
            gpu: gpu.clone(),
            held: HeldScene::default(),
            meshes: GpuMeshes::new(gpu),
            sheets: KnownSheets::default(),
            placed: None,
            uploaded: Uploaded::default(),
            scratch: Scratch::default(),
            ambiguous,
        }
    }

    /// Compiles, on several threads, the passes that such a build needs.
    pub fn precompile(gpu: &Gpu, exact: bool, signed: bool) {
        let plain =
            flood::PASSES.into_iter().chain(tree::PASSES.into_iter().filter(|_| exact || signed));
        let walks = Goal::all(exact, signed).flat_map(|goal| [goal.pass(false), goal.pass(true)]);
        gpu.compile(&plain.map(|name| (name, String::new())).chain(walks).collect::<Vec<_>>());
    }

    /// The most GPU memory that a build takes: the field, working memory and the triangles.
    pub fn peak_bytes(info: &FieldInfo, triangles: u64) -> u64 {
        // Indices and at worst three vertices, and a place in each queue.
        let meshes = 48 * triangles + 8 * triangles.min(voxelize::BATCH.into());
        let tree = tree::BYTES_PER_TRIANGLE * triangles + walk::scratch_bytes(&info.grid);
        let tree = if info.exact || info.signed { tree } else { 0 };
        info.grid.memory_bytes() + flood::scratch_bytes(&info.grid) + meshes + tree
    }

    /// Takes the scene for later builds.
    ///
    /// Only meshes whose `Arc` is new here are uploaded. If nothing but transforms changed, the
    /// next build on the same grid uploads only those that did, and their neighbours in the list.
    pub fn set_scene(&mut self, scene: &Scene) -> Result<()> {
        self.set_scene_with(scene, &scene.meshes)?;
        self.uploaded.mesh_bytes += self.meshes.hold(&self.gpu, &scene.meshes)?;
        Ok(())
    }

    /// Takes `scene` with `meshes` for its own, and uploads nothing yet. An error changes nothing.
    pub(crate) fn set_scene_with(&mut self, scene: &Scene, meshes: &[Arc<Mesh>]) -> Result<()> {
        if !self.held.follow(scene, meshes) {
            self.held.replace(scene, meshes)?;
            self.placed = None;
        }
        Ok(())
    }

    /// Drops the scene and keeps the working memory.
    pub(crate) fn forget_scene(&mut self) {
        (self.held, self.placed) = (HeldScene::default(), None);
    }

    pub(crate) fn held(&self) -> &HeldScene {
        &self.held
    }

    /// What this builder has sent to the GPU so far.
    pub fn uploaded(&self) -> Uploaded {
        self.uploaded
    }

    fn scene_for(&mut self, info: FieldInfo) -> Result<(GridScene, Option<Pieces>)> {
        ensure!(!self.held.scene.instances.is_empty(), "the builder has no scene yet");
        let (mut placed, rebased) = match self.placed.take() {
            Some(old) if old.can_follow(&self.held, &info) => (old, None),
            _ => self.place_anew(info)?,
        };
        let scene = rebased.as_ref().unwrap_or(&self.held.scene);
        self.uploaded.transform_bytes +=
            placed.instances.upload(&self.gpu, scene, &self.held.stale, &info.grid)?;
        self.held.stale.fill(false);
        let placed = self.placed.insert(placed);
        Ok((placed.instances.bound.clone(), placed.pieces.clone()))
    }

    /// A placement with every block stale, and the scene to fill it from if that had to be rebased.
    fn place_anew(&mut self, info: FieldInfo) -> Result<(Placement, Option<Scene>)> {
        self.held.stale.fill(true);
        let is_rebased = self.held.any_stale(rebase::is_needed(&self.held.scene, &info));
        let rebased = is_rebased.then(|| rebase::rebased(&self.held.scene, &info)).transpose()?;
        let scene = rebased.as_ref().unwrap_or(&self.held.scene);
        self.uploaded.mesh_bytes += self.meshes.hold(&self.gpu, &scene.meshes)?;
        let instances = GpuInstances::new(&self.gpu, &self.meshes, scene);
        let pieces = info.signed.then(|| self.sheets.pieces_of(&self.gpu, scene));
        Ok((Placement { info, is_rebased, instances, pieces }, rebased))
    }

    /// Records a build of the field that `target` describes, into its texture.
    pub fn record(&mut self, recorder: &mut Recorder, target: &GpuField) -> Result<()> {
        let (grid, texture) = (target.info.grid, &target.texture.texture);
        grid.check()?;
        let size = UVec3::new(texture.width(), texture.height(), texture.depth_or_array_layers());
        ensure!(
            size == grid.dims,
            "the field's texture measures {size}, but its grid {}",
            grid.dims
        );
        let (scene, pieces) = self.scene_for(target.info)?;
        if !target.info.exact && !target.info.signed {
            return flood::record(recorder, &mut self.scratch, &scene, target);
        }
        tree::check_size(&self.gpu, scene.triangles)?;
        if target.info.signed {
            walk::check_signed_size(&self.gpu, &grid)?;
        }
        flood::record(recorder, &mut self.scratch, &scene, target)?;
        // The GPU floods while the tree's passes are recorded.
        recorder.split(0.0)?;
        let mut tree = tree::record(recorder, &mut self.scratch, &scene, grid.dims)?;
        tree.has_sheets = matches!(pieces, Some(Pieces::Sheets | Pieces::Both(_)));
        self.walk(recorder, Goal::all(target.info.exact, target.info.signed), &tree, target)?;
        if let Some(Pieces::Both(sheets)) = pieces {
            tree.leave_out(recorder, &mut self.scratch, &scene, &sheets);
            self.walk(recorder, Goal::all(false, true), &tree, target)?;
        }
        Ok(())
    }

    fn walk(
        &mut self,
        recorder: &mut Recorder,
        mut goals: impl Iterator<Item = Goal>,
        tree: &Tree,
        target: &GpuField,
    ) -> Result<()> {
        recorder.encoder().clear_buffer(&self.ambiguous, 0, None);
        goals.try_for_each(|goal| {
            walk::record(recorder, &mut self.scratch, goal, tree, target, &self.ambiguous)
        })
    }

    /// Waits, and counts the voxels of the last signed build whose sign was in doubt.
    pub fn ambiguous_voxels(&self) -> Result<u64> {
        Ok(self.gpu.read_buffer::<u32>(&self.ambiguous, 1)?[0].into())
    }
}

/// Builds a field on the grid that `settings` choose, and waits for it.
///
/// ```
/// use proxyocc::glam::{DVec3, UVec3};
/// use proxyocc::model::{FieldSettings, Mesh};
/// use proxyocc::{field, gpu::Gpu};
///
/// let gpu = Gpu::open(&Default::default())?;
/// let triangle = Mesh::new(vec![DVec3::ZERO, DVec3::X, DVec3::Y], vec![[0, 1, 2]])?;
/// let field = field::build(&gpu, &triangle.into(), &FieldSettings::default())?.download(&gpu)?;
///
/// let (grid, voxel) = (field.info.grid, UVec3::new(10, 10, 50));
/// let distance = f64::from(field.values[grid.index(voxel)]);
/// assert!((distance - grid.centre(voxel).z).abs() < 0.2 * grid.voxel);
/// # Ok::<(), proxyocc::Error>(())
/// ```
pub fn build(gpu: &Gpu, scene: &Scene, settings: &FieldSettings) -> Result<GpuField> {
    let mut builder = FieldBuilder::new(gpu);
    builder.set_scene(scene)?;
    let grid = Grid::around(scene.bounds(), settings.resolution, settings.extent)?;
    let info = FieldInfo { grid, signed: settings.signed, exact: settings.exact };
    share_left_out(scene, &info)?;
    let field = GpuField::new(gpu, info)?;
    gpu.run(|recorder| builder.record(recorder, &field))?;
    Ok(field)
}
