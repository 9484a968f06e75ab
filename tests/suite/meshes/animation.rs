use super::glb::*;
use super::shapes::*;
use crate::support::run::{Scratch, fixture};
use proxyocc::formats::scene::{self, SceneOptions};
use proxyocc::glam::{DQuat, DVec3};
use proxyocc::model::rig::Rig;
use serde_json::json;
use std::sync::Arc;

fn open(glb: &Glb, animation: Option<&str>) -> proxyocc::Result<Rig> {
    let options = SceneOptions { animation: animation.map(str::to_owned), ..Default::default() };
    Ok(scene::read_rig(&Scratch::new().write("a.glb", glb.bytes()), &options)?.rig)
}

#[track_caller]
fn assert_at(glb: &Glb, time: f64, to: impl Fn(DVec3) -> DVec3) {
    assert_near(&triangles(&open(glb, None).unwrap().scene_at(time).unwrap()), &moved(to), 1e-6);
}

fn animated<const N: usize>(path: &str, how: &str, values: &[[f32; N]]) -> Glb {
    let mut glb = Glb::tetrahedron();
    glb.animate(0, path, how, values);
    glb
}

#[test]
fn keys_are_interpolated_and_hold_at_both_ends() {
    let keys = [[2.0, 0.0, 0.0], [6.0, 0.0, 0.0]];
    for (time, linear, step) in
        [(-1.0, 2.0, 2.0), (1.5, 3.0, 2.0), (3.0, 6.0, 6.0), (9.0, 6.0, 6.0)]
    {
        assert_at(&animated("translation", "LINEAR", &keys), time, |p| p + DVec3::X * linear);
        assert_at(&animated("translation", "STEP", &keys), time, |p| p + DVec3::X * step);
    }
}

#[test]
fn a_spline_reproduces_a_cubic() {
    // t³ and its slope at 1 and 3 seconds. The outer tangents must not be used.
    let glb = animated("scale", "CUBICSPLINE", &[99.0, 1.0, 3.0, 27.0, 27.0, 99.0].map(|x| [x; 3]));
    for time in [1.0, 1.3, 2.5, 3.0] {
        assert_at(&glb, time, |p| p * time.powi(3));
    }
}

#[test]
fn rotations_take_the_short_arc_at_a_steady_rate() {
    let end = -DQuat::from_rotation_z(2.0).as_quat();
    let glb = animated("rotation", "LINEAR", &[[0.0, 0.0, 0.0, 1.0], end.to_array()]);
    assert_at(&glb, 1.5, |p| DQuat::from_rotation_z(0.5) * p);
}

#[test]
fn a_pointer_or_a_matrix_does_not_stop_a_track() {
    let mut glb = animated("scale", "LINEAR", &[[1.0; 3], [3.0; 3]]);
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/nodes/0/scale"}});
    glb.json["animations"][0]["channels"][0]["target"] =
        json!({"path": "pointer", "extensions": pointer});
    glb.json["nodes"][0]["matrix"] = json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 7, 0, 0, 1]);
    assert_at(&glb, 2.0, |p| p * 2.0 + DVec3::X * 7.0);
}

/// Two targets: one adds 1 to x, the other doubles z.
fn morphed() -> Glb {
    let mut glb = Glb::tetrahedron();
    let targets = [[[1.0, 0.0, 0.0]; 4], CORNERS.map(|p| [0.0, 0.0, p[2]])];
    glb.primitive()["targets"] = targets.map(|t| json!({"POSITION": glb.floats(&t)})).into();
    glb.json["meshes"][0]["weights"] = json!([0.5, 0]);
    glb
}

#[test]
fn morph_weights_come_from_the_track_then_the_node_then_the_mesh() {
    let mut glb = morphed();
    assert_at(&glb, 0.0, |p| p + DVec3::X * 0.5);
    glb.json["nodes"][0]["weights"] = json!([0, 1]);
    assert_at(&glb, 0.0, |p| p + DVec3::Z * p.z);
    glb.animate(0, "weights", "LINEAR", &[[0.0], [1.0], [4.0], [0.0]]);
    assert_at(&glb, 2.0, |p| p + DVec3::new(2.0, 0.0, p.z / 2.0));
}

/// Joint 1 stays, and joint 2, bound at y = 1, grows. Each has a set of its own and half of every
/// vertex, in weights that add up to 2. Node 3 has a rigid copy of the mesh.
pub fn skinned() -> Glb {
    let mut glb = morphed();
    for set in 0..2u8 {
        glb.primitive()["attributes"][format!("JOINTS_{set}")] =
            glb.accessor(U8, &[[9, set, 9, 9]; 4]).into();
        glb.primitive()["attributes"][format!("WEIGHTS_{set}")] =
            glb.floats(&[[0.0, 1.0, 0.0, 0.0]; 4]).into();
    }
    let bind =
        |y: f32| proxyocc::glam::Mat4::from_translation([0.0, -y, 0.0].into()).to_cols_array();
    glb.json["skins"] =
        json!([{"joints": [1, 2], "inverseBindMatrices": glb.floats(&[bind(0.0), bind(1.0)])}]);
    glb.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [100, 0, 0]},
        {"children": [2]},
        {"translation": [0, 1, 0]},
        {"mesh": 0, "weights": [0, 0]},
    ]);
    glb.animate(2, "scale", "LINEAR", &[[1.0; 3], [5.0; 3]]);
    glb.animate(3, "translation", "LINEAR", &[[0.0; 3], [1.0; 3]]);
    glb
}

