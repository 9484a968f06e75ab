//! Files that real renderers wrote match results worked out in 64 bits.

use super::room::{floats, grey, load};
use crate::support::run::{Scratch, fixture, sample};

/// Occludes the frame in a folder, whose files have `number` before their extension.
fn assert_matches(folder: &str, number: &str) {
    let scratch = Scratch::new();
    let file = |name: &str, extension: &str| format!("{folder}/{name}{number}.{extension}");
    let (camera, capsules) = (file("camera", "json"), file("capsules", "json"));
    let inputs = ["occlude", &file("capture", "exr"), "--camera", &camera, "--capsules", &capsules];
    let summary =
        scratch.json(&[&inputs[..], &["--visibility", "v.exr", "--multiplier", "m.exr"]].concat());
    assert_eq!(summary["frames"][0]["notes"], serde_json::json!([]), "{folder}");
    let expected = load(file("expected", "exr"));
    let compare = floats(expected.channel("compare").unwrap());
    assert!(compare.iter().sum::<f32>() > 0.5 * compare.len() as f32);
    for (channel, output) in [("sphere", "v.exr"), ("multiplier", "m.exr")] {
        let Some(expected) = expected.channel(channel) else { continue };
        let errors = floats(expected).into_iter().zip(grey(&scratch, output)).zip(&compare);
        for (pixel, ((expected, found), compare)) in errors.enumerate() {
            assert!(
                (expected - found).abs() * compare <= 0.01,
                "{folder}: {channel} at {pixel} is {found}, not {expected}"
            );
        }
    }
}

#[test]
fn every_fixture_matches() {
    for folder in [
        "blender-new",
        "blender-new-dof",
        "blender-new-eevee",
        "blender-ortho",
        "blender34-comp",
        "engine",
        "mitsuba",
    ] {
        assert_matches(&fixture(&format!("captures/{folder}")), "");
    }
}

#[test]
#[ignore = "needs the samples"]
fn the_other_samples_match() {
    for folder in ["blender34", "blender-new-dwaa", "blender-portrait-shift"] {
        assert_matches(&sample(&format!("captures/{folder}")), "");
    }
    for number in [".0001", ".0002", ".0003"] {
        assert_matches(&sample("captures/blender-new-sequence"), number);
    }
}
