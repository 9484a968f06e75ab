//! Moving and changing whole planes.

use crate::model::{Samples, Window};
use glam::Vec3;
use half::f16;
use rayon::prelude::*;

/// The pixels that one task works on; small enough to stay in the cache.
pub(super) const RUN: usize = 4096;

/// The plane as it is seen through another window, with `fill` where it has no pixels.
pub(super) fn reframe(plane: Samples, from: Window, to: Window, fill: f32) -> Samples {
    match plane {
        _ if from == to => plane,
        Samples::F16(values) => Samples::F16(crop(&values, from, to, f16::from_f32(fill))),
        Samples::F32(values) => Samples::F32(crop(&values, from, to, fill)),
        Samples::U32(values) => Samples::U32(crop(&values, from, to, fill as u32)),
    }
}

fn crop<T: Copy>(values: &[T], from: Window, to: Window, fill: T) -> Vec<T> {
    // Along one axis: where the overlap starts in each window, and its length.
    let overlap = |from: i32, from_size: usize, to: i32, to_size: usize| {
        let start = from.max(to);
        let (source, target) = (start.abs_diff(from) as usize, start.abs_diff(to) as usize);
        (source, target, from_size.saturating_sub(source).min(to_size.saturating_sub(target)))
    };
    let (source_x, target_x, width) = overlap(from.x, from.width, to.x, to.width);
    let (source_y, target_y, height) = overlap(from.y, from.height, to.y, to.height);
    let mut cropped = vec![fill; to.area()];
    for y in 0..if width > 0 { height } else { 0 } {
        let row = &values[(source_y + y) * from.width + source_x..][..width];
        cropped[(target_y + y) * to.width + target_x..][..width].copy_from_slice(row);
    }
    cropped
}

/// Three planes as floats, with each pixel's vector changed. `change` is also given its index.
pub(super) fn map(
    planes: [Samples; 3],
    change: impl Fn(usize, Vec3) -> Vec3 + Sync,
) -> [Samples; 3] {
    let [mut x, mut y, mut z] = planes.map(|plane| match plane {
        Samples::F32(values) => values,
        other => other.floats(0..other.len()).into_owned(),
    });
    let pixels = (&mut x[..], &mut y[..], &mut z[..]).into_par_iter().enumerate();
    pixels.with_min_len(RUN).for_each(|(index, (x, y, z))| {
        [*x, *y, *z] = change(index, Vec3::new(*x, *y, *z)).into();
    });
    [x, y, z].map(Samples::F32)
}
