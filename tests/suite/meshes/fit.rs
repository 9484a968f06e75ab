use super::glb::*;
use super::shapes::{CORNERS, triangles};
use crate::support::run::{Scratch, fixture, sample};
use proxyocc::fit::{Fit, FitOptions};
use proxyocc::formats::capsules;
use proxyocc::formats::scene::{self, SceneOptions};
use proxyocc::glam::{DAffine3, DQuat, DVec3};
use proxyocc::model::rig::{Rig, RigData};
use proxyocc::model::{Aabb, Capsule, Up};
use serde_json::{Value, json};

fn walker() -> String {
    fixture("meshes/walker.glb")
}

fn open(path: &str, animation: &str, up: Up) -> Rig {
    let options = SceneOptions { up, animation: Some(animation.to_owned()) };
    scene::read_rig(path.as_ref(), &options).unwrap().rig
}

/// Runs `capsules fit` for one pose.
fn fit(character: &str, more: &[&str]) -> (Vec<Capsule>, Value) {
    let scratch = Scratch::new();
    let summary = scratch.json(&[&["capsules", "fit", character, "-o", "c.json"], more].concat());
    (capsules::read(&scratch.path("c.json")).unwrap(), summary)
}

/// The mean distance from the vertices to the capsules, taken as chains of spheres, over the extent.
fn relative_error(rig: &Rig, time: f64, capsules: &[Capsule]) -> f64 {
    let sphere = |c: &Capsule, t: f64| (c.a.lerp(c.b, t), c.radius + (c.radius_b - c.radius) * t);
    let spheres: Vec<_> =
        capsules.iter().flat_map(|c| (0..=60).map(|i| sphere(c, f64::from(i) / 60.0))).collect();
    let scene = rig.scene_at(time).unwrap();
    let vertices = scene.meshes[0].positions();
    let distance =
        |v: &DVec3| spheres.iter().map(|s| v.distance(s.0) - s.1).fold(f64::MAX, f64::min).abs();
    vertices.iter().map(distance).sum::<f64>()
        / vertices.len() as f64
        / scene.bounds().size().max_element()
}

fn names(capsules: &[Capsule]) -> Vec<&str> {
    capsules.iter().map(|capsule| capsule.name.as_deref().unwrap()).collect()
}

#[test]
fn the_capsules_follow_the_skin_and_the_report_is_true() {
    for (animation, up, flags) in
        [("Walk", Up::Y, &[][..]), ("Wave", Up::Z, &["--animation", "Wave", "--up", "z"])]
    {
        let (capsules, summary) = fit(&walker(), &[flags, &["--time", "0.7"]].concat());
        let error = relative_error(&open(&walker(), animation, up), 0.7, &capsules);
        let reported =
            summary["mean_distance"].as_f64().unwrap() / summary["extent"].as_f64().unwrap();
        assert!(error < 0.004 && (reported / error - 1.0).abs() < 0.02, "{error}, {reported}");
        assert_eq!((capsules.len(), &summary["animation"]), (17, &json!(animation)));
    }
}

#[test]
fn a_known_limb_is_recovered() {
    // make_walker.py builds the left shin from knee to ankle, with radii of 56 and 38 mm.
    let (capsules, _) = fit(&walker(), &["--animation", "Wave", "--include", "SHIN.L"]);
    let [Capsule { a, b, radius, radius_b, .. }] = capsules[..] else { panic!("{capsules:?}") };
    for (end, radius) in [(a, radius), (b, radius_b)] {
        let t = (0.5 - end.y) / 0.41;
        assert!(end.distance(DVec3::new(0.115 + 0.01 * t, end.y, 0.0)) < 0.004, "{end}");
        assert!((radius - (0.056 - 0.018 * t)).abs() < 0.004, "{radius} at {end}");
    }
    assert!(a.distance(b) > 0.3);
}

