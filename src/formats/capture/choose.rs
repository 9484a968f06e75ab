//! Which layer, and which channels for each plane.

use super::passes::{Found, Passes, list_channels};
use super::role::{BLENDER_DIFFUSE, PACKED};
use super::{Request, Role, Source};
use crate::formats::exr::{ChannelId, ExrFile};
use crate::model::Windows;
use crate::{Result, bail, ensure, in_file};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The channels that were chosen for a plane.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Choice {
    /// The file that holds them.
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// The index of their part.
    pub part: usize,
    /// Their names.
    pub channels: Vec<String>,
    /// Why these.
    pub why: String,
    /// Where their pixels lie.
    #[serde(skip)]
    pub windows: Windows,
    #[serde(skip)]
    pub(super) ids: Vec<ChannelId>,
    /// Whether they are the four bytes of a packed material.
    #[serde(skip)]
    pub(super) is_packed: bool,
}

fn lossy<S: serde::Serializer>(path: &std::path::Path, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&path.display())
}

impl Choice {
    fn new(file: &ExrFile, role: Role, (pass, mut ids): Found, why: &str) -> Self {
        let part = &file.parts()[ids[0].part];
        let is_packed = role == Role::Albedo
            && ids.len() == 4
            && (pass.is_called(&[PACKED]) || part.channels[ids[0].channel].sample_type == "uint");
        if role != Role::Color && !is_packed {
            ids.truncate(3);
        }
        Self {
            file: file.path().to_owned(),
            part: ids[0].part,
            channels: ids.iter().map(|id| part.channels[id.channel].name.clone()).collect(),
            why: format!("{why}{}", if is_packed { "; a packed material" } else { "" }),
            windows: part.windows,
            ids,
            is_packed,
        }
    }
}

/// The view layer, and the channels of every plane that can be found.
pub(super) fn choose(
    request: &Request,
    files: &BTreeMap<PathBuf, ExrFile>,
) -> Result<(String, BTreeMap<Role, Choice>)> {
    let main = &files[&request.path];
    let layer = in_file(main.path(), || choose_layer(request, main))?;
    let mut choices = BTreeMap::new();
    for role in Role::ALL {
        let source = request.sources.get(&role);
        if role == Role::Glossy && source.is_none() {
            continue;
        }
        let file = source.and_then(|source| source.file.as_ref()).map_or(main, |path| &files[path]);
        let passes = Passes::new(file.parts());
        let (found, why) = match source {
            Some(source) => {
                let found = in_file(file.path(), || follow(source, role, &layer, file, &passes))?;
                (Some(found), format!("named by --{role}"))
            }
            None => (passes.usual(role, &layer), "its usual name".into()),
        };
        let Some(found) = found else { continue };
        if found.0.is_called(&BLENDER_DIFFUSE) && role == Role::Albedo {
            let glossy = passes.usual(Role::Glossy, found.0.split_name().0);
            let why = "added to the diffuse colour, so that metals are not black";
            choices.extend(glossy.map(|g| (Role::Glossy, Choice::new(file, Role::Glossy, g, why))));
        }
        choices.insert(role, Choice::new(file, role, found, &why));
    }
    Ok((layer, choices))
}

fn choose_layer(request: &Request, file: &ExrFile) -> Result<String> {
    let passes = Passes::new(file.parts());
    if let Some(layer) = &request.layer {
        let found = list_channels(file.parts());
        ensure!(passes.has_layer(layer), "there is no layer `{layer}`; the channels are {found}");
        return Ok(layer.clone());
    }
    let named = request.sources.get(&Role::Normal).filter(|source| source.file.is_none());
    let named = named.and_then(|source| passes.named(Role::Normal, "", source.pass.as_ref()?));
    if let Some((pass, _)) = named.filter(|(pass, _)| !pass.split_name().0.is_empty()) {
        return Ok(pass.split_name().0.to_owned());
    }
    for role in [Role::Normal, Role::Depth, Role::Position, Role::Color] {
        let layers = Vec::from_iter(passes.layers_with(role));
        match layers[..] {
            [] => {}
            [layer] => return Ok(layer.to_owned()),
            _ => bail!(
                "the layers `{}` each have a {role} pass; choose one with --layer",
                layers.join("`, `")
            ),
        }
    }
    Ok(String::new())
}

/// The pass that an option names.
fn follow<'a>(
    source: &Source,
    role: Role,
    layer: &str,
    file: &ExrFile,
    passes: &'a Passes,
) -> Result<Found<'a>> {
    let shape = if role == Role::Depth { "one channel" } else { "three channels" };
    let channels = || list_channels(file.parts());
    if let Some(name) = &source.pass {
        let Some(found) = passes.named(role, layer, name) else {
            bail!(
                "--{role} names `{name}`, which is neither a pass of {shape} nor an .exr file; \
                 the channels are {}",
                channels()
            )
        };
        return Ok(found);
    }
    let own_layer = match Vec::from_iter(passes.layers_with(role))[..] {
        [only] => only,
        _ => "",
    };
    let usual = passes.usual(role, layer).or_else(|| passes.usual(role, own_layer));
    let Some(found) = usual.or_else(|| passes.only(role)) else {
        bail!(
            "cannot tell which pass --{role} means; name one of {shape} as FILE.exr:PASS. The \
             channels are {}",
            channels()
        )
    };
    Ok(found)
}
