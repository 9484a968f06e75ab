//! Deciding when to refresh, starting the refresh and landing it.

use super::snapshot::Snapshot;
use super::{Change, Decision, ProxySettings, Tick, TrackingStats};
use crate::field::{FieldBuilder, GpuField};
use crate::gpu::Gpu;
use crate::model::{Extent, FieldInfo, Grid, Scene, limits};
use crate::{Result, ensure};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

/// The instances that one tick walks, few enough to take microseconds from a cold cache.
const SLICE: usize = 256;
/// Times such as 6/24 s miss a whole interval by rounding.
const TIME_SLACK: f64 = 1e-9;
const EVERY_INSTANCE: Range<usize> = 0..usize::MAX;

/// Whether a tick looks at a slice and submits, or looks at everything and waits.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Background,
    Blocking,
}

/// What readers see. It has a lock of its own, so that they never wait for a build.
#[derive(Clone, Default)]
pub struct Landed(Arc<Mutex<Option<Arc<GpuField>>>>);

impl Landed {
    pub fn get(&self) -> Option<Arc<GpuField>> {
        self.0.lock().expect("no holder panics").clone()
    }

    fn replace(&self, field: Option<Arc<GpuField>>) -> Option<Arc<GpuField>> {
        std::mem::replace(&mut self.0.lock().expect("no holder panics"), field)
    }
}

pub struct State {
    gpu: Gpu,
    pub builder: FieldBuilder,
    pub settings: ProxySettings,
    pub stats: TrackingStats,
    pub is_tracked: bool,
    landed: Landed,
    /// The field that the GPU is filling, and whether it has finished.
    pending: Option<(GpuField, Arc<AtomicBool>)>,
    /// The field before the landed one, to be filled next if no reader holds it by then.
    spare: Option<Arc<GpuField>>,
    /// The grid of the newest field, unless the settings have changed since.
    grid: Option<Grid>,
    /// Whether the scene of the newest field is known to lie within that grid.
    is_inside: bool,
    snapshot: Snapshot,
    /// A change that was found. It stands until a refresh starts, even if the scene changes back.
    change: Option<Change>,
    last_start: Option<f64>,
    /// Where the walk goes on.
    cursor: usize,
    touched: Vec<Range<usize>>,
}

impl State {
    pub fn new(gpu: &Gpu, landed: Landed) -> Self {
        Self {
            gpu: gpu.clone(),
            builder: FieldBuilder::new(gpu),
            settings: ProxySettings::default(),
            stats: TrackingStats::default(),
            is_tracked: false,
            landed,
            pending: None,
            spare: None,
            grid: None,
            is_inside: false,
            snapshot: Snapshot::default(),
            change: None,
            last_start: None,
            cursor: 0,
            touched: Vec::new(),
        }
    }

    pub fn destroy(&mut self) {
        self.landed.replace(None);
        *self = Self {
            settings: self.settings,
            stats: self.stats,
            ..Self::new(&self.gpu, self.landed.clone())
        };
    }

    pub fn is_tracking(&self) -> bool {
        self.is_tracked || self.stats.claims > 0
    }

    pub fn configure(&mut self, settings: ProxySettings) {
        if settings.field != self.settings.field {
            self.grid = None;
        }
        if settings.track.motion != self.settings.track.motion {
            self.snapshot.forget_measurements();
        }
        self.settings = settings;
    }

    pub fn touch(&mut self, instances: Range<usize>) {
        self.touched.push(instances);
        // With tracking off, nothing empties the list.
        if self.touched.len() > limits::INSTANCES {
            self.touched = vec![EVERY_INSTANCE];
        }
    }

    pub fn rebuild(&mut self, scene: &Scene, new_grid: bool) -> Result<()> {
        let grid = self.grid.filter(|_| !new_grid);
        self.start(scene, grid, Pace::Blocking, &mut Tick::default())
    }

    pub fn tick(&mut self, scene: &Scene, now: f64, pace: Pace) -> Result<Tick> {
        ensure!(now.is_finite(), "the time must be finite, but is {now}");
        let mut tick = Tick { landed: self.land_if_finished(pace)?, ..Tick::default() };
        if !self.is_tracking() {
            return Ok(tick);
        }
        if pace == Pace::Blocking {
            self.touched = vec![EVERY_INSTANCE];
        }
        self.change = self.change.or_else(|| self.look(scene, pace, &mut tick));
        self.touched.clear();
        tick.change = self.change;
        // A clock that was set back must not hold refreshes up.
        let interval = 0.0..self.settings.track.interval - TIME_SLACK;
        let is_early = self.last_start.is_some_and(|start| interval.contains(&(now - start)));
        match (self.change, &self.pending) {
            (None, None) => tick.decision = Decision::Still,
            (None, Some(_)) => tick.decision = Decision::Building,
            (Some(_), pending) if is_early || pending.is_some() => {
                tick.decision = Decision::Deferred;
            }
            _ if scene.instances.is_empty() => {
                self.snapshot = Snapshot::default();
                self.builder.forget_scene();
                (self.change, tick.decision) = (None, Decision::Emptied);
                tick.landed |= self.landed.replace(None).is_some();
            }
            _ => {
                self.start(scene, self.grid, pace, &mut tick)?;
                self.last_start = Some(now);
            }
        }
        self.stats.ticks += 1;
        self.stats.instances_checked += tick.instances_checked;
        self.stats.vertices_checked += tick.vertices_checked;
        self.stats.last = tick;
        Ok(tick)
    }

