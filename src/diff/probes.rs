//! Probe results as planes, one layer for each list.

use super::content::Layer;
use crate::formats::json;
use crate::model::{Image, Samples, Windows};
use crate::{Error, Result};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Results {
    points: Vec<Point>,
    rays: Vec<Ray>,
    segments: Vec<Segment>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "the result for a point")]
struct Point {
    distance: Option<f32>,
    normal: [Option<f32>; 3],
    inside_grid: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ray {
    hit: bool,
    distance: Option<f32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Segment {
    occluded: bool,
}

/// Booleans become integers and `null` becomes NaN, so that no tolerance covers a change in either.
pub fn parse(text: &str) -> Result<Vec<Layer>> {
    let Results { points, rays, segments } = json::parse(text)
        .map_err(|error| Error::invalid(format!("expected the results of `sdf probe`: {error}")))?;
    let point_planes = vec![
        ("inside_grid", flags(&points, |point| point.inside_grid)),
        ("distance", numbers(&points, |point| point.distance)),
        ("normal.x", numbers(&points, |point| point.normal[0])),
        ("normal.y", numbers(&points, |point| point.normal[1])),
        ("normal.z", numbers(&points, |point| point.normal[2])),
    ];
    let ray_planes =
        vec![("hit", flags(&rays, |ray| ray.hit)), ("distance", numbers(&rays, |r| r.distance))];
    let segment_planes = vec![("occluded", flags(&segments, |segment| segment.occluded))];
    let layer = |(name, planes): (&str, Vec<(&str, Samples)>)| Layer {
        name: name.to_owned(),
        image: Image::new(Windows::whole(planes[0].1.len(), 1), planes),
    };
    Ok([("points", point_planes), ("rays", ray_planes), ("segments", segment_planes)]
        .map(layer)
        .into())
}

fn flags<T>(list: &[T], flag: impl Fn(&T) -> bool) -> Samples {
    Samples::U32(list.iter().map(|item| flag(item).into()).collect())
}

fn numbers<T>(list: &[T], number: impl Fn(&T) -> Option<f32>) -> Samples {
    Samples::F32(list.iter().map(|item| number(item).unwrap_or(f32::NAN)).collect())
}