#[test]
fn skinning_follows_morphing_and_ignores_the_meshes_node() {
    assert_at(&skinned(), 2.0, |p| {
        let morphed = p + DVec3::X * 0.5;
        (morphed + ((morphed - DVec3::Y) * 3.0 + DVec3::Y)) / 2.0
    });
}

#[test]
fn only_deformed_meshes_are_new_at_each_time() {
    let mut glb = skinned();
    glb.json["scenes"][0]["nodes"] = json!([3, 1, 0]);
    for (animation, skin_is_kept) in [("scale", false), ("translation", true), ("1", true)] {
        let rig = open(&glb, Some(animation)).unwrap();
        let [early, late] = [0.0, 2.0].map(|time| rig.scene_at(time).unwrap());
        let kept = [0, 1].map(|i| Arc::ptr_eq(&early.meshes[i], &late.meshes[i]));
        assert_eq!(kept, [skin_is_kept, true]);
        assert_eq!(late.instances.iter().map(|i| i.mesh).collect::<Vec<_>>(), [0, 1]);
    }
    let message = open(&glb, Some("Run")).unwrap_err().to_string();
    assert!(message.contains("`Run`") && message.contains("scale, translation"), "{message}");
}

#[test]
fn all_plays_the_animations_that_move_different_things() {
    let mut glb = animated("scale", "STEP", &[[2.0; 3]; 2]);
    glb.animate(0, "scale", "STEP", &[[5.0; 3]; 2]);
    glb.animate(0, "translation", "STEP", &[[1.0; 3]; 2]);
    assert_at(&glb, 2.0, |p| 2.0 * p);
    let all = open(&glb, Some("all")).unwrap().scene_at(2.0).unwrap();
    assert_near(&triangles(&all), &moved(|p| 2.0 * p + 1.0), 1e-6);
}

#[test]
fn a_run_says_when_all_would_play_more() {
    let (scratch, mut glb) = (Scratch::new(), skinned());
    glb.json["animations"] = json!([]);
    let hints = |glb: &Glb, more: &[&str]| {
        scratch.write("a.glb", glb.bytes());
        ["capsules fit a.glb -o c.json", "sdf track a.glb -o f.ktx2 --frames 1"].map(|line| {
            let args: Vec<_> = line.split(' ').chain(more.iter().copied()).collect();
            String::from_utf8_lossy(&scratch.exits(0, &args).stderr).contains("--animation all")
        })
    };
    glb.animate(1, "scale", "STEP", &[[2.0; 3]; 2]);
    glb.animate(1, "scale", "STEP", &[[5.0; 3]; 2]);
    assert_eq!(hints(&glb, &[]), [false; 2]);
    glb.animate(1, "translation", "STEP", &[[1.0; 3]; 2]);
    assert_eq!([hints(&glb, &[]), hints(&glb, &["--animation", "all"])], [[true; 2], [false; 2]]);
}

#[test]
fn a_plain_read_takes_no_animation() {
    assert_eq!(read("a.glb", animated("scale", "STEP", &[[2.0; 3]; 2]).bytes()), tetrahedron());
}

#[test]
fn frames_run_from_zero_to_the_last_key() {
    let walker = scene::read_rig(fixture("meshes/walker.glb").as_ref(), &Default::default());
    let rig = walker.unwrap().rig;
    assert_eq!(rig.duration(), 2.0);
    assert_eq!([24.0, 30.0, 29.97].map(|fps| rig.frame_count(fps)), [49, 61, 61]);
    assert!([0.0, -1.0, f64::NAN, 1e300].iter().all(|&fps| rig.frames(fps).is_err()));

    // As a 32-bit float, 1/24 s is a little later than it should be.
    let mut glb = animated("scale", "STEP", &[[1.0; 3], [2.0; 3]]);
    glb.json["animations"][0]["samplers"][0]["input"] = glb.floats(&[[0.0], [1.0 / 24.0]]).into();
    assert_eq!(open(&glb, None).unwrap().frames(24.0).unwrap(), [0, 1]);
    assert_at(&glb, 1.0 / 24.0, |p| p * 2.0);
}

#[test]
fn broken_tracks_and_skins_are_refused() {
    refused("a.glb", animated("scale", "LINEAR", &[[1.0; 3]; 3]).bytes(), &["node 0", "2 keys"]);
    refused("a.glb", animated("scale", "STEP", &[[f32::NAN; 3]; 2]).bytes(), &["not finite"]);
    let mut glb = skinned();
    glb.json["skins"][0]["joints"] = json!([1]);
    refused("a.glb", glb.bytes(), &["uses joint 1"]);
}
