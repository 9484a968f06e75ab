//! Slices as pictures, with a colour map, contour lines and scales.

use super::canvas::{Canvas, GLYPH, INK, label, round_step, ticks, width_of};
use super::slice::{Axis, stack};
use crate::Result;
use crate::field::GpuField;
use crate::gpu::Gpu;
use crate::model::FieldInfo;
use glam::UVec2;
use image::{Rgb, RgbImage};

/// The least number of pixels along the longer side of a lone slice.
const SLICE_SIDE: u32 = 640;
/// The number of pixels that the slices along one side of a contact sheet share.
const SHEET_SIDE: u32 = 1600;
const MARGIN: i64 = 16;
const TITLE: i64 = 2 * MARGIN + 2 * GLYPH;
const BAR_WIDTH: i64 = 20;
const LEAST_BAR_HEIGHT: i64 = 320;

/// A picture of the plane at the world coordinate `at`, with world coordinates along its edges.
pub fn plot_slice(gpu: &Gpu, field: &GpuField, axis: Axis, at: f64) -> Result<RgbImage> {
    let grid = &field.info.grid;
    let voxels = axis.size(grid);
    let size = voxels * SLICE_SIDE.div_ceil(voxels.max_element());
    let distances = stack(gpu, field, axis, &[axis.depth(grid, at)?], size)?;
    let palette = Palette::new(&field.info, &distances, 12.0);

    let (across, down, is_flipped) = axis.layout();
    let (bounds, pixel) = (grid.bounds(), grid.voxel * f64::from(voxels.x) / f64::from(size.x));
    // Far from the origin the labels are long, and need more room.
    let reach = bounds.min.abs().max(bounds.max.abs());
    let longest = label(-reach[across as usize].max(reach[down as usize]), 80.0 * pixel);
    let step = round_step(pixel * (width_of(&longest) + MARGIN).max(80) as f64);
    let marks = |axis: Axis| {
        let (low, high) = (bounds.min[axis as usize], bounds.max[axis as usize]);
        ticks(low, high, step).map(move |(at, text)| (i64::from(((at - low) / pixel) as i32), text))
    };
    let [width, height] = size.as_i64vec2().into();
    let left = 2 * MARGIN + 2 * GLYPH + width_of(&longest);
    let title = format!("{axis} = {}", label(at, grid.voxel / 10.0));
    let mut canvas = palette.frame(&title, [left + width, height + 3 * GLYPH + MARGIN], height);
    palette.paint(&mut canvas, [left, TITLE], size, &distances);
    let bottom = TITLE + height;
    for (x, text) in marks(across) {
        canvas.fill([left + x, bottom], [1, 5], INK);
        canvas.text([left + x - width_of(&text) / 2, bottom + GLYPH], 1, &text);
    }
    for (y, text) in marks(down) {
        let y = if is_flipped { bottom - 1 - y } else { TITLE + y };
        canvas.fill([left - 5, y], [5, 1], INK);
        canvas.text([left - GLYPH - width_of(&text), y - GLYPH / 2], 1, &text);
    }
    canvas.text([left + width / 2 - GLYPH, bottom + 3 * GLYPH], 2, &across.to_string());
    canvas.text([MARGIN, TITLE + height / 2 - GLYPH], 2, &down.to_string());
    Ok(canvas.0)
}

/// A picture of every layer of voxels, lowest first, under one colour scale.
pub fn contact_sheet(gpu: &Gpu, field: &GpuField, axis: Axis) -> Result<RgbImage> {
    let grid = &field.info.grid;
    let (voxels, layers) = (axis.size(grid), grid.dims[axis as usize]);
    let side = (f64::from(SHEET_SIDE) / f64::from(layers).sqrt()).clamp(64.0, 400.0);
    let scale = side / f64::from(voxels.max_element());
    let size = (voxels.as_dvec2() * scale).round().as_uvec2().max(UVec2::ONE);
    let depths: Vec<_> = (0..layers).map(|layer| layer as f32 + 0.5).collect();
    let distances = stack(gpu, field, axis, &depths, size)?;
    let palette = Palette::new(&field.info, &distances, (side / 32.0).max(4.0));

    let caption = |depth: &f32| {
        label(grid.origin[axis as usize] + f64::from(*depth) * grid.voxel, grid.voxel / 2.0)
    };
    let captions: Vec<_> = depths.iter().map(caption).collect();
    let widest = captions.iter().map(|text| width_of(text)).fold(size.x.into(), i64::max);
    let cell = [widest + GLYPH, i64::from(size.y) + 5 * GLYPH / 2];
    let layers = i64::from(layers);
    let columns = ((layers * cell[1]) as f64 / cell[0] as f64).sqrt().ceil() as i64;
    let columns = columns.min(layers);
    let height = (layers + columns - 1) / columns * cell[1];
    let title = format!("every layer along {axis}");
    let mut canvas = palette.frame(&title, [MARGIN + columns * cell[0], height], height.min(640));
    let tiles = distances.chunks(size.element_product() as usize).zip(captions);
    for (layer, (tile, caption)) in (0..).zip(tiles) {
        let [x, y] = [MARGIN + layer % columns * cell[0], TITLE + layer / columns * cell[1]];
        palette.paint(&mut canvas, [x, y], size, tile);
        canvas.text([x, y + i64::from(size.y) + GLYPH / 2], 1, &caption);
    }
    Ok(canvas.0)
}

