// A capsule, relative to the frame's origin. Neither end has a radius of 0.

struct Capsule {
    a: vec3<f32>,
    radius: f32,
    // From one end to the other, in position and in radius.
    axis: vec3<f32>,
    taper: f32,
}
