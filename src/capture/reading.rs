//! One way to turn a capture's planes into surfaces and normals.

use super::Agreement;
use super::patches::Patch;
use crate::formats::capture::Capture;
use crate::model::Geometry;
use crate::model::camera::{Camera, Conventions};
use glam::{DAffine3, DVec2, DVec3, DVec4};

/// The degrees that a reading must gain.
pub(super) const LEAST_MARGIN: f64 = 1.0;
/// The same for one with fitted numbers, which can also soak up a little honest error.
pub(super) const FITTED_MARGIN: f64 = 3.0;

/// A camera and conventions to read a capture with.
#[derive(Clone)]
pub(super) struct Reading {
    pub camera: Option<Camera>,
    pub conventions: Conventions,
    /// How much wider and higher the view is than the lens says; negative if mirrored.
    pub stretch: DVec2,
    /// Whether device depth runs the other way.
    pub is_reversed: bool,
    /// How it differs from what was given, and what to do about that.
    pub causes: Vec<String>,
    pub margin: f64,
}

impl Reading {
    pub fn given(&Capture { camera, conventions, .. }: &Capture) -> Self {
        let causes = Vec::new();
        Self {
            camera,
            conventions,
            stretch: DVec2::ONE,
            is_reversed: false,
            causes,
            margin: LEAST_MARGIN,
        }
    }

    pub fn with(&self, cause: impl ToString, change: impl FnOnce(&mut Self)) -> Self {
        let mut reading = self.clone();
        reading.causes.push(cause.to_string());
        change(&mut reading);
        reading
    }

    pub fn with_camera(&self, cause: impl ToString, change: impl FnOnce(&mut Camera)) -> Self {
        self.with(cause, |reading| reading.camera.as_mut().map_or((), change))
    }

    /// This reading with an option switched the other way.
    pub fn toggled(
        &self,
        option: &str,
        [on, off]: [&str; 2],
        flag: fn(&mut Conventions) -> &mut bool,
    ) -> Self {
        let cause = match *flag(&mut { self.conventions }) {
            false => format!("{on}: add {option}"),
            true => format!("{off}: drop {option}"),
        };
        self.with(cause, |reading| *flag(&mut reading.conventions) ^= true)
    }

    /// Whether it has numbers that were fitted to the normals, which can match any one plane.
    pub fn is_fitted(&self) -> bool {
        self.margin > LEAST_MARGIN
    }

    /// Its causes as the end of a sentence.
    pub fn explain(&self, given: &Self) -> String {
        let flips_rows = self.conventions.bottom_up != given.conventions.bottom_up;
        let doubt = match flips_rows && self.conventions.view_normals {
            true => {
                ". View-space normals with a negated y (--flip-normals=y) look the same; --overlay shows which it is"
            }
            false => "",
        };
        self.causes.join(", and if ") + doubt
    }

    pub fn world_from_stored(&self) -> Option<DAffine3> {
        self.conventions.world_from_stored(self.camera.as_ref()).ok()
    }

    pub fn planes(&self, capture: &Capture, patches: &[&Patch]) -> Option<Vec<Option<DVec3>>> {
        let windows = &capture.gbuffer.windows;
        Some(match &capture.gbuffer.geometry {
            Geometry::Depth { .. } => {
                let stretch = self.stretch * self.conventions.row_order();
                let mut rays = self.camera?.stretched_rays(windows, stretch).ok()?;
                if self.is_reversed {
                    for row in [&mut rays.numerator, &mut rays.denominator] {
                        *row = DVec4::new(row.x, row.y, row.z + row.w, -row.w);
                    }
                }
                patches.iter().map(|patch| patch.plane_from_depth(&rays)).collect()
            }
            Geometry::Positions(planes) => {
                patches.iter().map(|p| p.plane_from_positions(planes, windows.data.width)).collect()
            }
        })
    }

    pub fn agreement(&self, capture: &Capture, patches: &[&Patch]) -> Option<Agreement> {
        let planes = self.planes(capture, patches)?;
        Agreement::measure(patches, &planes, self.world_from_stored()?, has_depth(capture))
    }
}

pub(super) fn has_depth(capture: &Capture) -> bool {
    matches!(capture.gbuffer.geometry, Geometry::Depth { .. })
}
