//! Our EXR reader and writer against those of the `exr` crate.

use crate::support::run::{Scratch, sample};
use exr::math::Vec2;
use exr::prelude::{AnyChannel, AnyChannels, Blocks, Compression, Encoding, FlatSamples, Layer};
use exr::prelude::{LayerAttributes, LineOrder, WritableImage, read_all_flat_layers_from_file};
use half::f16;
use proxyocc::formats::exr::{ChannelId, ExrFile, write};
use proxyocc::model::{Image, Samples, Windows};
use std::path::Path;

const SIZE: (usize, usize) = (53, 70);

pub const COMPRESSIONS: [Compression; 10] = [
    Compression::Uncompressed,
    Compression::RLE,
    Compression::ZIP1,
    Compression::ZIP16,
    Compression::PIZ,
    Compression::PXR24,
    Compression::B44,
    Compression::B44A,
    Compression::DWAA(None),
    Compression::DWAB(None),
];

/// Writes all three types with the `exr` crate. The upper rows compress; the rest is noise.
pub fn save(path: &Path, compression: Compression, blocks: Blocks, line_order: LineOrder) {
    let mix = |at: u32| (at.wrapping_mul(0x9e37_79b9) ^ at << 7).wrapping_mul(0x85eb_ca6b);
    let codes = (0..(SIZE.0 * SIZE.1) as u32).map(|at| if at < 2000 { at / 9 } else { mix(at) });
    let floats = codes.clone().map(|code| (code % 4099) as f32 / 1000.0);
    let channels = vec![
        AnyChannel::new("G", FlatSamples::F16(floats.clone().map(f16::from_f32).collect())),
        AnyChannel::new("Z", FlatSamples::F32(floats.collect())),
        AnyChannel::new("id", FlatSamples::U32(codes.collect())),
    ];
    let attributes = LayerAttributes::default().with_position(Vec2(-7, 12));
    let encoding = Encoding { compression, blocks, line_order };
    let layer = Layer::new(SIZE, attributes, encoding, AnyChannels::sort(channels.into()));
    exr::image::Image::from_layer(layer).write().non_parallel().to_file(path).unwrap();
}

/// The bytes of each channel of each part, as the `exr` crate reads them.
fn their_planes(path: &Path) -> Vec<Vec<u8>> {
    let layers = read_all_flat_layers_from_file(path).unwrap().layer_data;
    let channels = layers.iter().flat_map(|layer| &layer.channel_data.list);
    let bytes = channels.map(|channel| match &channel.sample_data {
        FlatSamples::F16(values) => bytemuck::cast_slice(values).to_vec(),
        FlatSamples::F32(values) => bytemuck::cast_slice(values).to_vec(),
        FlatSamples::U32(values) => bytemuck::cast_slice(values).to_vec(),
    });
    bytes.collect()
}

fn planes(images: &[Image]) -> Vec<Vec<u8>> {
    images.iter().flat_map(|i| &i.channels).map(|c| c.samples.bytes().to_vec()).collect()
}

fn read(path: &Path) -> Vec<Image> {
    ExrFile::open(path).unwrap().read_all().unwrap()
}

#[test]
fn every_compression_and_layout_reads_as_the_crate_reads_it() {
    let scratch = Scratch::new();
    let path = scratch.path("image.exr");
    for compression in COMPRESSIONS {
        for (blocks, order) in [
            (Blocks::ScanLines, LineOrder::Increasing),
            (Blocks::ScanLines, LineOrder::Decreasing),
            (Blocks::Tiles(Vec2(24, 16)), LineOrder::Increasing),
            (Blocks::Tiles(Vec2(128, 128)), LineOrder::Unspecified),
        ] {
            save(&path, compression, blocks, order);
            let expected = their_planes(&path);
            assert!(planes(&read(&path)) == expected, "{compression} in {blocks:?}, {order:?}");
            let middle = ChannelId { part: 0, channel: 1 };
            let alone = ExrFile::open(&path).unwrap().read(&[middle]).unwrap();
            assert!(alone[&middle].bytes() == expected[1], "{compression} in {blocks:?}");
        }
    }
}

#[test]
fn what_we_write_is_lossless_and_compressed() {
    let scratch = Scratch::new();
    let (source, copy) = (scratch.path("source.exr"), scratch.path("copy.exr"));
    save(&source, Compression::Uncompressed, Blocks::ScanLines, LineOrder::Increasing);
    let mut image = read(&source).remove(0);
    image.windows.display = Windows::whole(20, 30).display;
    image.windows.pixel_aspect = 1.5;
    write(&copy, &image).unwrap();
    assert!(their_planes(&copy) == their_planes(&source));
    assert_eq!(read(&copy)[0].windows, image.windows);

    let flat = Image::new(Windows::whole(512, 512), [("Y", Samples::F32(vec![1.0; 512 * 512]))]);
    write(&copy, &flat).unwrap();
    assert!(copy.metadata().unwrap().len() < 20_000);
}

#[test]
#[ignore = "needs the samples"]
fn public_files_read_as_the_crate_reads_them() {
    for name in ["BrightRingsNanInf", "ColorCodedLevels", "t01", "t02", "t07", "t09", "t15"] {
        let path = sample(&format!("exr/{name}.exr"));
        assert!(planes(&read(path.as_ref())) == their_planes(path.as_ref()), "{name}");
    }
    let (scratch, chroma) = (Scratch::new(), sample("exr/Rec709_YC.exr"));
    scratch.refuses(&["diff", &chroma, &chroma], &["subsampled"]);
    let [whole, shifted] = ["t01", "t02"].map(|name| sample(&format!("exr/{name}.exr")));
    super::fails(&scratch, &[&whole, &shifted], "display window");
}
