//! The sphere model, pixel by pixel.

use super::oracle::{
    Surface, ball, differences, frame_of, sphere_visibility, terms, traced_visibility,
};
use super::stage::Stage;
use crate::support::random::{Random, seeded};
use proptest::prelude::*;
use proxyocc::glam::DVec3;
use proxyocc::model::Capsule;
use proxyocc::occlusion::{Model, Settings};

const FLOOR: Surface = (DVec3::ZERO, DVec3::Y);

fn visibility(surfaces: &[Surface], capsules: &[Capsule]) -> Vec<f32> {
    terms(&frame_of(surfaces), capsules, Settings::default()).visibility
}

pub fn random_scene(seed: u64, surfaces: usize, capsules: usize) -> (Vec<Surface>, Vec<Capsule>) {
    let mut random = Random(seed);
    let surfaces =
        (0..surfaces).map(|_| (random.point(1.0), random.point(1.0).normalize())).collect();
    let capsule = |_| {
        let a = random.point(1.0);
        Capsule {
            radius_b: random.between(0.05, 0.4),
            ..Capsule::new(a, a + random.point(0.6), random.between(0.05, 0.4))
        }
    };
    (surfaces, (0..capsules).map(capsule).collect())
}

#[test]
fn spheres_overhead_multiply() {
    assert_eq!(visibility(&[FLOOR], &[]), [1.0]);
    assert!((visibility(&[FLOOR], &[ball([0.0, 3.0, 0.0], 1.0)])[0] - 8.0 / 9.0).abs() < 1e-5);
    let three = vec![ball([0.0, 1.0, 0.0], 0.4_f64.sqrt()); 3];
    assert!((visibility(&[FLOOR], &three)[0] - 0.216).abs() < 1e-5);
}

#[test]
fn a_sphere_on_the_horizon_agrees_with_rays() {
    let sphere = [ball(DVec3::ZERO, 1.0)];
    let tilts = (0..=12).map(|step| DVec3::X.rotate_z(f64::from(step) * 15_f64.to_radians()));
    let surfaces: Vec<_> =
        tilts.flat_map(|n| [1.0, 1.001, 1.2, 2.0, 5.0].map(|d| (d * DVec3::X, n))).collect();
    let traced: Vec<_> =
        surfaces.iter().map(|&surface| traced_visibility(surface, 40_000, &sphere)).collect();
    assert!(differences(&visibility(&surfaces, &sphere), &traced)[0] < 0.002);
}

#[test]
fn skin_is_open_to_its_own_capsule_and_the_centre_is_half_shut() {
    let limb = [Capsule::new(DVec3::ZERO, DVec3::Y, 0.5)];
    let skin = [0.9, 1.0, 1.1].map(|radii| (DVec3::new(0.5 * radii, 0.5, 0.0), DVec3::X));
    for model in [Model::Sphere, Model::Traced] {
        let found =
            terms(&frame_of(&skin), &limb, Settings { model, ..Default::default() }).visibility;
        assert!(differences(&found, &[1.0; 3])[0] < 1e-5, "{model:?}: {found:?}");
    }
    assert!((visibility(&[FLOOR], &limb)[0] - 0.5).abs() < 1e-5);
}

#[test]
fn twenty_thousand_capsules_in_one_spot_all_count() {
    let heap = vec![ball([0.0, 1.0, 0.0], 0.007); 20_000];
    // The second frame is large enough to be culled.
    for pixels in [1, 1000] {
        let expected = vec![sphere_visibility(FLOOR, &heap); pixels];
        assert!(differences(&visibility(&vec![FLOOR; pixels], &heap), &expected)[0] < 1e-3);
    }
}

#[test]
fn fade_floor_and_strength_do_as_they_say() {
    let gaps = [0.9, 1.5, 2.1];
    let frame = frame_of(&gaps.map(|gap| (-(1.0 + gap) * DVec3::Y, DVec3::Y)));
    let sphere = [ball(DVec3::ZERO, 1.0)];
    let hidden = gaps.map(|gap: f64| (1.0 + gap).powi(-2));
    for model in [Model::Sphere, Model::Traced] {
        let faded =
            terms(&frame, &sphere, Settings { model, fade: Some(2.0), ..Default::default() });
        assert!(
            differences(&faded.visibility, &[1.0 - hidden[0], 1.0 - hidden[1] / 2.0, 1.0])[0]
                < 0.003
        );
    }
    let floored =
        terms(&frame, &sphere, Settings { floor: 0.8, strength: 0.5, ..Default::default() });
    let expected = hidden.map(|share| (1.0 - share).max(0.8));
    assert!(differences(&floored.visibility, &expected)[0] < 1e-5);
    assert!(differences(&floored.multiplier, &expected.map(|v| (1.0 + v) / 2.0))[0] < 1e-5);
}

#[test]
fn a_scene_in_any_unit_gives_the_same_image() {
    let (surfaces, capsules) = random_scene(4, 200, 12);
    for model in [Model::Sphere, Model::Traced] {
        let at_scale = |k: f64| {
            let surfaces: Vec<_> = surfaces.iter().map(|&(p, n)| (k * p, n)).collect();
            let scaled = |c: &Capsule| Capsule {
                radius_b: k * c.radius_b,
                ..Capsule::new(k * c.a, k * c.b, k * c.radius)
            };
            let capsules: Vec<_> = capsules.iter().map(scaled).collect();
            terms(&frame_of(&surfaces), &capsules, Settings { model, ..Default::default() })
                .visibility
        };
        let expected: Vec<_> = at_scale(1.0).into_iter().map(f64::from).collect();
        for scale in [1e-6, 100.0, 1e7] {
            assert!(differences(&at_scale(scale), &expected)[0] < 0.003, "{model:?} at {scale}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn tapered_capsules_agree_with_the_oracle_in_any_order(seed: u64, count in 1..70_usize) {
        let (surfaces, mut capsules) = random_scene(seed, 301, count);
        let expected: Vec<_> = surfaces.iter().map(|&surface| sphere_visibility(surface, &capsules)).collect();
        capsules.reverse();
        prop_assert!(differences(&visibility(&surfaces, &capsules), &expected)[0] < 1e-3);
    }

    #[test]
    fn adding_a_capsule_never_brightens(seed: u64, count in 1..400_usize, traced: bool) {
        let settings = Settings { model: if traced { Model::Traced } else { Model::Sphere }, ..Default::default() };
        let mut capsules = Stage::CROWD.capsules(if traced { count / 8 } else { count });
        let frame = Stage::CROWD.render(if traced { 40 } else { 400 }, 180, &capsules);
        let before = terms(&frame, &capsules, settings).visibility;
        capsules.insert(0, random_scene(seed, 0, 1).1.remove(0));
        let after = terms(&frame, &capsules, settings).visibility;
        prop_assert!(after.iter().zip(before).all(|(&after, before)| after <= before + 1.0 / 255.0));
    }
}
