//! `sdf slice` and `sdf render`.

use super::{box_distance, tabulate};
use crate::support::{gpu::gpu, run::Scratch};
use image::RgbImage;
use proxyocc::field::GpuField;
use proxyocc::field::read::{self, Axis};
use proxyocc::formats::{exr::ExrFile, field};
use proxyocc::glam::{DVec3, UVec3};
use proxyocc::model::{Grid, Image};
use serde_json::json;

const GRID: Grid =
    Grid { origin: DVec3::new(1e6, -2.0, 1.0), voxel: 0.1, dims: UVec3::new(24, 40, 56) };
const CENTRE: DVec3 = DVec3::new(1e6 + 0.9, -0.6, 4.5);
const HALF: DVec3 = DVec3::new(0.5, 0.9, 1.4);

/// An off-centre box as `signed.ktx2` and `unsigned.ktx2`.
fn boxes() -> Scratch {
    let scratch = Scratch::new();
    for (name, signed) in [("signed.ktx2", true), ("unsigned.ktx2", false)] {
        let fold = if signed { std::convert::identity } else { f64::abs };
        let field = tabulate(GRID, signed, |p| fold(box_distance(p, CENTRE, HALF)));
        field::write(&scratch.path(name), &field, false).unwrap();
    }
    scratch
}

fn exr(scratch: &Scratch, args: &[&str]) -> Image {
    scratch.exits(0, &[&["sdf"], args, &["-o", "out.exr"]].concat());
    ExrFile::open(&scratch.path("out.exr")).unwrap().read_all().unwrap().remove(0)
}

fn png(scratch: &Scratch, args: &[&str]) -> RgbImage {
    scratch.exits(0, &[&["sdf"], args, &["-o", "out.png"]].concat());
    image::open(scratch.path("out.png")).unwrap().into_rgb8()
}

fn count(picture: &RgbImage, test: impl Fn([i32; 3]) -> bool) -> f64 {
    picture.pixels().filter(|pixel| test(pixel.0.map(i32::from))).count() as f64
}

#[test]
fn an_exr_slice_holds_the_raw_distances_the_right_way_up() {
    let scratch = boxes();
    type Voxel = fn(u32, u32) -> [u32; 3];
    let cases: [(_, _, _, Voxel); 3] = [
        ("x", "1000000.75", (56, 40), |column, row| [7, 39 - row, column]),
        ("y", "-0.75", (24, 56), |column, row| [column, 12, row]),
        ("z", "6.55", (24, 40), |column, row| [column, 39 - row, 55]),
    ];
    for (axis, at, (width, height), voxel) in cases {
        let image = exr(&scratch, &["slice", "signed.ktx2", "--axis", axis, "--at", at]);
        assert_eq!((image.windows.data.width, image.windows.data.height), (width, height));
        for pixel in 0..width * height {
            let centre = GRID.centre(voxel((pixel % width) as u32, (pixel / width) as u32).into());
            let found = image.channel("Y").unwrap().get(pixel);
            assert_eq!(found, box_distance(centre, CENTRE, HALF) as f32, "{axis}: {pixel}");
        }
    }
    // Between two layers, above the middle of the box's top.
    let image = exr(&scratch, &["slice", "unsigned.ktx2", "--axis", "y", "--at", "1.02"]);
    assert!((image.channel("Y").unwrap().get(35 * 24 + 9) - 0.72).abs() < 1e-5);
}

#[test]
fn two_layers_of_a_file_give_the_slice_of_the_whole_field() {
    let scratch = Scratch::new();
    let values = tabulate(GRID, true, |p| box_distance(p, CENTRE, HALF));
    for (name, half) in [("full.ktx2", false), ("half.npy", true)] {
        let path = scratch.path(name);
        field::write(&path, &values, half).unwrap();
        let whole = GpuField::upload(gpu(), &field::read(&path).unwrap()).unwrap();
        for axis in [Axis::X, Axis::Y, Axis::Z] {
            let end = f64::from(GRID.dims[axis as usize]);
            for depth in [0.0, 0.25, 0.5, 7.0, 9.5, 11.875, end - 0.5, end] {
                let at = GRID.origin[axis as usize] + depth * GRID.voxel;
                let part = field::read_part(&path, |grid| axis.voxels_at(grid, at)).unwrap();
                assert_eq!(part.info.grid.dims[axis as usize], 2);
                let [a, b] = [&whole, &GpuField::upload(gpu(), &part).unwrap()]
                    .map(|field| read::slice(gpu(), field, axis, at).unwrap());
                let gap =
                    |pixel| a.channel("Y").unwrap().get(pixel) - b.channel("Y").unwrap().get(pixel);
                let pixels = part.values.len() / 2;
                assert!((0..pixels).all(|pixel| gap(pixel).abs() < 1e-6), "{axis} at {depth}");
            }
        }
        assert!(field::read_part(&path, |grid| Ok(UVec3::ZERO..grid.dims + 1)).is_err());
    }
}

