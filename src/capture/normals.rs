//! Whether the surfaces that depth and camera give face the way that the normal pass says.

use super::patches::Patch;
use super::reading::{LEAST_MARGIN, Reading, has_depth};
use super::{Finding, quantile, suspects};
use crate::formats::capture::Capture;
use glam::{DAffine3, DVec3};

const PATCHES: usize = 600;
/// Other readings are searched on this many patches, and the best is confirmed on all.
const SEARCH_PATCHES: usize = 150;
/// Fewer smooth patches than this prove nothing.
const FEWEST: usize = 8;
/// Strong depth of field and motion blur leave no patch smooth until it is this much wider.
const WIDENING: usize = 4;
/// Normal maps and smooth shading reach this median, in degrees, but lean no one way.
const WORST_MEDIAN: f64 = 25.0;
/// They stay under this bias, and under [`ABSURD_MEDIAN`].
const WORST_BIAS: f64 = 15.0;
const ABSURD_MEDIAN: f64 = 45.0;
/// Another reading must divide the error by this much to be believed.
const FAR_BETTER: f64 = 3.0;

/// The angles between the normal pass and planes fitted to smooth patches of the surfaces.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Agreement {
    /// The number of patches.
    pub patches: usize,
    /// The median angle.
    pub median_degrees: f64,
    /// The angle that four fifths of them stay under. A wrong camera may leave a floor level and
    /// show only on the walls.
    pub high_degrees: f64,
    /// The part of the angle that is common to the patches, and does not average out.
    pub bias_degrees: f64,
}

impl Agreement {
    /// Compares planes with the normals of their patches. Without `is_sided`, either side will do.
    pub(super) fn measure(
        patches: &[&Patch],
        planes: &[Option<DVec3>],
        world_from_stored: DAffine3,
        is_sided: bool,
    ) -> Option<Self> {
        let mut drift = DVec3::ZERO;
        let cosine = |(patch, plane): (&&Patch, &Option<DVec3>)| {
            let normal = world_from_stored.transform_point3(patch.stored_normal);
            let (plane, normal) = ((*plane)?, normal.normalize_or_zero());
            let plane = if is_sided { plane } else { plane * plane.dot(normal).signum() };
            drift += normal - plane;
            Some(plane.dot(normal))
        };
        let mut cosines: Vec<_> = patches.iter().zip(planes).filter_map(cosine).collect();
        if cosines.len() < FEWEST.max(patches.len() / 20) {
            return None;
        }
        let bias_degrees =
            2.0 * (drift.length() / (2 * cosines.len()) as f64).min(1.0).asin().to_degrees();
        let mut degrees =
            |share| Some(quantile(&mut cosines, share)?.clamp(-1.0, 1.0).acos().to_degrees());
        Some(Self {
            median_degrees: degrees(0.5)?,
            high_degrees: degrees(0.2)?,
            bias_degrees,
            patches: cosines.len(),
        })
    }

    /// One number by which to rank readings.
    pub(super) fn error(&self) -> f64 {
        (self.median_degrees + self.high_degrees) / 2.0
    }

    /// Whether no shading could account for the angles.
    fn is_wrong(&self) -> bool {
        self.median_degrees
            > if self.bias_degrees > WORST_BIAS { WORST_MEDIAN } else { ABSURD_MEDIAN }
    }

    /// Whether this leaves no doubt that `given` was wrong, by at least `margin` degrees.
    fn overturns(&self, given: Option<Self>, margin: f64) -> bool {
        let Some(given) = given else { return self.high_degrees < 5.0 };
        let beats = |new: f64, old: f64| new * FAR_BETTER < old && new + margin < old;
        self.patches * 2 >= given.patches
            && self.median_degrees < WORST_MEDIAN
            && (beats(self.median_degrees, given.median_degrees)
                || beats(self.high_degrees, given.high_degrees)
                    && self.median_degrees < given.median_degrees + 0.1)
    }
}

/// How well the capture agrees with itself as it was read, and the fault if it clearly does not.
pub(super) fn check(capture: &Capture) -> (Option<Agreement>, Option<Finding>) {
    match check_patches(capture, 1) {
        (None, None) => check_patches(capture, WIDENING),
        verdict => verdict,
    }
}

fn check_patches(capture: &Capture, widening: usize) -> (Option<Agreement>, Option<Finding>) {
    let given = Reading::given(capture);
    let Some(world_from_stored) = given.world_from_stored() else { return (None, None) };
    let patches = Patch::gather(&capture.gbuffer, world_from_stored.inverse(), PATCHES, widening);
    let all: Vec<_> = patches.iter().collect();
    let agreement = given.agreement(capture, &all);
    if agreement.is_some_and(|agreement| agreement.high_degrees < LEAST_MARGIN) {
        return (agreement, None);
    }
    let some: Vec<_> = patches.iter().step_by(patches.len() / SEARCH_PATCHES + 1).collect();
    let better = suspects::likeliest(capture, &some).into_iter().find_map(|reading| {
        let found = reading.agreement(capture, &all)?;
        found.overturns(agreement, reading.margin).then_some((reading, found))
    });
    let surfaces = if has_depth(capture) { "depth and the camera" } else { "the position pass" };
    let symptom = match agreement {
        Some(Agreement { median_degrees: median, high_degrees: high, .. }) => format!(
            "normals derived from {surfaces} disagree with the normal pass, by a median of \
             {median:.1}° and by {high:.1}° or more on a fifth of the frame"
        ),
        None => format!("{surfaces} give almost no surfaces where the normal pass has them"),
    };
    let message = match (better, agreement) {
        (Some((reading, found)), _) => Some(format!(
            "{symptom}. They agree to {:.1}° if {}",
            found.median_degrees,
            reading.explain(&given)
        )),
        (None, Some(agreement)) if agreement.is_wrong() => Some(format!(
            "{symptom}. Check that the camera is this frame's, and see --depth-kind, --bottom-up, \
             --view-normals, --unsigned-normals and --flip-normals"
        )),
        _ => None,
    };
    (agreement, message.map(|message| Finding { topic: "normals", is_fault: true, message }))
}
