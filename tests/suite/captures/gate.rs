//! The gate, the light level, and the packed material that they read.

use super::room::*;
use crate::support::{gpu::gpu, random::Random};
use proxyocc::formats::capture::pack_material;
use proxyocc::glam::DVec3;
use proxyocc::gpu::shaders;
use proxyocc::model::Image;
use proxyocc::wgpu::{self, util::DeviceExt};

/// Base colours and the light on them, in stripes across the room.
const STRIPES: [(DVec3, f64); 7] = [
    (DVec3::X, 1.0),
    (DVec3::Z, 0.5),
    (DVec3::ZERO, 1.0),
    (DVec3::new(0.9, 0.6, 0.2), 4.0),
    (DVec3::new(0.02, 0.03, 0.01), 1.0),
    (DVec3::new(0.3, 0.4, 0.5), 0.02),
    (DVec3::ONE, 0.7),
];

fn stripe(hit: Hit) -> (DVec3, f64) {
    STRIPES[(hit.position.x * 12.0).rem_euclid(7.0) as usize]
}

fn striped(room: &Room, exposure: f64) -> Image {
    let mut image = room.image();
    room.set_vector(&mut image, "albedo.R albedo.G albedo.B", |hit| stripe(hit).0);
    room.set_vector(&mut image, "R G B", |hit| stripe(hit).0 * stripe(hit).1 * exposure);
    image
}

#[test]
fn the_multiplier_follows_the_rule_for_any_surface() {
    let room = Room::new();
    let scratch = room.stage(&striped(&room, 1.0), &room.camera());
    let luminance = |color: DVec3| color.dot(DVec3::new(0.2126, 0.7152, 0.0722));
    let steps = DVec3::new(31.0, 63.0, 31.0);
    for (options, strength, gate, full_light) in
        [("", 1.0, 1.0, 1.0), ("--strength 0.6 --gate 0.5 --full-light 2", 0.6, 0.5, 2.0)]
    {
        scratch
            .exits(0, &[occlude("--visibility v.exr --multiplier m.exr"), words(options)].concat());
        let visibility = grey(&scratch, "v.exr");
        room.assert_visibility(&visibility);
        for ((hit, open), found) in
            room.hits().into_iter().zip(visibility).zip(grey(&scratch, "m.exr"))
        {
            let (base, light) = hit.map_or((DVec3::ZERO, 0.0), stripe);
            let packed = (base * steps).round() / steps;
            let lit =
                (luminance(base * light) / (luminance(packed).max(0.04) * full_light)).min(1.0);
            let expected = 1.0 - strength * (1.0 - f64::from(open)) * (1.0 - gate + gate * lit);
            assert!((f64::from(found) - expected).abs() < 5e-4, "{found}, not {expected}");
        }
    }
}

#[test]
fn a_dark_capture_is_spared_with_a_remark_and_auto_undoes_any_exposure() {
    let room = Room::new();
    let dark = room.stage(&striped(&room, 1e-3), &room.camera());
    assert!(messages(&dark, &occlude("--multiplier m.exr")).contains("gate is nearly shut"));
    assert!(grey(&dark, "m.exr").iter().all(|&multiplier| multiplier > 0.998));

    let [usual, faint, blinding] = [1.0, 1e-6, 1e6].map(|exposure| {
        let scratch = room.stage(&striped(&room, exposure), &room.camera());
        let summary = scratch.json(&occlude("--multiplier m.exr --full-light auto"));
        assert_eq!(summary["frames"][0]["notes"], serde_json::json!([]));
        // The brightest seventh of the stripes sets the level.
        assert!((summary["full_light"].as_f64().unwrap() / exposure - 4.0).abs() < 0.05);
        grey(&scratch, "m.exr")
    });
    assert!(usual.iter().any(|&multiplier| multiplier < 0.85));
    for other in [faint, blinding] {
        assert!(usual.iter().zip(other).all(|(usual, other)| (usual - other).abs() < 1e-3));
    }
    let black = room.stage(&striped(&room, 0.0), &room.camera());
    black.refuses(&occlude("-o out.exr --full-light auto"), &["no surface is lit"]);
}

/// What `zero_gbuffer_pack_material` makes of base colours with a roughness in their fourth lane.
fn packed_by_the_shader(inputs: &[[f32; 4]]) -> Vec<[u32; 4]> {
    let source = shaders::expand("#include \"gbuffer_material\"\n").unwrap()
        + "@group(0) @binding(0) var<storage, read_write> items: array<vec4<u32>>;
           @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
               let given = bitcast<vec4<f32>>(items[id.x]);
               items[id.x] = zero_gbuffer_pack_material(given.rgb, given.r, given.a);
           }";
    let gpu = gpu();
    let device = gpu.device();
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let items = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(inputs),
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
    });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: items.as_entire_binding() }],
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(inputs.len() as u32, 1, 1);
    drop(pass);
    gpu.queue().submit([encoder.finish()]);
    gpu.read_buffer(&items, inputs.len()).unwrap()
}

#[test]
fn the_cpu_packs_materials_as_the_shader_module_does() {
    let mut random = Random(1);
    let random = (0..4000).map(|_| [(); 4].map(|()| random.between(-0.1, 1.1) as f32));
    let inputs: Vec<_> =
        random.chain([0.0, 0.25, 0.5, 1.0, 1e30].map(|value| [value; 4])).collect();
    for (&[r, g, b, roughness], texel) in inputs.iter().zip(packed_by_the_shader(&inputs)) {
        assert_eq!(pack_material([r, g, b], r, roughness).map(u32::from), texel, "{r} {g} {b}");
    }
    assert_eq!(
        pack_material([f32::NAN, f32::INFINITY, f32::NEG_INFINITY], 0.0, 0.0),
        [0xe0, 0x07, 0, 0]
    );
}