#[test]
fn a_png_slice_shows_the_sign_and_a_sheet_every_layer() {
    let scratch = boxes();
    let is_inside = |[r, _, b]: [i32; 3]| b > r + 20;
    let is_outside = |[r, _, b]: [i32; 3]| r > b + 10;
    let share = |picture: &RgbImage| {
        count(picture, is_inside) / (count(picture, is_inside) + count(picture, is_outside))
    };
    let cut = png(&scratch, &["slice", "signed.ktx2", "--at", "4.5"]);
    assert!((share(&cut) - 1.0 * 1.8 / (2.4 * 4.0)).abs() < 0.015, "{}", share(&cut));
    assert_eq!(count(&png(&scratch, &["slice", "signed.ktx2", "--at", "2"]), is_inside), 0.0);
    let sheet = png(&scratch, &["slice", "signed.ktx2", "--all"]);
    assert!((share(&sheet) - 1.8 * 2.8 / (2.4 * 4.0 * 5.6)).abs() < 0.015, "{}", share(&sheet));
    // Without a sign, the far end of the colour map is yellow.
    let unsigned = png(&scratch, &["slice", "unsigned.ktx2"]);
    assert!(count(&unsigned, |[r, g, b]| r > 200 && g > 200 && b < 80) > 500.0);
}

#[test]
fn a_render_puts_the_box_where_the_camera_sees_it() {
    let scratch = boxes();
    let eye = DVec3::new(1e6 + 1.2, 0.0, 20.0);
    let mut camera = json!({ "position": eye, "target": eye.with_z(0.0), "up": [0, 1, 0] });
    let mut simple = camera.clone();
    simple["ortho_height"] = 5.into();
    scratch.write("simple.json", simple.to_string());
    // As high, but twice as wide as the picture.
    camera["projection"] = json!([[0.08, 0, 0, 0], [0, 0.4, 0, 0], [0, 0, -0.01, 0], [0, 0, 0, 1]]);
    scratch.write("wide.json", camera.to_string());
    for (name, camera) in [
        ("signed.ktx2", "simple.json"),
        ("unsigned.ktx2", "simple.json"),
        ("signed.ktx2", "wide.json"),
    ] {
        let image = exr(&scratch, &["render", name, "--camera", camera, "--size", "61x50"]);
        for pixel in 0..61 * 50 {
            let offset = DVec3::new((pixel % 61) as f64 - 30.0, 24.5 - (pixel / 61) as f64, 0.0);
            let gap = box_distance((eye + 0.1 * offset).with_z(CENTRE.z), CENTRE, HALF);
            let [red, depth] = ["R", "Z"].map(|name| image.channel(name).unwrap().get(pixel));
            assert!(gap < 0.1 || (depth == f32::INFINITY && red < 0.02), "{pixel}: {depth}");
            assert!(gap > -0.1 || ((depth - 14.04).abs() < 0.02 && red > 0.2), "{pixel}: {depth}");
        }
    }
}

#[test]
fn the_default_view_holds_the_whole_grid_and_the_inside_is_blue() {
    let scratch = boxes();
    let is_surface = |[r, _, b]: [i32; 3]| r > b;
    for up in ["y", "z"] {
        let picture = png(&scratch, &["render", "signed.ktx2", "--up", up, "--size", "80x120"]);
        let inner = image::imageops::crop_imm(&picture, 4, 4, 72, 112).to_image();
        assert!(count(&picture, is_surface) > 150.0);
        assert_eq!(count(&picture, is_surface), count(&inner, is_surface));
    }
    let camera = json!({ "position": CENTRE, "target": [0, 0, 0], "up": [0, 1, 0], "vertical_fov_degrees": 60 });
    scratch.write("inside.json", camera.to_string());
    let picture =
        png(&scratch, &["render", "signed.ktx2", "--camera", "inside.json", "--size", "9x9"]);
    assert_eq!(count(&picture, |[r, _, b]| b > r + 20), 81.0);
}

#[test]
fn bad_pictures_are_refused() {
    let scratch = boxes();
    let cases: [(&[&str], &[&str]); 7] = [
        (&["slice", "-o", "a.png", "--axis", "y", "--at", "2.5"], &["y = 2.5", "-2 to 2"]),
        (&["slice", "-o", "a.png", "--at", "nan"], &["misses the grid"]),
        (&["slice", "-o", "a.jpg"], &["a.jpg", ".png or .exr"]),
        (&["slice", "-o", "a.exr", "--all"], &["sdf export"]),
        (&["render", "-o", "a.png", "--size", "0x5"], &["1 to 8192"]),
        (&["render", "-o", "a.png", "--size", "99999x99999"], &["1 to 8192"]),
        (&["render", "-o", "a.png", "--camera", "none.json"], &["none.json"]),
    ];
    for (args, words) in cases {
        scratch.refuses(&[&["sdf"], args, &["signed.ktx2"]].concat(), words);
    }
    assert!(!scratch.path("a.png").exists());
}
