//! The packed material of the `gbuffer_material` shader module, on the CPU.

use super::planes::RUN;
use crate::model::Samples;
use crate::{Result, ensure};
use glam::Vec3;
use rayon::prelude::*;

const COLOR_STEPS: [f32; 3] = [31.0, 63.0, 31.0];
/// 1, less what lossy compression may take from it.
const WHITE: f32 = 0.98;

/// The texel that `zero_gbuffer_pack_material` gives. NaN counts as 0.
///
/// ```
/// use proxyocc::formats::capture::pack_material;
///
/// assert_eq!(pack_material([1.0, 0.0, 0.0], 0.0, 0.5), [0x00, 0xf8, 0, 128]);
/// ```
#[inline]
pub fn pack_material(base_color: [f32; 3], metallic: f32, roughness: f32) -> [u8; 4] {
    let step = |value: f32, steps: f32| {
        // Adding 2²³ leaves a whole number in the low bits, which vectorises where a cast does not.
        // The nudge makes an exact half round up, as the shader's does.
        let scaled = if value > 0.0 { value.min(1.0) * steps } else { 0.0 };
        (scaled * (1.0 + f32::EPSILON) + 8_388_608.0).to_bits() & 255
    };
    let [r, g, b] = [0, 1, 2].map(|lane| step(base_color[lane], COLOR_STEPS[lane]));
    (r << 11 | g << 5 | b | step(metallic, 255.0) << 16 | step(roughness, 255.0) << 24)
        .to_le_bytes()
}

/// The linear base colour of a texel.
pub fn base_color([low, high, ..]: [u8; 4]) -> Vec3 {
    let rgb565 = u16::from_le_bytes([low, high]);
    Vec3::from([rgb565 >> 11, rgb565 >> 5 & 63, rgb565 & 31].map(f32::from))
        / Vec3::from(COLOR_STEPS)
}

/// Packs the sum of two colours, as a surface that is not metallic and of middling roughness.
///
/// Cycles 3 writes a white glossy colour for every Principled material, so white counts as none.
pub(super) fn from_colors(diffuse: &[Samples; 3], glossy: Option<[Samples; 3]>) -> Vec<[u8; 4]> {
    let mut texels = vec![[0; 4]; diffuse[0].len()];
    texels.par_chunks_mut(RUN).enumerate().for_each(|(run, texels)| {
        let span = run * RUN..run * RUN + texels.len();
        let mut sums = diffuse.each_ref().map(|plane| plane.floats(span.clone()));
        if let Some(glossy) = &glossy {
            let [r, g, b] = glossy.each_ref().map(|plane| plane.floats(span.clone()));
            for (sums, lane) in sums.iter_mut().zip([&r, &g, &b]) {
                let least = r.iter().zip(&*g).zip(&*b).map(|((r, g), b)| r.min(*g).min(*b));
                for ((sum, &more), least) in sums.to_mut().iter_mut().zip(&**lane).zip(least) {
                    *sum += if least < WHITE { more } else { 0.0 };
                }
            }
        }
        let [r, g, b] = sums;
        for (((texel, &r), &g), &b) in texels.iter_mut().zip(&*r).zip(&*g).zip(&*b) {
            *texel = pack_material([r, g, b], 0.0, 0.5);
        }
    });
    texels
}

/// Interleaves four channels that hold a byte each, in rows of `width`.
pub(super) fn from_bytes(planes: &[Samples], width: usize) -> Result<Vec<[u8; 4]>> {
    let mut texels = vec![[0; 4]; planes[0].len()];
    texels.par_chunks_mut(width).enumerate().try_for_each(|(y, texels)| {
        for (lane, plane) in planes.iter().enumerate() {
            let values = plane.floats(y * width..(y + 1) * width);
            for (x, (texel, &value)) in texels.iter_mut().zip(&*values).enumerate() {
                texel[lane] = value as u8;
                ensure!(
                    f32::from(texel[lane]) == value || !value.is_finite(),
                    "the packed material holds {value} at pixel {x},{y}; store its bytes as whole \
                     numbers from 0 to 255, with lossless compression"
                );
            }
        }
        Ok(())
    })?;
    Ok(texels)
}
