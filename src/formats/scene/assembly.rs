//! Scene files that name other scene files.
//!
//! The files are first read into a tree that knows its totals. Ten small files can multiply into
//! billions of instances, so the tree is only spelled out once it is known to be within the limits.

use super::json::{self, Contents, Source};
use super::timeline::{Group, Leaf, Timeline};
use super::{Format, RigFile, SceneOptions, at, check_totals, gltf, read_bytes, words};
use crate::model::rig::Rig;
use crate::model::{Scene, limits};
use crate::{Result, ensure, in_file};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) struct Assembly<'a> {
    options: &'a SceneOptions,
    /// Whether a glTF file takes its first animation when none is named.
    animate: bool,
    leaves: Vec<Leaf>,
    files: Vec<PathBuf>,
    /// Files by their real path. `None` marks one that is still being read.
    seen: HashMap<PathBuf, Option<Arc<Group>>>,
}

impl<'a> Assembly<'a> {
    pub fn read(path: &Path, options: &'a SceneOptions, animate: bool) -> Result<Timeline> {
        let mut all =
            Self { options, animate, leaves: Vec::new(), files: Vec::new(), seen: HashMap::new() };
        Ok(Timeline { root: all.file(path, 0)?, leaves: all.leaves, files: all.files })
    }

    fn file(&mut self, path: &Path, depth: usize) -> Result<Arc<Group>> {
        in_file(path, || {
            let format = Format::of(path)?;
            let real = path.canonicalize()?;
            if let Some(known) = self.seen.get(&real) {
                return known
                    .clone()
                    .ok_or_else(|| crate::Error::invalid("the scene includes itself"));
            }
            self.seen.insert(real.clone(), None);
            self.files.push(path.to_owned());
            let group = Arc::new(match format {
                Format::Mesh(parse) => self.adopt(parse(&read_bytes(path)?)?.into(), None),
                Format::Gltf => {
                    let RigFile { rig, files } = gltf::read(path, self.options, self.animate)?;
                    self.files.extend(files.into_iter().skip(1));
                    let start = rig.scene_at(0.0)?;
                    self.adopt(
                        start,
                        rig.data().animation.is_some().then(|| (path.to_owned(), rig)),
                    )
                }
                Format::Json => self.json(path, depth)?,
            });
            check_totals(group.instance_count, group.triangle_count)?;
            self.seen.insert(real, Some(group.clone()));
            Ok(group)
        })
    }

    fn adopt(&mut self, start: Scene, animated: Option<(PathBuf, Rig)>) -> Group {
        let (instance_count, triangle_count) =
            (start.instances.len() as u64, start.triangle_count());
        let leaf = Some(self.leaves.len());
        self.leaves.push(Leaf { start, animated });
        Group { leaf, instance_count, triangle_count, ..Group::default() }
    }

    fn json(&mut self, path: &Path, depth: usize) -> Result<Group> {
        let (contents, proxy) = json::parse(&words::decode(&read_bytes(path)?))?;
        let (mut sources, placements) = match contents {
            Contents::Mesh(mesh) => return Ok(Group { proxy, ..self.adopt(mesh.into(), None) }),
            Contents::Scene { sources, placements } => (sources, placements),
        };
        let mut group = Group { proxy, depth: 1, ..Group::default() };
        let check_depth = |below: usize| {
            let most = limits::NESTING;
            ensure!(depth + below <= most, "scenes are nested deeper than the limit of {most}");
            Ok(())
        };
        check_depth(group.depth)?;
        // A mesh is read when it is first placed, so one that is never placed costs nothing.
        let mut read = HashMap::new();
        for placement in placements {
            let key = &placement.mesh;
            if let Some(source) = sources.remove(key) {
                let child = match source {
                    Source::Mesh(mesh) => Arc::new(self.adopt(mesh.into(), None)),
                    Source::File(name) => self
                        .file(&path.with_file_name("").join(name), depth + 1)
                        .map_err(at(format_args!("meshes.{key}")))?,
                };
                read.insert(key.clone(), child);
            }
            let child = read[key].clone();
            group.instance_count += child.instance_count;
            group.triangle_count += child.triangle_count;
            group.depth = group.depth.max(child.depth + 1);
            group.children.push((
                child,
                placement.transform,
                placement.name.unwrap_or(placement.mesh),
            ));
        }
        check_depth(group.depth)?;
        Ok(group)
    }
}
