//! Real meshes.

use super::oracle::{at, checked, differences};
use super::signed::signs_checked;
use crate::support::run::sample;
use proxyocc::formats::scene;
use proxyocc::model::{Extent, FieldSettings};

#[test]
#[ignore = "needs the samples"]
fn real_meshes_are_within_the_error_at_every_voxel() {
    for name in ["spot.obj", "stanford-bunny.obj", "apartment.glb", "apartment-meshopt.glb"] {
        let scene = scene::read(sample(&format!("meshes/{name}")).as_ref(), &Default::default())
            .unwrap()
            .scene;
        for settings in [at(100), FieldSettings { extent: Extent::Tight, ..at(48) }] {
            let [rough, exact] =
                [false, true].map(|exact| checked(&scene, FieldSettings { exact, ..settings }));
            let errors = || differences(&rough, &exact);
            let (worst, mean) =
                (errors().fold(0.0, f64::max), errors().sum::<f64>() / rough.values.len() as f64);
            println!("{name}: worst {worst:.3}, mean {mean:.3}");
            assert!(worst <= 0.869 && mean <= 0.099, "{name}: worst {worst}, mean {mean}");
        }
        signs_checked(&scene, at(48));
    }
}