/// How distances become colours.
struct Palette {
    signed: bool,
    low: f64,
    high: f64,
    /// The distance between two contour lines.
    contour: f64,
}

impl Palette {
    /// Covers `distances` with at most this many contour lines.
    fn new(info: &FieldInfo, distances: &[f32], lines: f64) -> Self {
        let finite = distances.iter().map(|&d| f64::from(d)).filter(|d| d.is_finite());
        let (low, high) = finite.fold((0.0, info.grid.voxel), |(l, h), d| (d.min(l), d.max(h)));
        Self { signed: info.signed, low, high, contour: round_step((high - low) / lines) }
    }

    /// Inside is blue and outside orange, each pale at the surface. Without a sign it is viridis,
    /// stretched near 0 so that walls stand out.
    fn colour(&self, distance: f64) -> [f64; 3] {
        let (map, share) = match (self.signed, distance < 0.0) {
            (false, _) => (colorous::VIRIDIS, (distance / self.high).sqrt()),
            (true, true) => (colorous::BLUES, 0.35 + 0.6 * distance / self.low),
            (true, false) => (colorous::ORANGES, 0.15 + 0.65 * distance / self.high),
        };
        let share = if share.is_nan() { 0.0 } else { share };
        map.eval_continuous(share).into_array().map(f64::from)
    }

    fn paint(&self, canvas: &mut Canvas, [left, top]: [i64; 2], size: UVec2, distances: &[f32]) {
        let at = |x: u32, y: u32| {
            f64::from(distances[(y.min(size.y - 1) * size.x + x.min(size.x - 1)) as usize])
        };
        for (x, y) in (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y))) {
            let distance = at(x, y);
            let across = at(x + 1, y) - at(x.saturating_sub(1), y);
            let slope = across.hypot(at(x, y + 1) - at(x, y.saturating_sub(1))) / 2.0;
            let level = (distance / self.contour).round();
            // Flat ground on a level gives 0 / 0, which `min` turns into "no line".
            let pixels_away = ((distance - level * self.contour).abs() / slope).min(2.0);
            // A line at 0 shows the surface of a signed field. An unsigned one never crosses it.
            let ink = match (level == 0.0, self.signed) {
                (true, true) => (1.4 - pixels_away).clamp(0.0, 1.0),
                (true, false) => 0.0,
                (false, _) => 0.4 * (1.0 - pixels_away).max(0.0),
            };
            let line = if self.signed { 0.0 } else { 255.0 };
            let colour = self.colour(distance).map(|lane| (lane + (line - lane) * ink) as u8);
            canvas.0.put_pixel(left as u32 + x, top as u32 + y, Rgb(colour));
        }
    }

    /// A canvas with a title, room of this size under it, and the colour scale to the right.
    fn frame(&self, title: &str, [width, height]: [i64; 2], bar_height: i64) -> Canvas {
        let bar_height = bar_height.max(LEAST_BAR_HEIGHT);
        let heading = if self.signed { "signed distance" } else { "distance" };
        let marks: Vec<_> = ticks(self.low, self.high, self.contour).collect();
        let labels = marks.iter().map(|mark| BAR_WIDTH + GLYPH + width_of(&mark.1));
        let left = width.max(MARGIN + 2 * width_of(title)) + 2 * MARGIN;
        let right = left + labels.fold(width_of(heading), i64::max) + MARGIN;
        let mut canvas = Canvas::new(right, TITLE + height.max(bar_height) + MARGIN);
        canvas.text([MARGIN, MARGIN], 2, title);
        canvas.text([left, TITLE - 2 * GLYPH], 1, heading);
        let per_row = (self.high - self.low) / (bar_height - 1) as f64;
        for row in 0..bar_height {
            let colour = self.colour(self.high - row as f64 * per_row).map(|lane| lane as u8);
            canvas.fill([left, TITLE + row], [BAR_WIDTH, 1], Rgb(colour));
        }
        for (distance, text) in marks {
            let y = TITLE + ((self.high - distance) / per_row).round() as i64;
            canvas.fill([left + BAR_WIDTH, y], [5, 1], INK);
            canvas.text([left + BAR_WIDTH + GLYPH, y - GLYPH / 2], 1, &text);
        }
        canvas
    }
}
