//! One small solid in every format, and ways to look at what was read.

use crate::support::run::Scratch;
use proxyocc::formats::scene::{self, SceneOptions};
use proxyocc::glam::DVec3;
use proxyocc::model::Scene;
use std::path::Path;

pub type Triangle = [DVec3; 3];

/// A tetrahedron of volume 4 with no symmetry, wound outwards.
pub const CORNERS: [[f32; 3]; 4] = [[0.5, 0., 0.], [2.5, 0., 0.], [0.5, 3., 0.], [0.5, 0., 4.]];
pub const FACES: [[u32; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];

pub const OBJ: &str = "# a tetrahedron\nv 0.5 0 0\nv 2.5 0 0\nv 0.5 3 0\nv 0.5 0 4\n\
                       f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

pub fn tetrahedron() -> Vec<Triangle> {
    FACES.map(|face| face.map(|i| CORNERS[i as usize].map(f64::from).into())).to_vec()
}

/// The tetrahedron with each corner moved.
pub fn moved(to: impl Fn(DVec3) -> DVec3) -> Vec<Triangle> {
    tetrahedron().into_iter().map(|triangle| triangle.map(&to)).collect()
}

pub fn triangles(scene: &Scene) -> Vec<Triangle> {
    use rayon::iter::ParallelIterator;
    scene.instances.iter().flat_map(|i| scene.triangles_of(i).collect::<Vec<_>>()).collect()
}

#[track_caller]
pub fn read_path(path: impl AsRef<Path>) -> Scene {
    scene::read(path.as_ref(), &SceneOptions::default()).unwrap().scene
}

#[track_caller]
pub fn read(name: &str, contents: impl AsRef<[u8]>) -> Vec<Triangle> {
    triangles(&read_path(Scratch::new().write(name, contents)))
}

/// Checks that the error names the file and holds each of `words`.
#[track_caller]
pub fn refused_path(path: &Path, words: &[&str]) {
    let message =
        scene::read_rig(path, &SceneOptions::default()).map(drop).unwrap_err().to_string();
    for word in words.iter().chain([&path.to_str().unwrap()]) {
        assert!(message.contains(word), "no {word:?} in: {message}");
    }
}

#[track_caller]
pub fn refused(name: &str, contents: impl AsRef<[u8]>, words: &[&str]) {
    refused_path(&Scratch::new().write(name, contents), words);
}

#[track_caller]
pub fn assert_near(found: &[Triangle], expected: &[Triangle], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.as_flattened().iter().zip(expected.as_flattened()) {
        assert!(a.distance(*b) <= tolerance, "{a} is not {b}");
    }
}

/// Along the normal, and as long as the area.
pub fn area([a, b, c]: &Triangle) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}

pub fn volume(triangles: &[Triangle]) -> f64 {
    triangles.iter().map(|triangle| area(triangle).dot(triangle[0]) / 3.0).sum()
}

/// A text as different editors and systems save it.
pub fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        text.to_owned(),
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace(' ', "\t"),
        text.replace(' ', "  ").replace('\n', " \n\n\t"),
        text.trim_end().to_owned(),
    ];
    texts.map(String::into_bytes).into_iter().chain([utf16]).collect()
}
