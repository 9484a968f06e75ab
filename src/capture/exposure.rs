//! How brightly a frame is lit, which the gate depends on.

use super::{Finding, quantile, rounded, samples};
use crate::formats::capture::base_color;
use crate::model::GBuffer;
use glam::Vec3;

const REC_709: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);
/// The gate takes any darker base colour as this luminance.
const DARKEST_BASE: f32 = 0.04;
/// The share of surfaces that may be dimmer than full light. The rest allows for highlights.
const DIMMER: f64 = 0.9;
/// Below this share of full light, the gate lets through too little to see.
const NEARLY_SHUT: f32 = 0.1;

/// The luminance of a white surface in the frame's full light: the 90th percentile of colour over
/// base colour, among surfaces that are not black.
///
/// `None` without colour or material, or if no surface is lit.
pub fn light_level(frame: &GBuffer) -> Option<f32> {
    level(frame, 40_000)
}

fn level(frame: &GBuffer, count: usize) -> Option<f32> {
    let (color, material) = frame.color.as_ref().zip(frame.material.as_ref())?;
    let ratios = samples(frame, count).map(|pixel| {
        let lit = Vec3::from(color.each_ref().map(|plane| plane.get(pixel.index))).dot(REC_709);
        f64::from(lit / base_color(material[pixel.index]).dot(REC_709).max(DARKEST_BASE))
    });
    let mut ratios: Vec<_> = ratios.filter(|ratio| ratio.is_finite() && *ratio > 0.0).collect();
    quantile(&mut ratios, DIMMER).map(|level| level as f32)
}

/// Remarks on a frame that is so dark that the gate spares nearly all of it.
pub fn check_gate(frame: &GBuffer, gate: f32, full_light: f32) -> Option<Finding> {
    const COUNT: usize = 2000;
    let is_gated = frame.color.is_some() && frame.material.is_some();
    samples(frame, COUNT).next().filter(|_| is_gated)?;
    let level = level(frame, COUNT).unwrap_or(0.0);
    let open = 1.0 - gate * (1.0 - level / full_light);
    (open < NEARLY_SHUT).then(|| Finding {
        topic: "gate",
        is_fault: false,
        message: format!(
            "the gate is nearly shut, so this dark frame barely changes: its bright surfaces are \
             lit to {}, and full light is {full_light}. Use --full-light auto, or --gate 0",
            rounded(level.into())
        ),
    })
}
