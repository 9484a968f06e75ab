//! G-buffers of a floor with figures on it, ray-cast on the CPU. The benchmarks use them too.

use proxyocc::glam::{DQuat, DVec3};
use proxyocc::model::camera::{Camera, DepthKind, Lens};
use proxyocc::model::{Capsule, GBuffer, Geometry, Samples, Windows};
use rayon::prelude::*;

/// What the camera sees, apart from the floor at y = 0.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub eye: [f64; 3],
    pub target: [f64; 3],
    /// The side of the square that the figures stand in.
    pub spread: f64,
    /// Whether the figures are drawn.
    pub figures: bool,
    /// Whether two walls stand behind them.
    pub walls: bool,
    /// Whether the floor's normals vary from pixel to pixel.
    pub bumps: bool,
}

impl Stage {
    /// A bare floor from 12 m up.
    pub const FLOOR: Self = Self {
        eye: [0.0, 12.0, 6.0],
        target: [0.0; 3],
        spread: 24.0,
        figures: false,
        walls: false,
        bumps: false,
    };
    pub const BUMPY: Self = Self { bumps: true, ..Self::FLOOR };
    pub const CROWD: Self =
        Self { eye: [9.0, 4.0, 15.0], figures: true, walls: true, ..Self::FLOOR };
    pub const CLOSE_UP: Self =
        Self { eye: [1.0, 1.3, 1.7], target: [0.0, 0.7, 0.0], ..Self::CROWD };

    /// Figures of 16 capsules: the first at the origin, the others spread evenly.
    pub fn capsules(&self, count: usize) -> Vec<Capsule> {
        let figure = |index: usize| {
            let spread = |step: f64| ((0.5 + index as f64 * step).fract() - 0.5) * self.spread;
            let place = DVec3::new(spread(0.754_877_666), 0.0, spread(0.569_840_291));
            let pose = move |point: [f64; 3], side: f64| {
                place
                    + DQuat::from_rotation_y(index as f64)
                        * (DVec3::from(point) * DVec3::new(side, 1.0, side))
            };
            let limbs = LIMBS.into_iter().flat_map(|limb| [(limb, 1.0), (limb, -1.0)]);
            let parts = TRUNK.into_iter().map(|part| (part, 1.0)).chain(limbs);
            parts.map(move |((a, b, radius), side)| {
                Capsule::new(pose(a, side), pose(b, side), radius)
            })
        };
        (0..).flat_map(figure).take(count).collect()
    }

    pub fn camera(&self) -> Camera {
        let lens = Lens::Perspective { vertical_fov_degrees: 60.0 };
        let camera = Camera::look_at(self.eye.into(), self.target.into(), DVec3::Y, lens).unwrap();
        Camera { depth: Some(DepthKind::Planar), ..camera }
    }

    pub fn render(&self, width: usize, height: usize, capsules: &[Capsule]) -> GBuffer {
        let windows = Windows::whole(width, height);
        let rays = self.camera().pixel_rays(&windows).unwrap();
        let (eye, pixel_from_world) = (DVec3::from(self.eye), rays.ray_direction.inverse());
        let on_screen = |capsule: &Capsule| {
            let corners = (0..16).map(|i| {
                let corner =
                    DVec3::from([1, 2, 4].map(|bit| if i & bit == 0 { -1.0 } else { 1.0 }));
                pixel_from_world * ([capsule.a, capsule.b][i / 8] + corner * capsule.radius - eye)
            });
            let seen: Vec<_> = corners.filter(|h| h.z > 0.0).map(|h| h / h.z).collect();
            (seen.len() == 16).then(|| (proxyocc::model::Aabb::around(seen), capsule.clone()))
        };
        let drawn: Vec<_> =
            capsules.iter().filter(|_| self.figures).filter_map(on_screen).collect();
        let row = |y: usize| {
            let ray = |x: usize| rays.position(x, y, 1.0).unwrap() - eye;
            let mut hits: Vec<_> = (0..width).map(|x| self.backdrop(eye, ray(x))).collect();
            for (rectangle, capsule) in
                drawn.iter().filter(|(r, _)| (r.min.y..=r.max.y).contains(&(y as f64)))
            {
                for (x, nearest) in hits
                    .iter_mut()
                    .enumerate()
                    .take(rectangle.max.x as usize + 1)
                    .skip(rectangle.min.x as usize)
                {
                    *nearest = hit(eye, ray(x), capsule)
                        .filter(|hit| hit.0 < nearest.0)
                        .unwrap_or(*nearest);
                }
            }
            hits.into_iter().map(|(depth, normal)| normal.extend(depth).as_vec4())
        };
        let hits: Vec<_> = (0..height).into_par_iter().flat_map_iter(row).collect();
        let plane = |lane: usize| Samples::F32(hits.iter().map(|hit| hit[lane]).collect());
        let shade = |tint: f32| {
            let light = |hit: &proxyocc::glam::Vec4| {
                0.3 + 0.6 * hit.y.max(0.0) + 0.03 * (9.0 * hit.w).sin()
            };
            Samples::F32(hits.iter().map(|hit| tint * light(hit)).collect())
        };
        GBuffer {
            windows,
            geometry: Geometry::Depth { depth: plane(3), rays: Box::new(rays) },
            normals: [0, 1, 2].map(plane),
            color: Some([0.55, 0.5, 0.45].map(shade)),
            alpha: None,
            material: Some(vec![[0x10, 0x84, 0, 128]; width * height]),
        }
    }

