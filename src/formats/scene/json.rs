//! Meshes and scenes in JSON.

use super::{at, check_totals};
use crate::formats::json;
use crate::model::rig::Trs;
use crate::model::{FieldSettings, Mesh, ProxyOverrides, TrackSettings, limits};
use crate::{Result, bail, ensure};
use glam::{DAffine3, DMat4, DVec3, DVec4};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{Deserializer, Error as _, MapAccess, Visitor};
use std::collections::BTreeMap;

/// One mesh (`positions` and `triangles`), or a scene (`meshes` and `instances`).
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SceneFile {
    /// The vertices of a lone mesh.
    positions: Option<Vec<[f64; 3]>>,
    /// The corners of its triangles, counting vertices from 0.
    triangles: Option<Vec<[u32; 3]>>,
    /// The shapes of a scene, by name.
    #[serde(default, deserialize_with = "distinct_names")]
    meshes: Option<BTreeMap<String, MeshEntry>>,
    /// Where the shapes stand.
    instances: Option<Vec<InstanceEntry>>,
    /// Settings for the field of this scene.
    proxy: Option<ProxyOverrides>,
}

#[derive(Deserialize)]
struct Counts {
    instances: Option<json::Counted>,
}

/// A `file`, or `positions` and `triangles`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MeshEntry {
    /// A mesh or scene in any format, relative to this file.
    file: Option<String>,
    /// The vertices.
    positions: Option<Vec<[f64; 3]>>,
    /// The corners of the triangles, counting vertices from 0.
    triangles: Option<Vec<[u32; 3]>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InstanceEntry {
    /// A name in `meshes`.
    mesh: String,
    /// A label for people.
    name: Option<String>,
    /// Applied last.
    translation: Option<[f64; 3]>,
    /// A quaternion: x, y, z, w.
    rotation: Option<[f64; 4]>,
    /// Applied first.
    scale: Option<[f64; 3]>,
    /// Instead of the three: four rows of four, with the translation in the last column.
    matrix: Option<[[f64; 4]; 4]>,
}

/// The JSON Schema of meshes and scenes.
pub fn schema() -> schemars::Schema {
    schemars::schema_for!(SceneFile)
}

pub(super) enum Contents {
    Mesh(Mesh),
    /// Every placement names one of the sources.
    Scene {
        sources: BTreeMap<String, Source>,
        placements: Vec<Placement>,
    },
}

pub(super) enum Source {
    Mesh(Mesh),
    File(String),
}

pub(super) struct Placement {
    pub mesh: String,
    pub name: Option<String>,
    pub transform: DAffine3,
}

pub(super) fn parse(text: &str) -> Result<(Contents, ProxyOverrides)> {
    if text.len() > limits::INSTANCES * r#"{"mesh":""}"#.len() {
        check_totals(
            json::parse::<Counts>(text)?.instances.map_or(0, |list| list.len() as u64),
            0,
        )?;
    }
    let file: SceneFile = json::parse(text)?;
    let proxy = file.proxy.unwrap_or_default();
    proxy
        .apply(&mut FieldSettings::default(), &mut TrackSettings::default())
        .map_err(at("proxy"))?;
    let contents = match (file.positions, file.triangles, file.meshes, file.instances) {
        (Some(positions), Some(triangles), None, None) => {
            Contents::Mesh(mesh(positions, triangles)?)
        }
        (None, None, Some(meshes), Some(instances)) => scene(meshes, instances)?,
        _ => bail!("give either `positions` and `triangles`, or `meshes` and `instances`"),
    };
    Ok((contents, proxy))
}

fn mesh(positions: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>) -> Result<Mesh> {
    Mesh::new(positions.into_iter().map(DVec3::from).collect(), triangles)
}

fn scene(meshes: BTreeMap<String, MeshEntry>, instances: Vec<InstanceEntry>) -> Result<Contents> {
    let mut sources = BTreeMap::new();
    for (name, entry) in meshes {
        let source = match (entry.file, entry.positions, entry.triangles) {
            // Windows takes either slash, so a scene saved there reads anywhere.
            (Some(file), None, None) => Source::File(file.replace('\\', "/")),
            (None, Some(positions), Some(triangles)) => {
                Source::Mesh(mesh(positions, triangles).map_err(at(format_args!("meshes.{name}")))?)
            }
            _ => bail!("meshes.{name}: give either `file`, or `positions` and `triangles`"),
        };
        sources.insert(name, source);
    }
    let place = |(index, entry): (usize, InstanceEntry)| {
        ensure!(
            sources.contains_key(&entry.mesh),
            "instances[{index}]: there is no mesh `{}`; `meshes` has {:?}",
            entry.mesh,
            sources.keys().take(20).collect::<Vec<_>>()
        );
        let transform = entry.transform().map_err(at(format_args!("instances[{index}]")))?;
        Ok(Placement { mesh: entry.mesh, name: entry.name, transform })
    };
    let placements = instances.into_iter().enumerate().map(place).collect::<Result<_>>()?;
    Ok(Contents::Scene { sources, placements })
}

impl InstanceEntry {
    fn transform(&self) -> Result<DAffine3> {
        let Some(rows) = self.matrix else {
            let trs = Trs::new(self.translation, self.rotation, self.scale);
            // Rounded quaternions are fine, but an axis with an angle must not pass for one.
            let length = trs.rotation.length();
            ensure!(
                (length - 1.0).abs() < 0.05,
                "`rotation` must be a quaternion (x, y, z, w) of length 1, but its length is {length}"
            );
            return Ok(trs.affine());
        };
        ensure!(
            self.translation.is_none() && self.rotation.is_none() && self.scale.is_none(),
            "`matrix` replaces `translation`, `rotation` and `scale`; give one or the others"
        );
        ensure!(
            DVec4::from(rows[3]).abs_diff_eq(DVec4::W, 1e-6),
            "the last row of `matrix` must be [0, 0, 0, 1]; if it holds the translation, the \
             matrix is transposed"
        );
        Ok(DAffine3::from_mat4(DMat4::from_cols_array_2d(&rows).transpose()))
    }
}

/// A plain map would let the second of two meshes with one name silently replace the first.
fn distinct_names<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<BTreeMap<String, MeshEntry>>, D::Error> {
    struct Names;
    impl<'de> Visitor<'de> for Names {
        type Value = BTreeMap<String, MeshEntry>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object that maps names to meshes")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let mut meshes = BTreeMap::new();
            while let Some(name) = entries.next_key::<String>()? {
                if meshes.contains_key(&name) {
                    return Err(A::Error::custom(format!("two meshes are named `{name}`")));
                }
                meshes.insert(name, entries.next_value()?);
            }
            Ok(meshes)
        }
    }
    from.deserialize_map(Names).map(Some)
}
