//! Meshes and scenes: OBJ, STL, PLY, glTF, GLB and JSON.

mod assembly;
mod gltf;
mod json;
mod obj;
mod ply;
mod polygon;
mod stl;
mod timeline;
mod words;

pub use json::schema;
pub use timeline::Timeline;

use super::file;
use crate::model::rig::Rig;
use crate::model::{Mesh, ProxyOverrides, Scene, Up, limits};
use crate::{Error, Result, bail, ensure, in_file};
use assembly::Assembly;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

/// How glTF files are read, including those that a JSON scene names. Other formats are unaffected.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SceneOptions {
    /// The world's up axis.
    pub up: Up,
    /// The name or index of an animation, or `all` for the first and those that move other things.
    /// Without one, [`read_rig`] and [`read_timeline`] take each file's first, and [`read`] takes
    /// none. A file that has no animations stands still.
    pub animation: Option<String>,
}

/// A scene as it was read.
#[derive(Clone, Debug)]
pub struct SceneFile {
    /// The geometry, which has passed [`Scene::check`] unless it is an empty frame.
    pub scene: Scene,
    /// The settings that the outermost JSON file carries.
    pub proxy: ProxyOverrides,
    /// Every file that was read, the outermost first.
    pub files: Vec<PathBuf>,
    /// Whether any part of it was posed by an animation.
    pub is_animated: bool,
}

/// A rig as it was read.
#[derive(Clone, Debug)]
pub struct RigFile {
    /// The nodes, meshes and animation.
    pub rig: Rig,
    /// Every file that was read, the outermost first.
    pub files: Vec<PathBuf>,
    /// Whether no animation was named, and `all` would move more than the first does.
    pub has_unplayed: bool,
}

/// Reads a scene in the format that the extension names.
///
/// A glTF file stands as its nodes say, or at time 0 of the animation that `options` names.
///
/// ```
/// use proxyocc::formats::scene::{self, SceneOptions};
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("square.obj");
/// std::fs::write(&path, "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n")?;
/// let square = scene::read(&path, &SceneOptions::default())?.scene;
/// assert_eq!(square.triangle_count(), 2);
/// # Ok::<(), proxyocc::Error>(())
/// ```
pub fn read(path: &Path, options: &SceneOptions) -> Result<SceneFile> {
    let file = read_frame(path, options)?;
    in_file(path, || {
        let is_empty = file.scene.instances.is_empty();
        ensure!(!is_empty, "`instances` is empty, so the scene has no triangles");
        Ok(file)
    })
}

/// Like [`read`], for one moment of a changing scene, whose `instances` may be empty.
pub fn read_frame(path: &Path, options: &SceneOptions) -> Result<SceneFile> {
    Assembly::read(path, options, false)?.at(0.0)
}

/// Like [`read_frame`], for every moment of the animations in a scene.
///
/// A mesh file that is whole and holds nothing counts as empty, where the others refuse it.
pub fn read_timeline(path: &Path, options: &SceneOptions) -> Result<Timeline> {
    Assembly::read(path, options, true)
}

/// Reads a glTF file with one of its animations. Any other scene gives a rig that stands still.
///
/// ```
/// use proxyocc::formats::scene::{self, SceneOptions};
///
/// # let path = std::path::Path::new("fixtures/meshes/walker.glb");
/// let rig = scene::read_rig(path, &SceneOptions::default())?.rig;
/// for frame in rig.frames(24.0)? {
///     let scene = rig.scene_at(frame as f64 / 24.0)?;
///     assert!(scene.bounds().size().y > 1.5);
/// }
/// # Ok::<(), proxyocc::Error>(())
/// ```
pub fn read_rig(path: &Path, options: &SceneOptions) -> Result<RigFile> {
    if let Ok(Format::Gltf) = Format::of(path) {
        return in_file(path, || {
            let file = gltf::read(path, options, true)?;
            if let (Some(name), None) = (&options.animation, &file.rig.data().animation) {
                bail!("there is no animation `{name}`; the file has none");
            }
            Ok(file)
        });
    }
    let SceneFile { scene, files, .. } = read(path, options)?;
    Ok(RigFile { rig: in_file(path, || scene.try_into())?, files, has_unplayed: false })
}

enum Format {
    Mesh(fn(&[u8]) -> Result<Mesh>),
    Gltf,
    Json,
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        Ok(match file::extension(path).as_str() {
            "obj" => Self::Mesh(obj::parse),
            "stl" => Self::Mesh(stl::parse),
            "ply" => Self::Mesh(ply::parse),
            "gltf" | "glb" => Self::Gltf,
            "json" => Self::Json,
            _ => bail!(
                "a scene's name must end in .obj, .stl, .ply, .gltf, .glb or .json; export other \
                 formats as one of these"
            ),
        })
    }
}

/// Reads a file that ends: a name inside a scene may lead to a device or a pipe.
fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    ensure!(fs::metadata(path)?.is_file(), "this is not a plain file");
    let bytes = fs::read(path)?;
    ensure!(!bytes.is_empty(), "the file is empty, so it has no triangles");
    ensure!(
        !bytes.starts_with(b"version https://git-lfs"),
        "this is only a Git LFS pointer; fetch the file with `git lfs pull`"
    );
    Ok(bytes)
}

/// Puts a place in front of an error's message.
fn at(place: impl Display) -> impl Fn(Error) -> Error {
    move |error| Error::invalid(format!("{place}: {error}"))
}

/// Refuses totals past the limits, before anything of that size is made.
fn check_totals(instances: u64, triangles: u64) -> Result<()> {
    let most = limits::INSTANCES as u64;
    ensure!(instances <= most, "{instances} instances; the limit is {most}");
    let most = limits::TRIANGLES;
    ensure!(triangles <= most, "{triangles} triangles in all; the limit is {most}");
    Ok(())
}
