//! `SceneProxy`: when it refreshes, and what readers see meanwhile.

use crate::field::{oracle, shapes};
use crate::support::{gpu::gpu, random::Random};
use proxyocc::glam::{DAffine3, DQuat, DVec3};
use proxyocc::model::{Extent, Instance, Mesh, Scene, TrackSettings};
use proxyocc::proxy::{Change, Decision, ProxySettings, SceneProxy, Tick};
use std::sync::Arc;

/// The grid around [`room`] has 20 voxels of this size.
const VOXEL: f64 = 1.0;

/// A closed room from -8 to 8, and as instance 1 a diamond whose six tips are 2 from its middle.
fn room() -> Scene {
    let mut scene = shapes::scene(&shapes::cuboid([-8.0; 3], [8.0; 3]));
    let diamond = shapes::scene(&shapes::sphere(2));
    scene.append(shapes::moved(diamond, DAffine3::from_scale(DVec3::splat(2.0))));
    scene
}

fn settings(interval: f64) -> ProxySettings {
    ProxySettings { field: oracle::at(20), track: TrackSettings { interval, ..Default::default() } }
}

fn tracking(scene: &Scene, settings: ProxySettings) -> SceneProxy {
    let proxy = SceneProxy::new(gpu(), settings).unwrap();
    proxy.track();
    assert_eq!(proxy.catch_up(scene, 0.0).unwrap().decision, Decision::Built);
    proxy
}

/// A tick, after which the GPU gets all the time it needs.
fn tick(proxy: &SceneProxy, scene: &Scene, now: f64) -> Tick {
    let tick = proxy.maintain(scene, now).unwrap();
    gpu().wait(None).unwrap();
    tick
}

#[track_caller]
fn assert_current(proxy: &SceneProxy, scene: &Scene) {
    let field = proxy.field().unwrap().download(gpu()).unwrap();
    assert!(oracle::errors(&field, scene, 2000).0 <= 0.87);
}

fn bent(mesh: &Mesh, bend: impl FnMut(&DVec3) -> DVec3) -> Arc<Mesh> {
    let positions = mesh.positions().iter().map(bend).collect();
    Arc::new(Mesh::new(positions, mesh.triangles().to_vec()).unwrap())
}

#[test]
fn build_refresh_and_destroy_work_without_tracking() {
    let (mut scene, proxy) = (room(), SceneProxy::new(gpu(), settings(0.0)).unwrap());
    assert_eq!(proxy.settings().memory_bytes().unwrap(), 32_000);
    assert!(proxy.distance_at(DVec3::ZERO).is_err());
    proxy.build(&scene).unwrap();
    let sample = proxy.sample_at(&[DVec3::new(5.5, -6.5, 0.5)]).unwrap()[0];
    assert!((sample.distance - 1.5).abs() < 0.3 && sample.normal.y > 0.8, "{sample:?}");
    let params = [[-11.0, -10.0, -10.0, 1.0], [20.0, 20.0, 20.0, 0.0]];
    assert_eq!(proxy.grid_params(DVec3::X), Some(params));

    scene.instances.remove(0);
    assert_eq!(tick(&proxy, &scene, 1.0).decision, Decision::Off);
    proxy.refresh(&scene).unwrap();
    assert_current(&proxy, &scene);
    assert_eq!(proxy.grid().unwrap().voxel, VOXEL);
    proxy.build(&scene).unwrap();
    assert!((proxy.grid().unwrap().voxel - VOXEL / 4.0).abs() < 1e-9);
    proxy.destroy();
    assert!(proxy.field().is_none());

    let mut cropped = settings(0.0);
    cropped.field.extent = Extent::Bounds(super::unit_grid(1).bounds());
    proxy.configure(cropped).unwrap();
    let elsewhere = shapes::moved(scene, DAffine3::from_translation(DVec3::splat(9.0)));
    assert!(proxy.build(&elsewhere).unwrap_err().to_string().contains("no geometry"));
}

#[test]
fn a_refresh_comes_exactly_when_a_vertex_is_past_the_threshold() {
    let (mut random, mut scene) = (Random(9), room());
    let proxy = tracking(&scene, settings(0.0));
    let (mut landed, mut counts) = (oracle::triangles(&scene).concat(), [0, 0]);
    for step in 1..=300 {
        let turn = DQuat::from_scaled_axis(random.point(0.05));
        let nudge = DAffine3::from_scale_rotation_translation(
            1.0 + random.point(0.02),
            turn,
            random.point(0.05),
        );
        scene.instances[1].world_from_mesh *= nudge;
        if step % 3 == 0 {
            scene.meshes[1] = bent(&scene.meshes[1], |p| p + random.point(0.02));
        }
        let corners = oracle::triangles(&scene).concat();
        let moved = corners.iter().zip(&landed).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
        let started = tick(&proxy, &scene, step.into()).decision.starts_build();
        assert_eq!(started, moved > 0.5 * VOXEL, "step {step}: moved {moved}");
        counts[usize::from(started)] += 1;
        landed = if started { corners } else { landed };
    }
    assert!(counts[0] > 100 && counts[1] > 10, "{counts:?}");
}

