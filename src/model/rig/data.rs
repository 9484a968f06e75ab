//! What a rig is made of.

use super::{Animation, Pose, Property, Shape, Track};
use crate::{Error, Result, ensure};
use glam::{DAffine3, DQuat, DVec3};

/// A scale, then a rotation, then a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trs {
    /// The translation.
    pub translation: DVec3,
    /// The rotation, of any length but zero.
    pub rotation: DQuat,
    /// The scale along each axis.
    pub scale: DVec3,
}

impl Default for Trs {
    fn default() -> Self {
        Self::new(None, None, None)
    }
}

impl Trs {
    /// From the three as files give them; the quaternion is x, y, z, w. One left out does nothing.
    pub fn new(
        translation: Option<[f64; 3]>,
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
    ) -> Self {
        Self {
            translation: translation.map_or(DVec3::ZERO, DVec3::from),
            rotation: rotation.map_or(DQuat::IDENTITY, DQuat::from_array),
            scale: scale.map_or(DVec3::ONE, DVec3::from),
        }
    }

    /// The three as one transform.
    pub fn affine(&self) -> DAffine3 {
        let rotation = self.rotation.normalize();
        DAffine3::from_scale_rotation_translation(self.scale, rotation, self.translation)
    }
}

/// A frame of reference: a bone, an object or a group.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// A label for people.
    pub name: Option<String>,
    /// The node that this one moves with.
    pub parent: Option<usize>,
    /// Its place in its parent, where no track says otherwise.
    pub trs: Trs,
    /// Replaces `trs`, for a node that no track moves.
    pub matrix: Option<DAffine3>,
    /// The morph weights of its shape, where no track says otherwise.
    pub weights: Vec<f64>,
}

impl Node {
    /// The indices of `nodes` with each after its parent. Refuses a loop.
    pub fn parents_first(nodes: &[Node]) -> Result<Vec<usize>> {
        let mut order = Vec::with_capacity(nodes.len());
        let mut reached_from = vec![None; nodes.len()];
        for start in 0..nodes.len() {
            let (first, mut next) = (order.len(), Some(start));
            while let Some(node) = next {
                ensure!(
                    node < nodes.len(),
                    "node {start} descends from node {node}, which is missing"
                );
                ensure!(reached_from[node] != Some(start), "node {node} is its own ancestor");
                if reached_from[node].is_some() {
                    break;
                }
                reached_from[node] = Some(start);
                order.push(node);
                next = nodes[node].parent;
            }
            order[first..].reverse();
        }
        Ok(order)
    }
}

/// The bones that bend a shape.
#[derive(Clone, Debug)]
pub struct Skin {
    /// Indices of nodes.
    pub joints: Vec<usize>,
    /// The inverse bind matrix of each joint.
    pub joint_from_mesh: Vec<DAffine3>,
}

impl Skin {
    /// Where each joint would take a vertex that it alone moves.
    pub fn world_from_mesh(&self, pose: &Pose) -> Vec<DAffine3> {
        let joints = self.joints.iter().zip(&self.joint_from_mesh);
        joints.map(|(&node, bind)| pose.world_from_node[node] * *bind).collect()
    }
}

/// A shape on a node.
#[derive(Clone, Debug)]
pub struct Part {
    /// An index into [`RigData::nodes`].
    pub node: usize,
    /// An index into [`RigData::shapes`].
    pub shape: usize,
    /// An index into [`RigData::skins`]. The joints then place the shape, and the node does not.
    pub skin: Option<usize>,
    /// Places within the node at which the shape is repeated, instead of standing once.
    pub copies: Option<Vec<DAffine3>>,
}

impl Part {
    /// For each copy, the transform that takes [`Rig::positions`](super::Rig::positions) to the world.
    pub fn placements(&self, pose: &Pose) -> impl Iterator<Item = DAffine3> {
        let node = self.skin.map_or(pose.world_from_node[self.node], |_| DAffine3::IDENTITY);
        self.copies.as_deref().unwrap_or(&[DAffine3::IDENTITY]).iter().map(move |copy| node * *copy)
    }
}

/// The contents of a [`Rig`](super::Rig).
#[derive(Clone, Debug, Default)]
pub struct RigData {
    /// Applied to the nodes that have no parent.
    pub world_from_root: DAffine3,
    /// The hierarchy, in any order.
    pub nodes: Vec<Node>,
    /// The meshes.
    pub shapes: Vec<Shape>,
    /// The skeletons.
    pub skins: Vec<Skin>,
    /// What is seen.
    pub parts: Vec<Part>,
    /// What moves the nodes.
    pub animation: Option<Animation>,
}

impl RigData {
    /// The tracks of the animation, if there is one.
    pub fn tracks(&self) -> &[Track] {
        self.animation.as_ref().map_or(&[], |animation| &animation.tracks)
    }

    /// The instances and the triangles of every pose.
    pub(crate) fn totals(&self) -> (u64, u64) {
        self.parts.iter().fold((0, 0), |(instances, triangles), part| {
            let copies = part.copies.as_ref().map_or(1, |copies| copies.len() as u64);
            let each = self.shapes[part.shape].mesh.triangles().len() as u64;
            (instances + copies, triangles + copies * each)
        })
    }

    pub(super) fn check(&self) -> Result<()> {
        let exists = |node: &usize| *node < self.nodes.len();
        for (index, node) in self.nodes.iter().enumerate() {
            let finite = node.matrix.unwrap_or_else(|| node.trs.affine()).is_finite();
            ensure!(
                finite,
                "node {index}: its transform is not finite, or its rotation is all zeros"
            );
        }
        for (index, skin) in self.skins.iter().enumerate() {
            ensure!(skin.joints.iter().all(exists), "skin {index} has a joint that is no node");
            let (joints, matrices) = (skin.joints.len(), skin.joint_from_mesh.len());
            ensure!(
                matrices >= joints,
                "skin {index} has {joints} joints, but {matrices} inverse bind matrices"
            );
        }
        let joints_used = self.shapes.iter().map(Shape::check).collect::<Result<Vec<_>>>()?;
        for Part { node, shape, skin, .. } in &self.parts {
            ensure!(exists(node), "a part stands on node {node}, which is missing");
            ensure!(*shape < self.shapes.len(), "node {node} uses shape {shape}, which is missing");
            let Some(skin) = *skin else { continue };
            ensure!(skin < self.skins.len(), "node {node} uses skin {skin}, which is missing");
            let (used, joints) = (joints_used[*shape], self.skins[skin].joints.len());
            ensure!(
                used <= joints,
                "the mesh of node {node} uses joint {}, but skin {skin} has {joints} joints",
                used - 1
            );
        }
        for track in self.tracks() {
            let node = track.node;
            ensure!(exists(&node), "the animation moves node {node}, which is missing");
            ensure!(
                track.property == Property::Weights || self.nodes[node].matrix.is_none(),
                "the animation moves node {node}, which has a fixed matrix"
            );
            let placed = |error| Error::invalid(format!("the animation of node {node}: {error}"));
            track.check().map_err(placed)?;
        }
        Ok(())
    }
}
