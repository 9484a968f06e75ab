//! Recording dispatches, into the caller's encoder or into submissions of our own.

use super::timing::{Clock, Stamps};
use super::{Binding, Gpu, Kernel};
use crate::Result;

/// Where passes put their work.
pub struct Recorder<'a> {
    gpu: &'a Gpu,
    encoder: &'a mut wgpu::CommandEncoder,
    /// Dispatches share a pass, since starting one costs the GPU as much as a small dispatch.
    open_pass: Option<wgpu::ComputePass<'static>>,
    pace: Pace,
    stamps: Option<Stamps>,
    progress: Option<&'a (dyn Fn(f64) + Sync)>,
}

/// What happens where long work may be split.
enum Pace {
    /// Nothing: the encoder is submitted whole.
    Whole,
    /// Submit and go on.
    Submit,
    /// Submit, and wait for the submission before, so that at most two are queued.
    Wait(Option<wgpu::SubmissionIndex>),
}

impl Gpu {
    /// Records, submits in short pieces and waits.
    pub fn run<T>(&self, record: impl FnOnce(&mut Recorder) -> Result<T>) -> Result<T> {
        self.run_with_progress(&|_| (), record)
    }

    /// Like [`Gpu::run`], and tells `progress` the share of each long stage that is done.
    pub fn run_with_progress<T>(
        &self,
        progress: &(dyn Fn(f64) + Sync),
        record: impl FnOnce(&mut Recorder) -> Result<T>,
    ) -> Result<T> {
        let mut encoder = self.encoder();
        let mut recorder = Recorder::new(self, &mut encoder);
        recorder.pace = Pace::Wait(None);
        recorder.stamps = self.clock.as_ref().map(Clock::stamps);
        recorder.progress = Some(progress);
        let result = record(&mut recorder)?;
        self.wait(recorder.submit()?)?;
        if let (Some(clock), Some(stamps)) = (&self.clock, recorder.stamps.take()) {
            clock.add(self, stamps)?;
        }
        Ok(result)
    }

    /// Records and submits in short pieces, and never waits.
    ///
    /// A software adapter gets one piece: it has no watchdog, and on lavapipe a submission blocks
    /// until the one before has run.
    pub fn start<T>(&self, record: impl FnOnce(&mut Recorder) -> Result<T>) -> Result<T> {
        let mut encoder = self.encoder();
        let mut recorder = Recorder::new(self, &mut encoder);
        recorder.pace = if self.is_software() { Pace::Whole } else { Pace::Submit };
        let result = record(&mut recorder)?;
        recorder.submit().map(|_| result)
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device()
            .create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("proxyocc") })
    }
}

impl<'a> Recorder<'a> {
    /// Records into the caller's encoder, and submits nothing.
    pub fn new(gpu: &'a Gpu, encoder: &'a mut wgpu::CommandEncoder) -> Self {
        Self { gpu, encoder, open_pass: None, pace: Pace::Whole, stamps: None, progress: None }
    }

    /// The device that the work is for.
    pub fn gpu(&self) -> &'a Gpu {
        self.gpu
    }

    /// The encoder, for copies and clears.
    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.open_pass = None;
        self.encoder
    }

    /// Runs `kernel` on a grid of workgroups.
    pub fn dispatch(&mut self, kernel: &Kernel, bindings: &[&dyn Binding], groups: [u32; 3]) {
        self.pass(kernel, bindings).dispatch_workgroups(groups[0], groups[1], groups[2]);
    }

    /// Runs `kernel` on at least `groups` workgroups, folded into rows as `dispatch.wgsl` expects.
    pub(crate) fn dispatch_linear(
        &mut self,
        kernel: &Kernel,
        bindings: &[&dyn Binding],
        groups: u32,
    ) {
        const GROUP_ROW: u32 = 8192;
        self.dispatch(kernel, bindings, [groups.min(GROUP_ROW), groups.div_ceil(GROUP_ROW), 1]);
    }

    /// Runs `kernel` on the grid of workgroups that an earlier pass wrote to `groups`.
    pub(crate) fn dispatch_indirect(
        &mut self,
        kernel: &Kernel,
        bindings: &[&dyn Binding],
        groups: &wgpu::Buffer,
    ) {
        self.pass(kernel, bindings).dispatch_workgroups_indirect(groups, 0);
    }

    /// Marks a point at which long work may be split, with the share that is recorded so far.
    ///
    /// Desktop drivers reset a GPU that spends about two seconds on one submission.
    pub fn split(&mut self, done: f64) -> Result<()> {
        if done >= 1.0 || matches!(self.pace, Pace::Whole) {
            return Ok(());
        }
        let submitted = self.submit()?;
        if let Pace::Wait(last) = &mut self.pace
            && let Some(before) = std::mem::replace(last, submitted)
        {
            self.gpu.wait(Some(before))?;
            self.progress.inspect(|progress| progress(done));
        }
        Ok(())
    }

    /// The first word of a buffer after the work so far, or `None` if this recorder may not wait.
    pub(crate) fn read_now(&mut self, buffer: &wgpu::Buffer) -> Result<Option<u32>> {
        if !matches!(self.pace, Pace::Wait(_)) {
            return Ok(None);
        }
        self.submit()?;
        Ok(Some(self.gpu.read_buffer(buffer, 1)?[0]))
    }

    fn submit(&mut self) -> Result<Option<wgpu::SubmissionIndex>> {
        let fresh = self.gpu.encoder();
        let commands = std::mem::replace(self.encoder(), fresh).finish();
        self.gpu.check()?;
        Ok(self.gpu.queue().submit([commands]))
    }

    fn pass(
        &mut self,
        kernel: &Kernel,
        bindings: &[&dyn Binding],
    ) -> &mut wgpu::ComputePass<'static> {
        let entries: Vec<_> = (0..)
            .zip(bindings)
            .map(|(binding, item)| wgpu::BindGroupEntry { binding, resource: item.resource() })
            .collect();
        let group = self.gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(kernel.label),
            layout: &kernel.pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        if self.stamps.as_ref().is_some_and(|stamps| stamps.times_each_pass) {
            self.open_pass = None;
        }
        let pass = self.open_pass.get_or_insert_with(|| {
            let timestamp_writes =
                self.stamps.as_mut().map(|stamps| stamps.next(self.gpu, kernel.label));
            let descriptor =
                wgpu::ComputePassDescriptor { label: Some(kernel.label), timestamp_writes };
            self.encoder.begin_compute_pass(&descriptor).forget_lifetime()
        });
        pass.set_pipeline(&kernel.pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass
    }
}

/// The number of squares of this side, along each axis, that cover `size`.
pub(crate) fn cover(size: glam::UVec2, side: u32) -> glam::UVec2 {
    size.map(|length| length.div_ceil(side))
}

/// Keeps the caller's encoder borrowed for as long as a pass may be open on it.
impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        self.open_pass = None;
    }
}
