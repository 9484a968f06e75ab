//! The capsule that best follows one group's skin.
//!
//! The cost has three terms: the distance of the group's samples from the surface, the depth of
//! other samples that the capsule swallows, and how far its surface stands out into the air, where
//! it would cast a shadow that nothing explains. The cost has kinks and the capsule has bounds, so
//! it is minimised by a pattern search (Hooke and Jeeves, 1961).

use super::air::Air;
use super::cone::Cone;
use super::samples::Sample;
use crate::model::Aabb;
use glam::{DAffine3, DMat3, DVec3};

/// The steepest taper: the difference of the radii over the length.
const MOST_TAPER: f64 = 0.5;
/// The search ends at this step, as a share of the group's size.
const FINEST_STEP: f64 = 5e-4;
const MOST_SWEEPS: usize = 120;
/// Points on the capsule at which the air is felt.
const FEELERS: usize = 48;
/// Under 1, because skin that a capsule misses is only counted once, but a bulge is also felt by
/// the samples beneath it.
const AIR_WEIGHT: f64 = 0.6;

/// The ends and the two radii, in the group's own frame.
type Parameters = [f64; 8];

struct Problem {
    own: Vec<(DVec3, f64)>,
    others: Vec<(DVec3, f64)>,
    /// The total of the own samples.
    weight: f64,
    air: Air,
    /// The ends stay in the box around the own samples. A limb is an open tube, along which they
    /// could otherwise slide past the joint.
    bounds: Aabb,
    largest_radius: f64,
    taper: bool,
}

/// `own` is not empty, and indexes `samples`.
pub(super) fn fit(samples: &[Sample], own: &[usize], taper: bool) -> Cone {
    let world_from_own = frame(samples, own);
    let own_from_world = world_from_own.inverse();
    let local =
        |i: usize| (own_from_world.transform_point3(samples[i].position), samples[i].weight);
    let mut is_own = vec![false; samples.len()];
    own.iter().for_each(|&i| is_own[i] = true);
    let own: Vec<_> = own.iter().map(|&i| local(i)).collect();
    let bounds = Aabb::around(own.iter().map(|sample| sample.0));
    let mut sides = bounds.size().to_array();
    sides.sort_by(f64::total_cmp);
    let largest_radius = (0.6 * sides[1]).max(0.01);
    // A bone may own only a patch of skin, with its axis below that.
    let depth = DVec3::splat(largest_radius / 2.0);
    let bounds = bounds.union(Aabb { min: -depth, max: depth });
    let reach = Aabb { min: bounds.min - largest_radius, max: bounds.max + largest_radius };
    let in_reach = |&i: &usize| reach.contains(&Aabb::around([local(i).0]));
    let near: Vec<_> = (0..samples.len()).filter(in_reach).collect();
    let others = near.iter().filter(|&&i| !is_own[i]).map(|&i| local(i)).collect();
    let facing = |&i: &usize| {
        Some((local(i).0, own_from_world.transform_vector3(samples[i].normal?).normalize()))
    };
    let air = Air::new(reach, near.iter().filter_map(facing).collect());
    let weight = own.iter().map(|sample| sample.1).sum();
    let problem = Problem { own, others, weight, air, bounds, largest_radius, taper };

    // A hip or a chest is often wider than long, so every principal axis gets a rough try.
    let tries = DVec3::AXES.map(|axis| problem.search(problem.start(axis), 0.2, 0.03));
    let best = tries.into_iter().reduce(|best, next| if next.1 < best.1 { next } else { best });
    let (best, _) = problem.search(best.unwrap_or_default().0, 0.04, FINEST_STEP);
    problem.cone(&best).transformed(&world_from_own)
}

