//! The options that `build` and `track` share.

use proxyocc::formats::scene::{self, SceneFile, SceneOptions};
use proxyocc::model::{Extent, Grid, ProxyOverrides, Scene, Up};
use proxyocc::proxy::ProxySettings;
use proxyocc::{Result, bail, field};
use rayon::prelude::*;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct FieldArgs {
    /// Voxels along the longest side, from 8 to 2048 [default: 64]
    #[arg(long, value_name = "N")]
    resolution: Option<u32>,
    /// Trim the grid's shorter axes to the scene
    #[arg(long, conflicts_with = "bounds")]
    tight: bool,
    /// Cover this box, whatever the scene holds
    #[arg(long, value_name = "X0,Y0,Z0,X1,Y1,Z1", allow_hyphen_values = true, value_parser = corners)]
    bounds: Option<[f64; 6]>,
    /// Measure to the triangles themselves, within 0.001 voxel
    #[arg(long)]
    pub exact: bool,
    /// Make distances negative inside
    #[arg(long)]
    pub signed: bool,
    /// Store half floats (.ktx2, .npy, .dds and .exr)
    #[arg(long)]
    pub half: bool,
    /// The world's up axis, for glTF files
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    up: Up,
    /// The name or index of a glTF animation, or `all`
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
}

fn corners(text: &str) -> Result<[f64; 6], String> {
    let number = |part: &str| part.trim().parse().map_err(|_| format!("`{part}` is not a number"));
    let numbers: Vec<f64> = text.split(',').map(number).collect::<Result<_, _>>()?;
    numbers.try_into().map_err(|_| "give six numbers: the lowest corner, then the highest".into())
}

impl FieldArgs {
    /// The settings that the command line gives.
    pub fn overrides(&self) -> ProxyOverrides {
        ProxyOverrides {
            resolution: self.resolution,
            tight: self.tight.then_some(true),
            bounds: self.bounds,
            exact: self.exact.then_some(true),
            signed: self.signed.then_some(true),
            ..ProxyOverrides::default()
        }
    }

    pub fn scene_options(&self) -> SceneOptions {
        SceneOptions { up: self.up, animation: self.animation.clone() }
    }

    /// Refuses `--animation` for a scene that will never have one.
    pub fn check_animation(&self, may_have_one: bool) -> Result<()> {
        match &self.animation {
            Some(name) if !may_have_one => {
                bail!("there is no animation `{name}`; the scene has none")
            }
            _ => Ok(()),
        }
    }
}

/// The scenes of a command line as one.
pub struct Input {
    pub scene: Scene,
    pub settings: ProxySettings,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    pub is_animated: bool,
}

impl Input {
    /// Reads all the files at once, and [joins](Input::join) them.
    pub fn read(
        paths: &[PathBuf],
        options: &SceneOptions,
        defaults: ProxySettings,
        flags: &ProxyOverrides,
    ) -> Result<Self> {
        let parts: Vec<_> = paths.par_iter().map(|path| scene::read(path, options)).collect();
        Self::join(parts, defaults, flags)
    }

    /// Settings in later files win over those in earlier ones, and `flags` win over all.
    pub fn join(
        parts: impl IntoIterator<Item = Result<SceneFile>>,
        defaults: ProxySettings,
        flags: &ProxyOverrides,
    ) -> Result<Self> {
        let mut all = Self {
            scene: Scene::default(),
            settings: defaults,
            files: Vec::new(),
            is_animated: false,
        };
        for part in parts {
            let SceneFile { scene, proxy, files, is_animated } = part?;
            let settings = &mut all.settings;
            proxy.apply(&mut settings.field, &mut settings.track)?;
            all.scene.append(scene);
            all.files.extend(files);
            all.is_animated |= is_animated;
        }
        all.settings = all.settings.with(flags)?;
        if !all.scene.instances.is_empty() {
            all.scene.check()?;
        }
        Ok(all)
    }

    /// The share of the surface area that a build on `grid` leaves out.
    pub fn left_out(&self, grid: &Grid) -> f64 {
        let ProxySettings { field, track } = self.settings;
        let is_fixed = matches!(field.extent, Extent::Bounds(_)) || !track.refit;
        if is_fixed && !field.exact {
            field::share_outside(&self.scene, grid.bounds())
        } else {
            0.0
        }
    }
}

/// A share as a percentage that rounds to neither 0 nor 100 unless it is.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        p if p > 0.0 && p < 0.1 => "under 0.1%".into(),
        p if p > 99.9 && p < 100.0 => "over 99.9%".into(),
        p => format!("{p:.1}%"),
    }
}
