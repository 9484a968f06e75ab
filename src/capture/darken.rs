//! The colour times the multiplier, in the colour's own type.

use crate::model::{Image, Samples, Windows};
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;

const RUN: usize = 2048;

/// The darkened frame as `R G B [A]`. Alpha, and each pixel whose multiplier is 1, keep their bits.
///
/// ```
/// use proxyocc::model::{Samples, Windows};
///
/// let grey = [(); 3].map(|()| Samples::F32(vec![0.5, 0.5]));
/// let image = proxyocc::capture::darken(Windows::whole(2, 1), grey, None, &[1.0, 0.5]);
/// assert_eq!(image.channel("G"), Some(&Samples::F32(vec![0.5, 0.25])));
/// ```
pub fn darken(
    windows: Windows,
    mut color: [Samples; 3],
    alpha: Option<Samples>,
    multiplier: &[f32],
) -> Image {
    // Infinity times 0 would be NaN, and arithmetic on NaN may change its bits.
    let changes = |value: f32, factor: f32| factor != 1.0 && value.is_finite();
    let factors = || multiplier.par_chunks(RUN);
    color.par_iter_mut().for_each(|plane| match plane {
        Samples::F32(values) => values.par_chunks_mut(RUN).zip(factors()).for_each(|(run, by)| {
            for (value, &factor) in run.iter_mut().zip(by) {
                *value = if changes(*value, factor) { *value * factor } else { *value };
            }
        }),
        Samples::F16(values) => values.par_chunks_mut(RUN).zip(factors()).for_each(|(run, by)| {
            let mut floats = run.to_f32_vec();
            floats.iter_mut().zip(by).for_each(|(value, factor)| *value *= factor);
            let mut halves = run.to_vec();
            halves.convert_from_f32_slice(&floats);
            // A finite half times 1 comes back as it was.
            for (value, darkened) in run.iter_mut().zip(halves) {
                *value = if value.is_finite() { darkened } else { *value };
            }
        }),
        Samples::U32(values) => values.par_iter_mut().zip(multiplier).for_each(|(value, &by)| {
            *value = (f64::from(*value) * f64::from(by)).round() as u32;
        }),
    });
    Image::new(windows, ["R", "G", "B", "A"].into_iter().zip(color.into_iter().chain(alpha)))
}
