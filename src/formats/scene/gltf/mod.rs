//! glTF 2.0, as JSON or GLB.

mod accessor;
mod animation;
mod buffers;
mod document;
mod meshopt;
mod shape;

use super::{RigFile, SceneOptions, at, check_totals, read_bytes, words};
use crate::model::rig::{Node, Part, Property, Rig, RigData, Skin, Trs};
use crate::{Error, Result, ensure};
use accessor::Accessor;
use buffers::Buffers;
use document::{Document, Instancing, entry};
use glam::{DAffine3, DMat4};
use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;

/// Reads the file's default scene. `animate` takes the first animation when none is named.
pub(super) fn read(path: &Path, options: &SceneOptions, animate: bool) -> Result<RigFile> {
    let bytes = read_bytes(path)?;
    let (json, chunk) = buffers::split(&bytes)?;
    // Some exporters pad a GLB's JSON with zeros.
    let mut document = Document::parse(words::decode(json).trim_end_matches('\0'))?;
    if document.nodes.is_empty() {
        let stand = |mesh| document::Node { mesh: Some(mesh), ..Default::default() };
        document.nodes = Vec::from_fn(document.meshes.len(), stand);
        document.scenes.clear();
    }
    let chosen = match &options.animation {
        _ if document.animations.is_empty() => Vec::new(),
        Some(name) => animation::find(&document, name)?,
        None => Vec::from_iter(animate.then_some(0)),
    };
    let has_unplayed =
        animate && options.animation.is_none() && animation::together(&document).len() > 1;
    let world_from_root = options.up.world_from_gltf();
    let mut data = RigData { world_from_root, nodes: nodes(&document)?, ..RigData::default() };
    let shown = shown(&document, &data.nodes)?;
    if shown.is_empty() {
        return Err(Error::NoGeometry);
    }
    check_size(&document, &shown)?;

    let mut files = vec![path.to_owned()];
    let buffers = Buffers::load(&document, path, chunk, &mut files)?;
    add_parts(&mut data, &buffers, &shown)?;
    ensure!(!data.parts.is_empty(), "the scene has no triangles; points and lines do not count");
    for (index, from) in document.skins.iter().enumerate() {
        data.skins.push(skin(&buffers, from).map_err(at(format_args!("skins[{index}]")))?);
    }
    data.animation = animation::read(&buffers, &chosen)?;
    free_animated_nodes(&mut data);
    Ok(RigFile { rig: Rig::new(data)?, files, has_unplayed })
}

fn affine(columns: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&columns))
}

fn nodes(document: &Document) -> Result<Vec<Node>> {
    let convert = |node: &document::Node| {
        let mesh = node.mesh.and_then(|mesh| document.meshes.get(mesh));
        Node {
            name: node.name.clone(),
            parent: None,
            trs: Trs::new(node.translation, node.rotation, node.scale),
            matrix: node.matrix.map(affine).filter(|matrix| *matrix != DAffine3::IDENTITY),
            weights: node.weights.clone().or(mesh.map(|m| m.weights.clone())).unwrap_or_default(),
        }
    };
    let mut nodes: Vec<_> = document.nodes.iter().map(convert).collect();
    for (parent, node) in document.nodes.iter().enumerate() {
        for &child in &node.children {
            entry(&nodes, "nodes", child).map_err(at(format_args!("nodes[{parent}].children")))?;
            let earlier = nodes[child].parent.replace(parent);
            ensure!(earlier.is_none_or(|other| other == parent), "nodes[{child}] has two parents");
        }
    }
    Ok(nodes)
}

/// The nodes of the default scene that have a mesh, each with that mesh.
fn shown(document: &Document, nodes: &[Node]) -> Result<Vec<(usize, usize)>> {
    let mut in_scene = vec![document.scenes.is_empty(); nodes.len()];
    if !document.scenes.is_empty() {
        for &root in &entry(&document.scenes, "scenes", document.scene.unwrap_or(0))?.nodes {
            entry(nodes, "nodes", root)?;
            in_scene[root] = true;
        }
    }
    for node in Node::parents_first(nodes)? {
        in_scene[node] |= nodes[node].parent.is_some_and(|parent| in_scene[parent]);
    }
    let shown = (0..nodes.len()).filter(|&node| in_scene[node]);
    Ok(shown.filter_map(|node| Some((node, document.nodes[node].mesh?))).collect())
}

