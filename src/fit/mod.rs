//! Capsules fitted to a skinned character once, and then posed with its bones.

mod air;
mod bones;
mod cone;
mod deviation;
mod merge;
mod samples;
mod solve;

pub use deviation::Deviation;

use crate::model::rig::{Pose, Rig};
use crate::model::{Capsule, limits};
use crate::{Result, ensure};
use bones::Skin;
use cone::Cone;
use glam::DAffine3;
use rayon::prelude::*;

/// What is fitted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FitOptions {
    /// Small bones are merged into their neighbours until this many are left.
    pub max_capsules: usize,
    /// If there are any, only bones with one of these names count. `*` stands for any text, and
    /// case is ignored.
    pub include: Vec<String>,
    /// Bones with one of these names do not count, nor does the skin that they move.
    pub exclude: Vec<String>,
    /// Whether a capsule's two radii may differ.
    pub taper: bool,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self { max_capsules: 24, include: Vec::new(), exclude: Vec::new(), taper: true }
    }
}

/// One capsule for each of a character's larger bones.
///
/// The fit is made in the file's own pose, so it is the same for every animation and frame.
///
/// ```
/// use proxyocc::fit::{Fit, FitOptions};
/// use proxyocc::formats::scene::{SceneOptions, read_rig};
///
/// # let path = std::path::Path::new("fixtures/meshes/walker.glb");
/// let rig = read_rig(path, &SceneOptions::default())?.rig;
/// let fit = Fit::new(&rig, &FitOptions { max_capsules: 12, ..FitOptions::default() })?;
/// assert_eq!(fit.capsules_at(0.5)?.len(), 12);
/// let skin = fit.deviation_at(0.5)?;
/// assert!(skin.mean < 0.02 * skin.extent);
/// # Ok::<(), proxyocc::Error>(())
/// ```
pub struct Fit<'a> {
    rig: &'a Rig,
    skin: Skin<'a>,
    limbs: Vec<Limb>,
}

/// A capsule in the rest pose, and the node that carries it.
struct Limb {
    node: usize,
    node_from_rest: DAffine3,
    cone: Cone,
    bones: Vec<usize>,
}

impl<'a> Fit<'a> {
    /// Fits the skinned meshes of `rig`, and the rigid ones that hang from its bones.
    pub fn new(rig: &'a Rig, options: &FitOptions) -> Result<Self> {
        let most = limits::CAPSULES;
        let wanted = options.max_capsules;
        ensure!((1..=most).contains(&wanted), "a fit has 1 to {most} capsules, not {wanted}");
        let rest = rig.rest_pose();
        let skin = Skin::new(rig, &rest, options)?;
        let samples = samples::spread(&skin, &rest)?;
        let groups = merge::groups(&samples, &rig.data().nodes, &rest, wanted);
        let limb = |group: merge::Group| Limb {
            node: group.node,
            node_from_rest: rest.world_from_node[group.node].inverse(),
            cone: solve::fit(&samples, &group.samples, options.taper),
            bones: group.bones,
        };
        let limbs = groups.into_par_iter().map(limb).collect();
        Ok(Self { rig, skin, limbs })
    }

    /// The capsules at `time` seconds, each named after its bone, in the same order at every time.
    ///
    /// A bone that is scaled to nothing has none.
    pub fn capsules_at(&self, time: f64) -> Result<Vec<Capsule>> {
        let capsule = |(node, cone): (usize, Cone)| {
            let Cone { a, b, radii: [radius, radius_b] } = cone;
            let name = bones::name(self.rig, node);
            let capsule = Capsule { a, b, radius, radius_b, name: Some(name.clone()) };
            capsule.check().map_err(|error| crate::Error::invalid(format!("{name}: {error}")))?;
            Ok(capsule)
        };
        self.posed(&self.pose(time)?).map(capsule).collect()
    }

    /// How far the posed vertices lie from the capsules at `time` seconds.
    pub fn deviation_at(&self, time: f64) -> Result<Deviation> {
        let pose = self.pose(time)?;
        let cones: Vec<_> = self.posed(&pose).map(|(_, cone)| cone).collect();
        Ok(Deviation::between(&self.skin.vertices(&pose), &cones))
    }

    /// For each capsule, the name of its bone and then those of the bones merged into it.
    pub fn bones(&self) -> Vec<Vec<String>> {
        let names = |limb: &Limb| limb.bones.iter().map(|&b| bones::name(self.rig, b)).collect();
        self.limbs.iter().map(names).collect()
    }

    fn pose(&self, time: f64) -> Result<Pose> {
        ensure!(time.is_finite(), "the time must be finite, but is {time}");
        Ok(self.rig.pose(time))
    }

    fn posed(&self, pose: &Pose) -> impl Iterator<Item = (usize, Cone)> {
        self.limbs.iter().filter_map(|limb| {
            let world_from_rest = pose.world_from_node[limb.node] * limb.node_from_rest;
            let visible = world_from_rest.matrix3.determinant() != 0.0;
            visible.then(|| (limb.node, limb.cone.transformed(&world_from_rest)))
        })
    }
}
