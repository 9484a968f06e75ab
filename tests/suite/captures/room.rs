//! A room with a ball in it, ray cast in f64 with none of the product's camera code.

use crate::support::run::Scratch;
use half::f16;
use proxyocc::formats::exr::{self, ExrFile};
use proxyocc::glam::{DMat3, DMat4, DVec3};
use proxyocc::model::{Channel, Image, Samples, Windows};
use serde_json::{Value, json};
use std::path::Path;

pub const NEAR: f64 = 0.1;
pub const FAR: f64 = 50.0;
/// The capsule: a sphere that the capture does not show.
pub const OCCLUDER: (DVec3, f64) = (DVec3::new(0.3, 0.8, 0.4), 0.4);
const BALL: (DVec3, f64) = (DVec3::new(-1.2, 0.5, 0.0), 0.5);

/// A view of a floor at y = 0, walls 2 high at z = -2 and x = -3, a ball and the sky.
#[derive(Clone, Copy)]
pub struct Room {
    pub width: usize,
    pub height: usize,
    pub eye: DVec3,
    pub target: DVec3,
    /// The vertical field of view, or with `is_ortho` the height.
    pub lens: f64,
    pub is_ortho: bool,
}

#[derive(Clone, Copy)]
pub struct Hit {
    pub position: DVec3,
    pub normal: DVec3,
    pub planar: f64,
    pub ray: f64,
}

impl Room {
    pub fn new() -> Self {
        let (eye, target) = (DVec3::new(2.0, 2.2, 3.5), DVec3::new(0.0, 0.5, 0.0));
        Self { width: 123, height: 77, eye, target, lens: 70.0, is_ortho: false }
    }

    /// Right, up and backward, as columns.
    pub fn rotation(&self) -> DMat3 {
        let back = (self.eye - self.target).normalize();
        let right = DVec3::Y.cross(back).normalize();
        DMat3::from_cols(right, back.cross(right), back)
    }

    pub fn pose(&self) -> DMat4 {
        DMat4::from_translation(self.eye) * DMat4::from_mat3(self.rotation())
    }

    /// Half the width and height of the view.
    pub fn half_view(&self) -> (f64, f64) {
        let half =
            if self.is_ortho { self.lens / 2.0 } else { (self.lens.to_radians() / 2.0).tan() };
        (half * self.width as f64 / self.height as f64, half)
    }

