//! GPU timestamps around each pass.

use super::Gpu;
use crate::Result;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The time that the GPU spent on one kind of pass.
#[derive(Clone, Debug)]
pub struct PassTime {
    /// The pass, or [`PassTime::SPAN`].
    pub label: &'static str,
    /// The sum over its dispatches.
    pub time: Duration,
}

impl PassTime {
    /// The label of the time from the start of a run's first pass to the end of its last.
    pub const SPAN: &'static str = "all passes";
}

/// The totals that clones of a [`Gpu`] share.
#[derive(Clone)]
pub(super) struct Clock {
    totals: Arc<Mutex<Vec<PassTime>>>,
    times_each_pass: bool,
}

/// The passes of one run, and the query sets that hold their start and end.
#[derive(Default)]
pub(super) struct Stamps {
    pub times_each_pass: bool,
    sets: Vec<wgpu::QuerySet>,
    labels: Vec<&'static str>,
}

const PASSES_PER_SET: usize = 128;

impl Gpu {
    /// Times each pass of every later [`Gpu::run`], if the device has timestamp queries.
    pub fn with_timing(self) -> Self {
        self.with_clock(true)
    }

    /// Like [`Gpu::with_timing`], but takes only [`PassTime::SPAN`], which then holds no pauses for timing.
    pub fn with_span_timing(self) -> Self {
        self.with_clock(false)
    }

    fn with_clock(mut self, times_each_pass: bool) -> Self {
        let has_timestamps = self.device().features().contains(wgpu::Features::TIMESTAMP_QUERY);
        self.clock = has_timestamps.then(|| Clock { totals: Arc::default(), times_each_pass });
        self
    }

    /// The times since the last call, in the order in which the passes first ran.
    pub fn take_times(&self) -> Vec<PassTime> {
        let take =
            |clock: &Clock| std::mem::take(&mut *clock.totals.lock().expect("no holder panics"));
        self.clock.as_ref().map_or_default(take)
    }
}

impl Stamps {
    pub(super) fn next(
        &mut self,
        gpu: &Gpu,
        label: &'static str,
    ) -> wgpu::ComputePassTimestampWrites<'_> {
        let slot = (self.labels.len() % PASSES_PER_SET) as u32;
        if slot == 0 {
            self.sets.push(gpu.device().create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("timestamps"),
                ty: wgpu::QueryType::Timestamp,
                count: 2 * PASSES_PER_SET as u32,
            }));
        }
        self.labels.push(label);
        wgpu::ComputePassTimestampWrites {
            query_set: &self.sets[self.sets.len() - 1],
            beginning_of_pass_write_index: Some(2 * slot),
            end_of_pass_write_index: Some(2 * slot + 1),
        }
    }
}

impl Clock {
    pub(super) fn stamps(&self) -> Stamps {
        Stamps { times_each_pass: self.times_each_pass, ..Stamps::default() }
    }

    /// Adds the passes of a run that has finished.
    pub(super) fn add(&self, gpu: &Gpu, stamps: Stamps) -> Result<()> {
        let count = stamps.labels.len();
        if count == 0 {
            return Ok(());
        }
        let resolved =
            gpu.buffer("timestamps", 16 * count as u64, wgpu::BufferUsages::QUERY_RESOLVE);
        let mut encoder = gpu.encoder();
        for (index, labels) in stamps.labels.chunks(PASSES_PER_SET).enumerate() {
            let offset = (16 * index * PASSES_PER_SET) as u64;
            encoder.resolve_query_set(
                &stamps.sets[index],
                0..2 * labels.len() as u32,
                &resolved,
                offset,
            );
        }
        gpu.queue().submit([encoder.finish()]);
        let ticks: Vec<[u64; 2]> = gpu.read_buffer(&resolved, count)?;
        let span = (PassTime::SPAN, [ticks[0][0], ticks[count - 1][1]]);
        let seconds_per_tick = f64::from(gpu.queue().get_timestamp_period()) * 1e-9;
        let mut totals = self.totals.lock().expect("no holder panics");
        for (label, [start, end]) in
            stamps.labels.into_iter().zip(ticks).filter(|_| self.times_each_pass).chain([span])
        {
            let time = Duration::from_secs_f64(end.saturating_sub(start) as f64 * seconds_per_tick);
            match totals.iter_mut().find(|total| total.label == label) {
                Some(total) => total.time += time,
                None => totals.push(PassTime { label, time }),
            }
        }
        Ok(())
    }
}
