//! Choosing and reading one animation.

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{self, Channel, Document, Target, entry};
use crate::formats::scene::at;
use crate::model::rig::{Animation, Property, Track};
use crate::{Error, Result};

/// The animation with this name, or else with this index.
pub(super) fn find(document: &Document, wanted: &str) -> Result<usize> {
    let all = &document.animations;
    let by_name = all.iter().position(|animation| animation.name.as_deref() == Some(wanted));
    by_name.or(wanted.parse().ok().filter(|&index| index < all.len())).ok_or_else(|| {
        let names = Vec::from_fn(all.len(), |index| {
            all[index].name.clone().unwrap_or_else(|| format!("an unnamed one at index {index}"))
        });
        Error::invalid(format!(
            "there is no animation `{wanted}`; the file has {}",
            names.join(", ")
        ))
    })
}

pub(super) fn read(buffers: &Buffers, index: usize) -> Result<Animation> {
    let animation = &buffers.document.animations[index];
    let mut tracks = Vec::new();
    for (number, channel) in animation.channels.iter().enumerate() {
        let track = track(buffers, animation, channel);
        tracks.extend(track.map_err(at(format_args!("animations[{index}].channels[{number}]")))?);
    }
    Ok(Animation { name: animation.name.clone().unwrap_or_else(|| index.to_string()), tracks })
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
