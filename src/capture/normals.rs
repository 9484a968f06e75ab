//! Whether the surfaces that depth and camera give face the way that the normal pass says.

use super::patches::Patch;
use super::reading::{LEAST_MARGIN, Reading, has_depth};
use super::{Finding, quantile, relief, samples, suspects};
use crate::formats::capture::Capture;
use glam::{DAffine3, DVec3};

const PATCHES: usize = 600;
/// Other readings are searched on this many patches, and the best is confirmed on all.
const SEARCH_PATCHES: usize = 150;
/// Fewer smooth patches than this prove nothing.
pub(super) const FEWEST: usize = 8;
/// Strong depth of field and motion blur leave no patch smooth until it is this much wider.
const WIDENING: usize = 4;
/// Normal maps and smooth shading reach this median, in degrees, but lean no one way.
const WORST_MEDIAN: f64 = 25.0;
/// They stay under this bias, and under [`ABSURD_MEDIAN`].
const WORST_BIAS: f64 = 15.0;
const ABSURD_MEDIAN: f64 = 45.0;
/// Another reading must divide the error by this much to be believed.
pub(super) const FAR_BETTER: f64 = 3.0;
/// Without blur, the right reading keeps four fifths of the pixels within this many degrees.
const EXACT: f64 = 1.0;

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

    fn is_exact(&self) -> bool {
        self.high_degrees < EXACT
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

/// What one set of patches says of the reading that was given.
struct Verdict {
    agreement: Option<Agreement>,
    /// A reading that overturns it.
    better: Option<(Reading, Agreement)>,
}

impl Verdict {
    fn of(capture: &Capture, patches: &[&Patch]) -> Self {
        let agreement = Reading::given(capture).agreement(capture, patches);
        if agreement.is_some_and(|agreement| agreement.high_degrees < LEAST_MARGIN) {
            return Self { agreement, better: None };
        }
        let some = patches.iter().copied().step_by(patches.len() / SEARCH_PATCHES + 1);
        let mut readings = suspects::likeliest(capture, &Vec::from_iter(some)).into_iter();
        let better = readings.find_map(|reading| {
            let found = reading.agreement(capture, patches)?;
            found.overturns(agreement, reading.margin).then_some((reading, found))
        });
        Self { agreement, better }
    }

    fn fails(&self) -> bool {
        self.better.is_some() || self.agreement.is_some_and(|agreement| agreement.is_wrong())
    }

    fn finding(&self, capture: &Capture, is_fault: bool) -> (Option<Agreement>, Option<Finding>) {
        let surfaces =
            if has_depth(capture) { "depth and the camera" } else { "the position pass" };
        let symptom = match self.agreement {
            Some(Agreement { median_degrees: median, high_degrees: high, .. }) => format!(
                "normals derived from {surfaces} disagree with the normal pass, by a median of \
                 {median:.1}° and by {high:.1}° or more on a fifth of the frame"
            ),
            None => format!("{surfaces} give almost no surfaces where the normal pass has them"),
        };
        let advice = "that the camera is this frame's, and see --depth-kind, --bottom-up, \
                      --view-normals, --unsigned-normals and --flip-normals";
        let message = match &self.better {
            _ if !is_fault => format!(
                "{symptom}. Steps, slats and ribs do that when they are blurred or finer than the \
                 pixels. If the view has none, check {advice}"
            ),
            Some((reading, found)) => format!(
                "{symptom}. They agree to {:.1}° if {}",
                found.median_degrees,
                reading.explain(&Reading::given(capture))
            ),
            None => format!("{symptom}. Check {advice}"),
        };
        (self.agreement, Some(Finding { topic: "normals", is_fault, message }))
    }
}

/// How well the capture agrees with itself as it was read, and what is amiss if it does not.
pub(super) fn check(capture: &Capture) -> (Option<Agreement>, Option<Finding>) {
    let (given, frame) = (Reading::given(capture), &capture.gbuffer);
    let Some(world_from_stored) = given.world_from_stored() else { return (None, None) };
    let judge = |widening| {
        let patches = Patch::gather(frame, world_from_stored.inverse(), PATCHES, widening);
        (Verdict::of(capture, &Vec::from_iter(&patches)), patches)
    };
    let (wide, patches) = match judge(1) {
        (Verdict { agreement: None, better: None }, _) => judge(WIDENING),
        judged => judged,
    };
    if !wide.fails() {
        return (wide.agreement, None);
    }
    let patches = Vec::from_iter(&patches);
    let is_named = wide.better.as_ref().is_some_and(|(reading, _)| !reading.is_fitted());
    if wide.agreement.is_none() && is_named || shows_on_planes(capture, &patches, &wide) {
        return wide.finding(capture, true);
    }

    // A patch across a flight of steps has the slope of the flight and the normal of a step.
    let facets = Patch::facets(frame, world_from_stored.inverse(), 2 * PATCHES);
    let facets = Vec::from_iter(&facets);
    let fine = Verdict::of(capture, &facets);
    let on_facets = fine.agreement.filter(Agreement::is_exact);
    let [most, nearly_all] = relief::neighbour_misses(frame);
    let faces_away = relief::faces_away(capture, &patches);
    if nearly_all < EXACT && !faces_away {
        return (on_facets, None);
    }
    let is_proven = |verdict: &Verdict, patches: &[&Patch]| {
        verdict.better.as_ref().is_some_and(|(reading, found)| {
            let spoils = on_facets.zip(reading.agreement(capture, &facets));
            !spoils.is_some_and(|(old, new)| new.median_degrees > old.median_degrees + EXACT / 2.0)
                && relief::is_no_accident(capture, patches, reading, found)
        })
    };
    if is_proven(&wide, &patches) {
        wide.finding(capture, true)
    } else if fine.better.as_ref().is_some_and(|b| b.1.is_exact()) && is_proven(&fine, &facets) {
        fine.finding(capture, true)
    } else if faces_away {
        wide.finding(capture, true)
    } else if most < relief::CLOSE {
        (on_facets, None)
    } else {
        wide.finding(capture, false)
    }
}

/// Whether a failure holds on the flat patches, where relief cannot be its cause.
fn shows_on_planes(capture: &Capture, patches: &[&Patch], verdict: &Verdict) -> bool {
    let flat = Vec::from_iter(patches.iter().copied().filter(|p| p.is_flat(&capture.gbuffer)));
    // Steps that fall in time with the pixels are flat too, but only here and there.
    let are_many = 2 * flat.len() > samples(&capture.gbuffer, PATCHES).count();
    let given = Reading::given(capture).agreement(capture, &flat).filter(|_| are_many);
    let mends = |(reading, _): &(Reading, _)| {
        reading.agreement(capture, &flat).is_some_and(|new| new.overturns(given, reading.margin))
    };
    given.is_some_and(|given| given.is_wrong() || verdict.better.as_ref().is_some_and(mends))
}