#[test]
fn wandering_under_the_threshold_never_refreshes_and_rest_costs_nothing() {
    let mut scene = room();
    let proxy = tracking(&scene, settings(0.0));
    // The tips move 0.48 voxel at most, but the corners of the box around them 0.68.
    for step in 0..=200 {
        let turn = DAffine3::from_rotation_y(0.24 * f64::from(step).cos());
        scene.instances[1].world_from_mesh = turn * room().instances[1].world_from_mesh;
        assert_eq!(tick(&proxy, &scene, step.into()).decision, Decision::Still);
        assert_eq!(tick(&proxy, &scene, step.into()).vertices_checked, 0);
    }
    assert!(proxy.tracking_stats().vertices_checked > 0);
    let mut strict = settings(0.0);
    strict.track.motion = 0.1;
    proxy.configure(strict).unwrap();
    assert_eq!(tick(&proxy, &scene, 201.0).decision, Decision::Refreshed);
}

#[test]
fn one_refresh_starts_in_an_interval_and_the_last_change_lands() {
    let mut scene = room();
    let proxy = tracking(&scene, settings(0.25));
    let mut starts = Vec::new();
    for frame in 1..=40 {
        if frame <= 19 {
            scene.instances[1].world_from_mesh.translation.x = f64::from(frame % 7 - 3) * 1.5;
        }
        if tick(&proxy, &scene, f64::from(frame) / 24.0).decision.starts_build() {
            starts.push(frame);
        }
    }
    assert_eq!(starts, [6, 12, 18, 24]);
    assert_current(&proxy, &scene);
    // A clock that jumps back holds nothing up.
    scene.instances[1].world_from_mesh.translation.y = 2.0;
    assert_eq!(tick(&proxy, &scene, -100.0).decision, Decision::Refreshed);
}

#[test]
fn readers_keep_the_last_field_until_the_next_lands_and_a_held_one_never_changes() {
    let mut scene = room();
    let proxy = tracking(&scene, settings(0.0));
    let (first, values) = (proxy.field().unwrap(), proxy.field().unwrap().download(gpu()).unwrap());
    for step in 1..=4 {
        let before = scene.clone();
        scene.instances[1].world_from_mesh.translation.z = 5.0 - 2.0 * f64::from(step);
        let started = tick(&proxy, &scene, step.into());
        assert_eq!((started.decision, started.landed), (Decision::Refreshed, false));
        assert_current(&proxy, &before);
        assert!(tick(&proxy, &scene, step.into()).landed);
        assert_current(&proxy, &scene);
    }
    assert_eq!(first.download(gpu()).unwrap(), values);
}

#[test]
fn only_what_changed_is_uploaded() {
    let mut scene = room();
    let proxy = tracking(&scene, settings(0.0));
    let everything = proxy.tracking_stats().mesh_bytes;
    // Meshes that were read again are known by their contents, wherever they stand in the list.
    scene.meshes = scene.meshes.iter().rev().map(|mesh| bent(mesh, |p| *p)).collect();
    (scene.instances[0].mesh, scene.instances[1].mesh) = (1, 0);
    assert_eq!(proxy.catch_up(&scene, 1.0).unwrap().decision, Decision::Still);
    scene.instances[1].world_from_mesh.translation.x = 3.0;
    let moved = proxy.catch_up(&scene, 2.0).unwrap();
    assert_eq!(moved.change, Some(Change::Moved { instance: 1, voxels: 3.0 }));
    assert!(moved.mesh_bytes == 0 && moved.transform_bytes > 0, "{moved:?}");
    scene.meshes[0] = bent(&scene.meshes[0], |p| 2.0 * p);
    assert!((1..everything).contains(&proxy.catch_up(&scene, 3.0).unwrap().mesh_bytes));
    assert_current(&proxy, &scene);
}

