//! `proxyocc diff`, and the EXR and PNG codecs under it.

mod bad_exr;
mod codecs;
mod fields;
mod folders;
mod images;
mod probes;
mod reports;

use crate::support::run::Scratch;
use proxyocc::formats::exr;
use proxyocc::model::{Image, Samples, Windows};
use serde_json::Value;

/// Neither side is a multiple of a block or a run, and there are several of each.
const WIDTH: usize = 67;
const HEIGHT: usize = 45;

/// An `R G B` ramp from 0 to 1, after `edit` has had its green plane.
fn ramp(edit: impl FnOnce(&mut [f32])) -> Image {
    let plane: Vec<_> = (0..WIDTH * HEIGHT).map(|at| at as f32 / (WIDTH * HEIGHT) as f32).collect();
    let mut green = plane.clone();
    edit(&mut green);
    let planes = [("R", plane.clone()), ("G", green), ("B", plane)];
    Image::new(Windows::whole(WIDTH, HEIGHT), planes.map(|(name, p)| (name, Samples::F32(p))))
}

/// Saves the ramp with `error` added to the green of the pixel at 5,2.
fn save_ramp(scratch: &Scratch, name: &str, error: f32) {
    exr::write(&scratch.path(name), &ramp(|green| green[2 * WIDTH + 5] += error)).unwrap();
}

/// Runs `diff`, checks its exit code and returns its summary.
#[track_caller]
fn diff(scratch: &Scratch, code: i32, args: &[&str]) -> Value {
    let output = scratch.exits(code, &[&["diff", "--json"], args].concat());
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Runs `diff`, which must find a difference and give this reason.
#[track_caller]
fn fails(scratch: &Scratch, args: &[&str], reason: &str) {
    let text = String::from_utf8(scratch.exits(1, &[&["diff"], args].concat()).stdout).unwrap();
    assert!(text.contains(reason), "{args:?} did not say {reason:?}:\n{text}");
}