fn check_size(document: &Document, shown: &[(usize, usize)]) -> Result<()> {
    let count = |mesh: &document::Mesh| shape::triangle_count(document, &mesh.primitives);
    let counts = document.meshes.iter().map(count).collect::<Result<Vec<_>>>()?;
    let (mut instances, mut triangles) = (0u64, 0u64);
    for &(node, mesh) in shown {
        let placed = |error| at(format_args!("nodes[{node}]"))(error);
        let instancing = document.nodes[node].extensions.instancing.as_ref();
        let copies = instancing.map_or(Ok(1), |i| copy_count(document, i)).map_err(placed)? as u64;
        let each = entry(&counts, "meshes", mesh).map_err(placed)?;
        instances = instances.saturating_add(copies);
        triangles = triangles.saturating_add(copies.saturating_mul(*each));
    }
    check_totals(instances, triangles)
}

fn add_parts(data: &mut RigData, buffers: &Buffers, shown: &[(usize, usize)]) -> Result<()> {
    // Meshes that differ only in their materials are one shape.
    let mut shapes = HashMap::new();
    let mut shape_of_mesh = HashMap::new();
    for &(node, mesh) in shown {
        if let Entry::Vacant(slot) = shape_of_mesh.entry(mesh) {
            let primitives = &buffers.document.meshes[mesh].primitives;
            if let Entry::Vacant(slot) = shapes.entry(primitives) {
                let shape =
                    shape::read(buffers, primitives).map_err(at(format_args!("meshes[{mesh}]")))?;
                slot.insert(shape.is_some().then_some(data.shapes.len()));
                data.shapes.extend(shape);
            }
            slot.insert(shapes[primitives]);
        }
        let Some(shape) = shape_of_mesh[&mesh] else { continue };
        let from = &buffers.document.nodes[node];
        let copies = from.extensions.instancing.as_ref().map(|from| copies(buffers, from));
        let copies = copies.transpose().map_err(at(format_args!("nodes[{node}]")))?;
        let skin = from.skin.filter(|_| !data.shapes[shape].influences.is_empty());
        data.parts.push(Part { node, shape, skin, copies });
    }
    Ok(())
}

fn copy_count(document: &Document, instancing: &Instancing) -> Result<usize> {
    let count = |&index: &usize| Ok(entry(&document.accessors, "accessors", index)?.count);
    let counts = instancing.attributes.values().map(count).collect::<Result<Vec<_>>>()?;
    ensure!(
        !counts.is_empty() && counts.iter().all(|&count| count == counts[0]),
        "EXT_mesh_gpu_instancing needs attributes of one length"
    );
    Ok(counts[0])
}

fn copies(buffers: &Buffers, instancing: &Instancing) -> Result<Vec<DAffine3>> {
    let find = |name: &str| instancing.attributes.get(name).copied();
    let vectors = |name| find(name).map(|index| Accessor::<3>::open(buffers, index)).transpose();
    let (translations, scales) = (vectors("TRANSLATION")?, vectors("SCALE")?);
    let rotations =
        find("ROTATION").map(|index| Accessor::<4>::open(buffers, index)).transpose()?;
    let copy = |i| {
        let [translation, scale] = [&translations, &scales].map(|a| a.as_ref().map(|a| a.get(i)));
        Trs::new(translation, rotations.as_ref().map(|a| a.get(i)), scale).affine()
    };
    Ok((0..copy_count(buffers.document, instancing)?).map(copy).collect())
}

fn skin(buffers: &Buffers, skin: &document::Skin) -> Result<Skin> {
    let joint_from_mesh = match skin.inverse_bind_matrices {
        Some(index) => Accessor::all(buffers, index, affine)?,
        None => vec![DAffine3::IDENTITY; skin.joints.len()],
    };
    Ok(Skin { joints: skin.joints.clone(), joint_from_mesh })
}

/// glTF forbids a matrix on an animated node, but converters write one and viewers split it up.
fn free_animated_nodes(data: &mut RigData) {
    let tracks = data.animation.iter().flat_map(|animation| &animation.tracks);
    for track in tracks.filter(|track| track.property != Property::Weights) {
        if let Some(node) = data.nodes.get_mut(track.node)
            && let Some(matrix) = node.matrix.take()
        {
            let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
            node.trs = Trs { translation, rotation, scale };
        }
    }
}
