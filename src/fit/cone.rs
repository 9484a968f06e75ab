//! The geometry of a tapered capsule.

use glam::{DAffine3, DVec2, DVec3};

/// The hull of two spheres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cone {
    pub a: DVec3,
    pub b: DVec3,
    pub radii: [f64; 2],
}

impl Cone {
    /// The signed distance to the surface, as a function of the point.
    pub fn distance(&self) -> impl Fn(DVec3) -> f64 + use<> {
        let (a, radius) = (self.a, self.radii[0]);
        let (axis, length) = (self.b - a).normalize_and_length();
        let taper = radius - self.radii[1];
        let sine = if length > 0.0 { (taper / length).clamp(-0.999, 0.999) } else { 0.0 };
        let tangent = sine / (1.0 - sine * sine).sqrt();
        move |point| {
            let along = (point - a).dot(axis);
            let across_squared = (point - a - axis * along).length_squared();
            // The side leans, so the nearest of the swept spheres lies towards the thick end.
            let centre = (along - across_squared.sqrt() * tangent).clamp(0.0, length);
            ((along - centre).powi(2) + across_squared).sqrt() - (radius - sine * centre)
        }
    }

    /// Points on the surface, in a spiral from one tip to the other, evenly spread if not tapered.
    pub fn surface(&self, count: usize) -> impl Iterator<Item = DVec3> {
        let (axis, length) = (self.b - self.a).normalize_and_length();
        let (u, v) = axis.any_orthonormal_pair();
        let turn = DVec2::from_angle(std::f64::consts::PI * (3.0 - 5f64.sqrt()));
        let [start, end] = self.radii;
        (0..count).scan(DVec2::X, move |around, index| {
            *around = turn.rotate(*around);
            let along = (index as f64 + 0.5) / count as f64 * (start + length + end) - start;
            let centre = along.clamp(0.0, length);
            let radius = start + (end - start) * centre / length.max(f64::MIN_POSITIVE);
            let across = (radius.powi(2) - (along - centre).powi(2)).max(0.0).sqrt();
            Some(self.a + axis * along + (u * around.x + v * around.y) * across)
        })
    }

    /// The radii follow the area of the cross-section, so a stretched limb gets no thicker.
    pub fn transformed(&self, transform: &DAffine3) -> Self {
        let volume = transform.matrix3.determinant().abs();
        let scale = match (self.b - self.a).try_normalize() {
            Some(axis) => (volume / (transform.matrix3 * axis).length()).sqrt(),
            None => volume.cbrt(),
        };
        let [a, b] = [self.a, self.b].map(|end| transform.transform_point3(end));
        Self { a, b, radii: self.radii.map(|radius| radius * scale) }
    }
}