#[test]
fn frames_are_one_fit_posed_at_frame_over_fps() {
    let scratch = Scratch::new();
    let summary = scratch.json(&["capsules", "fit", &walker(), "-o", "out/c.####.json"]);
    assert_eq!(summary["outputs"].as_array().unwrap().len(), 49);
    let read = |name: &str| capsules::read(&scratch.path(name)).unwrap();
    let first = read("out/c.0000.json");
    for frame in 1..=48 {
        for (now, then) in read(&format!("out/c.{frame:04}.json")).iter().zip(&first) {
            assert_eq!(now.name, then.name);
            assert!((now.radius - then.radius).abs() + (now.radius_b - then.radius_b).abs() < 1e-9);
            assert!((now.a.distance(now.b) - then.a.distance(then.b)).abs() < 1e-9);
        }
    }
    assert_eq!(fit(&walker(), &["--time", "0.5"]).0, read("out/c.0012.json"));
    scratch.json(&[
        "capsules",
        "fit",
        &walker(),
        "-o",
        "s/%d.json",
        "--fps",
        "60",
        "--frames",
        "30,45",
    ]);
    assert_eq!(read("s/45.json"), read("out/c.0018.json"));
    assert_eq!(std::fs::read_dir(scratch.path("s")).unwrap().count(), 2);
}

#[test]
fn small_bones_merge_and_long_limbs_stay() {
    let (capsules, summary) = fit(&walker(), &["--max-capsules", "11", "--no-taper"]);
    assert_eq!(capsules.len(), 11);
    for limb in ["upper_arm", "forearm", "thigh", "shin"] {
        assert_eq!(names(&capsules).iter().filter(|name| name.starts_with(limb)).count(), 2);
    }
    assert!(summary["bones"].as_array().unwrap().contains(&json!(["forearm.L", "hand.L"])));
    assert!(capsules.iter().all(|capsule| capsule.radius == capsule.radius_b));
    assert!(relative_error(&open(&walker(), "Walk", Up::Y), 0.0, &capsules) < 0.01);
    assert_eq!(names(&fit(&walker(), &["--max-capsules", "1"]).0), ["hips"]);
}

#[test]
fn fingers_join_their_hand_before_the_hand_joins_the_arm() {
    // Each bone carries a tetrahedron: the hand's is the smallest, but not with its fingers.
    let bones = [("arm", 0.0, 2.0), ("hand", 5.0, 0.3), ("index", 0.7, 0.5), ("thumb", -0.3, 0.5)];
    let mut glb = Glb::tetrahedron();
    let weights = glb.floats(&[[1.0, 0.0, 0.0, 0.0]; 4]);
    let mut primitives = Vec::new();
    for (joint, (name, x, size)) in (0u8..).zip(bones) {
        let corners = CORNERS.map(|corner| corner.map(|along| size * along));
        let (corners, joints) = (glb.floats(&corners), glb.accessor(U8, &[[joint; 4]; 4]));
        let attributes = json!({"POSITION": corners, "JOINTS_0": joints, "WEIGHTS_0": weights});
        primitives.push(json!({"attributes": attributes, "indices": 1}));
        glb.push("nodes", json!({"name": name, "translation": [x, 0, 0]}));
    }
    glb.json["meshes"][0]["primitives"] = primitives.into();
    glb.json["skins"] = json!([{"joints": [1, 2, 3, 4]}]);
    glb.json["nodes"][0]["skin"] = 0.into();
    (glb.json["nodes"][1]["children"], glb.json["nodes"][2]["children"]) =
        (json!([2]), json!([3, 4]));
    let scratch = Scratch::new();
    let path = scratch.write("a.glb", glb.bytes());
    let (capsules, _) = fit(path.to_str().unwrap(), &["--max-capsules", "2"]);
    assert_eq!(names(&capsules), ["arm", "hand"]);
}

#[test]
fn bones_are_filtered_by_name() {
    let (capsules, _) =
        fit(&walker(), &["--include", "*.l", "--include", "head", "--exclude", "*a*m*"]);
    assert_eq!(names(&capsules), ["head", "hand.L", "thigh.L", "shin.L", "foot.L"]);
}

#[test]
fn moving_mirroring_or_scaling_a_character_changes_nothing() {
    let home = open(&walker(), "Walk", Up::Y);
    let error = |rig: &Rig| {
        relative_error(
            rig,
            0.3,
            &Fit::new(rig, &FitOptions::default()).unwrap().capsules_at(0.3).unwrap(),
        )
    };
    let expected = error(&home);
    for (scale, offset) in [([100.0; 3], 1e6), ([-1e-3, 1e-3, 1e-3], 0.0)] {
        let mut data = home.data().clone();
        let turn = DQuat::from_rotation_y(0.7);
        data.world_from_root =
            DAffine3::from_scale_rotation_translation(scale.into(), turn, DVec3::splat(offset));
        let found = error(&Rig::new(data).unwrap());
        assert!((found / expected - 1.0).abs() < 0.1, "{found} is not {expected}");
    }
}