    /// Compares the scene with the newest field, which has landed or is about to.
    fn look(&mut self, scene: &Scene, pace: Pace, tick: &mut Tick) -> Option<Change> {
        let held = &self.builder.held().scene;
        let (from, to) = (held.instances.len(), scene.instances.len());
        let Some(grid) = self.grid else { return (from + to > 0).then_some(Change::NoField) };
        if from != to {
            return Some(Change::Count { from, to });
        }
        let first = if self.cursor < to { self.cursor } else { 0 };
        self.cursor = first + if pace == Pace::Background { SLICE } else { 0 };
        let threshold = [self.settings.track.motion, grid.voxel];
        let mut ranges = self.touched.drain(..).chain(std::iter::once(first..self.cursor));
        ranges.find_map(|range| self.snapshot.compare([scene, held], range, threshold, tick))
    }

    /// Starts a build on `grid`, or on a new grid if there is none or the scene has left it.
    fn start(
        &mut self,
        scene: &Scene,
        grid: Option<Grid>,
        pace: Pace,
        tick: &mut Tick,
    ) -> Result<()> {
        // The state is locked, and the caller's rayon workers may be waiting for it. So the build
        // uses a pool of its own, from a thread that cannot pick up the caller's jobs meanwhile.
        static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
            rayon::ThreadPoolBuilder::new().build().expect("threads can be started")
        });
        let mut work = || POOL.install(|| self.start_here(scene, grid, pace, tick));
        if rayon::current_thread_index().is_none() {
            return work();
        }
        std::thread::scope(|scope| scope.spawn(work).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn start_here(
        &mut self,
        scene: &Scene,
        grid: Option<Grid>,
        pace: Pace,
        tick: &mut Tick,
    ) -> Result<()> {
        self.snapshot.retake(&mut self.builder, scene)?;
        // From here a failure leaves the snapshot ahead of the field, so the next tick tries again.
        self.change.get_or_insert(Change::NoField);
        let was_inside = std::mem::take(&mut self.is_inside);
        let ProxySettings { field, track } = self.settings;
        let is_fixed = !track.refit || matches!(field.extent, Extent::Bounds(_));
        let refitted = || self.settings.grid_around(scene.bounds());
        let (grid, decision) = match grid {
            Some(grid) if is_fixed || self.fits(&grid, was_inside) => (grid, Decision::Refreshed),
            Some(_) => (refitted()?, Decision::Refitted),
            None => (refitted()?, Decision::Built),
        };
        let info = FieldInfo { grid, signed: field.signed, exact: field.exact };
        let target = match self.spare.take().and_then(Arc::into_inner) {
            Some(spare) if spare.info.grid.dims == grid.dims => GpuField { info, ..spare },
            _ => GpuField::new(&self.gpu, info)?,
        };
        let before = self.builder.uploaded();
        if pace == Pace::Blocking {
            self.gpu.run(|recorder| self.builder.record(recorder, &target))?;
            self.pending = None;
            self.land(target);
            tick.landed = true;
        } else {
            self.gpu.start(|recorder| self.builder.record(recorder, &target))?;
            let is_finished = Arc::new(AtomicBool::new(false));
            self.pending = Some((target, is_finished.clone()));
            let finish = move || is_finished.store(true, Ordering::Release);
            self.gpu.queue().on_submitted_work_done(finish);
        }
        (self.grid, self.change, tick.decision) = (Some(grid), None, decision);
        self.is_inside = !is_fixed;
        let after = self.builder.uploaded();
        tick.mesh_bytes = after.mesh_bytes - before.mesh_bytes;
        tick.transform_bytes = after.transform_bytes - before.transform_bytes;
        self.stats.builds += 1;
        self.stats.refits += u64::from(decision == Decision::Refitted);
        self.stats.mesh_bytes += tick.mesh_bytes;
        self.stats.transform_bytes += tick.transform_bytes;
        Ok(())
    }

    /// Whether the builder's scene lies within `grid`. If it did before, only what moved is looked at.
    fn fits(&self, grid: &Grid, was_inside: bool) -> bool {
        let (held, bounds) = (self.builder.held(), grid.bounds());
        if !was_inside {
            return bounds.contains(&held.scene.bounds());
        }
        !held.any_stale(|instance| {
            !bounds.contains(&held.scene.loose_bounds_of(instance))
                && !bounds.contains(&held.scene.bounds_of(instance))
        })
    }

    fn land_if_finished(&mut self, pace: Pace) -> Result<bool> {
        if self.pending.is_none() {
            return Ok(false);
        }
        match pace {
            Pace::Background => self.gpu.poll(wgpu::PollType::Poll)?,
            Pace::Blocking => self.gpu.wait(None)?,
        }
        let finished = self.pending.take_if(|(_, is_finished)| {
            pace == Pace::Blocking || is_finished.load(Ordering::Acquire)
        });
        Ok(finished.map(|(field, _)| self.land(field)).is_some())
    }

    fn land(&mut self, field: GpuField) {
        self.spare = self.landed.replace(Some(Arc::new(field)));
    }
}
