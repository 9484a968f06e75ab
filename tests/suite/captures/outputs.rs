//! What each output holds, and which command lines are refused.

use super::room::*;
use proxyocc::glam::DVec3;
use proxyocc::model::{Image, Samples};

fn poisoned(mut image: Image, names: &str, index: usize, value: f32) -> Image {
    for name in words(names) {
        let mut values = floats(image.channel(name).unwrap());
        values[index] = value;
        set(&mut image, name, Samples::F32(values));
    }
    image
}

#[test]
fn the_frame_keeps_its_type_its_alpha_and_its_untouched_pixels() {
    let room = Room::new();
    let mut image = room.image();
    room.set_vector(&mut image, "R G B", |hit| hit.position.abs() + 0.87);
    let image = poisoned(poisoned(image, "R G", 0, f32::NAN), "B", 1, -1e-7);
    let mut in_halves = image.clone();
    for name in ["R", "G", "B", "A"] {
        set(&mut in_halves, name, halves(image.channel(name).unwrap()));
    }
    for (image, precision) in [(image, 1e-6), (in_halves, 1e-3)] {
        let scratch = room.stage(&image, &room.camera());
        scratch.exits(0, &occlude("-o new/folder/out.exr --multiplier m.exr"));
        let (out, multiplier) = (load(scratch.path("new/folder/out.exr")), grey(&scratch, "m.exr"));
        assert!(multiplier[0] == 1.0 && multiplier.iter().any(|&factor| factor < 0.8));
        assert_eq!(out.channels.len(), 4);
        assert_eq!(out.channel("A"), image.channel("A"));
        for name in ["R", "G", "B"] {
            let (before, after) = (image.channel(name).unwrap(), out.channel(name).unwrap());
            let size = before.sample_size();
            assert_eq!(after.sample_size(), size);
            for (i, &factor) in multiplier.iter().enumerate() {
                match factor == 1.0 {
                    true => assert_eq!(
                        before.bytes()[i * size..][..size],
                        after.bytes()[i * size..][..size]
                    ),
                    false => assert!((after.get(i) / before.get(i) - factor).abs() < precision),
                }
            }
        }
    }
}

#[test]
fn a_pixel_that_is_not_finite_changes_no_other() {
    let room = Room::new();
    let run = |image: &Image| {
        let scratch = room.stage(image, &room.camera());
        scratch.exits(0, &occlude("--multiplier m.exr -o out.exr"));
        (grey(&scratch, "m.exr"), floats(load(scratch.path("out.exr")).channel("R").unwrap()))
    };
    let clean = run(&room.image());
    let darkest = (0..clean.0.len()).min_by(|&a, &b| clean.0[a].total_cmp(&clean.0[b])).unwrap();
    let faults = ["R", "Z", "N.Y", "albedo.G"]
        .into_iter()
        .flat_map(|name| [(name, f32::NAN), (name, f32::INFINITY)]);
    let image = faults
        .enumerate()
        .fold(room.image(), |image, (i, (name, value))| poisoned(image, name, darkest + i, value));
    let (multiplier, red) = run(&image);
    assert!(multiplier.iter().all(|factor| (0.0..=1.0).contains(factor)));
    assert_eq!(multiplier[darkest + 2..darkest + 6], [1.0; 4]);
    for i in (0..red.len()).filter(|i| !(darkest..darkest + 8).contains(i)) {
        assert_eq!((multiplier[i], red[i]), (clean.0[i], clean.1[i]), "pixel {i}");
    }
}

#[test]
fn one_pixel_is_a_frame_and_visibility_needs_no_colour() {
    let room = Room { width: 1, height: 1, target: OCCLUDER.0.with_y(0.0), ..Room::new() };
    let image = ["R", "G", "B", "A", "albedo"].into_iter().fold(room.image(), without);
    let scratch = room.stage(&image, &room.camera());
    scratch.exits(0, &occlude("--visibility v.exr --overlay o.png"));
    assert!((grey(&scratch, "v.exr")[0] - 0.75).abs() < 1e-3);
    scratch.refuses(&occlude("-o out.exr"), &["no color pass", "N.{X,Y,Z}"]);
}

