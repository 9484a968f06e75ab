use super::shapes::*;
use proxyocc::glam::DVec3;

const VERTICES: &str = "element vertex 4\nproperty uchar red\nproperty float z\nproperty double x\n\
                        property float32 y\n";
const POLYGONS: &str = "element face 4\nproperty list uchar int vertex_indices\n\
                        property list ushort float texcoord\n";

fn header(format: &str, elements: &[&str]) -> String {
    format!(
        "ply\nformat {format} 1.0\ncomment end_header comes later\n{}end_header\n",
        elements.concat()
    )
}

fn vertex_rows() -> String {
    CORNERS.map(|[x, y, z]| format!("10 {z} {x} {y}\n")).concat()
}

pub fn text() -> String {
    let faces = FACES.map(|[a, b, c]| format!("3 {a} {b} {c} 1 0.5\n")).concat();
    header("ascii", &[VERTICES, POLYGONS]) + &vertex_rows() + &faces
}

/// The body starts with the byte of a line feed.
pub fn binary(big_endian: bool, newline: &str) -> Vec<u8> {
    let format = if big_endian { "binary_big_endian" } else { "binary_little_endian" };
    let mut bytes = header(format, &[VERTICES, POLYGONS]).replace('\n', newline).into_bytes();
    let mut put = |little: &[u8]| match big_endian {
        true => bytes.extend(little.iter().rev()),
        false => bytes.extend(little),
    };
    for [x, y, z] in CORNERS {
        put(&[10]);
        put(&z.to_le_bytes());
        put(&f64::from(x).to_le_bytes());
        put(&y.to_le_bytes());
    }
    for face in FACES {
        put(&[3]);
        face.iter().for_each(|corner| put(&corner.to_le_bytes()));
        put(&1u16.to_le_bytes());
        put(&0.5f32.to_le_bytes());
    }
    bytes
}

#[test]
fn every_encoding_reads_the_same() {
    let newlines = ["\n", "\r\n", "\r"];
    let binaries =
        newlines.iter().flat_map(|newline| [false, true].map(|big| binary(big, newline)));
    for bytes in as_people_save(&text()).into_iter().chain(binaries) {
        assert_eq!(read("a.PLY", bytes), tetrahedron());
    }
}

#[test]
fn a_concave_face_may_come_before_its_vertices() {
    let face = "element face 1\nproperty list uchar uint vertex_index\n";
    let dart = "4 0 1 2 3\n0 0 0 0\n0 0 2 1\n0 0 4 0\n0 0 2 3\n";
    let found = read("a.ply", header("ascii", &[face, VERTICES]) + dart);
    assert_eq!(found.iter().map(area).collect::<Vec<_>>(), [DVec3::Z * 2.0; 2]);
}

#[test]
fn strips_keep_their_winding() {
    let strips = "element tristrips 1\nproperty list int int vertex_indices\n";
    let rows = vertex_rows() + "9 0 2 1 3 -1 2 0 3 1\n";
    let found = read("a.ply", header("ascii", &[VERTICES, strips]) + &rows);
    assert_eq!((found.len(), volume(&found)), (4, 4.0));
}

#[test]
fn headers_that_promise_too_much_are_refused() {
    let promise = |from: &str, to: &str| text().replace(from, to);
    refused("a.ply", promise("vertex 4", "vertex 4000000000"), &["cut short", "4000000000"]);
    refused("a.ply", promise("face 4", "face 100000000"), &["cut short"]);
    refused("a.ply", promise("face 4", "face 4000000000"), &["limit"]);
    refused("a.ply", promise("3 0 2 1", "4000000000 0 2 1"), &["face 0"]);
    let hollow = promise("element face", "element air 9000000000000000000\nelement face");
    assert_eq!(read("a.ply", hollow), tetrahedron());
}

#[test]
fn damage_is_placed() {
    let with = |from: &str, to: &str| text().replace(from, to);
    refused("a.ply", with("3 1 2 3", "3 1 2 4"), &["line 20", "face 3", "vertex 4"]);
    refused("a.ply", with("3 1 2 3", "3 1 2 -1"), &["face 3", "vertex -1"]);
    refused("a.ply", with("10 4 ", "10 nan "), &["line 16", "vertex 3", "not finite"]);
    refused("a.ply", with("10 4 ", "10 4 4 "), &["line 16", "more values"]);
    refused("a.ply", with("face 4", "face 3"), &["more rows"]);
    refused("a.ply", with("double", "quad"), &["line 7", "`quad`"]);
    refused("a.ply", header("ascii", &[VERTICES]) + &vertex_rows(), &["point cloud"]);
    refused("a.ply", OBJ, &["not a PLY file"]);
    refused("a.ply", binary(true, "\n").split_last().unwrap().1, &["face 3", "cut short"]);
}

#[test]
fn rows_keep_their_numbers_across_a_large_text() {
    let vertices = (0..30_000).map(|i| format!("1 0 {i} 0\n\n1 0 {i} 1\n1 1 {i} 0\n"));
    let faces = (0..30_000).map(|i| format!("3 {} {} {} 0\n", 3 * i, 3 * i + 1, 3 * i + 2));
    let elements = [&*VERTICES.replace("x 4", "x 90000"), &POLYGONS.replace("e 4", "e 30000")];
    let text = header("ascii", &elements) + &vertices.chain(faces).collect::<String>();
    let at = |i: u32| [DVec3::ZERO, DVec3::Y, DVec3::Z].map(|p| p + DVec3::X * f64::from(i));
    assert!(read("a.ply", &text) == (0..30_000).map(at).collect::<Vec<_>>());
    refused("a.ply", text.replace("89999", "90000"), &["line 150012", "face 29999"]);
    refused("a.ply", text.trim_end().rsplit_once('\n').unwrap().0, &["119999 of its 120000"]);
}