    /// The depth and normal of the floor, a wall or the sky.
    fn backdrop(&self, eye: DVec3, ray: DVec3) -> (f64, DVec3) {
        let planes = [(1, 0.0), (0, -self.spread / 2.0), (2, -self.spread / 2.0)];
        let hits = planes[..if self.walls { 3 } else { 1 }]
            .iter()
            .map(|&(axis, at)| ((at - eye[axis]) / ray[axis], axis));
        let seen = hits.filter(|&(t, _)| t > 0.0 && eye.y + t * ray.y < 4.0);
        let Some((t, axis)) = seen.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return (1e10, DVec3::ZERO);
        };
        let p = 40.0 * (eye + t * ray);
        let bump = DVec3::new((p.x + (1.7 * p.z).sin()).sin(), 0.0, (1.3 * p.z + p.x.sin()).cos());
        (t, (DVec3::AXES[axis] + bump * if self.bumps { 0.3 } else { 0.0 }).normalize())
    }
}

type Part = ([f64; 3], [f64; 3], f64);

const TRUNK: [Part; 4] = [
    ([-0.06, 0.97, 0.0], [0.06, 0.97, 0.0], 0.12),
    ([0.0, 1.1, 0.0], [0.0, 1.35, 0.0], 0.14),
    ([0.0, 1.45, 0.0], [0.0, 1.55, 0.0], 0.05),
    ([0.0, 1.65, 0.0], [0.0, 1.7, 0.0], 0.1),
];

const LIMBS: [Part; 6] = [
    ([0.1, 0.9, 0.0], [0.11, 0.52, 0.1], 0.08),
    ([0.11, 0.5, 0.1], [0.11, 0.1, 0.15], 0.06),
    ([0.11, 0.045, 0.12], [0.11, 0.045, 0.28], 0.045),
    ([0.2, 1.42, 0.0], [0.25, 1.15, -0.07], 0.05),
    ([0.25, 1.13, -0.07], [0.27, 0.9, -0.1], 0.04),
    ([0.27, 0.86, -0.1], [0.27, 0.78, -0.1], 0.035),
];

/// Where a ray from outside first meets a capsule, and the normal there.
fn hit(eye: DVec3, ray: DVec3, capsule: &Capsule) -> Option<(f64, DVec3)> {
    let (axis, length) = (capsule.b - capsule.a).normalize_and_length();
    let enter = |from: DVec3, along: DVec3| {
        let (a, b) = (along.length_squared(), from.dot(along));
        (-b - (b * b - a * (from.length_squared() - capsule.radius.powi(2))).sqrt()) / a
    };
    let side =
        enter((eye - capsule.a).reject_from_normalized(axis), ray.reject_from_normalized(axis));
    let nearest =
        |t: f64| capsule.a + axis * (eye + t * ray - capsule.a).dot(axis).clamp(0.0, length);
    let t = enter(eye - nearest(side), ray);
    (t > 0.0).then(|| (t, (eye + t * ray - nearest(t)).normalize()))
}
