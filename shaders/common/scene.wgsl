// Instanced meshes, bound the same way in every pass that reads them.

// A mesh's place in grid space, where the centre of voxel i is at i.
struct Placed {
    grid_from_mesh: mat3x4<f32>,
    // Among all the triangles of the scene.
    first_triangle: u32,
    // Where the mesh starts in `indices` and in `positions`.
    first_index: u32,
    first_position: u32,
    is_mirrored: u32,
}

@group(0) @binding(0) var<storage, read> placed: array<Placed>;
@group(0) @binding(1) var<storage, read> indices: array<u32>;
@group(0) @binding(2) var<storage, read> positions: array<f32>;

// The corners of one of the scene's triangles, anticlockwise from outside.
fn corners_of(triangle: u32, instances: u32) -> mat3x3<f32> {
    var first = 0u;
    for (var count = instances; count > 1u; count -= count / 2u) {
        let middle = first + count / 2u;
        first = select(first, middle, placed[middle].first_triangle <= triangle);
    }
    let instance = placed[first];
    let start = instance.first_index + 3u * (triangle - instance.first_triangle);
    return mat3x3(
        corner_of(instance, start),
        corner_of(instance, start + 1u + instance.is_mirrored),
        corner_of(instance, start + 2u - instance.is_mirrored),
    );
}

fn corner_of(instance: Placed, index: u32) -> vec3<f32> {
    let at = instance.first_position + 3u * indices[index];
    return vec4(positions[at], positions[at + 1u], positions[at + 2u], 1.0) * instance.grid_from_mesh;
}
