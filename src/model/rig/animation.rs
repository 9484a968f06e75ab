//! Keyframes, and the values between them as glTF defines them.

use crate::{Result, ensure};
use glam::DQuat;

/// What a track changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    /// Three numbers a key.
    Translation,
    /// A quaternion a key: x, y, z, w.
    Rotation,
    /// Three numbers a key.
    Scale,
    /// One number a key for each morph target.
    Weights,
}

/// How a value gets from one key to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    /// It jumps at the next key.
    Step,
    /// In a straight line, or along the shorter arc for a rotation.
    #[default]
    Linear,
    /// On a Hermite curve. Each key has an incoming tangent, a value and an outgoing tangent.
    CubicSpline,
}

/// The keys of one property of one node.
#[derive(Clone, Debug)]
pub struct Track {
    /// An index into [`RigData::nodes`](super::RigData::nodes).
    pub node: usize,
    /// What changes.
    pub property: Property,
    /// How it changes between keys.
    pub interpolation: Interpolation,
    /// The time of each key in seconds, in rising order.
    pub times: Vec<f32>,
    /// The numbers of each key in turn.
    pub values: Vec<f64>,
}

/// Tracks that play together.
#[derive(Clone, Debug)]
pub struct Animation {
    /// A label for people.
    pub name: String,
    /// The tracks.
    pub tracks: Vec<Track>,
}

impl Track {
    fn values_per_key(&self) -> usize {
        if self.interpolation == Interpolation::CubicSpline { 3 } else { 1 }
    }

    /// The numbers in one value.
    fn width(&self) -> usize {
        match self.property {
            Property::Translation | Property::Scale => 3,
            Property::Rotation => 4,
            Property::Weights => self.values.len() / (self.times.len() * self.values_per_key()),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let (keys, numbers) = (self.times.len(), self.values.len());
        ensure!(keys > 0, "a track has no keys");
        ensure!(
            self.times.iter().all(|time| time.is_finite()) && self.times.is_sorted(),
            "the times of its keys must be finite and in rising order"
        );
        ensure!(
            numbers == keys * self.values_per_key() * self.width(),
            "{numbers} numbers do not make {keys} keys"
        );
        ensure!(self.values.iter().all(|value| value.is_finite()), "a key is not finite");
        Ok(())
    }

    pub(super) fn sample(&self, time: f64) -> Vec<f64> {
        let (width, each) = (self.width(), self.values_per_key());
        let slot = |slot: usize| &self.values[slot * width..][..width];
        let value = |key: usize| slot(key * each + each / 2);
        // Compared at the keys' own precision, a step on frame 1 has happened at 1/24 s.
        let next = self.times.partition_point(|&key| key <= time as f32);
        let last = next.saturating_sub(1);
        if next == 0 || next == self.times.len() {
            return value(last).to_vec();
        }
        let start = f64::from(self.times[last]);
        let span = f64::from(self.times[next]) - start;
        let t = ((time - start) / span).clamp(0.0, 1.0);
        let (from, to) = (value(last), value(next));
        match (self.interpolation, self.property) {
            (Interpolation::Step, _) => from.to_vec(),
            (Interpolation::Linear, Property::Rotation) => {
                let [from, to] = [from, to].map(|key| DQuat::from_slice(key).normalize());
                from.slerp(to, t).to_array().to_vec()
            }
            (Interpolation::Linear, _) => Vec::from_fn(width, |i| from[i] + (to[i] - from[i]) * t),
            (Interpolation::CubicSpline, _) => {
                let (leaving, arriving) = (slot(last * 3 + 2), slot(next * 3));
                let ease = t * t * (3.0 - 2.0 * t);
                let tangents = |i: usize| (1.0 - t) * leaving[i] - t * arriving[i];
                let at = |i: usize| {
                    from[i] + (to[i] - from[i]) * ease + span * t * (1.0 - t) * tangents(i)
                };
                Vec::from_fn(width, at)
            }
        }
    }
}
