//! Channel names, layers, parts, several files, windows and headers.

use super::room::*;
use crate::support::run::Scratch;
use exr::prelude as raw;
use exr::prelude::WritableImage;
use proxyocc::formats::capture::{CaptureFiles, Needs, Request, base_color};
use proxyocc::formats::{camera, exr::write};
use proxyocc::glam::{DVec3, Vec3};
use proxyocc::model::{Image, Samples, Window};
use serde_json::json;

/// Writes tiled parts, with string attributes on the first.
fn write_parts(scratch: &Scratch, parts: &[(&str, &Image)], attributes: &[(&str, &str)]) {
    let layer = |(index, &(name, image)): (usize, &(&str, &Image))| {
        let channels = image.channels.iter().map(|channel| {
            raw::AnyChannel::new(
                channel.name.as_str(),
                raw::FlatSamples::F32(floats(&channel.samples)),
            )
        });
        let data = image.windows.data;
        let mut own = raw::LayerAttributes::named(name).with_position((data.x, data.y).into());
        for &(key, text) in attributes.iter().filter(|_| index == 0) {
            own.other.insert(key.into(), raw::AttributeValue::Text(text.into()));
        }
        let channels = raw::AnyChannels::sort(channels.collect());
        raw::Layer::new((data.width, data.height), own, raw::Encoding::FAST_LOSSLESS, channels)
    };
    let display = parts[0].1.windows.display;
    let shared = raw::ImageAttributes::with_size((display.width, display.height));
    let layers: Vec<_> = parts.iter().enumerate().map(layer).collect();
    raw::Image::from_layers(shared, layers).write().to_file(scratch.path("capture.exr")).unwrap();
}

/// The channels `from` of an image, under the names `to`.
fn renamed(image: &Image, from: &str, to: &str) -> Image {
    let planes = from.split(',').map(|name| image.channel(name).unwrap().clone());
    Image::new(image.windows, to.split(',').zip(planes))
}

fn prefixed(mut image: Image, layer: &str) -> Image {
    image.channels.iter_mut().for_each(|channel| channel.name.insert_str(0, layer));
    image
}

fn cropped(mut image: Image, data: Window) -> Image {
    let width = image.windows.data.width;
    for channel in &mut image.channels {
        let at = |i: usize| {
            (data.y as usize + i / data.width) * width + data.x as usize + i % data.width
        };
        channel.samples =
            Samples::F32((0..data.area()).map(|i| channel.samples.get(at(i))).collect());
    }
    image.windows.data = data;
    image
}

fn with_positions(room: &Room) -> Image {
    let mut image = without(room.image(), "Z");
    room.set_vector(&mut image, "P.X P.Y P.Z", |hit| hit.position);
    image
}

#[track_caller]
fn assert_occludes(room: &Room, scratch: &Scratch, line: &str) {
    scratch.exits(0, &[words(line), words("--capsules capsules.json --multiplier m.exr")].concat());
    room.assert_visibility(&grey(scratch, "m.exr"));
}

#[test]
fn positions_need_no_camera_and_no_depth() {
    let room = Room::new();
    let mut image = with_positions(&room);
    // Along a silhouette, a filtered normal meets the background's position.
    set(&mut image, "N.Y", room.plane(0.4, |hit| hit.normal.y));
    let scratch = room.stage(&image, &room.camera());
    assert_occludes(&room, &scratch, "occlude capture.exr");

    // With no camera to draw by, the overlay tints what is near a capsule.
    scratch.write("low.json", sphere(DVec3::X, 0.3));
    scratch.exits(0, &words("occlude capture.exr --capsules low.json --overlay o.exr"));
    let green = floats(load(scratch.path("o.exr")).channel("G").unwrap());
    let surfaces =
        room.hits().into_iter().zip(green).filter_map(|(hit, green)| Some((hit?, green)));
    let (near, far): (Vec<_>, Vec<_>) =
        surfaces.partition(|(hit, _)| hit.position.distance(DVec3::X) < 0.6);
    assert!(
        near.len() > 20
            && near.iter().all(|pixel| pixel.1 < 1.0)
            && far.iter().all(|pixel| pixel.1 == 1.0)
    );

    // Arnold's names. Its depth is of no known kind, but still marks the background.
    set(&mut image, "Z", room.plane(1e30, |hit| hit.ray));
    set(&mut image, "N.Y", room.plane(1.0, |hit| hit.normal.y));
    let mut image = without(image, "albedo");
    room.set_vector(&mut image, "diffuse_albedo.R diffuse_albedo.G diffuse_albedo.B", |_| {
        DVec3::ONE
    });
    let scratch = room.stage(&image, &room.camera());
    assert_occludes(&room, &scratch, "occlude capture.exr");
    let surfaces = |more| {
        scratch.json(&[words("inspect capture.exr --camera camera.json"), words(more)].concat())["surfaces"].clone()
    };
    assert_eq!([surfaces(""), surfaces("--position P")], ["depth", "position"]);
}

