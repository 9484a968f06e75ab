//! Heat maps and previews of the part, or the slice of a field, that holds the worst place.

use super::content::{Content, Layer};
use super::measure::Miss;
use super::{Kind, Verdict, structure};
use crate::formats::png;
use crate::model::Samples;
use image::{Rgb, RgbImage};
use rayon::prelude::*;

/// The longest side of a preview.
const PREVIEW_SIDE: usize = 1024;

/// What a report shows of one pair. Previews are small; the heat map has every pixel.
#[derive(Default)]
pub struct Pictures {
    pub actual: Option<RgbImage>,
    pub golden: Option<RgbImage>,
    /// The heat map and its preview.
    pub heat: Option<(RgbImage, RgbImage)>,
    /// The worst place, as shares of the width and the height.
    pub mark: Option<[f64; 2]>,
    /// Which channels are shown, and how.
    pub caption: String,
}

/// Rows of a layer.
#[derive(Clone, Copy)]
struct View {
    start: usize,
    width: usize,
    height: usize,
}

impl View {
    fn new(content: &Content, layer: &Layer, around: Option<usize>) -> Self {
        let window = layer.image.windows.data;
        let height = content.field.map_or(window.height, |field| field.grid.dims.y as usize);
        let area = window.width * height;
        let start = around.unwrap_or(window.area() / 2) / area * area;
        Self { start, width: window.width, height }
    }

    /// For each pixel of the preview, the worst of the pixels that it covers, so none is lost.
    fn preview(self, misses: Option<&[Miss]>) -> Preview {
        let step = self.width.max(self.height).div_ceil(PREVIEW_SIDE);
        let (width, height) = (self.width.div_ceil(step), self.height.div_ceil(step));
        let pick = |cell: usize| {
            let (left, top) = (cell % width * step, cell / width * step);
            let first = top * self.width + left;
            let Some(misses) = misses else { return first };
            let rows = top..self.height.min(top + step);
            rows.flat_map(|y| (left..self.width.min(left + step)).map(move |x| y * self.width + x))
                .fold(first, |worst, at| if misses[at] > misses[worst] { at } else { worst })
        };
        Preview { width, height, picks: (0..width * height).into_par_iter().map(pick).collect() }
    }
}

struct Preview {
    width: usize,
    height: usize,
    picks: Vec<usize>,
}

impl Preview {
    fn paint(&self, colour: impl Fn(usize) -> [u8; 3] + Sync) -> RgbImage {
        paint(self.width, self.height, |cell| colour(self.picks[cell]))
    }
}

fn paint(width: usize, height: usize, colour: impl Fn(usize) -> [u8; 3] + Sync) -> RgbImage {
    let mut picture = RgbImage::from_pixel(width as u32, height as u32, Rgb([0; 3]));
    let pixels = picture.as_chunks_mut().0.par_iter_mut();
    pixels.enumerate().for_each(|(at, pixel)| *pixel = colour(at));
    picture
}

impl Pictures {
    /// Reads the pair again and draws whatever can be drawn.
    pub fn of(verdict: &Verdict) -> Self {
        if matches!(verdict.kind, Kind::Probes | Kind::Other) {
            return Self::default();
        }
        let pair = &verdict.pair;
        let read = |path| Content::read(path, pair.in_folder).ok().flatten();
        let (actual, golden) = rayon::join(|| read(&pair.actual), || read(&pair.golden));
        let both = actual.as_ref().zip(golden.as_ref());
        both.and_then(|(actual, golden)| Self::compared(verdict, actual, golden)).unwrap_or_else(
            || Self {
                actual: actual.as_ref().and_then(alone),
                golden: golden.as_ref().and_then(alone),
                ..Self::default()
            },
        )
    }

    fn compared(verdict: &Verdict, actual: &Content, golden: &Content) -> Option<Self> {
        let worst = verdict.worst()?;
        let layers = structure::match_layers(actual, golden, verdict.thresholds, &mut Vec::new());
        let (layer, measure) = layers.iter().find(|(layer, _)| {
            layer.name == worst.part && worst.index < layer.image.windows.data.area()
        })?;
        let view = View::new(golden, layer, Some(worst.index));
        let View { start, width, height } = view;
        let row = |y: usize| measure.misses(start + y * width..start + (y + 1) * width);
        let misses: Vec<_> = (0..height).into_par_iter().flat_map_iter(row).collect();
        let preview = view.preview(Some(&misses));
        let heat = heat_scale(verdict.thresholds.tolerance as f32, &misses);
        let heat = |at: usize| heat(misses[at]);

        let sides = [actual.counterpart(golden, layer)?, layer];
        let look = Look::choose(golden.kind, &sides, &worst.channel, start, &preview)?;
        let [actual, golden] = sides.map(|side| look.draw(side, start, &preview));
        let at = worst.index - start;
        let share = |at: usize, size: usize| (at as f64 + 0.5) / size as f64;
        let slice = worst.position.get(2).map_or(String::new(), |z| format!(", slice z = {z}"));
        Some(Self {
            actual,
            golden,
            heat: Some((paint(width, height, heat), preview.paint(heat))),
            mark: Some([share(at % width, width), share(at / width, height)]),
            caption: format!("{}{slice}", look.describe()),
        })
    }
}

