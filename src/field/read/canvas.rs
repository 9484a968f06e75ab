//! Drawing the rules and labels of a plot.

use font8x8::{BASIC_FONTS, UnicodeFonts};
use image::{Rgb, RgbImage};

pub const PAPER: Rgb<u8> = Rgb([255; 3]);
pub const INK: Rgb<u8> = Rgb([30; 3]);
/// The side of a character, in pixels, at a scale of 1.
pub const GLYPH: i64 = 8;

/// A picture that ignores what is drawn past its edges.
pub struct Canvas(pub RgbImage);

impl Canvas {
    pub fn new(width: i64, height: i64) -> Self {
        Self(RgbImage::from_pixel(width as u32, height as u32, PAPER))
    }

    pub fn fill(&mut self, [left, top]: [i64; 2], [width, height]: [i64; 2], colour: Rgb<u8>) {
        for (x, y) in (top..top + height).flat_map(|y| (left..left + width).map(move |x| (x, y))) {
            if let Some(pixel) = self.0.get_pixel_mut_checked(x as u32, y as u32) {
                *pixel = colour;
            }
        }
    }

    pub fn text(&mut self, [left, top]: [i64; 2], scale: i64, text: &str) {
        for (place, rows) in (0..).zip(text.chars().filter_map(|c| BASIC_FONTS.get(c))) {
            for (y, bits) in (0..).zip(rows) {
                for x in (0..GLYPH).filter(|x| bits >> x & 1 == 1) {
                    let corner = [left + (place * GLYPH + x) * scale, top + y * scale];
                    self.fill(corner, [scale; 2], INK);
                }
            }
        }
    }
}

/// The width of `text` at a scale of 1.
pub fn width_of(text: &str) -> i64 {
    text.len() as i64 * GLYPH
}

/// The smallest of 1, 2 or 5 times a power of ten that is at least `rough`.
pub fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= rough).unwrap_or(10.0)
}

/// The multiples of `step` from `low` to `high`, and their labels.
pub fn ticks(low: f64, high: f64, step: f64) -> impl Iterator<Item = (f64, String)> {
    let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
    multiples.take(100).map(move |n| (n as f64 * step, label(n as f64 * step, step)))
}

/// A number with as many decimals as tell it from one that is `step` away.
pub fn label(value: f64, step: f64) -> String {
    let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
    if value.abs() < 1e12 { format!("{value:.decimals$}") } else { format!("{value:.2e}") }
}
