use super::shapes::*;

pub fn binary(title: &[u8]) -> Vec<u8> {
    let mut bytes = title.to_vec();
    bytes.resize(80, b' ');
    bytes.extend(4u32.to_le_bytes());
    for face in FACES {
        let corners = face.map(|i| CORNERS[i as usize]);
        let numbers = [f32::NAN; 3].iter().chain(corners.as_flattened());
        bytes.extend(numbers.flat_map(|x| x.to_le_bytes()).chain([0; 2]));
    }
    bytes
}

pub fn text() -> String {
    let facet = |triangle: Triangle| {
        let corners = triangle.map(|p| format!("vertex {:e} {:e} {:e}\n", p.x, p.y, p.z)).concat();
        format!("facet normal 0 0 0\nouter loop\n{corners}endloop\nendfacet\n")
    };
    let facets: String = tetrahedron().into_iter().map(facet).collect();
    format!("solid vertex test\n{facets}endsolid vertex test\n")
}

#[test]
fn binary_files_may_begin_with_solid_and_end_in_padding() {
    for title in [&b"made by a scanner"[..], b"solid part", b"solid\nfacet normal", b"\xff\xfe"] {
        assert_eq!(read("a.stl", binary(title)), tetrahedron());
        assert_eq!(read("A.STL", [binary(title), vec![0; 228]].concat()), tetrahedron());
    }
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    for bytes in as_people_save(&text()).into_iter().chain([text().to_uppercase().into()]) {
        assert_eq!(read("a.stl", bytes), tetrahedron());
    }
    assert_eq!(read("two.stl", text().repeat(2)), tetrahedron().repeat(2));
}

#[test]
fn a_wrong_count_is_refused() {
    let counting = |count: u32| {
        let mut bytes = binary(b"solid");
        bytes[80..84].copy_from_slice(&count.to_le_bytes());
        bytes
    };
    refused("a.stl", counting(u32::MAX), &["4294967295 triangles", "room for 4"]);
    refused("a.stl", counting(5), &["cut short"]);
    refused("a.stl", counting(2), &["counts 2", "holds 4"]);
    refused("a.stl", &counting(0)[..84], &["no triangles"]);
}

#[test]
fn damage_is_placed() {
    let mut bytes = binary(b"");
    bytes[84 + 50 + 12..][..4].copy_from_slice(&f32::INFINITY.to_le_bytes());
    refused("a.stl", bytes, &["triangle 1", "not finite"]);
    refused("a.stl", text().replace("2.5e0", "2,5"), &["line 6", "`2,5`"]);
    refused("a.stl", text().replacen("vertex 2", "vertx 2", 1), &["line 7", "three corners"]);
    refused("a.stl", text().split("endsolid").next().unwrap(), &["cut short"]);
    refused("a.stl", "solid a\nendsolid a\n", &["no triangles"]);
}

#[test]
fn large_files_are_joined_in_order() {
    assert!(read("a.stl", text().repeat(2000)) == tetrahedron().repeat(2000));
    let facets = binary(b"")[84..].repeat(40_000);
    let bytes = [&[0; 80][..], &160_000u32.to_le_bytes(), &facets].concat();
    assert!(read("a.stl", bytes) == tetrahedron().repeat(40_000));
}