/// A frame at the samples' centre, along their principal axes, with their spread as its unit.
fn frame(samples: &[Sample], own: &[usize]) -> DAffine3 {
    let own = || own.iter().map(|&i| samples[i]);
    let total: f64 = own().map(|sample| sample.weight).sum();
    let centre = own().map(|sample| sample.position * sample.weight).sum::<DVec3>() / total;
    let outer = |d: DVec3| DMat3::from_cols(d * d.x, d * d.y, d * d.z);
    let covariance = own().map(|s| outer(s.position - centre) * (s.weight / total)).sum::<DMat3>();
    let trace = |m: DMat3| m.x_axis.x + m.y_axis.y + m.z_axis.z;
    // Squaring a matrix over and over leaves its largest eigenvector in every column.
    let principal = |matrix: DMat3| {
        let power = (0..16).fold(matrix, |m, _| (m / trace(m)) * (m / trace(m)));
        let longer =
            |a: DVec3, b: DVec3| if a.length_squared() > b.length_squared() { a } else { b };
        longer(power.x_axis, longer(power.y_axis, power.z_axis)).try_normalize()
    };
    let x = principal(covariance).unwrap_or(DVec3::X);
    let across = DMat3::IDENTITY - outer(x);
    let y = principal(across * covariance * across).and_then(|y| y.reject_from(x).try_normalize());
    let y = y.unwrap_or(x.any_orthonormal_vector());
    let spread = trace(covariance).sqrt().max(1e-12);
    DAffine3::from_mat3_translation(DMat3::from_cols(x, y, x.cross(y)) * spread, centre)
}

impl Problem {
    fn start(&self, axis: DVec3) -> Parameters {
        let off_axis = |(point, weight): &(DVec3, f64)| point.reject_from(axis).length() * weight;
        let radius =
            (self.own.iter().map(off_axis).sum::<f64>() / self.weight).min(self.largest_radius);
        let a = axis * (self.bounds.min.dot(axis) + radius / 2.0).min(0.0);
        let b = axis * (self.bounds.max.dot(axis) - radius / 2.0).max(0.0);
        [a.x, a.y, a.z, b.x, b.y, b.z, radius, 0.0]
    }

    /// The capsule nearest to the parameters that keeps all bounds.
    fn cone(&self, parameters: &Parameters) -> Cone {
        let end = |at: usize| {
            DVec3::from_slice(&parameters[at..]).clamp(self.bounds.min, self.bounds.max)
        };
        let (a, b) = (end(0), end(3));
        let radius = parameters[6].clamp(0.02 * self.largest_radius, self.largest_radius);
        let most = if self.taper { (MOST_TAPER * a.distance(b)).min(radius) / 2.0 } else { 0.0 };
        let lean = parameters[7].clamp(-most, most);
        Cone { a, b, radii: [radius + lean, radius - lean].map(|r| r.min(self.largest_radius)) }
    }

    fn cost(&self, parameters: &Parameters) -> f64 {
        let cone = self.cone(parameters);
        let distance = cone.distance();
        let own = self.own.iter().map(|&(point, weight)| weight * distance(point).abs());
        let others =
            self.others.iter().map(|&(point, weight)| weight * (-distance(point)).max(0.0));
        let air = cone.surface(FEELERS).map(|point| self.air.height(point));
        own.chain(others).sum::<f64>()
            + air.sum::<f64>() * AIR_WEIGHT * self.weight / FEELERS as f64
    }

    /// Tries a step each way along each parameter, and keeps what helps.
    fn explore(&self, (mut best, mut cost): (Parameters, f64), step: f64) -> (Parameters, f64) {
        for index in 0..best.len() {
            for signed in [step, -step] {
                let mut trial = best;
                trial[index] += signed;
                let trial_cost = self.cost(&trial);
                // The margin keeps rounding from deciding, so a moved character gets the same fit.
                if trial_cost < cost * (1.0 - 1e-7) {
                    (best, cost) = (trial, trial_cost);
                    break;
                }
            }
        }
        (best, cost)
    }

    fn search(&self, start: Parameters, mut step: f64, finest: f64) -> (Parameters, f64) {
        let mut best = (start, self.cost(&start));
        for _ in 0..MOST_SWEEPS {
            let found = self.explore(best, step);
            if found.1 < best.1 {
                // Going on in the direction that helped follows a slanted valley much faster.
                let leap = std::array::from_fn(|i| 2.0 * found.0[i] - best.0[i]);
                let leap_cost = self.cost(&leap);
                best = if leap_cost < found.1 { (leap, leap_cost) } else { found };
            } else if step > finest {
                step /= 2.0;
            } else {
                break;
            }
        }
        best
    }
}
