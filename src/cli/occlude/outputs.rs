//! The images that a frame can give, and writing them.

use super::args::OutputArgs;
use proxyocc::formats::capture::Needs;
use proxyocc::formats::frames::Pattern;
use proxyocc::formats::{exr, file, png};
use proxyocc::model::{GBuffer, Image, Samples};
use proxyocc::occlusion::Terms;
use proxyocc::{Result, capture, ensure};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Frame,
    Visibility,
    Multiplier,
    Shadow,
    BentNormals,
    Overlay,
}

/// The outputs that were asked for.
pub struct Outputs(BTreeMap<Kind, Pattern>);

impl Outputs {
    pub fn new(args: OutputArgs) -> Result<Self> {
        let mut outputs = BTreeMap::new();
        for (kind, path) in [
            (Kind::Frame, args.output),
            (Kind::Visibility, args.visibility),
            (Kind::Multiplier, args.multiplier),
            (Kind::Shadow, args.shadow),
            (Kind::BentNormals, args.bent_normals),
            (Kind::Overlay, args.overlay),
        ] {
            let Some(path) = path else { continue };
            ensure!(
                matches!(file::extension(&path).as_str(), "exr" | "png"),
                "{}: an output's name must end in .exr or .png",
                path.display()
            );
            outputs.insert(kind, Pattern::new(path));
        }
        ensure!(
            !outputs.is_empty(),
            "there is nothing to write; give -o, --visibility, --multiplier, --shadow, \
             --bent-normals or --overlay"
        );
        Ok(Self(outputs))
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.0.contains_key(&kind)
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.0.values()
    }

    pub fn paths(&self, frame: i64) -> impl Iterator<Item = (Kind, PathBuf)> {
        self.0.iter().map(move |(&kind, pattern)| (kind, pattern.at(frame)))
    }

    /// The planes without which these outputs cannot be made.
    pub fn needs(&self, gate: f32) -> Needs {
        let material = gate > 0.0 && (self.has(Kind::Frame) || self.has(Kind::Multiplier));
        Needs { color: material || self.has(Kind::Frame), material }
    }

    /// Writes all of a frame's outputs side by side.
    pub fn write(
        &self,
        frame: i64,
        gbuffer: GBuffer,
        terms: Terms,
        overlay: Option<Image>,
    ) -> Result<()> {
        let GBuffer { windows, color, alpha, .. } = { gbuffer };
        let grey = |values| Image::new(windows, [("Y", Samples::F32(values))]);
        let vectors = |vectors: Vec<[f32; 3]>| {
            let lane = |lane: usize| Samples::F32(vectors.iter().map(|v| v[lane]).collect());
            Image::new(windows, [("N.X", lane(0)), ("N.Y", lane(1)), ("N.Z", lane(2))])
        };
        let color = color.filter(|_| self.has(Kind::Frame));
        let images = [
            (Kind::Frame, color.map(|c| capture::darken(windows, c, alpha, &terms.multiplier))),
            (Kind::Visibility, Some(grey(terms.visibility))),
            (Kind::Multiplier, Some(grey(terms.multiplier))),
            (Kind::Shadow, terms.shadow.map(grey)),
            (Kind::BentNormals, terms.bent_normals.map(vectors)),
            (Kind::Overlay, overlay),
        ];
        let wanted = images.into_iter().filter_map(|(kind, image)| self.0.get(&kind).zip(image));
        Vec::from_iter(wanted)
            .into_par_iter()
            .try_for_each(|(to, image)| save(&to.at(frame), &image))
    }
}

fn save(path: &Path, image: &Image) -> Result<()> {
    match file::extension(path).as_str() {
        "png" => png::write(path, &png::picture(image)),
        _ => exr::write(path, image),
    }
}
