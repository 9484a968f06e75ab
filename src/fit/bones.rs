//! Which meshes make up the character, and which bone each point of them belongs to.

use super::FitOptions;
use crate::model::rig::{Node, Part, Pose, Rig};
use crate::{Result, ensure};
use glam::DVec3;

pub(super) fn name(rig: &Rig, node: usize) -> String {
    rig.data().nodes[node].name.clone().unwrap_or_else(|| format!("node {node}"))
}

/// The character's surface.
pub(super) struct Skin<'a> {
    pub rig: &'a Rig,
    pub pieces: Vec<Piece<'a>>,
    /// For each node, whether it is a bone that counts.
    counts: Vec<bool>,
}

pub(super) struct Piece<'a> {
    pub part: &'a Part,
    /// The bone that carries whatever no joint moves: all of a helmet or a sword.
    carrier: Option<usize>,
    /// The vertices that are in a triangle and belong to a bone that counts, with that bone.
    pub vertices: Vec<(usize, usize)>,
}

impl<'a> Skin<'a> {
    pub fn new(rig: &'a Rig, rest: &Pose, options: &FitOptions) -> Result<Self> {
        let data = rig.data();
        let skins = data.parts.iter().filter_map(|part| part.skin);
        let mut joints: Vec<_> = skins.flat_map(|skin| &data.skins[skin].joints).copied().collect();
        joints.sort_unstable();
        joints.dedup();
        ensure!(
            !joints.is_empty(),
            "no mesh is skinned; export the character as glTF with its armature and skin weights"
        );
        let mut counts = vec![false; data.nodes.len()];
        for joint in chosen(rig, &joints, options)? {
            counts[joint] = rest.world_from_node[joint].inverse().is_finite();
        }
        let mut carriers = vec![None; data.nodes.len()];
        joints.iter().for_each(|&joint| carriers[joint] = Some(joint));
        for node in Node::parents_first(&data.nodes)? {
            carriers[node] = carriers[node].or(data.nodes[node].parent.and_then(|p| carriers[p]));
        }

        let mut skin = Self { rig, pieces: Vec::new(), counts };
        for part in data.parts.iter().filter(|p| p.skin.or(carriers[p.node]).is_some()) {
            let mut piece = Piece { part, carrier: carriers[part.node], vertices: Vec::new() };
            let mesh = &data.shapes[part.shape].mesh;
            let mut used = vec![false; mesh.positions().len()];
            mesh.triangles().as_flattened().iter().for_each(|&c| used[c as usize] = true);
            let owned = |vertex: usize| Some((vertex, skin.owner(&piece, &[(vertex, 1.0)])?));
            piece.vertices = (0..used.len()).filter(|&v| used[v]).filter_map(owned).collect();
            skin.pieces.push(piece);
        }
        Ok(skin)
    }

    /// The bone with the most weight in a blend of vertices, if that bone counts.
    pub fn owner(&self, piece: &Piece, blend: &[(usize, f64)]) -> Option<usize> {
        let data = self.rig.data();
        let strongest = piece.part.skin.and_then(|skin| {
            let mut totals: Vec<(u32, f64)> = Vec::new();
            for &(vertex, share) in blend {
                for influence in data.shapes[piece.part.shape].influences_of(vertex) {
                    let weight = share * f64::from(influence.weight);
                    match totals.iter_mut().find(|total| total.0 == influence.joint) {
                        Some(total) => total.1 += weight,
                        None => totals.push((influence.joint, weight)),
                    }
                }
            }
            let (joint, _) = totals.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
            Some(data.skins[skin].joints[joint as usize])
        });
        strongest.or(piece.carrier).filter(|&bone| self.counts[bone])
    }

    /// Each copy of each piece, with all its vertices in world space.
    pub fn posed(&self, pose: &Pose) -> Vec<(&Piece<'a>, Vec<DVec3>)> {
        let mut copies = Vec::new();
        for piece in &self.pieces {
            let positions = self.rig.positions(piece.part, pose);
            copies.extend(piece.part.placements(pose).map(|place| {
                (
                    piece,
                    positions.iter().map(|&position| place.transform_point3(position)).collect(),
                )
            }));
        }
        copies
    }

    /// The vertices that count, in world space.
    pub fn vertices(&self, pose: &Pose) -> Vec<DVec3> {
        let copies = self.posed(pose).into_iter();
        copies.flat_map(|(piece, all)| piece.vertices.iter().map(move |v| all[v.0])).collect()
    }
}

/// The joints that pass the filters. A pattern that matches none is taken for a typing mistake.
fn chosen(rig: &Rig, joints: &[usize], options: &FitOptions) -> Result<Vec<usize>> {
    let names: Vec<_> = joints.iter().map(|&joint| name(rig, joint)).collect();
    for pattern in options.include.iter().chain(&options.exclude) {
        ensure!(
            names.iter().any(|name| matches(pattern, name)),
            "no bone is named `{pattern}` (`*` stands for any text); the bones are {}",
            names.join(", ")
        );
    }
    let passes = |name: &str| {
        let any = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, name));
        (options.include.is_empty() || any(&options.include)) && !any(&options.exclude)
    };
    Ok(joints.iter().zip(&names).filter(|pair| passes(pair.1)).map(|pair| *pair.0).collect())
}

fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.to_lowercase(), name.to_lowercase());
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_circumfix(start, end);
    let after = |text, piece| str::split_once(text, piece).map(|halves| halves.1);
    between.and_then(|text| middle.split('*').try_fold(text, after)).is_some()
}