#[test]
fn added_removed_swapped_and_broken_instances_are_changes() {
    let mut scene = room();
    let proxy = tracking(&scene, settings(0.0));
    let change = |scene: &Scene| proxy.catch_up(scene, 1.0).map(|tick| tick.change);
    scene.instances.push(Instance::new(1, DAffine3::from_translation(DVec3::splat(5.0))));
    assert_eq!(change(&scene).unwrap(), Some(Change::Count { from: 2, to: 3 }));
    assert_current(&proxy, &scene);
    scene.instances.pop();
    assert_eq!(change(&scene).unwrap(), Some(Change::Count { from: 3, to: 2 }));
    scene.instances[0].mesh = 1;
    assert_eq!(change(&scene).unwrap(), Some(Change::Replaced { instance: 0 }));
    for broken in [Instance::new(9, DAffine3::IDENTITY), Instance::new(1, DAffine3::NAN)] {
        let good = std::mem::replace(&mut scene.instances[1], broken);
        assert!(change(&scene).unwrap_err().to_string().contains("instance 1"));
        scene.instances[1] = good;
        assert_current(&proxy, &scene);
        change(&scene).unwrap();
    }
    assert_eq!(proxy.catch_up(&Scene::default(), 2.0).unwrap().decision, Decision::Emptied);
    assert!(proxy.field().is_none());
    change(&scene).unwrap();
    assert_current(&proxy, &scene);
}

#[test]
fn geometry_that_leaves_brings_a_new_grid_unless_the_grid_is_fixed() {
    let (mut no_refit, mut bounded) = (settings(0.0), settings(0.0));
    no_refit.track.refit = false;
    bounded.field.extent = Extent::Bounds(super::unit_grid(10).bounds());
    for (settings, refits) in [(settings(0.0), true), (no_refit, false), (bounded, false)] {
        let mut scene = room();
        let proxy = tracking(&scene, settings);
        let first = proxy.grid().unwrap();
        scene.instances[1].world_from_mesh.translation.y = 7.9;
        assert_eq!(proxy.catch_up(&scene, 1.0).unwrap().decision, Decision::Refreshed);
        scene.instances[1].world_from_mesh.translation.y = 30.0;
        assert_eq!(proxy.catch_up(&scene, 2.0).unwrap().decision == Decision::Refitted, refits);
        assert_eq!(proxy.grid() != Some(first), refits);
        assert_eq!(proxy.grid().unwrap().bounds().contains(&scene.bounds()), refits);
    }
}

#[test]
fn geometry_that_left_while_refit_was_off_is_found_once_it_is_on() {
    let (mut scene, mut no_refit) = (room(), settings(0.0));
    scene.instances.resize(600, scene.instances[1].clone());
    let proxy = tracking(&scene, settings(0.0));
    no_refit.track.refit = false;
    for (settings, instance, height, decision) in
        [(no_refit, 599, 30.0, Decision::Refreshed), (settings(0.0), 1, 2.0, Decision::Refitted)]
    {
        proxy.configure(settings).unwrap();
        scene.instances[instance].world_from_mesh.translation.y = height;
        assert_eq!(proxy.catch_up(&scene, 1.0).unwrap().decision, decision);
    }
}

#[test]
fn a_large_still_scene_is_walked_a_slice_at_a_time() {
    let mut scene = shapes::scene(&[[DVec3::ZERO, DVec3::X, DVec3::Y]]);
    let mut random = Random(10);
    let place = |_| Instance::new(0, DAffine3::from_translation(random.point(50.0)));
    scene.instances = (0..100_000).map(place).collect();
    let proxy = tracking(&scene, settings(0.0));
    for moved in [99_999, 0, 31_000] {
        scene.instances[moved].world_from_mesh.translation *= 0.5;
        let mut ticks = (0..400).map(|_| tick(&proxy, &scene, 1.0));
        let found = ticks.find(|tick| tick.instances_checked > 256 || tick.change.is_some());
        assert!(
            matches!(found.unwrap().change, Some(Change::Moved { instance, .. }) if instance == moved)
        );
    }
    scene.instances[77_777].world_from_mesh.translation += 10.0;
    proxy.touch(77_777..77_778);
    assert_eq!(tick(&proxy, &scene, 2.0).instances_checked, 1);
    assert_eq!(proxy.tracking_stats().builds, 5);
}

#[test]
fn claims_share_one_grid_which_goes_with_the_last() {
    let (scene, proxy) = (room(), SceneProxy::new(gpu(), settings(0.0)).unwrap());
    let first = proxy.claim();
    assert_eq!(tick(&proxy, &Scene::default(), 0.0).decision, Decision::Still);
    assert_eq!(tick(&proxy, &scene, 0.0).decision, Decision::Built);
    let second = proxy.clone().claim();
    assert_eq!(tick(second.proxy(), &scene, 1.0).decision, Decision::Still);
    let field = Arc::downgrade(&proxy.field().unwrap());
    first.release();
    assert_eq!((proxy.tracking_stats().claims, proxy.tracking_stats().builds), (1, 1));
    assert!(field.upgrade().is_some());
    drop(second);
    assert!(field.upgrade().is_none());
    assert_eq!(tick(&proxy, &scene, 2.0).decision, Decision::Off);
}
