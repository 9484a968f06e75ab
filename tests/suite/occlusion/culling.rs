//! Frames large enough that tiles drop and fold capsules.

use super::oracle::{differences, sphere_visibility, surfaces_of, terms};
use super::stage::Stage;
use crate::support::gpu::gpu;
use proxyocc::model::Capsule;
use rayon::prelude::*;

#[track_caller]
fn check(stage: Stage, width: usize, height: usize, capsules: &[Capsule]) {
    let frame = stage.render(width, height, capsules);
    let found = terms(&frame, capsules, Default::default()).visibility;
    // An odd stride meets every place within a tile.
    let stride = (found.len() * capsules.len() / 20_000_000) | 1;
    let surfaces: Vec<_> = surfaces_of(&frame).into_iter().step_by(stride).collect();
    let exact =
        |surface: Option<_>| surface.map_or(1.0, |surface| sphere_visibility(surface, capsules));
    let expected: Vec<_> = surfaces.into_par_iter().map(exact).collect();
    let [worst, ..] =
        differences(&found.into_iter().step_by(stride).collect::<Vec<_>>(), &expected);
    println!("{stage:?}, {} capsules: {worst:.5}", capsules.len());
    assert!(worst < 1.0 / 255.0, "{stage:?}: {worst}");
}

#[test]
fn every_stage_is_within_one_code() {
    for stage in [Stage::FLOOR, Stage::BUMPY, Stage::CROWD, Stage::CLOSE_UP] {
        check(stage, 1403, 787, &stage.capsules(16));
        check(stage, 645, 363, &stage.capsules(1000));
    }
}

#[test]
fn tapered_capsules_in_several_batches() {
    let taper = |capsule: Capsule| Capsule { radius_b: 0.3 * capsule.radius, ..capsule };
    check(
        Stage::FLOOR,
        320,
        180,
        &Stage::FLOOR.capsules(9000).into_iter().map(taper).collect::<Vec<_>>(),
    );
}

#[test]
fn a_frame_of_several_bands() {
    // A GPU takes far more work in one band.
    let count = if gpu().is_software() { 40 } else { 4096 };
    check(Stage::CLOSE_UP, 8000, 1100, &Stage::CLOSE_UP.capsules(count));
}

#[test]
fn odd_sizes_have_every_pixel_written() {
    for (width, height) in [(1, 1), (1, 130), (33, 7), (131, 129)] {
        check(Stage::CLOSE_UP, width, height, &Stage::CLOSE_UP.capsules(50));
    }
}
