//! A fixed number of points that stand for the skin, however many triangles it has.

use super::bones::Skin;
use crate::model::rig::Pose;
use crate::{Result, ensure};
use glam::DVec3;

/// Points spread evenly by area. They make the fit follow the surface and not its tessellation.
const BY_AREA: usize = 8_000;
/// The most vertices that are added, so that small, detailed bones have points too.
const BY_VERTEX: usize = 4_000;
/// The vertices' share of the total weight.
const VERTEX_SHARE: f64 = 0.25;
/// Steps of the R2 sequence (Roberts, 2018): the inverse powers of the plastic number.
const R2: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub position: DVec3,
    /// Pointing outwards. Vertices have none.
    pub normal: Option<DVec3>,
    pub weight: f64,
    /// The node that moves it most.
    pub bone: usize,
}

pub(super) fn spread(skin: &Skin, rest: &Pose) -> Result<Vec<Sample>> {
    let copies = skin.posed(rest);
    // A triangle is sampled if one of its corners counts.
    let mut triangles = Vec::new();
    for (piece, positions) in &copies {
        let mut counts = vec![false; positions.len()];
        piece.vertices.iter().for_each(|vertex| counts[vertex.0] = true);
        let (first, mut volume) = (triangles.len(), 0.0);
        let centre = positions.iter().sum::<DVec3>() / positions.len() as f64;
        for corners in skin.rig.data().shapes[piece.part.shape].mesh.triangles() {
            let corners = corners.map(|corner| corner as usize);
            let [a, b, c] = corners.map(|corner| positions[corner]);
            let area = (b - a).cross(c - a);
            volume += area.dot(a - centre);
            if corners.iter().any(|&corner| counts[corner]) {
                triangles.push((*piece, positions, corners, area));
            }
        }
        // A mirrored piece is inside out.
        triangles[first..].iter_mut().for_each(|triangle| triangle.3 *= f64::signum(volume));
    }
    let total: f64 = triangles.iter().map(|triangle| triangle.3.length()).sum();
    ensure!(total.is_finite(), "the skin is not finite in the file's own pose");
    ensure!(total > 0.0, "the chosen bones move no skin, so there is nothing to fit");

    let (mut samples, mut placed, mut passed) = (Vec::new(), 0.0, 0.0);
    for (piece, positions, corners, area) in triangles {
        passed += area.length() / total * BY_AREA as f64;
        while placed + 0.5 < passed {
            placed += 1.0;
            let [u, v] = R2.map(|step| (0.5 + step * placed).fract());
            let [u, v] = if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] };
            let blend = [(corners[0], 1.0 - u - v), (corners[1], u), (corners[2], v)];
            let position = blend.iter().map(|&(corner, share)| positions[corner] * share).sum();
            let weight = (1.0 - VERTEX_SHARE) / BY_AREA as f64;
            let sample = |bone| Sample { position, normal: area.try_normalize(), weight, bone };
            samples.extend(skin.owner(piece, &blend).map(sample));
        }
    }

    let count: usize = copies.iter().map(|(piece, _)| piece.vertices.len()).sum();
    let weight = VERTEX_SHARE / count.min(BY_VERTEX) as f64;
    let vertices = copies.iter().flat_map(|(piece, positions)| {
        let sample = move |&(vertex, bone)| Sample {
            position: positions[vertex],
            normal: None,
            weight,
            bone,
        };
        piece.vertices.iter().map(sample)
    });
    // An irrational step cannot fall in with the rings of a mesh, as every n-th vertex would.
    let kept = |index: usize| (index as f64 * R2[0]).fract() < BY_VERTEX as f64 / count as f64;
    samples.extend(vertices.enumerate().filter(|pair| kept(pair.0)).map(|pair| pair.1));
    Ok(samples)
}
