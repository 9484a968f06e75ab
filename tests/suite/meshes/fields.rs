//! Stored fields. `tests/python/test_exports.py` opens the exports with other people's readers.

use crate::support::run::{Scratch, fixture};
use proxyocc::formats::field;
use proxyocc::glam::{DVec3, UVec3};
use proxyocc::model::{Field, FieldInfo, Grid};
use std::{fs, path::Path};

/// Each voxel holds its index, less 10.
pub fn ramp(dims: [u32; 3]) -> Field {
    let grid =
        Grid { origin: DVec3::new(1e6 + 0.1, -2.0, 1.0 / 3.0), voxel: 0.1, dims: dims.into() };
    let values = (0..grid.voxel_count()).map(|index| index as f32 - 10.0).collect();
    Field { info: FieldInfo { grid, signed: true, exact: true }, values }
}

#[track_caller]
fn assert_refused<T>(result: proxyocc::Result<T>, words: &[&str]) {
    let message = result.map(drop).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

fn replace(path: &Path, from: &[u8], to: &[u8]) {
    let mut bytes = fs::read(path).unwrap();
    let at = bytes.windows(from.len()).position(|window| window == from).unwrap();
    bytes.splice(at..at + from.len(), to.iter().copied());
    fs::write(path, bytes).unwrap();
}

#[test]
fn fields_come_back_bit_for_bit() {
    let scratch = Scratch::new();
    for (name, dims) in
        [("a.ktx2", [24, 40, 77]), ("new/é a.NPY", [24, 40, 77]), ("b.KTX2", [9, 1, 1])]
    {
        let (path, field) = (scratch.path(name), ramp(dims));
        field::write(&path, &field, false).unwrap();
        assert_eq!(field::read_info(&path).unwrap(), field.info);
        assert!(field::read(&path).unwrap() == field);
    }
}

#[test]
fn half_floats_come_back_but_are_not_exact() {
    let (scratch, field) = (Scratch::new(), ramp([3, 5, 7]));
    for path in ["a.ktx2", "a.npy"].map(|name| scratch.path(name)) {
        field::write(&path, &field, true).unwrap();
        let read = field::read(&path).unwrap();
        assert_eq!((&read.values, read.info.exact), (&field.values, false));
    }
}

#[test]
fn the_stored_field_of_version_1_opens() {
    let field = field::read(fixture("fields/box-v1.ktx2").as_ref()).unwrap();
    let grid =
        Grid { origin: DVec3::new(-1.0, 2.0, 3.0), voxel: 0.25, dims: UVec3::new(8, 12, 16) };
    assert_eq!(field.info, FieldInfo { grid, signed: true, exact: true });
    for (index, value) in (0..).zip(field.values) {
        let point = grid.centre(UVec3::new(index % 8, index / 8 % 12, index / 96));
        let beyond = (point - DVec3::new(0.1, 3.2, 5.4)).abs() - DVec3::new(0.4, 0.7, 1.1);
        let distance = beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0);
        assert!((f64::from(value) - distance).abs() < 1e-3 * grid.voxel);
    }
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let scratch = Scratch::new();
    for (name, holder, from, to) in [
        ("a.ktx2", "a.ktx2", "\"version\":1,\"grid\"", "\"version\":2,\"tree\""),
        ("a.npy", "a.npy.json", "\"version\": 1", "\"version\": 2"),
    ] {
        field::write(&scratch.path(name), &ramp([2, 2, 2]), false).unwrap();
        replace(&scratch.path(holder), from.as_bytes(), to.as_bytes());
        assert_refused(field::read_info(&scratch.path(name)), &[name, "format version 2", "newer"]);
    }
}

#[test]
fn a_header_that_promises_gigabytes_is_refused() {
    let scratch = Scratch::new();
    let path = scratch.path("a.ktx2");
    field::write(&path, &ramp([1000, 10, 10]), false).unwrap();
    replace(&path, b"0.1,\"dims\":[1000,10,10]", b"1,\"dims\":[1000,999,999]");
    replace(&path, bytemuck::cast_slice(&[10u32; 2]), bytemuck::cast_slice(&[999u32; 2]));
    replace(&path, &400_000u64.to_le_bytes(), &3_992_004_000u64.to_le_bytes());
    assert_refused(field::read(&path), &["cut short", "3992004000"]);
    let long_header = scratch.write("a.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff");
    assert_refused(field::read(&long_header), &["version 1.0"]);
}

#[test]
fn damage_is_named() {
    let scratch = Scratch::new();
    let damaged = |name: &str, from: &[u8], to: &[u8]| {
        field::write(&scratch.path(name), &ramp([2, 3, 4]), false).unwrap();
        replace(&scratch.path(name), from, to);
        field::read(&scratch.path(name))
    };
    assert_refused(damaged("a.ktx2", b"proxyocc:field", b"someone:else's"), &["grid is unknown"]);
    assert_refused(damaged("a.ktx2", &13f32.to_le_bytes(), &[0xff; 4]), &["voxel (1, 2, 3)"]);
    assert_refused(damaged("a.ktx2", &13f32.to_le_bytes(), &[]), &["cut short"]);
    assert_refused(damaged("a.npy", b"<f4", b"<i4"), &["<i4", "astype"]);
    assert_refused(damaged("a.npy", b"False", b"True "), &["Fortran"]);
    assert_refused(damaged("a.npy", b"4, 3, 2", b"2, 3, 4"), &["[2, 3, 4]", "[4, 3, 2]"]);
    fs::remove_file(scratch.path("a.npy.json")).unwrap();
    assert_refused(field::read(&scratch.path("a.npy")), &["a.npy.json", "missing"]);
    assert_refused(field::read(&scratch.write("a.dds", "DDS ")), &[".ktx2 and .npy"]);
}

#[test]
fn exactly_the_listed_files_are_written() {
    for name in ["a.ktx2", "a.npy", "a.nrrd", "a.dds", "a.vf", "a.exr"] {
        let scratch = Scratch::new();
        field::write(&scratch.path(name), &ramp([2, 3, 4]), false).unwrap();
        let entries = fs::read_dir(scratch.path("")).unwrap();
        let mut found: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        found.sort();
        assert_eq!(found, field::files_written(&scratch.path(name)));
    }
}

#[test]
fn a_write_that_would_spoil_the_field_is_refused() {
    let scratch = Scratch::new();
    let write = |name: &str, field: &Field| field::write(&scratch.path(name), field, true);
    let mut field = ramp([2, 2, 2]);
    assert_refused(write("a.vdb", &field), &["a.vdb", ".ktx2"]);
    assert_refused(write("a.nrrd", &field), &["no half floats"]);
    assert_refused(write("a.dds", &ramp([50, 50, 50])), &["65504"]);
    field.info.grid.voxel = 1e-7;
    assert_refused(write("a.dds", &field), &["too coarse"]);
    field.values.pop();
    assert_refused(write("a.dds", &field), &["7 values"]);
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 0);
}

#[test]
fn a_sidecar_that_cannot_be_written_spares_the_old_values() {
    let scratch = Scratch::new();
    let path = scratch.write("a.npy", "old");
    scratch.write("a.npy.json/in the way", "");
    assert_refused(field::write(&path, &ramp([2, 2, 2]), false), &["a.npy.json"]);
    assert_eq!(fs::read(path).unwrap(), b"old");
}
