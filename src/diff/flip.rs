//! NVIDIA's FLIP: the difference that a viewer sees when flipping between two pictures.

use super::Kind;
use super::content::{Content, Layer};
use crate::model::Samples;
use crate::{Error, Result};
use flip_rs::{DEFAULT_PPD, ErrorMap, FlipError, HdrOptions, RgbImage, hdr_flip, ldr_flip};

/// The FLIP error over a picture, from 0 for none to 1.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Flip {
    /// The mean over the pixels.
    pub mean: f64,
    /// The largest at any pixel.
    pub max: f64,
}

/// LDR-FLIP for PNG and HDR-FLIP for EXR, on the first picture that both files hold.
pub fn between(actual: &Content, golden: &Content) -> Result<Option<Flip>> {
    if !matches!(golden.kind, Kind::Exr | Kind::Png) {
        return Ok(None);
    }
    let shared = golden.layers.iter().find_map(|layer| {
        let other = actual.counterpart(golden, layer)?;
        let window = Some(layer.image.windows.data).filter(|&w| w == other.image.windows.data)?;
        let names = picture_channels(layer)?;
        Some((window, planes(other, &names)?, planes(layer, &names)?))
    });
    let Some((window, test, reference)) = shared else { return Ok(None) };
    let picture = |planes: [&Samples; 3]| {
        let planes = planes.map(|plane| plane.floats(0..window.area()));
        let pixel = |at: usize| planes.each_ref().map(|plane| plane[at]);
        let finite = |value: f32| if value.is_finite() { value } else { 0.0 };
        let values = (0..window.area()).flat_map(pixel).map(finite).collect();
        RgbImage::new(window.width, window.height, values)
    };
    let map = || match (picture(reference)?, picture(test)?) {
        (reference, test) if golden.kind == Kind::Png => ldr_flip(&reference, &test, DEFAULT_PPD),
        (reference, test) => high_range(&reference, &test),
    };
    let map = map().map_err(|error| Error::invalid(format!("FLIP failed: {error}")))?;
    let errors = map.pixels().iter().map(|&error| f64::from(error));
    let mean = errors.clone().sum::<f64>() / window.area() as f64;
    Ok(Some(Flip { mean, max: errors.fold(0.0, f64::max) }))
}

/// Plain colour, else a `Combined` pass, else any colour, else `Y` as grey.
fn picture_channels(layer: &Layer) -> Option<[String; 3]> {
    let prefixes = layer.image.channels.iter().filter_map(|c| c.name.strip_suffix('R'));
    let colour = prefixes
        .filter(|prefix| layer.colour(prefix).is_some())
        .min_by_key(|prefix| (!prefix.is_empty(), !prefix.ends_with("Combined.")));
    match colour {
        Some(prefix) => Some(['R', 'G', 'B'].map(|name| format!("{prefix}{name}"))),
        None => layer.image.channel("Y").map(|_| ["Y"; 3].map(str::to_owned)),
    }
}

fn planes<'a>(layer: &'a Layer, names: &[String; 3]) -> Option<[&'a Samples; 3]> {
    let [red, green, blue] = names.each_ref().map(|name| layer.image.channel(name));
    Some([red?, green?, blue?])
}

/// The exposures follow from the golden. A black one gives none, and is seen as it is.
fn high_range(reference: &RgbImage<f32>, test: &RgbImage<f32>) -> Result<ErrorMap, FlipError> {
    let mut options = HdrOptions::default();
    options.return_exposure_map = false;
    let result = match hdr_flip(reference, test, options) {
        Err(FlipError::InvalidParameter(_)) => {
            (options.start_exposure, options.stop_exposure) = (Some(0.0), Some(0.0));
            hdr_flip(reference, test, options)
        }
        result => result,
    };
    Ok(result?.error_map)
}
