//! The options that say where a capture is and how it is stored. `inspect` shares them.

use proxyocc::formats::capture::{Request, Role, Source};
use proxyocc::formats::frames::Pattern;
use proxyocc::glam::BVec3;
use proxyocc::model::camera::{Camera, Conventions, DepthKind};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct SourceArgs {
    /// The G-buffer, an EXR file; #### or %04d in any path stands for the frame number
    capture: PathBuf,
    /// The camera as JSON [default: the one in the capture's header]
    #[arg(long, value_name = "FILE")]
    camera: Option<PathBuf>,
    /// The view layer [default: the one with normals]
    #[arg(long, value_name = "NAME", help_heading = "Capture")]
    layer: Option<String>,
    /// The lit colour: a pass, FILE.exr or FILE.exr:PASS
    #[arg(long, value_name = "SOURCE", value_parser = source, help_heading = "Capture")]
    color: Option<Source>,
    /// The depth, given like --color
    #[arg(long, value_name = "SOURCE", value_parser = source, help_heading = "Capture")]
    depth: Option<Source>,
    /// The normals, given like --color
    #[arg(long, value_name = "SOURCE", value_parser = source, help_heading = "Capture")]
    normal: Option<Source>,
    /// The base colour or packed material, given like --color
    #[arg(long, value_name = "SOURCE", value_parser = source, help_heading = "Capture")]
    albedo: Option<Source>,
    /// World positions to use in place of depth and camera, given like --color
    #[arg(long, value_name = "SOURCE", value_parser = source, help_heading = "Capture")]
    position: Option<Source>,
    /// What the depth holds [default: what the camera or the renderer says]
    #[arg(long, value_name = "KIND", help_heading = "Capture")]
    depth_kind: Option<DepthKind>,
    /// The first row is the bottom of the view; outputs keep that order
    #[arg(long, help_heading = "Capture")]
    bottom_up: bool,
    /// Normals are in the camera's view space
    #[arg(long, help_heading = "Capture")]
    view_normals: bool,
    /// Normals are stored as 0 to 1
    #[arg(long, help_heading = "Capture")]
    unsigned_normals: bool,
    /// Negate the normals, or some of their axes, as in --flip-normals=z
    #[arg(long, value_name = "AXES", value_parser = axes, help_heading = "Capture")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "xyz")]
    flip_normals: Option<BVec3>,
}

fn source(text: &str) -> Result<Source, String> {
    let lower = text.to_ascii_lowercase();
    let (file, pass) = match lower.rfind(".exr:") {
        _ if lower.ends_with(".exr") => (Some(text), None),
        Some(at) => (Some(&text[..at + 4]), Some(&text[at + 5..])),
        None => (None, Some(text)),
    };
    Ok(Source { file: file.map(PathBuf::from), pass: pass.map(str::to_owned) })
}

fn axes(text: &str) -> Result<BVec3, &'static str> {
    let text = text.to_lowercase();
    match !text.is_empty() && text.chars().all(|axis| "xyz".contains(axis)) {
        true => Ok(['x', 'y', 'z'].map(|axis| text.contains(axis)).into()),
        false => Err("give one or more of the letters x, y and z"),
    }
}

/// The capture of any frame.
pub struct Sources {
    pub camera: Option<Pattern>,
    /// The request with its patterns not yet filled in.
    request: Request,
    /// The main file, then the others.
    files: Vec<Pattern>,
}

impl From<SourceArgs> for Sources {
    fn from(args: SourceArgs) -> Self {
        let sources = [
            (Role::Color, args.color),
            (Role::Depth, args.depth),
            (Role::Normal, args.normal),
            (Role::Albedo, args.albedo),
            (Role::Position, args.position),
        ];
        let mut request = Request {
            path: args.capture,
            camera: None,
            depth_kind: args.depth_kind,
            layer: args.layer,
            sources: sources.into_iter().filter_map(|(role, s)| Some((role, s?))).collect(),
            conventions: Conventions {
                bottom_up: args.bottom_up,
                unsigned_normals: args.unsigned_normals,
                flipped_normals: args.flip_normals.unwrap_or_default(),
                view_normals: args.view_normals,
            },
        };
        let files = paths(&mut request).map(|path| Pattern::new(Path::new(path))).collect();
        Self { camera: args.camera.map(Pattern::new), request, files }
    }
}

fn paths(request: &mut Request) -> impl Iterator<Item = &mut PathBuf> {
    let others = request.sources.values_mut().filter_map(|source| source.file.as_mut());
    [&mut request.path].into_iter().chain(others)
}

impl Sources {
    /// Every file that is read, the main one first.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.files.iter().chain(&self.camera)
    }

    pub fn request(&self, frame: i64, camera: Option<Camera>) -> Request {
        let mut request = Request { camera, ..self.request.clone() };
        paths(&mut request).zip(&self.files).for_each(|(path, file)| *path = file.at(frame));
        request
    }
}
