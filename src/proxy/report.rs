//! What tracking looked at, decided and spent.

use serde::Serialize;
use std::fmt;

/// What a tick did about the scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// Nothing: tracking is off.
    #[default]
    Off,
    /// Nothing: no change was found.
    Still,
    /// A change was found, and waits for the interval to pass or a refresh to land.
    Deferred,
    /// Nothing: a refresh has yet to land, or another thread is using the proxy.
    Building,
    /// The first build with these settings started.
    Built,
    /// A refresh started on the same grid.
    Refreshed,
    /// Geometry left the grid, and a refresh started on a new one.
    Refitted,
    /// The last instance went, and the field with it.
    Emptied,
}

impl Decision {
    /// Whether a build started.
    pub fn starts_build(self) -> bool {
        matches!(self, Self::Built | Self::Refreshed | Self::Refitted)
    }
}

/// The first difference that was found between the scene and its field.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Change {
    /// There is no field with the settings in force.
    NoField,
    /// Instances were added or removed.
    Count {
        /// How many the field holds.
        from: usize,
        /// How many the scene holds.
        to: usize,
    },
    /// An instance has other triangles.
    Replaced {
        /// Its index.
        instance: usize,
    },
    /// A vertex is past the threshold.
    Moved {
        /// The index of its instance.
        instance: usize,
        /// The largest displacement in that instance.
        voxels: f64,
    },
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoField => write!(f, "no field with these settings yet"),
            Self::Count { from, to } => write!(f, "instances went from {from} to {to}"),
            Self::Replaced { instance } => write!(f, "instance {instance} has another mesh"),
            Self::Moved { instance, voxels } => {
                write!(f, "instance {instance} moved {voxels:.2} voxels")
            }
        }
    }
}

/// One call of `maintain` or `catch_up`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tick {
    /// What was done.
    pub decision: Decision,
    /// The change that was acted on, or is waiting.
    pub change: Option<Change>,
    /// Whether readers now see another field.
    pub landed: bool,
    /// The instances that were compared with the field's. The first change ends the search.
    pub instances_checked: u64,
    /// The vertices that were compared, where a box around them left the answer open.
    pub vertices_checked: u64,
    /// The bytes of vertices and triangles that were uploaded.
    pub mesh_bytes: u64,
    /// The bytes of transforms that were uploaded.
    pub transform_bytes: u64,
}

/// Totals since the proxy was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct TrackingStats {
    /// The latest tick with tracking on.
    #[serde(skip)]
    pub last: Tick,
    /// The claims that stand.
    #[serde(skip)]
    pub claims: usize,
    /// The ticks with tracking on.
    pub ticks: u64,
    /// The builds that were started, by ticks or by hand.
    pub builds: u64,
    /// Those of them that came with a new grid because geometry left the old one.
    pub refits: u64,
    /// The sum of [`Tick::instances_checked`].
    pub instances_checked: u64,
    /// The sum of [`Tick::vertices_checked`].
    pub vertices_checked: u64,
    /// The bytes of vertices and triangles that all builds uploaded.
    pub mesh_bytes: u64,
    /// The bytes of transforms that all builds uploaded.
    pub transform_bytes: u64,
}
