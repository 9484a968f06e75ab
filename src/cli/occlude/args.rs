//! The options of `occlude`.

use super::SourceArgs;
use proxyocc::formats::frames::FrameList;
use proxyocc::glam::DVec3;
use proxyocc::occlusion::{Light, Model, Settings};
use proxyocc::{Result, ensure};
use std::num::NonZeroUsize;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proxyocc occlude capture.exr --camera camera.json --capsules capsules.json -o frame.exr
  proxyocc occlude shot.####.exr --capsules capsules.####.json -o out/shot.####.exr --frames 1-240";

/// Darken a captured frame, or a shot, where capsules or a distance field occlude it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// The capsules as JSON
    #[arg(long, value_name = "FILE", required_unless_present = "field")]
    pub capsules: Option<PathBuf>,
    /// A distance field of the scene, for occlusion by geometry on and off screen
    #[arg(long, value_name = "FIELD")]
    pub field: Option<PathBuf>,
    /// Go on although a check of the capture or the field fails
    #[arg(long)]
    pub no_check: bool,
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub outputs: OutputArgs,
    #[command(flatten)]
    pub look: LookArgs,
    #[command(flatten)]
    pub shot: ShotArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Outputs (.exr or .png)")]
pub struct OutputArgs {
    /// The darkened frame
    #[arg(short, long, value_name = "FRAME")]
    pub output: Option<PathBuf>,
    /// The open share of each pixel's sky
    #[arg(long, value_name = "FILE")]
    pub visibility: Option<PathBuf>,
    /// What the colour is multiplied by
    #[arg(long, value_name = "FILE")]
    pub multiplier: Option<PathBuf>,
    /// The share of the light that each pixel sees
    #[arg(long, value_name = "FILE", requires = "light")]
    pub shadow: Option<PathBuf>,
    /// The mean open direction, in world space
    #[arg(long, value_name = "FILE")]
    pub bent_normals: Option<PathBuf>,
    /// The capsules drawn over the frame, to check their place and size
    #[arg(long, value_name = "FILE")]
    pub overlay: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Occlusion")]
pub struct LookArgs {
    /// How the capsules' occlusion is worked out
    #[arg(long, default_value = "sphere")]
    model: Model,
    /// How much of the occlusion darkens the frame
    #[arg(long, default_value_t = 1.0)]
    strength: f32,
    /// From 0, which darkens every pixel alike, to 1, which spares what is already dark
    #[arg(long, default_value_t = 1.0)]
    gate: f32,
    /// The luminance of a fully lit white surface; auto measures it on the shot's first frame
    #[arg(long, default_value = "1", value_name = "LEVEL|auto", value_parser = full_light)]
    pub full_light: FullLight,
    /// The gap at which a capsule stops occluding [default: none]
    #[arg(long, value_name = "DISTANCE")]
    fade: Option<f64>,
    /// The least visibility
    #[arg(long, default_value_t = 0.0, value_name = "VISIBILITY")]
    floor: f32,
    /// How far rays march through the field [default: across all of it]
    #[arg(long, value_name = "DISTANCE", requires = "field")]
    field_range: Option<f64>,
    /// The way towards a distant light
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    #[arg(group = "light", help_heading = "Shadow")]
    light_direction: Option<DVec3>,
    /// The full angle of that light's disc
    #[arg(long, value_name = "DEGREES", default_value_t = 20.0, help_heading = "Shadow")]
    #[arg(requires = "light_direction", conflicts_with = "light_position")]
    light_angle: f64,
    /// The centre of a round light
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    #[arg(group = "light", requires = "light_radius", help_heading = "Shadow")]
    light_position: Option<DVec3>,
    /// That light's radius
    #[arg(long, value_name = "RADIUS", help_heading = "Shadow")]
    #[arg(requires = "light_position", conflicts_with = "light_direction")]
    light_radius: Option<f64>,
    /// Darken the frame and the multiplier by the shadow too
    #[arg(long, requires = "light", help_heading = "Shadow")]
    apply_shadow: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sequences")]
pub struct ShotArgs {
    /// The frames, as 1-240, 1,5,9 or 1-240:2 [default: all that are found]
    #[arg(long, allow_hyphen_values = true)]
    pub frames: Option<FrameList>,
    /// Leave out the frames whose outputs all exist
    #[arg(long)]
    pub skip_existing: bool,
    /// The frames in progress at once, which sets the memory used [default: by cores and size]
    #[arg(long, value_name = "COUNT")]
    pub jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FullLight {
    Auto,
    Level(f32),
}

fn full_light(text: &str) -> Result<FullLight, &'static str> {
    match text {
        "auto" => Ok(FullLight::Auto),
        _ => text.parse().map(FullLight::Level).map_err(|_| "give a number, or auto"),
    }
}

fn vector(text: &str) -> Result<DVec3, &'static str> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let three = numbers.and_then(|numbers| <[f64; 3]>::try_from(numbers).ok());
    three.map(DVec3::from).ok_or("give three numbers with commas between them, as in 0,-1,2")
}

impl LookArgs {
    /// The checked settings. A level that is still to be measured is left at 1.
    pub fn settings(&self, outputs: &OutputArgs) -> Result<Settings> {
        let distant = |direction| Light::Distant { direction, degrees: self.light_angle };
        let point = |(position, radius)| Light::Point { position, radius };
        let light = self.light_direction.map(distant);
        let settings = Settings {
            model: self.model,
            strength: self.strength,
            gate: self.gate,
            full_light: if let FullLight::Level(level) = self.full_light { level } else { 1.0 },
            fade: self.fade,
            floor: self.floor,
            light: light.or(self.light_position.zip(self.light_radius).map(point)),
            apply_shadow: self.apply_shadow,
            bent_normals: outputs.bent_normals.is_some(),
            field_range: self.field_range,
        };
        ensure!(
            settings.light.is_none() || self.apply_shadow || outputs.shadow.is_some(),
            "the light would change nothing; add --shadow FILE or --apply-shadow"
        );
        settings.check()?;
        Ok(settings)
    }
}
