//! Choosing and reading animations.

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{self, Channel, Document, Target, entry};
use crate::formats::scene::at;
use crate::model::rig::{Animation, Property, Track};
use crate::{Error, Result};
use std::collections::HashSet;

/// The first animation, and each later one that moves nothing that those before it move.
///
/// Blender exports an animation for each object, and another for its shape keys.
pub(super) fn together(document: &Document) -> Vec<usize> {
    let (mut chosen, mut taken) = (Vec::new(), HashSet::new());
    for (index, animation) in document.animations.iter().enumerate() {
        let moved: HashSet<_> =
            animation.channels.iter().filter_map(|c| target(&c.target)).collect();
        if index == 0 || !moved.is_empty() && moved.is_disjoint(&taken) {
            chosen.push(index);
            taken.extend(moved);
        }
    }
    chosen
}

/// The animation with this name, or else with this index; or else, for `all`, those [`together`].
pub(super) fn find(document: &Document, wanted: &str) -> Result<Vec<usize>> {
    let all = &document.animations;
    let by_name = all.iter().position(|animation| animation.name.as_deref() == Some(wanted));
    let one = by_name.or(wanted.parse().ok().filter(|&index| index < all.len()));
    let found = one.map(|index| vec![index]);
    found.or_else(|| (wanted == "all").then(|| together(document))).ok_or_else(|| {
        let names = Vec::from_fn(all.len(), |index| {
            all[index].name.clone().unwrap_or_else(|| format!("an unnamed one at index {index}"))
        });
        Error::invalid(format!(
            "there is no animation `{wanted}`; the file has {}",
            names.join(", ")
        ))
    })
}

/// The `chosen` animations as one.
pub(super) fn read(buffers: &Buffers, chosen: &[usize]) -> Result<Option<Animation>> {
    let (mut names, mut tracks) = (Vec::new(), Vec::new());
    for &index in chosen {
        let animation = &buffers.document.animations[index];
        names.push(animation.name.clone().unwrap_or_else(|| index.to_string()));
        for (number, channel) in animation.channels.iter().enumerate() {
            let track = track(buffers, animation, channel);
            let place = format_args!("animations[{index}].channels[{number}]");
            tracks.extend(track.map_err(at(place))?);
        }
    }
    Ok((!chosen.is_empty()).then(|| Animation { name: names.join(" + "), tracks }))
}

/// The track, unless the channel changes something that is not geometry.
fn track(
    buffers: &Buffers,
    animation: &document::Animation,
    channel: &Channel,
) -> Result<Option<Track>> {
    let Some((node, property)) = target(&channel.target) else { return Ok(None) };
    let sampler = entry(&animation.samplers, "samplers", channel.sampler)?;
    let times = Accessor::all(buffers, sampler.input, |[time]| time as f32)?;
    let values = match property {
        Property::Weights => Accessor::all(buffers, sampler.output, |[weight]| weight)?,
        Property::Rotation => Accessor::<4>::all(buffers, sampler.output, |q| q)?.into_flattened(),
        _ => Accessor::<3>::all(buffers, sampler.output, |v| v)?.into_flattened(),
    };
    Ok(Some(Track { node, property, interpolation: sampler.interpolation, times, values }))
}

fn target(target: &Target) -> Option<(usize, Property)> {
    let (node, path) = match &target.extensions.pointer {
        Some(to) => {
            let (node, path) = to.pointer.strip_prefix("/nodes/")?.split_once('/')?;
            (node.parse().ok()?, path)
        }
        None => (target.node?, target.path.as_str()),
    };
    let property = match path {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "weights" => Property::Weights,
        _ => return None,
    };
    Some((node, property))
}
