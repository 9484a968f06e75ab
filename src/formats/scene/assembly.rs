//! Scene files that name other scene files.
//!
//! The files are first read into a tree that knows its totals. Ten small files can multiply into
//! billions of instances, so the tree is only spelled out once it is known to be within the limits.

use super::json::{self, Contents, Source};
use super::timeline::{Group, Leaf, Timeline};
use super::{Format, RigFile, SceneOptions, at, check_totals, gltf, read_bytes, words};
use crate::model::limits;
use crate::{Error, Result, ensure, in_file};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) struct Assembly<'a> {
    options: &'a SceneOptions,
    /// In a shot, a glTF file takes its first animation when none is named, and a file may hold nothing.
    is_shot: bool,
    /// All but the root, which comes last.
    timeline: Timeline,
    /// Files by their real path. `None` marks one that is still being read.
    seen: HashMap<PathBuf, Option<Arc<Group>>>,
}

impl<'a> Assembly<'a> {
    pub fn read(path: &Path, options: &'a SceneOptions, is_shot: bool) -> Result<Timeline> {
        let mut all = Self { options, is_shot, timeline: Timeline::empty(), seen: HashMap::new() };
        Ok(Timeline { root: all.file(path, 0)?, ..all.timeline })
    }

    fn file(&mut self, path: &Path, depth: usize) -> Result<Arc<Group>> {
        in_file(path, || {
            let format = Format::of(path)?;
            let real = path.canonicalize()?;
            if let Some(known) = self.seen.get(&real) {
                return known.clone().ok_or_else(|| Error::invalid("the scene includes itself"));
            }
            self.seen.insert(real.clone(), None);
            self.timeline.files.push(path.to_owned());
            let group = Arc::new(match self.contents(format, path, depth) {
                Err(Error::NoGeometry) if self.is_shot => Group::default(),
                other => other?,
            });
            check_totals(group.instance_count, group.triangle_count)?;
            self.seen.insert(real, Some(group.clone()));
            Ok(group)
        })
    }

    fn contents(&mut self, format: Format, path: &Path, depth: usize) -> Result<Group> {
        let leaf = match format {
            Format::Json => return self.json(path, depth),
            Format::Mesh(parse) => Leaf::Still(parse(&read_bytes(path)?)?.into()),
            Format::Gltf => {
                let RigFile { rig, files, has_unplayed } =
                    gltf::read(path, self.options, self.is_shot)?;
                self.timeline.files.extend(files.into_iter().skip(1));
                self.timeline.has_unplayed |= has_unplayed;
                match rig.data().animation {
                    Some(_) => Leaf::Animated(path.to_owned(), Box::new(rig)),
                    None => Leaf::Still(rig.scene_at(0.0)?),
                }
            }
        };
        Ok(self.adopt(leaf))
    }

    fn adopt(&mut self, leaf: Leaf) -> Group {
        let (instance_count, triangle_count) = match &leaf {
            Leaf::Still(scene) => (scene.instances.len() as u64, scene.triangle_count()),
            Leaf::Animated(_, rig) => rig.data().totals(),
        };
        self.timeline.leaves.push(leaf);
        Group {
            leaf: Some(self.timeline.leaves.len() - 1),
            instance_count,
            triangle_count,
            ..Group::default()
        }
    }

    fn json(&mut self, path: &Path, depth: usize) -> Result<Group> {
        let (contents, proxy) = json::parse(&words::decode(&read_bytes(path)?))?;
        let (mut sources, placements) = match contents {
            Contents::Mesh(mesh) => {
                return Ok(Group { proxy, ..self.adopt(Leaf::Still(mesh.into())) });
            }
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
                    Source::Mesh(mesh) => Arc::new(self.adopt(Leaf::Still(mesh.into()))),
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