    /// What is seen at a place in the frame, in pixels from its top left corner.
    pub fn cast(&self, x: f64, y: f64) -> Option<Hit> {
        let (half_width, half_height) = self.half_view();
        let x = (2.0 * x / self.width as f64 - 1.0) * half_width;
        let y = (1.0 - 2.0 * y / self.height as f64) * half_height;
        let (across, ahead) = (self.rotation() * DVec3::new(x, y, 0.0), -self.rotation().z_axis);
        let (from, way) =
            if self.is_ortho { (self.eye + across, ahead) } else { (self.eye, ahead + across) };
        let planes = [(DVec3::Y, 0.0), (DVec3::Z, -2.0), (DVec3::X, -3.0)]
            .map(|(normal, at)| ((at - from.dot(normal)) / way.dot(normal), normal));
        let middle = (BALL.0 - from).dot(way) / way.length_squared();
        let gap = BALL.1.powi(2) - (from + middle * way).distance_squared(BALL.0);
        let entry = middle - (gap / way.length_squared()).sqrt();
        let hits = planes.into_iter().chain([(entry, (from + entry * way - BALL.0) / BALL.1)]);
        let hits = hits.filter(|&(t, _)| t > NEAR && t < 20.0 && (from + t * way).y < 2.0);
        let (planar, normal) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Hit { position: from + planar * way, normal, planar, ray: planar * way.length() })
    }

    pub fn hits(&self) -> Vec<Option<Hit>> {
        let centre = |i: usize| ((i % self.width) as f64 + 0.5, (i / self.width) as f64 + 0.5);
        (0..self.width * self.height).map(centre).map(|(x, y)| self.cast(x, y)).collect()
    }

    pub fn plane(&self, sky: f64, value: impl Fn(Hit) -> f64) -> Samples {
        Samples::F32(self.hits().into_iter().map(|hit| hit.map_or(sky, &value) as f32).collect())
    }

    /// Colour, planar depth, normals and base colour under our names. Everything is fully lit.
    pub fn image(&self) -> Image {
        let mut image = Image::new(Windows::whole(self.width, self.height), []);
        set(&mut image, "Z", self.plane(1e10, |hit| hit.planar));
        set(&mut image, "A", self.plane(0.25, |_| 0.75));
        self.set_vector(&mut image, "N.X N.Y N.Z", |hit| hit.normal);
        self.set_vector(&mut image, "R G B", |_| DVec3::ONE);
        self.set_vector(&mut image, "albedo.R albedo.G albedo.B", |_| DVec3::ONE);
        image
    }

    pub fn set_vector(&self, image: &mut Image, names: &str, value: impl Fn(Hit) -> DVec3) {
        for (lane, name) in names.split(' ').enumerate() {
            set(image, name, self.plane(0.0, |hit| value(hit)[lane]));
        }
    }

    pub fn camera(&self) -> Value {
        let lens = if self.is_ortho { "ortho_height" } else { "vertical_fov_degrees" };
        json!({"camera_to_world": rows(self.pose()), lens: self.lens, "near": NEAR, "far": FAR, "depth": "planar"})
    }

    /// A right-handed perspective whose clip z is `slope` times view z, plus `offset`.
    pub fn projection(&self, slope: f64, offset: f64) -> [[f64; 4]; 4] {
        let (x, y) = self.half_view();
        [
            [1.0 / x, 0.0, 0.0, 0.0],
            [0.0, 1.0 / y, 0.0, 0.0],
            [0.0, 0.0, slope, offset],
            [0.0, 0.0, -1.0, 0.0],
        ]
    }

    /// A scratch folder with `capture.exr`, `camera.json` and `capsules.json`.
    pub fn stage(&self, image: &Image, camera: &Value) -> Scratch {
        let scratch = Scratch::new();
        exr::write(&scratch.path("capture.exr"), image).unwrap();
        scratch.write("camera.json", camera.to_string());
        scratch.write("capsules.json", sphere(OCCLUDER.0, OCCLUDER.1));
        scratch
    }

    /// Checks visibility against the closed form, wherever the occluder is clear of the horizon.
    #[track_caller]
    pub fn assert_visibility(&self, found: &[f32]) {
        let (centre, radius) = OCCLUDER;
        assert_eq!(found.len(), self.width * self.height);
        let mut darkest = 1.0_f64;
        for (index, (hit, &found)) in self.hits().into_iter().zip(found).enumerate() {
            let Some(Hit { position, normal, .. }) = hit else {
                assert_eq!(found, 1.0, "the sky at pixel {index}");
                continue;
            };
            let rise = (centre - position).dot(normal);
            if rise > radius {
                let expected = 1.0 - rise * radius * radius / centre.distance(position).powi(3);
                assert!(
                    (f64::from(found) - expected).abs() < 0.004,
                    "{found}, not {expected}, at pixel {index}"
                );
                darkest = darkest.min(expected);
            }
        }
        assert!(darkest < 0.9, "the view misses the occlusion");
    }
}

pub fn sphere(centre: DVec3, radius: f64) -> String {
    json!({"capsules": [{"a": centre, "b": centre, "radius": radius}]}).to_string()
}

pub fn rows(matrix: DMat4) -> [[f64; 4]; 4] {
    matrix.transpose().to_cols_array_2d()
}

/// `camera` with these keys replaced; null removes one.
pub fn changed(mut camera: Value, changes: Value) -> Value {
    let keys = camera.as_object_mut().unwrap();
    keys.extend(changes.as_object().unwrap().clone());
    keys.retain(|_, value| !value.is_null());
    camera
}

pub fn set(image: &mut Image, name: &str, samples: Samples) {
    image.channels.retain(|channel| channel.name != name);
    image.channels.push(Channel { name: name.into(), samples });
}

pub fn without(mut image: Image, prefix: &str) -> Image {
    image.channels.retain(|channel| !channel.name.starts_with(prefix));
    image
}

pub fn floats(samples: &Samples) -> Vec<f32> {
    samples.floats(0..samples.len()).into_owned()
}

pub fn halves(samples: &Samples) -> Samples {
    Samples::F16(floats(samples).into_iter().map(f16::from_f32).collect())
}

pub fn load(path: impl AsRef<Path>) -> Image {
    ExrFile::open(path.as_ref()).unwrap().read_all().unwrap().remove(0)
}

/// The `Y` channel of a file.
pub fn grey(scratch: &Scratch, name: &str) -> Vec<f32> {
    floats(load(scratch.path(name)).channel("Y").unwrap())
}

pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// The arguments that occlude a staged room, and then `more`.
pub fn occlude(more: &str) -> Vec<&str> {
    [words("occlude capture.exr --camera camera.json --capsules capsules.json"), words(more)]
        .concat()
}

/// Runs a command that must succeed, and returns what it said on stderr.
#[track_caller]
pub fn messages(scratch: &Scratch, args: &[&str]) -> String {
    String::from_utf8(scratch.exits(0, args).stderr).unwrap()
}
