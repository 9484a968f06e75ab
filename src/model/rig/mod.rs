//! Scenes that move: a hierarchy of nodes, meshes that bend with them, and one animation.

mod animation;
mod data;
mod shape;

pub use animation::{Animation, Interpolation, Property, Track};
pub use data::{Node, Part, RigData, Skin, Trs};
pub use shape::{Influence, Shape};

use super::{Instance, Mesh, Scene, limits};
use crate::{Error, Result, ensure};
use glam::{DAffine3, DVec3};
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

/// A checked [`RigData`], which can be posed at any time.
///
/// Frame `n` is at `n / fps` seconds, so time 0 is frame 0, as in Blender's glTF import.
#[derive(Clone, Debug)]
pub struct Rig {
    data: RigData,
    /// The nodes, parents first.
    order: Vec<usize>,
    /// For each part, how its vertices change.
    bends: Vec<Bend>,
}

#[derive(Clone, Debug)]
enum Bend {
    Never,
    /// Skinned or morphed, but by nothing that the animation touches.
    Once(OnceLock<Arc<Mesh>>),
    Always,
}

/// Where every node is at one time.
#[derive(Clone, Debug)]
pub struct Pose {
    /// One transform for each node.
    pub world_from_node: Vec<DAffine3>,
    /// The morph weights of the nodes whose weights are animated.
    weights: HashMap<usize, Vec<f64>>,
}

impl Rig {
    /// Checks every index, count and limit.
    pub fn new(data: RigData) -> Result<Self> {
        let order = Node::parents_first(&data.nodes)?;
        data.check()?;
        let (mut moves, mut morphs) = (vec![false; order.len()], vec![false; order.len()]);
        for track in data.tracks() {
            let flags = if track.property == Property::Weights { &mut morphs } else { &mut moves };
            flags[track.node] = true;
        }
        for &node in &order {
            moves[node] |= data.nodes[node].parent.is_some_and(|parent| moves[parent]);
        }
        let skin_moves = |skin: &Skin| skin.joints.iter().any(|&joint| moves[joint]);
        let skin_moves: Vec<_> = data.skins.iter().map(skin_moves).collect();
        let bend = |part: &Part| {
            let morphed = data.nodes[part.node].weights.iter().any(|&weight| weight != 0.0);
            if morphs[part.node] || part.skin.is_some_and(|s| skin_moves[s] || moves[part.node]) {
                Bend::Always
            } else if morphed || part.skin.is_some() {
                Bend::Once(OnceLock::new())
            } else {
                Bend::Never
            }
        };
        let bends = data.parts.iter().map(bend).collect();
        Ok(Self { data, order, bends })
    }

    /// The nodes, shapes and animation.
    pub fn data(&self) -> &RigData {
        &self.data
    }

    /// The time of the last key in seconds, or 0 without an animation.
    pub fn duration(&self) -> f64 {
        self.data.tracks().iter().filter_map(|t| t.times.last()).fold(0.0, |a, &b| a.max(b.into()))
    }

    /// The number of frames from frame 0 to the first that shows the last key.
    pub fn frame_count(&self, fps: f64) -> usize {
        // Keys are 32-bit floats, so one on a frame can seem a little past it.
        let last = self.duration() * fps * (1.0 - 1e-6) - 1e-3;
        (last.ceil() as usize).saturating_add(1)
    }

    /// The numbers of those frames. Refuses a rate that is not positive, and too many frames.
    pub fn frames(&self, fps: f64) -> Result<Vec<i64>> {
        ensure!(fps.is_finite() && fps > 0.0, "the frame rate must be above 0, but is {fps}");
        let (count, most) = (self.frame_count(fps), limits::FRAMES);
        ensure!(count <= most, "{count} frames at {fps} a second; the limit is {most}");
        Ok((0..count as i64).collect())
    }

    /// The pose at `time` seconds. The first and last keys hold before and after the animation.
    pub fn pose(&self, time: f64) -> Pose {
        self.pose_by(self.data.tracks(), time)
    }