#[test]
fn pbrt_is_read_in_world_space_and_refused_in_camera_space() {
    let room = Room::new();
    let mut image = without(with_positions(&room), "albedo");
    room.set_vector(&mut image, "Albedo.R Albedo.G Albedo.B", |_| DVec3::ONE);
    room.set_vector(&mut image, "Ns.X Ns.Y Ns.Z", |hit| hit.normal);
    assert_occludes(&room, &room.stage(&image, &room.camera()), "occlude capture.exr");
    let view = |vector| room.rotation().transpose() * vector * DVec3::new(1.0, 1.0, -1.0);
    room.set_vector(&mut image, "P.X P.Y P.Z", |hit| view(hit.position - room.eye));
    room.set_vector(&mut image, "Ns.X Ns.Y Ns.Z", |hit| view(hit.normal));
    let args = words("occlude capture.exr --capsules capsules.json -o out.exr");
    room.stage(&image, &room.camera()).refuses(&args, &["camera space", "coordinatesystem"]);
}

#[test]
fn the_camera_may_be_in_the_header() {
    let room = Room::new();
    let (image, camera) = (room.image(), room.camera().to_string());
    let scratch = room.stage(&image, &room.camera());
    for key in ["proxyocc:camera", "Note"] {
        write_parts(&scratch, &[("main", &image)], &[(key, &camera)]);
        assert_occludes(&room, &scratch, "occlude capture.exr");
    }
    let bare = words("occlude capture.exr --capsules capsules.json -o out.exr");
    write_parts(&scratch, &[("main", &image)], &[("Note", "take 3")]);
    scratch.refuses(&bare, &["capture.exr", "--camera"]);
    write_parts(&scratch, &[("main", &image)], &[("proxyocc:camera", r#"{"lens": 35}"#)]);
    scratch.refuses(&bare, &["proxyocc:camera", "`lens`"]);
    assert_occludes(&room, &scratch, "occlude capture.exr --camera camera.json");
}

#[test]
fn passes_may_be_parts_with_plain_channel_names_and_their_own_windows() {
    let room = Room::new();
    let image = room.image();
    let scratch = room.stage(&image, &room.camera());
    let top = room.hits().iter().position(Option::is_some).unwrap() / room.width;
    assert!(top > 0);
    let surfaces = Window { x: 0, y: top as i32, width: room.width, height: room.height - top };
    let parts = [
        ("albedo", &renamed(&image, "albedo.R,albedo.G,albedo.B", "R,G,B")),
        ("N", &cropped(renamed(&image, "N.X,N.Y,N.Z", "X,Y,Z"), surfaces)),
        ("C", &renamed(&image, "R,G,B", "R,G,B")),
        ("distance", &cropped(renamed(&image, "Z", "Z"), surfaces)),
    ];
    write_parts(&scratch, &parts, &[]);
    assert_occludes(&room, &scratch, "occlude capture.exr --camera camera.json");
    let planes = &scratch.json(&words("inspect capture.exr"))["planes"];
    assert_eq!(
        ["albedo", "normal", "color", "depth"].map(|role| planes[role]["part"].clone()),
        [0, 1, 2, 3]
    );
}

#[test]
fn passes_may_be_in_other_files_or_under_other_names() {
    let room = Room::new();
    let image = room.image();
    let scratch = room
        .stage(&renamed(&image, "R,G,B,R,G,B", "lit.R,lit.G,lit.B,kd.r,kd.g,kd.b"), &room.camera());
    write(&scratch.path("n.exr"), &renamed(&image, "N.X,N.Y,N.Z", "R,G,B")).unwrap();
    write(&scratch.path("z.EXR"), &renamed(&image, "Z,A", "aux.far,aux.id")).unwrap();
    let line = "occlude capture.exr --camera camera.json --color lit --albedo kd --normal n.exr";
    assert_occludes(&room, &scratch, &format!("{line} --depth z.EXR:aux.far"));
    let refuses = |more: &str, said: &[&str]| {
        scratch
            .refuses(&[words(line), words("--capsules capsules.json"), words(more)].concat(), said);
    };
    refuses("--depth z.EXR -o out.exr", &["z.EXR", "FILE.exr:PASS", "aux.{far,id}"]);
    refuses("--depth dpeth -o out.exr", &["`dpeth`", "lit.{B,G,R}"]);
    refuses("--depth z.EXR:aux.far -o n.exr", &["n.exr is also an input"]);
    write(&scratch.path("small.exr"), &Room { width: 60, ..room }.image()).unwrap();
    refuses("--depth small.exr -o out.exr", &["60×77", "123×77"]);
}

#[test]
fn two_layers_with_normals_need_a_choice() {
    let room = Room::new();
    let mut image = prefixed(Room { lens: 30.0, ..room }.image(), "far.");
    image.channels.extend(prefixed(room.image(), "set.001.").channels);
    let scratch = room.stage(&image, &room.camera());
    scratch.refuses(&occlude("-o out.exr"), &["`far`, `set.001`", "--layer"]);
    scratch.refuses(&occlude("-o out.exr --layer near"), &["no layer `near`", "far.N.{X,Y,Z}"]);
    assert_occludes(&room, &scratch, "occlude capture.exr --camera camera.json --layer set.001");
    assert_eq!(scratch.json(&words("inspect capture.exr --normal far.N"))["layer"], "far");

    write_parts(&scratch, &[("left", &room.image()), ("right", &room.image())], &[]);
    scratch.refuses(&words("inspect capture.exr"), &["`left`, `right`"]);
    assert_eq!(
        scratch.json(&words("inspect capture.exr --layer right"))["planes"]["depth"]["part"],
        1
    );
}

#[test]
fn a_cropped_frame_stays_in_place_and_keeps_its_windows() {
    let room = Room::new();
    let data = Window { x: 40, y: 31, width: 45, height: 33 };
    let image = cropped(room.image(), data);
    let (whole, part) =
        (room.stage(&room.image(), &room.camera()), room.stage(&image, &room.camera()));
    whole.exits(0, &occlude("--visibility v.exr"));
    part.exits(0, &occlude("--visibility v.exr -o out.exr"));
    assert_eq!(
        [load(part.path("v.exr")).windows, load(part.path("out.exr")).windows],
        [image.windows; 2]
    );
    let expected = floats(&cropped(load(whole.path("v.exr")), data).channels[0].samples);
    assert!(expected.iter().any(|&visibility| visibility < 0.8));
    assert!(
        grey(&part, "v.exr")
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() < 0.004)
    );
}

#[test]
fn blender_passes_are_summed_and_missing_ones_name_their_checkbox() {
    let room = Room::new();
    let blender = [("BlenderMultiChannel", "Blender V2.55.1 and newer")];
    let mut image = renamed(&room.image(), "R,G,B,Z", "Combined.R,Combined.G,Combined.B,Depth.Z");
    let camera = changed(room.camera(), json!({"depth": null}));
    let scratch = room.stage(&image, &camera);
    let save = |image: &Image| {
        write_parts(&scratch, &[("main", &prefixed(image.clone(), "View."))], &blender)
    };
    save(&image);
    scratch.refuses(
        &occlude("-o out.exr"),
        &["checkbox", "Data > Normal", "View.Combined.{B,G,R}", "View.Depth.Z"],
    );
    room.set_vector(&mut image, "Normal.X Normal.Y Normal.Z", |hit| hit.normal);
    save(&image);
    scratch.refuses(&occlude("-o out.exr"), &["Diffuse > Color", "--gate 0"]);
    assert_occludes(&room, &scratch, "occlude capture.exr --camera camera.json --gate 0");

    room.set_vector(&mut image, "DiffCol.R DiffCol.G DiffCol.B", |_| DVec3::new(0.5, 0.0, 0.0));
    let camera = Some(camera::parse(&camera.to_string()).unwrap());
    let request = Request { camera, ..Request::new(scratch.path("capture.exr")) };
    // White is what Cycles 3 writes for any Principled material.
    for (glossy, base) in [([0.5, 1.0, 0.0], [1.0, 1.0, 0.0]), ([1.0; 3], [16.0 / 31.0, 0.0, 0.0])]
    {
        room.set_vector(&mut image, "GlossCol.R GlossCol.G GlossCol.B", |_| glossy.into());
        save(&image);
        let capture = CaptureFiles::open(&request).unwrap().read(Needs::ALL).unwrap();
        let material = capture.gbuffer.material.unwrap();
        assert_eq!(material[0], [0, 0, 0, 128]);
        assert_eq!(base_color(*material.last().unwrap()), Vec3::from(base));
    }
}

#[test]
fn a_packed_material_must_hold_bytes() {
    let room = Room::new();
    let mut image = room.image();
    room.set_vector(&mut image, "material.R material.G material.B", |_| DVec3::splat(255.0));
    set(&mut image, "material.A", room.plane(128.0, |_| 0.5));
    room.stage(&image, &room.camera())
        .refuses(&occlude("-o out.exr"), &["capture.exr", "0.5", "0 to 255"]);
}
