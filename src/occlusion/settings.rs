//! What to compute, and how strongly to darken.

use crate::model::limits;
use crate::{Result, ensure};
use glam::DVec3;

/// How the capsules' occlusion is worked out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    /// The nearest sphere of each capsule, exactly; what survives each is multiplied.
    #[default]
    Sphere,
    /// The share of 1,024 rays that miss every capsule.
    Traced,
}

/// A light that the capsules cast a soft shadow from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Light {
    /// A disc infinitely far away.
    Distant {
        /// The way to the light, of any length.
        direction: DVec3,
        /// The full angle of its cone, from 0 to 180.
        degrees: f64,
    },
    /// A sphere.
    Point {
        /// The centre.
        position: DVec3,
        /// The radius, 0 or more.
        radius: f64,
    },
}

/// The choices for one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The model of the capsules' occlusion.
    pub model: Model,
    /// How much of the occlusion darkens the frame.
    pub strength: f32,
    /// From 0, which darkens every pixel alike, to 1, which spares what is already dark.
    pub gate: f32,
    /// The luminance of a fully lit white surface.
    pub full_light: f32,
    /// The gap at which a capsule stops occluding. It starts to fade at half of that.
    pub fade: Option<f64>,
    /// The least visibility.
    pub floor: f32,
    /// The light to compute a shadow for.
    pub light: Option<Light>,
    /// Whether that shadow darkens the frame too.
    pub apply_shadow: bool,
    /// Whether to compute bent normals.
    pub bent_normals: bool,
    /// How far rays march through a field; across all of it if `None`.
    pub field_range: Option<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: Model::Sphere,
            strength: 1.0,
            gate: 1.0,
            full_light: 1.0,
            fade: None,
            floor: 0.0,
            light: None,
            apply_shadow: false,
            bent_normals: false,
            field_range: None,
        }
    }
}

impl Settings {
    /// Refuses values that are out of range or not finite.
    pub fn check(&self) -> Result<()> {
        let strength = self.strength;
        ensure!(
            strength.is_finite() && strength >= 0.0,
            "strength must be 0 or more, but is {strength}"
        );
        for (name, value) in [("gate", self.gate), ("the visibility floor", self.floor)] {
            ensure!((0.0..=1.0).contains(&value), "{name} must be from 0 to 1, but is {value}");
        }
        for (name, value) in [
            ("full light", Some(self.full_light.into())),
            ("the fade distance", self.fade),
            ("the field range", self.field_range),
        ] {
            let value = value.unwrap_or(1.0);
            ensure!(
                (1e-30..=1e30).contains(&value),
                "{name} must be above 0, from 1e-30 to 1e30, but is {value}"
            );
        }
        match self.light {
            Some(Light::Distant { direction, degrees }) => {
                ensure!(
                    direction.try_normalize().is_some(),
                    "{direction} is no direction for a light"
                );
                ensure!(
                    (0.0..=180.0).contains(&degrees),
                    "a light's angle is from 0 to 180 degrees, not {degrees}"
                );
            }
            Some(Light::Point { position, radius }) => {
                let most = limits::COORDINATE;
                ensure!(
                    position.abs().cmple(DVec3::splat(most)).all(),
                    "the light's position {position} is not within {most:e} of the origin"
                );
                ensure!(
                    (0.0..=most).contains(&radius),
                    "a light's radius is from 0 to {most:e}, not {radius}"
                );
            }
            None => ensure!(!self.apply_shadow, "applying a shadow needs a light"),
        }
        Ok(())
    }
}
