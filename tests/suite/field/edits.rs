//! One builder through many scenes.

use super::oracle::{build, built_by, within};
use super::shapes::{scene, soup};
use crate::support::{gpu::gpu, random::Random};
use proxyocc::field::{FieldBuilder, GpuField};
use proxyocc::glam::{DAffine3, DQuat, DVec3};
use proxyocc::gpu::Recorder;
use proxyocc::model::{FieldSettings, Instance, Scene};

fn somewhere(random: &mut Random) -> DAffine3 {
    let turn = DQuat::from_scaled_axis(random.point(3.0));
    DAffine3::from_scale_rotation_translation(random.point(0.3), turn, random.point(4.0))
}

/// 1,000 instances of two small meshes.
fn litter(random: &mut Random) -> Scene {
    let meshes = [scene(&soup(1, 1)).meshes, scene(&soup(2, 3)).meshes].concat();
    let instances = (0..1000).map(|index| Instance::new(index % 2, somewhere(random))).collect();
    Scene { meshes, instances }
}

fn settings(resolution: u32) -> FieldSettings {
    within([-4.0; 3], [4.0; 3], resolution)
}

#[test]
fn an_edited_scene_gives_the_same_bytes_as_a_new_one() {
    let mut random = Random(3);
    let (mut shapes, mut builder) = (litter(&mut random), FieldBuilder::new(gpu()));
    let (mut resolution, mut huge) = (24, 0);
    for step in 0..60 {
        // Some edits meet in one build.
        for _ in 0..step % 3 {
            let index = random.between(0.0, shapes.instances.len() as f64) as usize;
            match random.between(0.0, 12.0) as u32 {
                0 => shapes.instances[index].mesh ^= 1,
                1 => drop(shapes.instances.remove(index)),
                2 => resolution ^= 1,
                3 => {
                    shapes.instances[index].world_from_mesh.matrix3 *= 1e6;
                    huge = index;
                }
                4 | 5 => shapes.instances[huge].world_from_mesh = somewhere(&mut random),
                _ => shapes.instances[index].world_from_mesh = somewhere(&mut random),
            }
            builder.set_scene(&shapes).unwrap();
        }
        builder.set_scene(&shapes).unwrap();
        let mut broken = shapes.clone();
        broken.instances[0].world_from_mesh = DAffine3::IDENTITY;
        broken.instances[900].world_from_mesh.translation.x = f64::INFINITY;
        assert!(builder.set_scene(&broken).is_err());
        let fresh = build(&shapes, settings(resolution));
        assert!(built_by(&mut builder, fresh.info) == fresh, "step {step}");
    }
}

#[test]
fn a_move_uploads_one_block_and_spares_a_build_that_is_not_yet_submitted() {
    let (mut shapes, mut builder) = (litter(&mut Random(4)), FieldBuilder::new(gpu()));
    let before = build(&shapes, settings(24));
    let target = GpuField::new(gpu(), before.info).unwrap();
    let mut encoder = gpu().device().create_command_encoder(&Default::default());
    builder.set_scene(&shapes).unwrap();
    builder.record(&mut Recorder::new(gpu(), &mut encoder), &target).unwrap();

    shapes.instances[301].world_from_mesh = DAffine3::from_scale(DVec3::splat(3.0));
    builder.set_scene(&shapes).unwrap();
    let after = built_by(&mut builder, before.info);
    assert!(after != before && after == build(&shapes, settings(24)));
    assert_eq!(builder.uploaded().transform_bytes, (1000 + 256) * 64);
    gpu().queue().submit([encoder.finish()]);
    assert!(target.download(gpu()).unwrap() == before);
}