#[test]
fn shadows_bent_normals_and_pictures_reach_their_files() {
    let room = Room::new();
    let scratch = room.stage(&room.image(), &room.camera());
    let below = |point: DVec3| {
        let gap = |hit: &Option<Hit>| hit.map_or(f64::MAX, |hit| hit.position.distance(point));
        room.hits().iter().map(gap).enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
    };
    // A light towards -x and up casts the shadow towards +x.
    let (shaded, sunny) = (below(DVec3::new(1.1, 0.0, 0.4)), below(DVec3::new(-0.5, 0.0, 0.9)));
    for light in [
        "--light-direction -1,1,0 --light-angle 5",
        "--light-position -4.7,5.8,0.4 --light-radius 0.2",
    ] {
        let outputs = "--shadow s.exr --apply-shadow --multiplier m.exr --bent-normals b.exr --visibility v.png -o o.png";
        scratch.exits(0, &[occlude(outputs), words(light)].concat());
        let (shadow, multiplier) = (grey(&scratch, "s.exr"), grey(&scratch, "m.exr"));
        assert!(shadow[shaded] < 0.01 && multiplier[shaded] < 0.01 && shadow[sunny] > 0.99);
    }
    let bent = load(scratch.path("b.exr"));
    assert!(
        bent.channel("N.X").unwrap().get(shaded) > 0.01
            && bent.channel("N.Y").unwrap().get(shaded) > 0.9
    );
    let [frame, visibility] = ["o.png", "v.png"]
        .map(|name| image::open(scratch.path(name)).unwrap().into_luma8().into_raw());
    assert!(frame[shaded] < 30 && (200..250).contains(&visibility[shaded]) && visibility[0] == 255);

    scratch.exits(0, &occlude("--visibility v.exr --floor 0.85 --fade 1 --model traced"));
    let visibility = grey(&scratch, "v.exr");
    assert!(
        visibility[below(OCCLUDER.0.with_y(0.0))] >= 0.85
            && visibility.iter().any(|&open| open < 0.9)
    );
    assert_eq!(visibility[below(DVec3::new(2.0, 0.0, 0.0))], 1.0);
}

#[test]
fn the_overlay_covers_the_capsule_and_nothing_else() {
    for room in [Room::new(), Room { lens: 5.0, is_ortho: true, ..Room::new() }] {
        let scratch = room.stage(&room.image(), &room.camera());
        scratch.exits(0, &occlude("--overlay o.exr"));
        let green = floats(load(scratch.path("o.exr")).channel("G").unwrap());
        let mut covered = 0;
        for (hit, green) in
            room.hits().into_iter().zip(green).filter_map(|(hit, green)| Some((hit?, green)))
        {
            let way = if room.is_ortho { room.rotation().z_axis } else { room.eye - hit.position };
            let is_covered = (OCCLUDER.0 - hit.position).reject_from(way).length() < OCCLUDER.1;
            assert_eq!(green < 1.0, is_covered);
            covered += usize::from(is_covered);
        }
        assert!(covered > 50);
    }
}

#[test]
fn capsules_that_occlude_nothing_get_a_remark_and_an_empty_list_does_not() {
    let room = Room::new();
    let scratch = room.stage(&room.image(), &room.camera());
    scratch.write("capsules.json", sphere(OCCLUDER.0 * 100.0, OCCLUDER.1));
    assert!(messages(&scratch, &occlude("--visibility v.exr")).contains("--overlay"));
    scratch.write("capsules.json", r#"{"capsules": []}"#);
    assert!(!messages(&scratch, &occlude("--visibility v.exr")).contains("note"));
    assert!(grey(&scratch, "v.exr").iter().all(|&open| open == 1.0));
}

#[test]
fn bad_command_lines_are_refused() {
    let room = Room::new();
    let scratch = room.stage(&room.image(), &room.camera());
    for (more, cause) in [
        ("", "nothing to write"),
        ("-o out.jpg", ".exr or .png"),
        ("-o ./sub/../capture.exr", "also an input"),
        ("-o a.exr --visibility a.exr", "another output"),
        ("-o a.exr --gate 2", "gate must be"),
        ("-o a.exr --strength -1", "strength must be"),
        ("-o a.exr --full-light nan", "full light"),
        ("--shadow a.exr", "--light-direction"),
        ("-o a.exr --light-direction 0,1,0", "--apply-shadow"),
        ("--shadow a.exr --light-direction 0,1", "three numbers"),
        ("--shadow a.exr --light-position 0,1,0", "--light-radius"),
        ("-o a.exr --field-range 2", "--field"),
        ("-o a.exr --adapter no-such-card", "no-such-card"),
    ] {
        scratch.refuses(&occlude(more), &[cause]);
    }
    assert!(!scratch.path("a.exr").exists());
}
