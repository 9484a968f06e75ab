//! Distances and normals at points.

use super::{ask, box_distance, tabulate, unit_grid};
use crate::support::random::Random;
use proxyocc::glam::{DVec3, UVec3, Vec3};
use proxyocc::model::query::{Queries, Sample};
use proxyocc::model::{Field, Grid};

fn samples(field: &Field, points: &[DVec3]) -> Vec<Sample> {
    let samples = ask(field, &Queries { points: points.to_vec(), ..Default::default() }).points;
    assert_eq!(samples.len(), points.len());
    for sample in &samples {
        assert!(sample.distance.is_finite() && (sample.normal.length() - 1.0).abs() < 1e-4);
    }
    samples
}

#[test]
fn a_signed_slope_is_exact_up_to_the_faces_at_any_place_and_scale() {
    let normal = DVec3::new(2.0, -3.0, 6.0) / 7.0;
    for (offset, voxel) in [(0.0, 1.0), (1e6, 0.02), (0.0, 1e-6), (-3e8, 100.0)] {
        let grid = Grid { origin: DVec3::splat(offset), voxel, dims: UVec3::new(24, 40, 56) };
        let (centre, half) = (grid.bounds().centre(), grid.bounds().size() / 2.0);
        let field = tabulate(grid, true, |p| (p - centre).dot(normal));
        let mut random = Random(1);
        let points: Vec<_> = (0..3000).map(|_| centre + random.point(1.0) * half).collect();
        for (point, sample) in points.iter().zip(samples(&field, &points)) {
            let error = (f64::from(sample.distance) - (point - centre).dot(normal)) / voxel;
            assert!(error.abs() < 0.1 && sample.inside_grid, "{point}: {error} voxels");
            if ((point - centre).abs() + voxel).cmplt(half).all() {
                assert!(sample.normal.as_dvec3().dot(normal) > 0.999, "{point}: {sample:?}");
            }
        }
    }
}

#[test]
fn a_point_on_a_wall_or_midway_between_two_has_a_unit_normal() {
    let field = tabulate(unit_grid(8), false, |p| (p.x.abs() - 3.0).abs());
    let found = samples(&field, &[DVec3::ZERO, 3.0 * DVec3::X, DVec3::new(3.3, 1.0, 2.0)]);
    assert!((found[0].distance - 3.0).abs() <= 0.5 && found[1].distance <= 0.5);
    assert_eq!([found[0].normal, found[1].normal], [Vec3::Y; 2]);
    assert!(found[2].normal.abs_diff_eq(Vec3::X, 1e-4));
}

#[test]
fn outside_the_grid_the_distance_grows_and_never_overstates() {
    let (centre, half) = (DVec3::new(1.0, -2.0, 0.5), DVec3::new(5.0, 4.0, 2.0));
    let field = tabulate(unit_grid(8), true, |p| box_distance(p, centre, half));
    let mut random = Random(2);
    for _ in 0..40 {
        let direction = random.point(1.0);
        let face = direction / direction.abs().max_element() * 8.0;
        let gaps = [0.2, 0.5, 1.0, 3.0, 20.0, 1e3, 1e6];
        let points = gaps.map(|gap| face + gap * direction.normalize());
        let found = samples(&field, &points);
        assert!(found.is_sorted_by(|near, far| near.distance < far.distance), "{found:?}");
        for (point, sample) in points.iter().zip(found) {
            let (distance, truth) =
                (f64::from(sample.distance), box_distance(*point, centre, half));
            assert!(
                distance <= truth * 1.000_001 && distance > 0.65 * truth,
                "{point}: {distance}"
            );
            assert!(!sample.inside_grid && sample.normal.as_dvec3().dot(direction) > 0.0);
        }
    }
}

#[test]
fn a_floor_in_the_face_of_the_grid_reads_true_on_both_sides() {
    let field = tabulate(unit_grid(4), false, |p| p.y + 4.0);
    let heights = [-3.0, -0.2, 0.0, 0.2, 0.7];
    let found = samples(&field, &heights.map(|height| DVec3::new(0.3, height - 4.0, 1.0)));
    for (height, sample) in heights.into_iter().zip(found) {
        assert!((f64::from(sample.distance) - f64::abs(height)).abs() < 1e-4, "{sample:?}");
        assert_eq!(sample.inside_grid, height >= 0.0);
        assert_eq!(sample.normal.y > 0.99, height >= 0.0, "{height}: {sample:?}");
    }
}

#[test]
fn the_mouth_of_an_open_mesh_is_no_surface() {
    // A tube along y that ends at y = 0: the sign jumps across its mouth.
    let size = |p: DVec3| (p.x.hypot(p.z) - 6.0).hypot(p.y.max(0.0));
    let is_inside = |p: DVec3| p.y < 0.0 && p.x.hypot(p.z) < 6.0;
    let field = tabulate(unit_grid(8), true, |p| if is_inside(p) { -size(p) } else { size(p) });
    let points = [-0.3, -0.01, 0.01, 0.3].map(|y| DVec3::new(2.0, y, 0.0));
    for (point, sample) in points.into_iter().zip(samples(&field, &points)) {
        assert!((f64::from(sample.distance) - 4.0 * point.y.signum()).abs() < 0.15, "{sample:?}");
    }
}

#[test]
fn a_grid_one_voxel_thick_can_be_read() {
    let grid = Grid { dims: UVec3::new(8, 1, 8), ..unit_grid(4) };
    let found = samples(&tabulate(grid, false, |p| p.x + 5.0), &[DVec3::new(1.2, -3.9, 0.0)]);
    assert!((found[0].distance - 6.2).abs() < 1e-4 && found[0].normal.x > 0.99, "{found:?}");
}
