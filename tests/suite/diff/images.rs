//! Thresholds, figures and structure, on pairs of images.

use super::{HEIGHT, WIDTH, diff, fails, ramp, save_ramp};
use crate::support::run::Scratch;
use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, Layer, LayerAttributes};
use exr::prelude::{ImageAttributes, IntegerBounds, WritableImage};
use half::f16;
use image::{ImageBuffer, Luma, Rgba, RgbaImage};
use proxyocc::model::{Image, Samples, Windows};
use serde_json::json;

const FILES: [&str; 2] = ["actual.exr", "golden.exr"];

fn pair(actual: &Image, golden: &Image) -> Scratch {
    let scratch = Scratch::new();
    for (name, image) in FILES.into_iter().zip([actual, golden]) {
        proxyocc::formats::exr::write(&scratch.path(name), image).unwrap();
    }
    scratch
}

fn with<'a>(options: &[&'a str]) -> Vec<&'a str> {
    [&FILES, options].concat()
}

fn row(samples: Samples) -> Image {
    Image::new(Windows::whole(samples.len(), 1), [("Y", samples)])
}

#[test]
fn one_badly_wrong_pixel_fails_and_rounding_passes() {
    let scratch = pair(&ramp(|green| green.iter_mut().for_each(|g| *g += 1e-4)), &ramp(|_| {}));
    assert_eq!(diff(&scratch, 0, &FILES)["passed"], true);
    save_ramp(&scratch, "actual.exr", 0.25);
    fails(&scratch, &FILES, "worst pixel at 5,2 in G");
}

#[test]
fn the_figures_follow_their_definitions() {
    let edit = |green: &mut [f32]| (green[0], green[WIDTH * HEIGHT - 1]) = (0.25, 0.5);
    let golden = ramp(|green| (green[0], green[WIDTH * HEIGHT - 1]) = (0.0, 1.0));
    let summary = diff(&pair(&ramp(edit), &golden), 1, &FILES);
    let stats = &summary["files"][0]["stats"];
    let values = (3 * WIDTH * HEIGHT) as f64;
    let rmse = (0.3125 / values).sqrt();
    let psnr = -20.0 * rmse.log10();
    for (key, expected) in
        [("max_error", 0.5), ("mean_error", 0.75 / values), ("rmse", rmse), ("psnr", psnr)]
    {
        assert!((stats[key].as_f64().unwrap() / expected - 1.0).abs() < 1e-9, "{key}: {stats}");
    }
    assert_eq!(stats["over_tolerance"], 2);
    assert_eq!(stats["worst"]["position"], json!([WIDTH - 1, HEIGHT - 1]));
}

#[test]
fn each_threshold_decides_at_its_edge() {
    let golden = row(Samples::F32(vec![8.0; 100]));
    let actual = row(Samples::F32([vec![8.5; 2], vec![8.0; 98]].concat()));
    let scratch = pair(&actual, &golden);
    let cases: [(i32, &str); 9] = [
        (0, "--tolerance 0.5"),
        (1, "--tolerance 0.499"),
        (0, "--tolerance 0 --relative 0.0625"),
        (1, "--tolerance 0 --relative 0.062"),
        (0, "--tolerance 0.25 --relative 0.03125"),
        (0, "--tolerance 0.1 --allow-percent 2 --hard-limit 0.5"),
        (1, "--tolerance 0.1 --allow-percent 1.9 --hard-limit 0.5"),
        (1, "--tolerance 0.1 --allow-percent 100 --hard-limit 0.499"),
        (1, "--tolerance 1 --hard-limit 0.499"),
    ];
    for (code, options) in cases {
        diff(&scratch, code, &with(&options.split(' ').collect::<Vec<_>>()));
    }
    for value in ["-1", "nan", "inf"] {
        scratch.refuses(&[&["diff", "--tolerance", value], &FILES[..]].concat(), &["--tolerance"]);
    }
}

#[test]
fn no_tolerance_covers_a_nan_or_an_infinity() {
    let loose = with(&["--tolerance", "1e30", "--allow-percent", "100"]);
    let image = |value| ramp(|green| green[1500] = value);
    for special in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        fails(&pair(&image(special), &image(0.5)), &loose, "1 value became NaN or infinite");
        fails(&pair(&image(0.5), &image(special)), &loose, "1 value stopped being NaN");
        // One that the golden has too passes, and hides nothing beside it.
        let beside = |error: f32| ramp(|g| (g[1500], g[1501]) = (special, g[1501] + error));
        diff(&pair(&beside(1e-5), &image(special)), 0, &FILES);
        diff(&pair(&beside(0.25), &image(special)), 1, &FILES);
    }
    diff(&pair(&image(f32::INFINITY), &image(f32::NEG_INFINITY)), 1, &loose);
    diff(&pair(&image(f32::MAX), &image(f32::MIN)), 1, &loose);
}

