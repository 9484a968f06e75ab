//! The traced model, shadows and bent normals.

use super::oracle::{
    Surface, ball, differences, frame_of, hemisphere, open_rays, spiral, terms, traced_visibility,
};
use super::{sphere::random_scene, stage::Stage};
use proxyocc::glam::{DVec3, Vec3};
use proxyocc::model::Capsule;
use proxyocc::occlusion::{Light, Model, Settings};
use rayon::prelude::*;

fn traced() -> Settings {
    Settings { model: Model::Traced, ..Default::default() }
}

fn floor_line(count: u32) -> Vec<Surface> {
    (0..count)
        .map(|i| (DVec3::new(f64::from(i) / f64::from(count) * 3.0 - 1.5, 0.0, 0.02), DVec3::Y))
        .collect()
}

#[test]
fn the_traced_model_is_the_occlusion_of_the_union() {
    let (surfaces, capsules) = random_scene(7, 200, 6);
    for (surfaces, capsules) in [(surfaces, capsules), (floor_line(60), Stage::FLOOR.capsules(16))]
    {
        let expected: Vec<_> =
            surfaces.par_iter().map(|&s| traced_visibility(s, 8000, &capsules)).collect();
        let found = terms(&frame_of(&surfaces), &capsules, traced()).visibility;
        let [worst, rmse, bias] = differences(&found, &expected);
        println!("{worst} {rmse} {bias}");
        assert!(rmse < 0.005 && bias.abs() < 0.001, "{worst} {rmse} {bias}");
        // Copies hide nothing new, however many dispatches they take.
        let copies: Vec<_> =
            capsules.iter().flat_map(|capsule| vec![capsule.clone(); 20]).collect();
        assert_eq!(terms(&frame_of(&surfaces), &copies, traced()).visibility, found);
    }
}

#[test]
fn bent_normals_are_the_mean_open_ray() {
    let (surfaces, capsules) = (floor_line(40), [ball([0.0, 0.6, 0.0], 0.5)]);
    let settings = Settings { bent_normals: true, ..Default::default() };
    let bent = terms(&frame_of(&surfaces), &capsules, settings).bent_normals.unwrap();
    for ((p, n), found) in surfaces.into_iter().zip(bent) {
        let mean = open_rays(p, &hemisphere(n, 20_000), f64::MAX, &capsules)
            .iter()
            .sum::<DVec3>()
            .normalize();
        assert!(
            Vec3::from(found).as_dvec3().distance(mean) < 0.03,
            "at {p}: {found:?}, not {mean}"
        );
    }
}

#[test]
fn shadows_agree_with_rays_over_the_cone() {
    let upright = Capsule { radius_b: 0.1, ..Capsule::new(0.5 * DVec3::Y, 1.5 * DVec3::Y, 0.2) };
    let capsules = [
        upright,
        Capsule::new(DVec3::new(0.5, 1.0, -0.4), DVec3::new(0.9, 0.8, 0.4), 0.1),
        ball([0.0, 9.0, 0.0], 1.0),
    ];
    let surfaces = floor_line(150);
    let distant = |direction, degrees| Light::Distant { direction, degrees };
    let slanted = DVec3::new(0.5, 1.0, 0.0);
    let lamp = Light::Point { position: DVec3::new(0.3, 4.0, 0.0), radius: 0.5 };
    // The first light lies along a capsule, and the lamp hangs under the ball.
    for light in [
        distant(DVec3::Y, 20.0),
        distant(slanted, 4.0),
        distant(slanted, 120.0),
        distant(DVec3::Y, 180.0),
        lamp,
    ] {
        let lit = |&(p, _): &Surface| {
            let (axis, half_angle, range) = match light {
                Light::Distant { direction, degrees } => {
                    (direction, (degrees / 2.0).to_radians(), f64::MAX)
                }
                Light::Point { position, radius } => {
                    (position - p, (radius / position.distance(p)).asin(), position.distance(p))
                }
            };
            let rays =
                spiral(axis.normalize(), 3000, |share| 1.0 - share * (1.0 - half_angle.cos()));
            open_rays(p, &rays, range, &capsules).len() as f64 / 3000.0
        };
        let expected: Vec<_> = surfaces.par_iter().map(lit).collect();
        let found = terms(
            &frame_of(&surfaces),
            &capsules,
            Settings { light: Some(light), apply_shadow: true, ..Default::default() },
        );
        let shadow = found.shadow.unwrap();
        let [worst, rmse, _] = differences(&shadow, &expected);
        assert!(worst < 0.015 && rmse < 0.005, "{light:?}: {worst} {rmse}");
        let both: Vec<_> =
            shadow.iter().zip(found.visibility).map(|(a, b)| f64::from(a * b)).collect();
        assert!(differences(&found.multiplier, &both)[0] < 1e-6);
    }
}

#[test]
fn a_light_without_size_casts_a_hard_shadow() {
    let surfaces = floor_line(100);
    let light = Some(Light::Distant { direction: DVec3::Y, degrees: 0.0 });
    let found = terms(
        &frame_of(&surfaces),
        &[ball([0.0, 2.0, 0.02], 0.5)],
        Settings { light, ..Default::default() },
    );
    let expected: Vec<_> = surfaces.iter().map(|(p, _)| f32::from(p.x.abs() > 0.5)).collect();
    assert_eq!(found.shadow.unwrap(), expected);
}

#[test]
fn a_long_cable_shades_as_a_short_one_does() {
    let light = Some(Light::Distant { direction: DVec3::Y, degrees: 20.0 });
    let [short, long] = [8.0, 300.0].map(|reach| {
        let (middle, along) = (0.2 * DVec3::Y, reach * DVec3::new(0.6, 0.0, 0.8));
        let found = terms(
            &frame_of(&floor_line(300)),
            &[Capsule::new(middle - along, middle + along, 0.03)],
            Settings { light, ..traced() },
        );
        [found.visibility, found.shadow.unwrap()].concat()
    });
    assert!(differences(&long, &short.into_iter().map(f64::from).collect::<Vec<_>>())[0] < 0.005);
}
