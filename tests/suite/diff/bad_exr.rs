//! Damaged and oversized EXR and PNG files. Deep and subsampled ones are in `tests/python`.

use super::codecs::{COMPRESSIONS, save};
use crate::support::run::Scratch;
use exr::math::Vec2;
use exr::prelude::{Blocks, Compression, LineOrder};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use proxyocc::formats::exr::ExrFile;

fn sound(scratch: &Scratch, compression: Compression, blocks: Blocks) -> Vec<u8> {
    let path = scratch.path("sound.exr");
    save(&path, compression, blocks, LineOrder::Increasing);
    std::fs::read(path).unwrap()
}

/// Overwrites the value of the attribute whose name and type are `label`.
fn set(bytes: &mut [u8], label: &str, words: &[i32]) {
    let at = bytes.windows(label.len()).position(|window| window == label.as_bytes()).unwrap();
    let value: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    bytes[at + label.len() + 4..][..value.len()].copy_from_slice(&value);
}

#[test]
fn a_header_that_promises_gigabytes_is_refused() {
    let scratch = Scratch::new();
    for (window, reason) in [
        ([0, 0, 99_999, 99_999], "the limit is"),
        ([0, 0, 30_000, 30_000], "the limit is"),
        ([0, 0, 16_000, 8_000], "damaged"),
        ([i32::MIN, i32::MIN, i32::MAX, i32::MAX], "damaged"),
    ] {
        let mut bytes = sound(&scratch, Compression::ZIP16, Blocks::ScanLines);
        set(&mut bytes, "dataWindow\0box2i\0", &window);
        scratch.write("huge.exr", bytes);
        scratch.refuses(&["diff", "huge.exr", "sound.exr"], &["huge.exr", reason]);
    }
}

#[test]
fn tiles_of_no_size_are_refused() {
    let scratch = Scratch::new();
    let mut bytes = sound(&scratch, Compression::ZIP16, Blocks::Tiles(Vec2(16, 16)));
    set(&mut bytes, "tiles\0tiledesc\0", &[0, 0]);
    scratch.write("bad.exr", bytes);
    scratch.refuses(&["diff", "bad.exr", "sound.exr"], &["bad.exr", "damaged"]);
}

#[test]
fn a_file_cut_short_anywhere_is_an_error() {
    let scratch = Scratch::new();
    let bytes = sound(&scratch, Compression::ZIP16, Blocks::ScanLines);
    for length in (0..500).chain((500..bytes.len()).rev().step_by(211)) {
        let path = scratch.write("cut.exr", &bytes[..length]);
        assert!(ExrFile::open(&path).and_then(ExrFile::read_all).is_err(), "{length} bytes");
    }
}

/// A folder of damaged files a run, so that a panic that is caught still shows on stderr.
#[test]
fn random_damage_never_panics() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[5; 32]);
    for compression in COMPRESSIONS {
        for blocks in [Blocks::ScanLines, Blocks::Tiles(Vec2(32, 32))] {
            let scratch = Scratch::new();
            let original = sound(&scratch, compression, blocks);
            for round in 0..rounds {
                let mut bytes = original.clone();
                // Headers, tables and the opening of the first block steer the decoders most.
                let reach = [400, 800, bytes.len()][round % 3];
                for _ in 0..random.random_range(1..4) {
                    let value = [0, 255, random.random()][random.random_range(0..3)];
                    bytes[random.random_range(4..reach)] = value;
                }
                scratch.write(&format!("bad/{round}.exr"), bytes);
            }
            let stderr = scratch.exits(2, &["diff", "bad", "bad"]).stderr;
            let stderr = String::from_utf8_lossy(&stderr);
            let stray: Vec<_> = stderr.lines().filter(|line| !line.starts_with("error:")).collect();
            assert!(stray.is_empty(), "{compression} in {blocks:?}: {stray:#?}");
        }
    }
}

#[test]
fn a_png_that_promises_gigabytes_is_refused() {
    let scratch = Scratch::new();
    image::GrayImage::new(1, 1).save(scratch.path("dot.png")).unwrap();
    for (side, reason) in [(30_000u32, "the limit is"), (11_000, "cannot hold")] {
        let mut bytes = std::fs::read(scratch.path("dot.png")).unwrap();
        bytes[16..24].copy_from_slice(&[side.to_be_bytes(); 2].concat());
        let checksum = libdeflater::crc32(&bytes[12..29]);
        bytes[29..33].copy_from_slice(&checksum.to_be_bytes());
        scratch.write("huge.png", bytes);
        scratch.refuses(&["diff", "huge.png", "dot.png"], &["huge.png", reason]);
    }
}