/// A preview of a file that has no counterpart to be laid over.
fn alone(content: &Content) -> Option<RgbImage> {
    let layer = content.layers.first()?;
    let view = View::new(content, layer, None);
    let preview = view.preview(None);
    let channels = &layer.image.channels;
    let channel = channels.iter().find(|c| c.name.ends_with('R')).or(channels.first())?;
    let look = Look::choose(content.kind, &[layer], &channel.name, view.start, &preview)?;
    look.draw(layer, view.start, &preview)
}

/// Black is equal, blue is within tolerance, red to yellow is over it on a logarithmic scale up to
/// the worst pixel, and cyan is a change that no tolerance covers.
fn heat_scale(tolerance: f32, misses: &[Miss]) -> impl Fn(Miss) -> [u8; 3] + Sync + use<> {
    let finite = misses.iter().map(|miss| miss.excess).filter(|excess| excess.is_finite());
    let top = finite.fold(0.0, f32::max);
    let bottom = tolerance.max(top * 1e-4);
    move |Miss { excess, error }| {
        if excess.is_infinite() {
            [0, 255, 255]
        } else if excess > tolerance {
            let share = ((excess / bottom).ln() / (top / bottom).ln()).clamp(0.0, 1.0);
            colorous::INFERNO.eval_continuous(0.55 + 0.45 * f64::from(share)).as_array()
        } else if error > 0.0 {
            // A few steps keep a map of rounding noise small.
            let level = 0.3 + 0.1 * (3.0 * (error / tolerance).min(1.0)).floor();
            [0.2, 0.4, 1.0].map(|tint| png::byte(tint * level))
        } else {
            [0; 3]
        }
    }
}

/// How values become pixels, the same for both files.
enum Look<'a> {
    /// `R`, `G` and `B` after a prefix.
    Colour { prefix: &'a str, linear: bool },
    /// One channel, from black to white.
    Grey { channel: &'a str, low: f32, high: f32 },
}

impl<'a> Look<'a> {
    fn choose(
        kind: Kind,
        sides: &[&Layer],
        channel: &'a str,
        start: usize,
        preview: &Preview,
    ) -> Option<Self> {
        let prefix = channel.strip_suffix(['R', 'G', 'B']);
        if let Some(prefix) = prefix.filter(|p| sides.iter().all(|side| side.colour(p).is_some())) {
            return Some(Self::Colour { prefix, linear: kind == Kind::Exr });
        }
        let (mut low, mut high) =
            (0.0f32, if kind == Kind::Field { f32::MIN_POSITIVE } else { 1.0 });
        for side in sides {
            let plane = side.image.channel(channel)?;
            // Depth passes hold a huge number for the background.
            let values = preview.picks.iter().map(|at| plane.get(start + at));
            for value in values.filter(|v| v.is_finite() && (kind == Kind::Field || v.abs() < 1e9))
            {
                (low, high) = (low.min(value), high.max(value));
            }
        }
        Some(Self::Grey { channel, low, high })
    }

    fn draw(&self, layer: &Layer, start: usize, preview: &Preview) -> Option<RgbImage> {
        Some(match *self {
            Self::Colour { prefix, linear } => {
                let planes: [&Samples; 3] = layer.colour(prefix)?;
                let code = if linear { png::srgb } else { png::byte };
                preview.paint(|at| planes.map(|plane| code(plane.get(start + at))))
            }
            Self::Grey { channel, low, high } => {
                let plane = layer.image.channel(channel)?;
                preview.paint(|at| [png::byte((plane.get(start + at) - low) / (high - low)); 3])
            }
        })
    }

    fn describe(&self) -> String {
        match *self {
            Self::Colour { prefix, .. } => format!("{prefix}RGB"),
            Self::Grey { channel, low, high } => {
                let [low, high] = [low, high].map(|value| super::text::number(value.into()));
                format!("{channel}, black {low} to white {high}")
            }
        }
    }
}