#[test]
fn another_window_or_set_of_channels_fails() {
    let changed = |edit: fn(&mut Image), reason| {
        let mut actual = ramp(|_| {});
        edit(&mut actual);
        fails(&pair(&actual, &ramp(|_| {})), &FILES, reason);
    };
    changed(|image| image.windows = Windows::whole(HEIGHT, WIDTH), "data window is 45×67");
    changed(|image| image.windows.data.x = -3, "data window is 67×45 at -3,0");
    changed(|image| image.windows.display.width = 80, "display window is 80×45");
    changed(|image| image.windows.pixel_aspect = 2.0, "pixel aspect is 2");
    changed(|image| image.channels.truncate(2), "the channel B is missing");
    changed(|image| image.channels[2].name = "Z".into(), "the channel Z is not in the golden");
}

#[test]
fn halves_match_floats_and_integers_are_exact() {
    let values = [0.1, 0.7, 1234.567];
    let halves = row(Samples::F16(values.map(f16::from_f32).into()));
    diff(&pair(&halves, &row(Samples::F32(values.into()))), 0, &FILES);
    // Both round to one float.
    let [a, g] = [1 << 30, (1 << 30) + 1].map(|id| row(Samples::U32(vec![7, id])));
    fails(&pair(&a, &g), &with(&["--tolerance", "10"]), "1 integer changed");
}

#[test]
fn parts_match_by_name() {
    let scratch = Scratch::new();
    let save = |name: &str, parts: &[(&str, f32)]| {
        let layer = |&(name, value): &(&str, f32)| {
            let channel = AnyChannel::new("Z", FlatSamples::F32(vec![value; 6]));
            let channels = AnyChannels::sort(vec![channel].into());
            Layer::new((3, 2), LayerAttributes::named(name), Encoding::default(), channels)
        };
        let attributes = ImageAttributes::new(IntegerBounds::from_dimensions((3, 2)));
        let layers: Vec<_> = parts.iter().map(layer).collect();
        let image = exr::image::Image::from_layers(attributes, layers);
        image.write().to_file(scratch.path(name)).unwrap();
    };
    save("golden.exr", &[("near", 1.0), ("far", 2.0)]);
    save("actual.exr", &[("far", 2.0), ("near", 1.0)]);
    diff(&scratch, 0, &FILES);
    save("actual.exr", &[("near", 1.0), ("far", 2.5)]);
    fails(&scratch, &FILES, "in Z of far");
    save("actual.exr", &[("near", 1.0)]);
    fails(&scratch, &FILES, "the part `far` is missing");
}

#[test]
fn pngs_are_compared_by_their_codes() {
    let scratch = Scratch::new();
    let save = |name, pixel| {
        let mut picture = RgbaImage::from_pixel(9, 7, Rgba([10, 20, 30, 200]));
        picture.put_pixel(8, 6, Rgba(pixel));
        picture.save(scratch.path(name)).unwrap();
    };
    save("golden.png", [10, 20, 30, 200]);
    save("rounded.png", [11, 19, 30, 200]);
    save("alpha.png", [10, 20, 30, 100]);
    diff(&scratch, 0, &["rounded.png", "golden.png"]);
    diff(&scratch, 1, &["rounded.png", "golden.png", "--tolerance", "0"]);
    fails(&scratch, &["alpha.png", "golden.png"], "at 8,6 in A");

    for (name, code) in [("a16.png", 30_000u16), ("g16.png", 30_001)] {
        ImageBuffer::from_pixel(2, 2, Luma([code])).save(scratch.path(name)).unwrap();
    }
    let summary = diff(&scratch, 1, &["a16.png", "g16.png", "--tolerance", "0"]);
    let error = summary["files"][0]["stats"]["max_error"].as_f64().unwrap();
    assert!((error * 65535.0 - 1.0).abs() < 0.01, "{error}");
}

#[test]
fn an_unreadable_file_is_an_error_even_against_itself() {
    let scratch = pair(&ramp(|_| {}), &ramp(|_| {}));
    scratch.write("junk.exr", "not an image");
    scratch.write("junk.png", "not an image");
    scratch.write("lfs.exr", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n");
    scratch.refuses(&["diff", "junk.exr", "junk.exr"], &["junk.exr", "not an EXR file"]);
    scratch.refuses(&["diff", "junk.png", "junk.png"], &["junk.png", "not a PNG file"]);
    scratch.refuses(&["diff", "actual.exr", "lfs.exr"], &["lfs.exr", "git lfs pull"]);
    scratch.refuses(&["diff", "actual.exr", "junk.png"], &["give two of one kind"]);
}
