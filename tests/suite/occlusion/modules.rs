//! The public shader modules, in a pass of the caller's.

use super::oracle::{differences, frame_of, terms};
use super::sphere::random_scene;
use crate::support::gpu::gpu;
use proxyocc::glam::Vec4;
use proxyocc::gpu::Kernel;
use proxyocc::wgpu::TextureFormat;

/// Runs `body` once for each entry of `data`, which it may change, and returns them.
fn run(body: &str, data: &[[Vec4; 2]]) -> Vec<[Vec4; 2]> {
    let source = format!(
        "#include \"capsule_occlusion\"\n#include \"gbuffer_material\"\n#include \"scene_proxy\"
        @group(0) @binding(0) var<storage, read_write> data: array<mat2x4<f32>>;
        @group(0) @binding(1) var material: texture_2d<u32>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
            _ = textureDimensions(material);
            let u = data[id.x][0];
            let v = data[id.x][1];
            data[id.x][0] = {body};
        }}"
    );
    let material = gpu().image("material", [1, 1].into(), TextureFormat::Rgba8Uint).unwrap();
    gpu().write_texture(&material, |_, texels| texels.fill([0x1f_u8, 0, 51, 204])).unwrap();
    let (kernel, buffer) =
        (Kernel::new(gpu(), "caller", &source).unwrap(), gpu().storage("data", data));
    let record = |recorder: &mut proxyocc::gpu::Recorder| {
        recorder.dispatch(&kernel, &[&buffer, &material], [data.len() as u32, 1, 1]);
        Ok(())
    };
    gpu().run(record).and_then(|()| gpu().read_buffer(&buffer, data.len())).unwrap()
}

#[test]
fn co_capsule_gives_the_answers_of_our_pass() {
    let (surfaces, capsules) = random_scene(11, 400, 1);
    let capsule = &capsules[0];
    let (a, b) = (capsule.a.to_array().map(|x| x as f32), capsule.b.to_array().map(|x| x as f32));
    let body = format!(
        "vec4(1.0 - co_capsule(u.xyz, v.xyz, vec3({}, {}, {}), vec3({}, {}, {}), {}, {}))",
        a[0], a[1], a[2], b[0], b[1], b[2], capsule.radius, capsule.radius_b
    );
    let data: Vec<_> =
        surfaces.iter().map(|&(p, n)| [p, n].map(|v| v.as_vec3().extend(0.0))).collect();
    let theirs: Vec<_> = run(&body, &data).iter().map(|entry| f64::from(entry[0].x)).collect();
    assert!(
        differences(
            &terms(&frame_of(&surfaces), &capsules, Default::default()).visibility,
            &theirs
        )[0] < 5e-4
    );
}

#[test]
fn material_accessors_and_the_grid_test_read_their_own_lanes() {
    let body = "vec4(zero_gbuffer_base_color(material, vec2(0)).b, zero_gbuffer_metallic(material, vec2(0)),
        zero_gbuffer_roughness(material, vec2(0)), f32(spInside(spGridFrom(u, vec4(2.0, 4.0, 8.0, 0.0)), v.xyz)))";
    let grid = Vec4::new(1.0, 1.0, 1.0, 0.5);
    let found =
        run(body, &[[grid, Vec4::new(1.9, 2.9, 4.9, 0.0)], [grid, Vec4::new(2.1, 2.9, 4.9, 0.0)]]);
    assert!(found[0][0].abs_diff_eq(Vec4::new(1.0, 0.2, 0.8, 1.0), 1e-6) && found[1][0].w == 0.0);
}
