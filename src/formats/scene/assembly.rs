//! Scene files that name other scene files.
//!
//! The files are first read into a tree that knows its totals. Ten small files can multiply into
//! billions of instances, so the tree is only spelled out once it is known to be within the limits.

use super::json::{self, Contents, Source};
use super::{Format, SceneFile, SceneOptions, at, check_totals, gltf, read_bytes, words};
use crate::model::{Instance, Mesh, ProxyOverrides, Scene, limits};
use crate::{Result, ensure, in_file};
use glam::DAffine3;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// What one file, or one mesh written out in a file, stands for.
#[derive(Default)]
struct Group {
    instances: Vec<Instance>,
    children: Vec<(Rc<Group>, DAffine3, String)>,
    instance_count: u64,
    triangle_count: u64,
    /// The longest chain of JSON scenes from here down.
    depth: usize,
    proxy: ProxyOverrides,
}

impl Group {
    fn spell_out(&self, world_from_group: DAffine3, name: Option<&str>, into: &mut Vec<Instance>) {
        into.extend(self.instances.iter().map(|instance| Instance {
            mesh: instance.mesh,
            world_from_mesh: world_from_group * instance.world_from_mesh,
            name: name.or(instance.name.as_deref()).map(str::to_owned),
        }));
        for (child, group_from_child, own) in &self.children {
            child.spell_out(world_from_group * *group_from_child, name.or(Some(own)), into);
        }
    }
}

pub(super) struct Assembly<'a> {
    options: &'a SceneOptions,
    meshes: Vec<Arc<Mesh>>,
    files: Vec<PathBuf>,
    /// Files by their real path. `None` marks one that is still being read.
    seen: HashMap<PathBuf, Option<Rc<Group>>>,
}

impl<'a> Assembly<'a> {
    pub fn read(path: &Path, options: &'a SceneOptions) -> Result<SceneFile> {
        let mut all = Self { options, meshes: Vec::new(), files: Vec::new(), seen: HashMap::new() };
        let root = all.file(path, 0)?;
        let mut instances = Vec::with_capacity(root.instance_count as usize);
        root.spell_out(DAffine3::IDENTITY, None, &mut instances);
        let scene = Scene { meshes: all.meshes, instances };
        if !scene.instances.is_empty() {
            in_file(path, || scene.check())?;
        }
        Ok(SceneFile { scene, proxy: root.proxy, files: all.files })
    }

    fn file(&mut self, path: &Path, depth: usize) -> Result<Rc<Group>> {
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
            let group = Rc::new(match format {
                Format::Mesh(parse) => self.adopt(parse(&read_bytes(path)?)?.into()),
                Format::Gltf => {
                    let read = gltf::read(path, self.options, false)?;
                    self.files.extend(read.files.into_iter().skip(1));
                    self.adopt(read.rig.scene_at(0.0)?)
                }
                Format::Json => self.json(path, depth)?,
            });
            check_totals(group.instance_count, group.triangle_count)?;
            self.seen.insert(real, Some(group.clone()));
            Ok(group)
        })
    }

    fn adopt(&mut self, mut scene: Scene) -> Group {
        let triangle_count = scene.triangle_count();
        scene.instances.iter_mut().for_each(|instance| instance.mesh += self.meshes.len());
        self.meshes.extend(scene.meshes);
        let instance_count = scene.instances.len() as u64;
        Group { instances: scene.instances, instance_count, triangle_count, ..Group::default() }
    }

    fn json(&mut self, path: &Path, depth: usize) -> Result<Group> {
        let (contents, proxy) = json::parse(&words::decode(&read_bytes(path)?))?;
        let (mut sources, placements) = match contents {
            Contents::Mesh(mesh) => return Ok(Group { proxy, ..self.adopt(mesh.into()) }),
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
                    Source::Mesh(mesh) => Rc::new(self.adopt(mesh.into())),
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
