//! From chosen channels to a G-buffer.

use super::{Capture, CaptureFiles, Needs, Renderer, Role, material, planes};
use crate::formats::exr::ChannelId;
use crate::model::camera::DISTANCE_RANGE;
use crate::model::{GBuffer, Geometry, Samples, Window};
use crate::{Result, in_file};
use glam::{DAffine3, Vec3};
use half::f16;
use rayon::prelude::*;
use std::collections::BTreeMap;

impl CaptureFiles {
    /// Decodes the planes that are needed, and no others.
    pub fn read(mut self, needs: Needs) -> Result<Capture> {
        self.require(needs)?;
        let windows = self.windows()?;
        let mut decoded = self.decode(&self.roles(needs), windows.data)?;
        let mut take = |role| decoded.remove(&role);
        let three = |planes: Vec<Samples>| -> [Samples; 3] {
            planes.try_into().expect("three channels were chosen")
        };

        let mut normals = three(take(Role::Normal).unwrap_or_default());
        let world_from_stored = self.conventions.world_from_stored(self.camera.as_ref())?;
        if world_from_stored != DAffine3::IDENTITY {
            let transform = world_from_stored.as_affine3a();
            // A pixel that nothing wrote is zero in any encoding.
            normals = planes::map(normals, |_, stored| match stored == Vec3::ZERO {
                true => stored,
                false => transform.transform_point3(stored),
            });
        }
        let depth = take(Role::Depth).and_then(|mut planes| planes.pop());
        let geometry = match (take(Role::Position), depth) {
            (None, Some(depth)) => {
                let mut rays = Box::new(self.rays()?);
                rays.depth_range = within_type(rays.depth_range, &depth);
                Geometry::Depth { depth, rays }
            }
            (positions, depth) => {
                let positions = three(positions.unwrap_or_default());
                Geometry::Positions(self.clear_background(positions, depth, &normals))
            }
        };
        let mut color = take(Role::Color);
        let alpha = color.as_mut().and_then(|planes| planes.split_off(3).pop());
        let material = take(Role::Albedo).map(|planes| {
            let choice = &self.choices[&Role::Albedo];
            match choice.is_packed {
                true => in_file(&choice.file, || material::from_bytes(&planes, windows.data.width)),
                false => Ok(material::from_colors(&three(planes), take(Role::Glossy).map(three))),
            }
        });
        let (material, color) = (material.transpose()?, color.map(three));
        Ok(Capture {
            gbuffer: GBuffer { windows, geometry, normals, color, alpha, material },
            camera: self.camera,
            conventions: self.conventions,
            renderer: self.renderer,
        })
    }

    /// Decodes one plane as it is stored, in its own data window.
    pub fn read_plane(mut self, role: Role) -> Result<Vec<Samples>> {
        let Some(choice) = self.choices.get(&role) else { return Ok(Vec::new()) };
        Ok(self.decode(&[role], choice.windows.data)?.into_values().flatten().collect())
    }

    /// The channels of each role, moved into one window.
    fn decode(&mut self, roles: &[Role], window: Window) -> Result<BTreeMap<Role, Vec<Samples>>> {
        let choices = &self.choices;
        let files = std::mem::take(&mut self.files).into_par_iter().map(|(path, file)| {
            let here = roles.iter().filter(|role| choices[role].file == path);
            let wanted: Vec<(Role, ChannelId)> = here
                .flat_map(|&role| choices[&role].ids.iter().map(move |&id| (role, id)))
                .collect();
            let mut read = file.read(&wanted.iter().map(|&(_, id)| id).collect::<Vec<_>>())?;
            let mut planes = BTreeMap::<Role, Vec<Samples>>::new();
            for (index, &(role, id)) in wanted.iter().enumerate() {
                let is_shared = wanted[index + 1..].iter().any(|&(_, later)| later == id);
                let plane = if is_shared { read.get(&id).cloned() } else { read.remove(&id) };
                let fill = if role == Role::Position { f32::NAN } else { 0.0 };
                let moved =
                    plane.map(|p| planes::reframe(p, choices[&role].windows.data, window, fill));
                planes.entry(role).or_default().extend(moved);
            }
            Ok(planes)
        });
        Ok(files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Makes the background's positions NaN.
    ///
    /// Renderers leave them at the origin, and along a silhouette filter in a part of a normal.
    fn clear_background(
        &self,
        positions: [Samples; 3],
        depth: Option<Samples>,
        normals: &[Samples; 3],
    ) -> [Samples; 3] {
        let range = self
            .camera
            .and_then(|camera| camera.pixel_rays(&self.choices[&Role::Position].windows).ok());
        let range = range.map_or(DISTANCE_RANGE, |rays| rays.depth_range);
        let depth = depth.map(|depth| (within_type(range, &depth), depth));
        let is_blender = self.renderer == Some(Renderer::Blender);
        planes::map(positions, |index, position| {
            let normal = || Vec3::from(normals.each_ref().map(|plane| plane.get(index)));
            let is_surface = match &depth {
                Some(([low, high], depth)) => depth.get(index) > *low && depth.get(index) < *high,
                None => position != Vec3::ZERO || !is_blender && normal().length() > 0.99,
            };
            if is_surface { position } else { Vec3::NAN }
        })
    }
}

/// A half float cannot hold 1e10; writers put their largest value in its place.
fn within_type([low, high]: [f32; 2], depth: &Samples) -> [f32; 2] {
    [low, if matches!(depth, Samples::F16(_)) { high.min(f16::MAX.into()) } else { high }]
}
