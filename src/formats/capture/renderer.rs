//! What a file's header says of its renderer and its camera.

use crate::formats::{camera, exr::Part};
use crate::model::camera::{Camera, DepthKind};
use crate::{Error, Result};

/// A renderer that can be told from its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Renderer {
    /// Cycles or EEVEE.
    Blender,
    /// Mitsuba 3.
    Mitsuba,
    /// pbrt-v4's `gbuffer` film.
    #[serde(rename = "pbrt")]
    Pbrt,
}

impl Renderer {
    pub(super) fn of(parts: &[Part]) -> Option<Self> {
        let starts = |key, name| attribute(parts, key).is_some_and(|text| text.starts_with(name));
        let has = |name| parts.iter().flat_map(|part| &part.channels).any(|c| c.name == name);
        if starts("BlenderMultiChannel", "") || starts("Software", "Blender") {
            Some(Self::Blender)
        } else if starts("generatedBy", "Mitsuba") {
            Some(Self::Mitsuba)
        } else {
            (has("Ns.X") && has("P.X")).then_some(Self::Pbrt)
        }
    }

    /// What its depth pass holds.
    pub fn depth_kind(self) -> Option<DepthKind> {
        match self {
            Self::Blender => Some(DepthKind::Planar),
            Self::Mitsuba => Some(DepthKind::RayFromNear),
            Self::Pbrt => None,
        }
    }
}

fn attribute<'a>(parts: &'a [Part], key: &str) -> Option<&'a str> {
    parts.iter().find_map(|part| part.text.get(key)).map(String::as_str)
}

/// The camera in a header, if there is one, and where it was or why there is none.
pub(super) fn header_camera(parts: &[Part]) -> Result<(Option<Camera>, String)> {
    if let Some(text) = attribute(parts, "proxyocc:camera") {
        let place = "the header's `proxyocc:camera`";
        let camera =
            camera::parse(text).map_err(|error| Error::invalid(format!("{place}: {error}")))?;
        return Ok((Some(camera), format!("from {place}")));
    }
    // A note is free text, so one that is not a camera is no error.
    let note = attribute(parts, "Note").filter(|note| note.trim_start().starts_with('{'));
    Ok(match note.map(camera::parse) {
        Some(Ok(camera)) => (Some(camera), "from the header's `Note`".into()),
        Some(Err(error)) => (None, format!("the header's `Note` is not one: {error}")),
        None => (None, "the header holds none".into()),
    })
}
