//! Questions about a distance field, and their answers.

use super::limits;
use crate::{Error, Result, ensure};
use glam::{DVec3, Vec3};

/// How many voxels at the start of a ray, and at both ends of a segment, are skipped by default.
pub const DEFAULT_BIAS_VOXELS: f64 = 1.5;

/// Asks how far the first surface along a ray is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where the ray starts. That may be outside the grid.
    pub origin: DVec3,
    /// Where it points. Any length but 0 will do.
    pub direction: DVec3,
    /// How far it reaches, in world units.
    pub max_distance: f64,
    /// The length that is skipped, in world units, in place of [`Queries::bias`].
    pub bias: Option<f64>,
}

impl Ray {
    /// An endless ray with the default bias.
    pub fn new(origin: DVec3, direction: DVec3) -> Self {
        Self { origin, direction, max_distance: f64::INFINITY, bias: None }
    }

    /// The direction with length 1, or `None` if there is no direction.
    pub fn unit_direction(&self) -> Option<DVec3> {
        (self.direction / self.direction.abs().max_element()).try_normalize()
    }
}

/// Asks whether a surface lies between two points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    /// One end.
    pub a: DVec3,
    /// The other end.
    pub b: DVec3,
    /// The length that is skipped at each end, in world units, in place of [`Queries::bias`].
    pub bias: Option<f64>,
}

impl Segment {
    /// A segment with the default bias.
    pub fn new(a: DVec3, b: DVec3) -> Self {
        Self { a, b, bias: None }
    }
}

/// A batch of questions, in world space.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Queries {
    /// Places at which to read the distance and its direction.
    pub points: Vec<DVec3>,
    /// Rays to trace.
    pub rays: Vec<Ray>,
    /// Lines of sight to test.
    pub segments: Vec<Segment>,
    /// The bias of rays and segments that have none, in place of [`DEFAULT_BIAS_VOXELS`].
    pub bias: Option<f64>,
}

impl Queries {
    /// Refuses a batch that is past the limit, or holds a query that has no answer.
    pub fn check(&self) -> Result<()> {
        Self::check_count(self.points.len() + self.rays.len() + self.segments.len())?;
        check_bias(self.bias)?;
        each("points", &self.points, |point| check_position("the point", *point))?;
        each("rays", &self.rays, |ray| {
            check_position("`origin`", ray.origin)?;
            let Ray { direction, max_distance, .. } = ray;
            ensure!(ray.unit_direction().is_some(), "`direction` {direction} points nowhere");
            ensure!(
                *max_distance >= 0.0,
                "`max_distance` must be 0 or more, but is {max_distance}; leave it out for no end"
            );
            check_bias(ray.bias)
        })?;
        each("segments", &self.segments, |segment| {
            check_position("`a`", segment.a)?;
            check_position("`b`", segment.b)?;
            check_bias(segment.bias)
        })
    }

    pub(crate) fn check_count(count: usize) -> Result<()> {
        ensure!(count <= limits::QUERIES, "{count} queries; the limit is {}", limits::QUERIES);
        Ok(())
    }
}

fn each<T>(list: &str, items: &[T], check: impl Fn(&T) -> Result<()>) -> Result<()> {
    items.iter().enumerate().try_for_each(|(index, item)| {
        check(item).map_err(|error| Error::invalid(format!("{list}[{index}]: {error}")))
    })
}

fn check_position(name: &str, position: DVec3) -> Result<()> {
    let most = limits::COORDINATE;
    ensure!(
        position.abs().cmple(DVec3::splat(most)).all(),
        "{name} is {:?}, but coordinates must lie within ±{most:e}",
        position.to_array()
    );
    Ok(())
}

fn check_bias(bias: Option<f64>) -> Result<()> {
    let (bias, most) = (bias.unwrap_or_default(), limits::COORDINATE);
    ensure!((0.0..=most).contains(&bias), "`bias` must be from 0 to {most:e}, but is {bias:?}");
    Ok(())
}

/// What a field holds at a point.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Sample {
    /// The distance to the nearest surface. Outside the grid it is a lower bound.
    pub distance: f32,
    /// The unit direction in which the distance grows, or +Y where it has none.
    pub normal: Vec3,
    /// Whether the point lies within the grid's box.
    pub inside_grid: bool,
}

/// The answers to [`Queries`], in their order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers {
    /// What the field holds at each point.
    pub points: Vec<Sample>,
    /// The distance to each ray's hit, or `None` for a miss.
    pub rays: Vec<Option<f64>>,
    /// Whether each segment is occluded.
    pub segments: Vec<bool>,
}