    /// The pose that the nodes have without the animation.
    pub fn rest_pose(&self) -> Pose {
        self.pose_by(&[], 0.0)
    }

    fn pose_by(&self, tracks: &[Track], time: f64) -> Pose {
        let mut locals: Vec<_> = self.data.nodes.iter().map(|node| node.trs).collect();
        let mut weights = HashMap::new();
        for track in tracks {
            let (local, value) = (&mut locals[track.node], track.sample(time));
            match track.property {
                Property::Translation => local.translation = DVec3::from_slice(&value),
                Property::Rotation => local.rotation = glam::DQuat::from_slice(&value),
                Property::Scale => local.scale = DVec3::from_slice(&value),
                Property::Weights => drop(weights.insert(track.node, value)),
            }
        }
        let mut world_from_node = vec![DAffine3::IDENTITY; locals.len()];
        for &index in &self.order {
            let node = &self.data.nodes[index];
            let parent = node.parent.map_or(self.data.world_from_root, |p| world_from_node[p]);
            world_from_node[index] = parent * node.matrix.unwrap_or_else(|| locals[index].affine());
        }
        Pose { world_from_node, weights }
    }

    /// A part's vertices after morphing and skinning: in world space if it has a skin, and else in
    /// the space of its mesh.
    pub fn positions(&self, part: &Part, pose: &Pose) -> Vec<DVec3> {
        let shape = &self.data.shapes[part.shape];
        let weights = pose.weights.get(&part.node).unwrap_or(&self.data.nodes[part.node].weights);
        let mut positions = shape.morphed(weights);
        if let Some(skin) = part.skin {
            let joints = self.data.skins[skin].world_from_mesh(pose);
            shape.skin(&mut positions, &joints, pose.world_from_node[part.node]);
        }
        positions
    }

    /// The scene at `time` seconds.
    ///
    /// Meshes and instances have the same order at every time, and a mesh that the animation does
    /// not deform is always the same `Arc`.
    pub fn scene_at(&self, time: f64) -> Result<Scene> {
        ensure!(time.is_finite(), "the time must be finite, but is {time}");
        let pose = self.pose(time);
        let mut scene = Scene::default();
        let mut rigid = vec![None; self.data.shapes.len()];
        for (part, bend) in self.data.parts.iter().zip(&self.bends) {
            let mut add = |mesh: Arc<Mesh>| {
                scene.meshes.push(mesh);
                scene.meshes.len() - 1
            };
            let mesh = match bend {
                Bend::Never => *rigid[part.shape]
                    .get_or_insert_with(|| add(self.data.shapes[part.shape].mesh.clone())),
                Bend::Once(kept) => {
                    let mesh = kept.get().cloned().map_or_else(|| self.bent(part, &pose), Ok)?;
                    add(kept.get_or_init(|| mesh).clone())
                }
                Bend::Always => add(self.bent(part, &pose)?),
            };
            let name = &self.data.nodes[part.node].name;
            let place = |world_from_mesh| Instance { mesh, world_from_mesh, name: name.clone() };
            scene.instances.extend(part.placements(&pose).map(place));
        }
        scene.check()?;
        Ok(scene)
    }

    fn bent(&self, part: &Part, pose: &Pose) -> Result<Arc<Mesh>> {
        let triangles = self.data.shapes[part.shape].mesh.triangles().to_vec();
        let placed = |error| Error::invalid(format!("node {}, once posed: {error}", part.node));
        Ok(Arc::new(Mesh::new(self.positions(part, pose), triangles).map_err(placed)?))
    }
}

impl TryFrom<Scene> for Rig {
    type Error = Error;

    /// A rig that stands still.
    fn try_from(scene: Scene) -> Result<Self> {
        let mut data = RigData::default();
        data.shapes.extend(scene.meshes.into_iter().map(Shape::rigid));
        for (node, Instance { mesh, world_from_mesh, name }) in
            scene.instances.into_iter().enumerate()
        {
            data.nodes.push(Node { name, matrix: Some(world_from_mesh), ..Node::default() });
            data.parts.push(Part { node, shape: mesh, skin: None, copies: None });
        }
        Self::new(data)
    }
}
