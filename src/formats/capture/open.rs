//! A capture's headers, and what follows from them.

use super::choose::choose;
use super::passes::list_channels;
use super::renderer::header_camera;
use super::{Choice, Needs, Renderer, Request, Role};
use crate::formats::exr::ExrFile;
use crate::model::camera::{Camera, Conventions, DepthKind};
use crate::model::{PixelRays, Windows, limits};
use crate::{Error, Result, ensure, in_file};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The open files of a capture, with its channels chosen and no pixel decoded.
pub struct CaptureFiles {
    /// The view layer; empty for passes that have none.
    pub layer: String,
    /// The planes that were found.
    pub choices: BTreeMap<Role, Choice>,
    /// What wrote the depth or positions, where the file shows it.
    pub renderer: Option<Renderer>,
    /// The camera, with [`Self::depth_kind`] as its own.
    pub camera: Option<Camera>,
    /// Where the camera came from, or why there is none.
    pub camera_origin: String,
    /// What the depth holds.
    pub depth_kind: Option<DepthKind>,
    /// What said so.
    pub depth_kind_origin: &'static str,
    /// [`Role::Depth`] or [`Role::Position`]: the plane that places the surfaces.
    pub geometry: Role,
    pub(super) path: PathBuf,
    pub(super) conventions: Conventions,
    pub(super) files: BTreeMap<PathBuf, ExrFile>,
}

impl CaptureFiles {
    /// Reads the headers. A plane that is missing is no error until it is needed.
    pub fn open(request: &Request) -> Result<Self> {
        let others = request.sources.values().filter_map(|source| source.file.as_ref());
        let open = |path: &PathBuf| Ok((path.clone(), ExrFile::open(path)?));
        let files = [&request.path].into_iter().chain(others).map(open).collect::<Result<_>>()?;
        let (layer, choices) = choose(request, &files)?;
        let (camera, camera_origin) = match request.camera {
            Some(camera) => (Some(camera), "from --camera".to_owned()),
            None => in_file(&request.path, || header_camera(files[&request.path].parts()))?,
        };
        let renderer_of = |role| {
            let path = choices.get(&role).map_or(&request.path, |choice| &choice.file);
            Renderer::of(files[path].parts())
        };
        let (depth_kind, depth_kind_origin) = [
            (request.depth_kind, "from --depth-kind"),
            (camera.and_then(|camera| camera.depth), "from the camera"),
            (renderer_of(Role::Depth).and_then(Renderer::depth_kind), "what this renderer writes"),
        ]
        .into_iter()
        .find(|(kind, _)| kind.is_some())
        .unwrap_or((None, "nothing says which"));

        let is_named = |role| request.sources.contains_key(&role);
        let depth_works =
            camera.is_some() && depth_kind.is_some() && choices.contains_key(&Role::Depth);
        let uses_positions = is_named(Role::Position)
            || choices.contains_key(&Role::Position) && !depth_works && !is_named(Role::Depth);
        let geometry = if uses_positions { Role::Position } else { Role::Depth };
        Ok(Self {
            renderer: renderer_of(geometry),
            camera: camera.map(|camera| Camera { depth: depth_kind, ..camera }),
            path: request.path.clone(),
            conventions: request.conventions,
            layer,
            choices,
            camera_origin,
            depth_kind,
            depth_kind_origin,
            geometry,
            files,
        })
    }

    /// Fails if a plane that is needed, the camera or the kind of depth is missing.
    pub fn require(&self, needs: Needs) -> Result<()> {
        in_file(&self.path, || {
            let windows = self.windows()?;
            // Its own part may never be decoded, which is when the size would be checked.
            let data = windows.data;
            ensure!(
                data.width.max(data.height) <= limits::IMAGE_SIDE && data.area() <= limits::PIXELS,
                "the data window is {data}; the limit is {} pixels a side and {} in all",
                limits::IMAGE_SIDE,
                limits::PIXELS
            );
            for role in self.roles(needs) {
                let display = self.choice(role)?.windows.display;
                ensure!(
                    display == windows.display,
                    "the {role} pass is of a frame {display}, and the others of one {}; render \
                     them at one size",
                    windows.display
                );
            }
            if self.geometry == Role::Depth {
                self.rays()?;
            }
            self.conventions.world_from_stored(self.camera.as_ref()).map(drop)
        })
    }

    /// The planes that must be decoded.
    pub(super) fn roles(&self, needs: Needs) -> Vec<Role> {
        let has = |role| self.choices.contains_key(&role);
        let roles = [
            (Role::Normal, true),
            (Role::Position, self.geometry == Role::Position),
            // Beside positions, depth still says where the background is.
            (Role::Depth, self.geometry == Role::Depth || has(Role::Depth)),
            (Role::Color, needs.color),
            (Role::Albedo, needs.material),
            (Role::Glossy, needs.material && has(Role::Glossy)),
        ];
        roles.into_iter().filter(|(_, wanted)| *wanted).map(|(role, _)| role).collect()
    }

    /// The windows that every plane is brought to: the colour's, or without one the normals'.
    pub fn windows(&self) -> Result<Windows> {
        let normal = self.choice(Role::Normal)?;
        Ok(self.choices.get(&Role::Color).unwrap_or(normal).windows)
    }

    pub(super) fn rays(&self) -> Result<PixelRays> {
        let camera = self.camera.as_ref().ok_or_else(|| {
            Error::invalid(format!(
                "depth needs a camera, and {}. Give one with --camera, or render a world \
                 position pass",
                self.camera_origin
            ))
        })?;
        self.conventions.pixel_rays(camera, &self.windows()?)
    }

    fn choice(&self, role: Role) -> Result<&Choice> {
        self.choices.get(&role).ok_or_else(|| {
            let parts = self.files[&self.path].parts();
            let place = match self.layer.as_str() {
                "" => String::new(),
                layer => format!(" in the layer `{layer}`"),
            };
            let (what, otherwise) = match role {
                Role::Albedo => ("base colour (albedo)".into(), "; --gate 0 does without it"),
                Role::Color => (role.to_string(), "; --visibility does without it"),
                Role::Depth => ("depth or position".into(), ""),
                _ => (role.to_string(), ""),
            };
            Error::invalid(format!(
                "there is no {what} pass{place}: {}{otherwise}. The channels are {}",
                role.mend(Renderer::of(parts)),
                list_channels(parts)
            ))
        })
    }
}
