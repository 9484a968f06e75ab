//! PNG pictures, for looking at.

use super::file;
use crate::model::Image;
use crate::{Error, Result};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, GrayImage, RgbImage, RgbaImage};
use rayon::prelude::*;
use std::{path::Path, sync::LazyLock};

/// Writes a picture atomically.
pub fn write(path: &Path, picture: &DynamicImage) -> Result<()> {
    file::write_atomic(path, |writer| {
        let encoder = PngEncoder::new_with_quality(writer, CompressionType::Fast, FilterType::Sub);
        picture.write_with_encoder(encoder).map_err(Error::invalid)
    })
}

/// The sRGB code of a linear value. NaN is black.
pub fn srgb(linear: f32) -> u8 {
    const STEPS: usize = 1 << 14;
    static CODES: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let curve =
            |v: f32| if v <= 0.003_130_8 { 12.92 * v } else { 1.055 * v.powf(1.0 / 2.4) - 0.055 };
        (0..=STEPS).map(|step| byte(curve(step as f32 / STEPS as f32))).collect()
    });
    CODES[((linear * STEPS as f32 + 0.5) as usize).min(STEPS)]
}

/// 0 to 1 as 0 to 255.
pub fn byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

/// The data window of an image as 8-bit pixels.
///
/// `R G B [A]` is premultiplied linear colour and becomes sRGB. Three other channels are a
/// direction, shown with -1 as 0. One channel is data, shown as grey with no curve.
pub fn picture(image: &Image) -> DynamicImage {
    let (width, height) = (image.windows.data.width, image.windows.data.height);
    let colour: Vec<_> =
        ["R", "G", "B", "A"].iter().map_while(|name| image.channel(name)).collect();
    let is_colour = colour.len() >= 3;
    let planes = match image.channels.len() {
        _ if is_colour => colour,
        3 => image.channels.iter().map(|channel| &channel.samples).collect(),
        _ => vec![&image.channels[0].samples],
    };
    let count = planes.len();
    let mut bytes = vec![0; width * height * count];
    bytes.par_chunks_mut(width * count).enumerate().for_each(|(y, row)| {
        let rows: Vec<_> = planes.iter().map(|p| p.floats(y * width..(y + 1) * width)).collect();
        for (x, pixel) in row.chunks_exact_mut(count).enumerate() {
            let alpha = rows.get(3).map(|row| row[x]).filter(|&alpha| alpha > 0.0).unwrap_or(1.0);
            for (lane, code) in pixel.iter_mut().enumerate() {
                *code = match rows[lane][x] {
                    value if is_colour && lane < 3 => srgb(value / alpha),
                    value if count == 3 => byte(value * 0.5 + 0.5),
                    value => byte(value),
                };
            }
        }
    });
    let (width, height) = (width as u32, height as u32);
    let picture = match count {
        1 => GrayImage::from_raw(width, height, bytes).map(DynamicImage::from),
        3 => RgbImage::from_raw(width, height, bytes).map(DynamicImage::from),
        _ => RgbaImage::from_raw(width, height, bytes).map(DynamicImage::from),
    };
    picture.expect("the buffer was sized for the picture")
}
