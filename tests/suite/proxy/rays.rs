//! What rays and segments promise, held against the triangles themselves.

use super::{ask, field_of, tabulate, unit_grid};
use crate::field::oracle::{self, Corners};
use crate::field::shapes;
use crate::support::{random::Random, run::sample};
use proxyocc::formats::scene;
use proxyocc::glam::{DAffine3, DQuat, DVec3, UVec3};
use proxyocc::model::query::{Queries, Ray, Segment};
use proxyocc::model::{Extent, Field, FieldSettings, Grid};

/// The hit of the ray from each `a` to its `b`, and whether the segment between them is occluded.
fn trace(field: &Field, ends: &[[DVec3; 2]]) -> Vec<(Option<f64>, bool)> {
    let ray = |&[a, b]: &[DVec3; 2]| Ray { max_distance: a.distance(b), ..Ray::new(a, b - a) };
    let rays = ends.iter().map(ray).collect();
    let segments = ends.iter().map(|&[a, b]| Segment::new(a, b)).collect();
    let answers = ask(field, &Queries { rays, segments, ..Default::default() });
    assert!(!ends.is_empty() && answers.rays.len() == ends.len());
    answers.rays.into_iter().zip(answers.segments).collect()
}

/// Lines through the faces, edges and corners of `triangles` must all be stopped in time.
#[track_caller]
fn assert_watertight(field: &Field, triangles: &[Corners]) {
    let (mut random, grid) = (Random(3), field.info.grid);
    let (mut ends, mut crossings) = (Vec::new(), Vec::new());
    for &[a, b, c] in triangles.iter().cycle().take(30_000) {
        let mut share = || random.between(-0.2, 1.2).clamp(0.0, 1.0);
        let target = a.lerp(b, share()).lerp(c, share());
        let direction = random.point(1.0).normalize();
        let mut length = || (1.5 + 10_f64.powf(random.between(-2.0, 2.5))) * grid.voxel;
        let (before, after) = (length(), length());
        if target.cmpge(grid.bounds().min).all() && target.cmple(grid.bounds().max).all() {
            ends.push([target - before * direction, target + after * direction]);
            crossings.push(before);
        }
    }
    for ((ends, crossing), (hit, occluded)) in ends.iter().zip(crossings).zip(trace(field, &ends)) {
        let late = hit.map(|distance| (distance - crossing) / grid.voxel);
        assert!(occluded && late.is_some_and(|late| late < 1.5), "{ends:?}: {late:?}, {occluded}");
    }
}

/// The same triangles as a built field and as the true one.
fn both_fields(triangles: &[Corners], settings: FieldSettings) -> [Field; 2] {
    let built = oracle::build(&shapes::scene(triangles), settings);
    [field_of(built.info.grid, triangles), built]
}

#[test]
fn no_line_passes_through_a_speck_a_sliver_or_a_thin_wall() {
    let thin = shapes::cuboid([-1.0, -0.003, -0.7], [1.0, 0.003, 0.7]);
    let cut = Extent::Bounds(unit_grid(1).bounds());
    for (triangles, resolution, extent) in [
        (shapes::soup(1, 12), 33, Extent::Cube),
        (shapes::soup(2, 150), 48, Extent::Tight),
        (shapes::soup(3, 60), 16, cut),
        (shapes::cuboid([-1.0; 3], [1.0; 3]), 8, cut),
        (thin, 24, Extent::Cube),
    ] {
        for field in both_fields(&triangles, FieldSettings { extent, ..oracle::at(resolution) }) {
            assert_watertight(&field, &triangles);
        }
    }
}

#[test]
#[ignore = "needs the samples"]
fn no_line_passes_through_a_real_mesh() {
    for (name, signed) in [("stanford-bunny.obj", true), ("apartment.glb", false)] {
        let path = sample(&format!("meshes/{name}"));
        let scene = scene::read(path.as_ref(), &Default::default()).unwrap().scene;
        let triangles: Vec<_> = oracle::triangles(&scene).into_iter().step_by(5).collect();
        let field = oracle::build(&scene, FieldSettings { signed, ..oracle::at(96) });
        assert_watertight(&field, &triangles);
    }
}

#[test]
fn a_speck_as_far_from_every_voxel_centre_as_can_be_is_hit() {
    let speck = [[DVec3::ZERO; 3]];
    assert_watertight(&field_of(unit_grid(8), &speck), &speck);
}

#[test]
fn a_wall_far_from_the_origin_or_tiny_still_occludes() {
    for (offset, size) in [(1e6, 1.0), (0.0, 1e-4)] {
        let wall = shapes::quad(DVec3::splat(offset), size * DVec3::X, size * DVec3::Y);
        assert_watertight(&oracle::build(&shapes::scene(&wall), oracle::at(32)), &wall);
    }
}

#[test]
fn a_line_that_keeps_two_voxels_from_everything_misses() {
    let triangles = shapes::soup(4, 60);
    for field in both_fields(&triangles, oracle::at(32)) {
        let (mut random, voxel) = (Random(4), field.info.grid.voxel);
        let clearance = |[a, b]: &[DVec3; 2]| {
            let along = (0..=200).map(|step| a.lerp(*b, f64::from(step) / 200.0));
            along.map(|p| oracle::distance(p, &triangles) / voxel).fold(f64::MAX, f64::min)
        };
        let lines = (0..1500).map(|_| [random.point(1.8), random.point(1.8)]);
        let close: Vec<_> = lines.filter(|line| (2.01..3.0).contains(&clearance(line))).collect();
        assert!(close.len() > 100);
        assert!(trace(&field, &close).iter().all(|&answer| answer == (None, false)));
    }
}

