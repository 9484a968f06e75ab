//! A tree of scene files, spelled out at any time.

use super::SceneFile;
use crate::model::rig::Rig;
use crate::model::{Instance, ProxyOverrides, Scene};
use crate::{Result, in_file};
use glam::DAffine3;
use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

/// A scene in which each glTF file plays its animation, however deep in JSON scenes it lies.
///
/// ```
/// use proxyocc::formats::scene::{self, SceneOptions};
///
/// # let path = std::path::Path::new("fixtures/meshes/walker.glb");
/// let timeline = scene::read_timeline(path, &SceneOptions::default())?;
/// assert_eq!(timeline.frames(24.0)?.len(), 49);
/// assert_ne!(timeline.at(0.0)?.scene.bounds(), timeline.at(0.5)?.scene.bounds());
/// # Ok::<(), proxyocc::Error>(())
/// ```
pub struct Timeline {
    pub(super) root: Arc<Group>,
    pub(super) leaves: Vec<Leaf>,
    /// The outermost first.
    pub(super) files: Vec<PathBuf>,
    /// Whether any file has animations left, as in [`RigFile`](super::RigFile::has_unplayed).
    pub has_unplayed: bool,
}

/// The geometry of one file, or of one mesh written out in a file.
pub(super) enum Leaf {
    Still(Scene),
    Animated(PathBuf, Box<Rig>),
}

/// A leaf, or what a JSON scene places.
#[derive(Default)]
pub(super) struct Group {
    pub leaf: Option<usize>,
    pub children: Vec<(Arc<Group>, DAffine3, String)>,
    pub instance_count: u64,
    pub triangle_count: u64,
    /// The longest chain of JSON scenes from here down.
    pub depth: usize,
    pub proxy: ProxyOverrides,
}

/// A leaf at one time, and the index of its first mesh in the whole scene.
type Posed<'a> = (Cow<'a, Scene>, usize);

impl Timeline {
    pub(super) fn empty() -> Self {
        Self { root: Arc::default(), leaves: Vec::new(), files: Vec::new(), has_unplayed: false }
    }

    /// Whether any part plays an animation.
    pub fn is_animated(&self) -> bool {
        self.rigs().next().is_some()
    }

    /// The frames of the longest animation, as [`Rig::frames`] counts them; 0 alone if there is none.
    pub fn frames(&self, fps: f64) -> Result<Vec<i64>> {
        let longest = self.rigs().max_by(|a, b| a.1.duration().total_cmp(&b.1.duration()));
        longest.map_or(Ok(vec![0]), |(path, rig)| in_file(path, || rig.frames(fps)))
    }

    /// The scene at `time` seconds, in the same order at every time. Its `instances` may be empty.
    pub fn at(&self, time: f64) -> Result<SceneFile> {
        let (mut scene, mut posed) = (Scene::default(), Vec::new());
        for leaf in &self.leaves {
            let leaf = match leaf {
                Leaf::Still(scene) => Cow::Borrowed(scene),
                Leaf::Animated(path, rig) => Cow::Owned(in_file(path, || rig.scene_at(time))?),
            };
            let first_mesh = scene.meshes.len();
            scene.meshes.extend_from_slice(&leaf.meshes);
            posed.push((leaf, first_mesh));
        }
        scene.instances.reserve(self.root.instance_count as usize);
        self.root.spell_out(&posed, DAffine3::IDENTITY, None, &mut scene.instances);
        if !scene.instances.is_empty() {
            in_file(&self.files[0], || scene.check())?;
        }
        let is_animated = self.is_animated();
        Ok(SceneFile { scene, proxy: self.root.proxy, files: self.files.clone(), is_animated })
    }

    fn rigs(&self) -> impl Iterator<Item = (&PathBuf, &Rig)> {
        self.leaves.iter().filter_map(|leaf| match leaf {
            Leaf::Still(_) => None,
            Leaf::Animated(path, rig) => Some((path, &**rig)),
        })
    }
}

impl Group {
    fn spell_out(
        &self,
        posed: &[Posed],
        world_from_group: DAffine3,
        name: Option<&str>,
        into: &mut Vec<Instance>,
    ) {
        if let Some((leaf, first_mesh)) = self.leaf.map(|index| &posed[index]) {
            into.extend(leaf.instances.iter().map(|instance| Instance {
                mesh: first_mesh + instance.mesh,
                world_from_mesh: world_from_group * instance.world_from_mesh,
                name: name.or(instance.name.as_deref()).map(str::to_owned),
            }));
        }
        for (child, group_from_child, own) in &self.children {
            child.spell_out(posed, world_from_group * *group_from_child, name.or(Some(own)), into);
        }
    }
}
