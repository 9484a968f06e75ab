//! Capsule lists in JSON.

use super::{file, json};
use crate::model::{Capsule, limits};
use crate::{Error, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The capsules that stand in for the characters of one frame.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CapsulesFile {
    /// An empty list occludes nothing.
    capsules: Vec<Entry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// The centre of one end, in the capture's world space.
    a: [f64; 3],
    /// The centre of the other end.
    b: [f64; 3],
    /// The radius at `a`, and at `b` unless `radius_b` is given.
    radius: f64,
    /// The radius at `b`.
    #[serde(skip_serializing_if = "Option::is_none")]
    radius_b: Option<f64>,
    /// A label for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
}

/// Reads and checks a list of capsules.
pub fn read(path: &Path) -> Result<Vec<Capsule>> {
    file::parse_text(path, |text| {
        let entries = json::parse::<CapsulesFile>(text)?.capsules;
        let count = entries.len();
        ensure!(count <= limits::CAPSULES, "{count} capsules; the limit is {}", limits::CAPSULES);
        let checked = |(index, entry): (usize, Entry)| {
            let capsule = Capsule {
                a: entry.a.into(),
                b: entry.b.into(),
                radius: entry.radius,
                radius_b: entry.radius_b.unwrap_or(entry.radius),
                name: entry.name,
            };
            capsule
                .check()
                .map_err(|error| Error::invalid(format!("capsules[{index}]: {error}")))?;
            Ok(capsule)
        };
        entries.into_iter().enumerate().map(checked).collect()
    })
}

/// Writes a list of capsules.
pub fn write(path: &Path, capsules: &[Capsule]) -> Result<()> {
    let entry = |capsule: &Capsule| Entry {
        a: capsule.a.into(),
        b: capsule.b.into(),
        radius: capsule.radius,
        radius_b: Some(capsule.radius_b).filter(|&radius| radius != capsule.radius),
        name: capsule.name.clone(),
    };
    json::write(path, &CapsulesFile { capsules: capsules.iter().map(entry).collect() })
}

/// The JSON Schema of a list of capsules.
pub fn schema() -> schemars::Schema {
    schemars::schema_for!(CapsulesFile)
}