#[test]
fn a_ray_leaves_a_flat_surface_at_up_to_45_degrees() {
    let mut random = Random(5);
    for turn in 0..8 {
        let tilt = DQuat::from_scaled_axis(random.point(if turn < 2 { 0.0 } else { 2.0 }));
        let place = DAffine3::from_rotation_translation(tilt, random.point(1.0));
        let square = shapes::quad(DVec3::ZERO, DVec3::X, DVec3::Y);
        let square = oracle::triangles(&shapes::moved(shapes::scene(&square), place));
        let leave = |_| {
            let from = (random.point(0.5) + 0.5).with_z(0.0);
            let way = random.point(1.0);
            let way = way.with_z(0.0).normalize().with_z(way.z.signum());
            [from, from + way].map(|point| place.transform_point3(point))
        };
        let mut ends: Vec<_> = (0..2000).map(leave).collect();
        for field in both_fields(&square, oracle::at(24 + turn)) {
            assert!(trace(&field, &ends).iter().all(|&answer| answer == (None, false)));
        }
        // A segment that arrives there is as clear as one that leaves.
        ends.iter_mut().for_each(|ends| ends.reverse());
        let field = oracle::build(&shapes::scene(&square), oracle::at(24 + turn));
        assert!(trace(&field, &ends).iter().all(|answer| !answer.1));
    }
}

#[test]
fn a_steep_ray_finds_the_wall_within_a_quarter_voxel_from_any_distance() {
    let mut random = Random(6);
    for (height, signed) in [(0.0, false), (0.2, false), (0.5, false), (0.3, true), (-8.0, false)] {
        let distance = |p: DVec3| if signed { p.y - height } else { (p.y - height).abs() };
        let field = tabulate(unit_grid(8), signed, distance);
        let shot = |_| {
            let (target, back) = (random.point(3.0).with_y(height), random.point(0.7).with_y(1.0));
            let away = 10_f64.powf(random.between(0.6, 8.0));
            (Ray::new(target + away * back.normalize(), -back), away)
        };
        let (rays, truths): (_, Vec<_>) = (0..2000).map(shot).unzip();
        let hits = ask(&field, &Queries { rays, ..Default::default() }).rays;
        for (hit, truth) in hits.into_iter().zip(truths) {
            assert!(hit.is_some_and(|hit| (hit - truth).abs() < 0.25), "{hit:?}, not {truth}");
        }
    }
}

#[test]
fn bias_and_range_choose_the_wall() {
    let field = tabulate(unit_grid(16), false, |p| (p.x.abs() - 6.0).abs());
    let ray = |x: f64, bias, max_distance| Ray {
        bias,
        max_distance,
        ..Ray::new(DVec3::new(x, 0.0, 0.0), DVec3::new(1e-200, 0.0, 0.0))
    };
    let (rays, expected): (_, Vec<_>) = [
        (ray(-10.0, None, 1e300), Some(4.0)),
        (ray(-10.0, Some(6.0), 50.0), Some(16.0)),
        (ray(-10.0, Some(6.0), 14.0), None),
        (ray(-10.0, None, 0.0), None),
        (ray(-6.0, None, 50.0), Some(12.0)),
        (ray(-6.0, Some(0.0), 50.0), Some(0.0)),
        (ray(-1e6, Some(1e6), 2e6), Some(1e6 + 6.0)),
        (ray(1e3, None, 1e9), None),
    ]
    .into_iter()
    .unzip();
    let segment = |a: f64, b: f64, bias| Segment { a: a * DVec3::X, b: b * DVec3::X, bias };
    let segments = vec![
        segment(-6.0, 6.0, None),
        segment(-9.0, 9.0, None),
        segment(-9.0, 9.0, Some(5.0)),
        segment(6.0, 6.0, Some(0.0)),
        segment(-1e9, -6.0, None),
        segment(-1e9, 1e9, None),
    ];
    let answers = ask(&field, &Queries { rays, segments, ..Default::default() });
    assert_eq!(answers.rays.iter().map(|hit| hit.map(f64::round)).collect::<Vec<_>>(), expected);
    assert_eq!(answers.segments, [false, true, false, false, false, true]);
}

#[test]
fn a_ray_that_skims_the_longest_grid_does_not_run_out_of_steps() {
    let grid = Grid { origin: DVec3::ZERO, voxel: 1.0, dims: UVec3::new(2048, 6, 2) };
    let ends = [DVec3::new(0.0, 2.05, 1.0), DVec3::new(2048.0, 2.05, 1.0)];
    let field = tabulate(grid, false, |p| (p.y - 1.0).abs());
    assert_eq!(trace(&field, &[ends]), [(None, false)]);
}

#[test]
fn the_sign_changes_no_ray_even_through_a_hole() {
    let mut triangles = shapes::cuboid([-6.0; 3], [6.0; 3]);
    triangles.drain(..2);
    let unsigned = field_of(unit_grid(8), &triangles);
    let sign = |p: DVec3| if p.abs().max_element() < 6.0 { -1.0 } else { 1.0 };
    let signed = tabulate(unit_grid(8), true, |p| sign(p) * oracle::distance(p, &triangles));
    let mut random = Random(7);
    let mut ends = vec![[DVec3::ZERO, -20.0 * DVec3::Z]];
    ends.extend((0..2000).map(|_| [random.point(9.0), random.point(9.0)]));
    let (with, without) = (trace(&signed, &ends), trace(&unsigned, &ends));
    assert_eq!(with[0], (None, false));
    for (with, without) in with.into_iter().zip(without) {
        assert_eq!((with.0.is_some(), with.1), (without.0.is_some(), without.1));
    }
}
