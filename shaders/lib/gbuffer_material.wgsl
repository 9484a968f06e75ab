// gbuffer_material: a surface's base colour, metallic and roughness in one `rgba8uint` texel.
//
//   r, g  linear base colour as RGB565, low byte first, red in the top five bits
//   b     metallic, 0..255
//   a     perceptual roughness, 0..255
//
// A pixel without geometry holds (0, 0, 0, 128). Bind the texture as `texture_2d<u32>`.

struct ZeroGbufferMaterial {
    base_color: vec3<f32>,
    metallic: f32,
    perceptual_roughness: f32,
}

const ZERO_GBUFFER_COLOR_STEPS = vec3<f32>(31.0, 63.0, 31.0);

// Clamps each value to 0..1 and rounds it to the nearest step.
fn zero_gbuffer_pack_material(base_color: vec3<f32>, metallic: f32, roughness: f32) -> vec4<u32> {
    let steps = vec3<u32>(saturate(base_color) * ZERO_GBUFFER_COLOR_STEPS + 0.5);
    let rgb565 = (steps.r << 11u) | (steps.g << 5u) | steps.b;
    let bytes = vec2<u32>(saturate(vec2(metallic, roughness)) * 255.0 + 0.5);
    return vec4(rgb565 & 255u, rgb565 >> 8u, bytes);
}

fn zero_gbuffer_unpack_material(texel: vec4<u32>) -> ZeroGbufferMaterial {
    let rgb565 = texel.r | (texel.g << 8u);
    let steps = vec3(rgb565 >> 11u, (rgb565 >> 5u) & 63u, rgb565 & 31u);
    return ZeroGbufferMaterial(
        vec3<f32>(steps) / ZERO_GBUFFER_COLOR_STEPS,
        f32(texel.b) / 255.0,
        f32(texel.a) / 255.0,
    );
}

fn zero_gbuffer_material(t: texture_2d<u32>, coord: vec2<i32>) -> ZeroGbufferMaterial {
    return zero_gbuffer_unpack_material(textureLoad(t, coord, 0));
}

fn zero_gbuffer_base_color(t: texture_2d<u32>, coord: vec2<i32>) -> vec3<f32> {
    return zero_gbuffer_material(t, coord).base_color;
}

fn zero_gbuffer_metallic(t: texture_2d<u32>, coord: vec2<i32>) -> f32 {
    return zero_gbuffer_material(t, coord).metallic;
}

fn zero_gbuffer_roughness(t: texture_2d<u32>, coord: vec2<i32>) -> f32 {
    return zero_gbuffer_material(t, coord).perceptual_roughness;
}
