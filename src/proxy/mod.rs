//! A distance field that follows a changing scene, on the caller's device.

mod claim;
mod report;
mod settings;
mod snapshot;
mod state;

pub use claim::Claim;
pub use report::{Change, Decision, Tick, TrackingStats};
pub use settings::ProxySettings;

use crate::field::{FieldBuilder, GpuField, read, share_left_out};
use crate::gpu::Gpu;
use crate::model::query::{Answers, Queries, Sample};
use crate::model::{Extent, FieldInfo, FieldSettings, Grid, Scene};
use crate::{Error, Result};
use glam::DVec3;
use state::{Landed, Pace, State};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

/// A distance field, and the schedule that keeps it current. Clones share both.
///
/// The scene stays the caller's. An instance is known by its index from one call to the next, and
/// a mesh changes by getting a new `Arc`.
///
/// ```
/// use proxyocc::glam::DVec3;
/// use proxyocc::gpu::{AdapterChoice, Gpu};
/// use proxyocc::model::{Mesh, Scene};
/// use proxyocc::proxy::{Decision, ProxySettings, SceneProxy};
///
/// let corners = vec![DVec3::ZERO, DVec3::X, DVec3::Y];
/// let mut scene = Scene::from(Mesh::new(corners, vec![[0, 1, 2]])?);
/// let proxy = SceneProxy::new(&Gpu::open(&AdapterChoice::default())?, ProxySettings::default())?;
/// proxy.build(&scene)?;
/// assert!((proxy.distance_at(DVec3::new(0.2, 0.2, 0.3))? - 0.3).abs() < 0.01);
///
/// let _claim = proxy.claim();
/// assert_eq!(proxy.maintain(&scene, 0.0)?.decision, Decision::Still);
/// scene.instances[0].world_from_mesh.translation.z += 0.1;
/// assert_eq!(proxy.maintain(&scene, 0.016)?.decision, Decision::Refreshed);
/// # Ok::<(), proxyocc::Error>(())
/// ```
#[derive(Clone)]
pub struct SceneProxy {
    gpu: Gpu,
    state: Arc<Mutex<State>>,
    landed: Landed,
}

impl SceneProxy {
    /// A proxy with no field yet. It compiles its passes now, so that no tick has to.
    pub fn new(gpu: &Gpu, settings: ProxySettings) -> Result<Self> {
        let landed = Landed::default();
        let state = Arc::new(Mutex::new(State::new(gpu, landed.clone())));
        let proxy = Self { gpu: gpu.clone(), state, landed };
        proxy.configure(settings).map(|()| proxy)
    }

    /// The settings in force.
    pub fn settings(&self) -> ProxySettings {
        self.state().settings
    }

    /// Changes the settings. Other field settings bring a new grid with the next refresh.
    pub fn configure(&self, settings: ProxySettings) -> Result<()> {
        settings.check()?;
        FieldBuilder::precompile(&self.gpu, settings.field.exact, settings.field.signed);
        self.state().configure(settings);
        Ok(())
    }

    /// Fits a new grid to the scene, builds the field and waits for it.
    ///
    /// Unless the field is exact, fixed bounds that hold no geometry are refused.
    pub fn build(&self, scene: &Scene) -> Result<()> {
        let settings = self.settings();
        if let FieldSettings { extent: Extent::Bounds(_), exact, signed, .. } = settings.field {
            scene.check()?;
            share_left_out(
                scene,
                &FieldInfo { grid: settings.grid_around(scene.bounds())?, signed, exact },
            )?;
        }
        self.state().rebuild(scene, true)
    }

    /// Builds the field again and waits for it. The grid stays, unless it has to be refitted.
    pub fn refresh(&self, scene: &Scene) -> Result<()> {
        self.state().rebuild(scene, false)
    }

    /// Frees the field and all working memory, and undoes [`SceneProxy::track`].
    ///
    /// While a claim stands, the next tick builds a new field.
    pub fn destroy(&self) {
        self.state().destroy();
    }

    /// The last finished field. It never changes while it is held; fetch it again each frame.
    pub fn field(&self) -> Option<Arc<GpuField>> {
        self.landed.get()
    }

    /// The grid of the last finished field, with its extent and memory.
    pub fn grid(&self) -> Option<Grid> {
        self.field().map(|field| field.info.grid)
    }

    /// The two arguments of `spGridFrom`, for a shader whose positions are relative to `origin`.
    pub fn grid_params(&self, origin: DVec3) -> Option<[[f32; 4]; 2]> {
        self.field().map(|field| field.grid_params(origin))
    }

    /// Answers points, rays and segments from the last finished field, and waits for the answers.
    pub fn probe(&self, queries: &Queries) -> Result<Answers> {
        let none = || Error::invalid("the proxy has no field yet; call `build` first");
        read::probe(&self.gpu, &*self.field().ok_or_else(none)?, queries)
    }

    /// The distance and its direction at each point.
    pub fn sample_at(&self, points: &[DVec3]) -> Result<Vec<Sample>> {
        Ok(self.probe(&Queries { points: points.to_vec(), ..Queries::default() })?.points)
    }

    /// The distance from a point to the nearest surface.
    pub fn distance_at(&self, point: DVec3) -> Result<f32> {
        Ok(self.sample_at(&[point])?[0].distance)
    }

    /// Waits, and counts the voxels of the latest signed build whose sign was in doubt.
    pub fn ambiguous_voxels(&self) -> Result<u64> {
        self.state().builder.ambiguous_voxels()
    }

    /// Turns tracking on, until [`SceneProxy::untrack`] or [`SceneProxy::destroy`].
    pub fn track(&self) {
        self.state().is_tracked = true;
    }

    /// Undoes [`SceneProxy::track`] and keeps the field. Claims go on tracking.
    pub fn untrack(&self) {
        self.state().is_tracked = false;
    }

    /// Turns tracking on for as long as the claim lives.
    pub fn claim(&self) -> Claim {
        Claim::new(self.clone())
    }

    /// One tick of tracking at `now` seconds, by any clock. It never waits for the GPU.
    ///
    /// It lands a refresh that has finished and looks at the next few hundred instances. If the
    /// scene has changed and the interval has passed, it submits a refresh.
    pub fn maintain(&self, scene: &Scene, now: f64) -> Result<Tick> {
        let mut state = match self.state.try_lock() {
            Ok(state) => state,
            Err(TryLockError::Poisoned(state)) => state.into_inner(),
            // The thread that holds the proxy may be waiting for the GPU.
            Err(TryLockError::WouldBlock) => {
                return Ok(Tick { decision: Decision::Building, ..Tick::default() });
            }
        };
        state.tick(scene, now, Pace::Background)
    }

    /// Like [`SceneProxy::maintain`], but looks at every instance and waits for the refresh, so
    /// that the same calls give the same fields on every run.
    pub fn catch_up(&self, scene: &Scene, now: f64) -> Result<Tick> {
        self.state().tick(scene, now, Pace::Blocking)
    }

    /// Has the next tick look at these instances out of turn, as when they are known to have moved.
    pub fn touch(&self, instances: Range<usize>) {
        self.state().touch(instances);
    }

    /// What the last tick did, and what all ticks and refreshes have spent.
    pub fn tracking_stats(&self) -> TrackingStats {
        self.state().stats
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
