//! Occlusion by a distance field.

use super::oracle::{ball, differences, frame_of};
use super::stage::Stage;
use crate::field::shapes::{moved, quad, scene, sphere};
use crate::support::gpu::gpu;
use proxyocc::field::{self, GpuField};
use proxyocc::glam::{DAffine3, DVec3};
use proxyocc::model::{FieldSettings, Scene};
use proxyocc::occlusion::{Settings, occlude};

fn field_of(scene: &Scene) -> GpuField {
    field::build(gpu(), scene, &FieldSettings { resolution: 128, ..Default::default() }).unwrap()
}

#[test]
fn an_open_floor_stays_white() {
    let floor = scene(&quad(DVec3::new(-9.0, 0.0, -7.0), 16.0 * DVec3::Z, 17.0 * DVec3::X));
    let frame = Stage::FLOOR.render(61, 35, &[]);
    let found = occlude(gpu(), &frame, &[], Some(&field_of(&floor)), &Settings::default()).unwrap();
    assert!(found.visibility.iter().all(|&visibility| visibility == 1.0));
}

#[test]
fn geometry_off_screen_occludes_with_or_without_capsules() {
    let field = field_of(&moved(scene(&sphere(24)), DAffine3::from_translation(2.0 * DVec3::Y)));
    let mut frame = frame_of(&[(DVec3::ZERO, DVec3::Y); 64]);
    frame.windows = proxyocc::model::Windows::whole(8, 8);
    let run = |capsules: &[_], field_range| {
        occlude(
            gpu(),
            &frame,
            capsules,
            Some(&field),
            &Settings { field_range, ..Default::default() },
        )
        .unwrap()
        .visibility
    };
    // The march counts a voxel around the ball as solid, and starts two above the floor.
    assert!(differences(&run(&[], None), &[0.75; 64])[0] < 0.03);
    assert!(differences(&run(&[ball([0.0, 1.0, 0.0], 0.5)], None), &[0.75 * 0.75; 64])[0] < 0.03);
    assert_eq!(run(&[], Some(0.5)), [1.0; 64]);
}

#[test]
fn the_foot_of_a_wall_is_half_open() {
    let (corner, length) = (DVec3::new(0.0, 0.0, -5.0), 10.0 * DVec3::Z);
    let room = field_of(&scene(
        &[quad(corner, length, 10.0 * DVec3::X), quad(corner, 10.0 * DVec3::Y, length)].concat(),
    ));
    let stage = Stage { eye: [0.5, 0.3, 0.0], target: [0.0; 3], ..Stage::FLOOR };
    let frame = stage.render(32, 32, &[]);
    let found = occlude(gpu(), &frame, &[], Some(&room), &Settings::default()).unwrap().visibility;
    // The lower half of the frame is the floor before the wall.
    assert!(differences(&found[32 * 19..], &[0.5; 32 * 13])[0] < 0.08);
}