#[test]
fn props_on_bones_count_and_scenery_does_not() {
    let mut glb = super::animation::skinned();
    glb.push("nodes", json!({"mesh": 0, "translation": [500, 0, 0], "name": "scenery"}));
    glb.json["nodes"][1]["children"] = json!([2, 3]);
    glb.json["nodes"][3]["translation"] = json!([-50, 0, 0]);
    glb.json["scenes"][0]["nodes"] = json!([0, 1, 4]);
    let scratch = Scratch::new();
    let (capsules, _) = fit(scratch.write("a.glb", glb.bytes()).to_str().unwrap(), &[]);
    let ends = Aabb::around(capsules.iter().flat_map(|capsule| [capsule.a, capsule.b]));
    assert!(ends.min.x < -45.0 && ends.max.x < 5.0, "{ends:?}");
}

#[test]
fn mistakes_are_refused_before_anything_is_written() {
    let (scratch, walker) = (Scratch::new(), walker());
    for (flags, words) in [
        (&["-o", "c.json", "--animation", "Run"][..], &["`Run`", "Walk, Wave"][..]),
        (&["-o", "c.json", "--exclude", "tail"], &["`tail`", "hips, spine"]),
        (&["-o", "c.json", "--exclude", "*"], &["nothing to fit"]),
        (&["-o", "c.json", "--max-capsules", "0"], &["not 0"]),
        (&["-o", "c.json", "--frames", "1-3"], &["pattern"]),
        (&["-o", "c.json", "--time", "nan"], &["finite"]),
        (&["-o", "c.##.json", "--time", "1"], &["--time"]),
        (&["-o", "c.##.json", "--fps", "0"], &["above 0"]),
        (&["-o", "c.##.json", "--fps", "1e9"], &["limit"]),
        (&["-o", "c.exr"], &[".json"]),
    ] {
        scratch.refuses(&[&["capsules", "fit", &walker], flags].concat(), words);
    }
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 0);
    let still = Glb::tetrahedron();
    scratch.write("data.json", &still.bin);
    scratch.write("a.gltf", still.text(Some("data.json")));
    scratch
        .refuses(&["capsules", "fit", "a.gltf", "-o", "c.json"], &["a.gltf", "no mesh is skinned"]);
    scratch.refuses(&["capsules", "fit", "a.gltf", "-o", "data.json"], &["also an input"]);
}

#[test]
#[ignore = "needs the samples"]
fn ordinary_characters_are_within_two_percent() {
    let fox = |animation| ("Fox/Fox.gltf", animation);
    for (name, animation) in [("CesiumMan.glb", "0"), fox("Survey"), fox("Walk"), fox("Run")] {
        let rig = open(&sample(&format!("meshes/{name}")), animation, Up::Z);
        let fit = Fit::new(&rig, &FitOptions::default()).unwrap();
        for time in [0.0, 0.3, 0.6].map(|share| share * rig.duration()) {
            let capsules = fit.capsules_at(time).unwrap();
            assert!(capsules.len() <= 24 && relative_error(&rig, time, &capsules) < 0.02);
        }
    }
}

/// The distance from the vertices would not notice a capsule that hangs outside the body.
#[test]
#[ignore = "needs the samples"]
fn capsules_are_fitted_inside_the_body() {
    for name in ["CesiumMan.glb", "Fox/Fox.gltf"] {
        let data = open(&sample(&format!("meshes/{name}")), "0", Up::Y).data().clone();
        let rig = Rig::new(RigData { animation: None, ..data }).unwrap();
        let skin = triangles(&rig.scene_at(0.0).unwrap());
        for capsule in Fit::new(&rig, &FitOptions::default()).unwrap().capsules_at(0.0).unwrap() {
            let inside = [capsule.a, capsule.b].map(|end| winding_number(&skin, end) > 0.5);
            assert_eq!(inside, [true; 2], "{name}: {capsule:?}");
        }
    }
}

fn winding_number(triangles: &[[DVec3; 3]], point: DVec3) -> f64 {
    let half_angle = |triangle: &[DVec3; 3]| {
        let [a, b, c] = triangle.map(|corner| (corner - point).normalize());
        a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    };
    triangles.iter().map(half_angle).sum::<f64>() / std::f64::consts::TAU
}
