//! PNG pictures: written for looking at, and read for comparing.

use super::exr::{DEFLATE_RATIO, check_size};
use super::file;
use crate::model::{Image, Samples, Windows};
use crate::{Error, Result, ensure, in_file};
use image::codecs::png::{CompressionType, FilterType, PngDecoder, PngEncoder};
use image::{DynamicImage, GrayImage, ImageDecoder, Limits, RgbImage, RgbaImage};
use rayon::prelude::*;
use std::{fs::File, io::BufReader, path::Path, sync::LazyLock};

/// Reads the stored codes as floats from 0 to 1, with no curve and no premultiplication.
///
/// The channels are `Y`, `Y A`, `R G B` or `R G B A`. A palette is expanded.
pub fn read(path: &Path) -> Result<Image> {
    let damaged =
        |error| Error::invalid(format!("not a PNG file, or a damaged or unfinished one ({error})"));
    in_file(path, || {
        let file = File::open(path)?;
        let file_size = file.metadata()?.len();
        let decoder = PngDecoder::with_limits(BufReader::new(file), Limits::default());
        let decoder = decoder.map_err(damaged)?;
        let (width, height) = decoder.dimensions();
        let windows = Windows::whole(width as usize, height as usize);
        check_size(windows.data)?;
        // A pixel takes at least one bit before it is deflated.
        ensure!(
            windows.data.area() as u64 / 8 <= file_size.saturating_mul(DEFLATE_RATIO),
            "a damaged or unfinished PNG file: {file_size} bytes cannot hold {} pixels",
            windows.data
        );
        ensure!(
            !decoder.is_apng().map_err(damaged)?,
            "animated PNG is not supported; save one file a frame"
        );
        let colour = decoder.color_type();
        let names: &[&str] = if colour.has_color() { &["R", "G", "B", "A"] } else { &["Y", "A"] };
        let count = usize::from(colour.channel_count());
        let mut bytes = vec![0; decoder.total_bytes() as usize];
        decoder.read_image(&mut bytes).map_err(damaged)?;
        let planes: Vec<_> = if colour.bytes_per_pixel() == colour.channel_count() {
            planes(&bytes, count, |code| f32::from(code) / 255.0)
        } else {
            planes(bytes.as_chunks().0, count, |code| f32::from(u16::from_ne_bytes(code)) / 65535.0)
        };
        Ok(Image::new(windows, names.iter().copied().zip(planes)))
    })
}

/// Splits pixels of `count` codes into one plane for each.
fn planes<T: Copy + Sync>(
    codes: &[T],
    count: usize,
    value: impl Fn(T) -> f32 + Sync,
) -> Vec<Samples> {
    let plane = |lane| codes.chunks_exact(count).map(|pixel| value(pixel[lane])).collect();
    (0..count).into_par_iter().map(|lane: usize| Samples::F32(plane(lane))).collect()
}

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
