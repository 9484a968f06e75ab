//! The largest inputs that are accepted. Anything larger is refused before work starts.

/// Pixels along one side of an image.
pub const IMAGE_SIDE: usize = 32_768;
/// Pixels in one image: 16,384 × 8,192.
pub const PIXELS: usize = 1 << 27;
/// Capsules in one frame.
pub const CAPSULES: usize = 1_000_000;
/// Triangles in a scene, after instancing.
pub const TRIANGLES: u64 = 200_000_000;
/// Instances in a scene.
pub const INSTANCES: usize = 2_000_000;
/// Voxels along the longest side of a grid.
pub const RESOLUTION: std::ops::RangeInclusive<u32> = 8..=2048;
/// Points, rays and segments in one batch of queries.
pub const QUERIES: usize = 20_000_000;
/// Scene files inside scene files.
pub const NESTING: usize = 32;
/// Frames in one sequence.
pub const FRAMES: usize = 1_000_000;
/// The size of a coordinate or radius. Its fourth power must fit a 32-bit float.
pub const COORDINATE: f64 = 1e9;
