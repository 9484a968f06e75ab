//! How much two files may differ. Every default is here.

use super::Kind;

/// The limits for one pair of files. Errors are in voxels for fields, and 0 to 1 for PNG codes.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Thresholds {
    /// A pixel is over tolerance if a channel errs by more than `tolerance + relative × |golden|`.
    pub tolerance: f64,
    /// The part of the allowance that grows with the golden value.
    pub relative: f64,
    /// The share of each part's pixels, from 0 to 100, that may be over tolerance.
    pub allow_percent: f64,
    /// No channel of any pixel may err by more than `hard_limit + relative × |golden|`.
    pub hard_limit: f64,
}

impl Thresholds {
    /// Limits that pass the rounding of another adapter, and fail one badly wrong pixel.
    pub fn default_for(kind: Kind) -> Self {
        let (tolerance, relative, allow_percent, hard_limit) = match kind {
            // One step of a half float is at most 2^-10 of its value. In a few pixels of a traced
            // result, adapters disagree on a grazing ray.
            Kind::Exr => (0.001, 0.001, 0.25, 0.02),
            // One 8-bit code is 0.0039.
            Kind::Png => (0.004, 0.0, 0.25, 0.05),
            // Adapters break ties in the flood differently, which moves a few voxels.
            Kind::Field => (0.01, 1e-5, 1.0, 0.25),
            // Probes sample those voxels.
            Kind::Probes => (0.001, 0.001, 1.0, 0.05),
            Kind::Other => (0.0, 0.0, 0.0, 0.0),
        };
        Self { tolerance, relative, allow_percent, hard_limit }
    }
}

/// The limits that the user chose; see [`Thresholds`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Overrides {
    /// Once this is set, `relative` and `allow_percent` default to 0, so that it means what it
    /// says, and the default hard limit is at least ten times it.
    pub tolerance: Option<f64>,
    /// Replaces [`Thresholds::relative`].
    pub relative: Option<f64>,
    /// Replaces [`Thresholds::allow_percent`].
    pub allow_percent: Option<f64>,
    /// Replaces [`Thresholds::hard_limit`].
    pub hard_limit: Option<f64>,
}

impl Overrides {
    /// The limits for one kind of file.
    pub fn resolve(&self, kind: Kind) -> Thresholds {
        let mut base = Thresholds::default_for(kind);
        if let Some(tolerance) = self.tolerance {
            let hard_limit = base.hard_limit.max(10.0 * tolerance);
            base = Thresholds { tolerance, relative: 0.0, allow_percent: 0.0, hard_limit };
        }
        Thresholds {
            tolerance: base.tolerance,
            relative: self.relative.unwrap_or(base.relative),
            allow_percent: self.allow_percent.unwrap_or(base.allow_percent),
            hard_limit: self.hard_limit.unwrap_or(base.hard_limit),
        }
    }
}
