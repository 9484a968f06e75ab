//! The planes of a capture, and the names that renderers give them.

use super::Renderer;
use std::fmt;

/// What a plane is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The lit colour.
    Color,
    /// Depth of any kind.
    Depth,
    /// Normals.
    Normal,
    /// The base colour, plain or packed.
    Albedo,
    /// Blender's glossy colour, which is added to its diffuse colour.
    Glossy,
    /// World positions.
    Position,
}

pub(super) const BLENDER_DIFFUSE: [&str; 2] = ["DiffCol", "Diffuse Color"];
pub(super) const PACKED: &str = "material";

impl Role {
    /// Every role.
    pub const ALL: [Self; 6] =
        [Self::Color, Self::Depth, Self::Normal, Self::Albedo, Self::Glossy, Self::Position];

    /// The usual names of the pass, best first, in any case. An empty name is the layer itself.
    pub(super) fn names(self) -> &'static [&'static str] {
        match self {
            Self::Color => &["Combined", "", "rgba", "beauty", "color", "Image"],
            Self::Depth => &["Depth", "Z", ""],
            Self::Normal => &["Ns", "N", "Normal", "sh_normal"],
            Self::Albedo => {
                &[PACKED, "albedo", BLENDER_DIFFUSE[0], BLENDER_DIFFUSE[1], "diffuse_albedo"]
            }
            Self::Glossy => &["GlossCol", "Glossy Color"],
            Self::Position => &["P", "Position"],
        }
    }

    /// How to come by a plane that is missing.
    pub(super) fn mend(self, renderer: Option<Renderer>) -> String {
        let (ours, checkbox, aov) = match self {
            Self::Color => ("R G B", "Data > Combined", "an inner integrator"),
            Self::Depth => ("Z", "Data > Z (Depth in Blender 5)", "depth:depth"),
            Self::Normal => ("N.X N.Y N.Z", "Data > Normal", "sh_normal:sh_normal"),
            Self::Position => ("P.X P.Y P.Z", "Data > Position", "position:position"),
            Self::Albedo | Self::Glossy => {
                ("albedo.R albedo.G albedo.B", "Light > Diffuse > Color", "albedo:albedo")
            }
        };
        let render = match renderer {
            Some(Renderer::Blender) => format!(
                "tick the checkbox View Layer > Passes > {checkbox} and save as OpenEXR MultiLayer"
            ),
            Some(Renderer::Mitsuba) => format!("add {aov} to the aov integrator"),
            _ => format!("write it as {ours}"),
        };
        format!("{render}, or name its pass or file with --{self}")
    }
}

impl fmt::Display for Role {
    /// The name of the role's option.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
