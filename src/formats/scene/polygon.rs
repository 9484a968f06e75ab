//! Faces with more than three corners.

use crate::{Result, ensure};
use glam::{DVec2, DVec3};

/// Corners of one concave face.
const CONCAVE_CORNERS: usize = 20_000;
/// Corners of a face that crosses or overlaps itself, on which ear clipping takes cubic time.
const TANGLED_CORNERS: usize = 1_000;

/// Adds triangles that cover the face and wind as it does. The corners must index `positions`.
#[inline]
pub(super) fn triangulate(
    corners: &[u32],
    positions: &[DVec3],
    triangles: &mut Vec<[u32; 3]>,
) -> Result<()> {
    match *corners {
        [a, b, c] => triangles.push([a, b, c]),
        _ => split(corners, positions, triangles)?,
    }
    Ok(())
}

fn split(corners: &[u32], positions: &[DVec3], triangles: &mut Vec<[u32; 3]>) -> Result<()> {
    let count = corners.len();
    ensure!(count >= 3, "a face needs three corners, but this has {count}");
    let point = |corner: u32| positions[corner as usize];
    let area = |[a, b, c]: [u32; 3]| (point(b) - point(a)).cross(point(c) - point(a));
    let fan = |hub: usize| {
        let corner = move |step: usize| corners[(hub + step) % count];
        (1..count - 1).map(move |step| [corner(0), corner(step), corner(step + 1)])
    };
    let normal: DVec3 = fan(0).map(area).sum();
    // A fan covers the face if none of its triangles is turned over. One of a quad's two does.
    let covers = |hub: &usize| fan(*hub).all(|triangle| area(triangle).dot(normal) >= 0.0);
    let (Some(up), hub) = (normal.try_normalize(), (0..2).find(covers)) else {
        triangles.extend(fan(0));
        return Ok(());
    };
    if let Some(hub) = hub {
        triangles.extend(fan(hub));
        return Ok(());
    }
    ensure!(
        count <= CONCAVE_CORNERS,
        "a concave face has {count} corners; the limit is {CONCAVE_CORNERS}, so triangulate it first"
    );
    let (u, v) = up.any_orthonormal_pair();
    let flatten = |&corner: &u32| [u, v].map(|axis| axis.dot(point(corner) - point(corners[0])));
    let flat: Vec<_> = corners.iter().map(flatten).map(DVec2::from).collect();
    ensure!(
        count <= TANGLED_CORNERS || !is_tangled(&flat),
        "a face of {count} corners crosses itself; triangulate it first"
    );
    let ears = earcutr::earcut::<f64>(bytemuck::cast_slice(&flat), &[], 2).unwrap_or_default();
    ensure!(!ears.is_empty(), "a face cannot be cut into triangles; does it cross itself?");
    triangles.extend(ears.as_chunks::<3>().0.iter().map(|ear| {
        let [a, b, c] = ear.map(|index| corners[index]);
        if area([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] }
    }));
    Ok(())
}

/// Whether edges meet far more often than at their ends, at the cuts to holes and by small slips.
fn is_tangled(outline: &[DVec2]) -> bool {
    let edges = outline.iter().zip(outline.iter().cycle().skip(1));
    let mut edges: Vec<_> =
        edges.map(|(&a, &b)| if a.x <= b.x { [a, b] } else { [b, a] }).collect();
    edges.sort_unstable_by(|a, b| a[0].x.total_cmp(&b[0].x));
    let straddles = |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| {
        let spans = a.y.min(b.y) <= c.y.max(d.y);
        spans && (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) <= 0.0
    };
    let mut meetings = edges.iter().enumerate().flat_map(|(index, &edge)| {
        let beside = edges[index + 1..].iter().take_while(move |other| other[0].x <= edge[1].x);
        beside.filter(move |&&other| straddles(edge, other) && straddles(other, edge))
    });
    meetings.nth(8 * outline.len()).is_some()
}

/// The triangles of a strip, all winding as the first does.
///
/// Those that repeat a corner only stitch two strips together. They are left out, since they would
/// be segments across empty space.
pub(super) fn strip(corners: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    let triangle = |(index, w): (usize, &[u32])| [w[0], w[1 + index % 2], w[2 - index % 2]];
    corners.windows(3).enumerate().map(triangle).filter(|[a, b, c]| a != b && b != c && a != c)
}
