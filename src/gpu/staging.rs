//! Buffers that the CPU can map, kept for reuse: a driver takes milliseconds to make one.

use super::Gpu;
use crate::{Error, Result};
use std::sync::{Arc, Mutex};
use wgpu::{BufferUsages, MapMode, SubmissionIndex};

/// A buffer, and the last submission that used it.
type Idle = (wgpu::Buffer, Option<SubmissionIndex>);

/// The buffers that no thread is using. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Staging(Arc<Mutex<Vec<Idle>>>);

impl Gpu {
    /// Lets `fill` write this many bytes, and submits what `copy` records to take them away.
    pub(super) fn send(
        &self,
        bytes: u64,
        fill: impl FnOnce(wgpu::WriteOnly<[u8]>),
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<()> {
        let (buffer, last_use) =
            self.take_staging(bytes, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)?;
        self.map(&buffer, MapMode::Write, bytes, last_use)?;
        fill(buffer.get_mapped_range_mut(..bytes).map_err(|_| failure())?.slice(..));
        buffer.unmap();
        let submission = self.submit_copy(&buffer, copy);
        self.staging.0.lock().expect("no holder panics").push((buffer, submission));
        self.check()
    }

    /// Submits what `copy` records to bring this many bytes, waits, and hands them to `read`.
    pub(super) fn receive<T>(
        &self,
        bytes: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let (buffer, _) =
            self.take_staging(bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
        let submission = self.submit_copy(&buffer, copy);
        self.map(&buffer, MapMode::Read, bytes, submission.clone())?;
        let result = read(&buffer.get_mapped_range(..bytes).map_err(|_| failure())?);
        buffer.unmap();
        self.staging.0.lock().expect("no holder panics").push((buffer, submission));
        Ok(result)
    }

    fn take_staging(&self, bytes: u64, usage: BufferUsages) -> Result<Idle> {
        let mut idle = self.staging.0.lock().expect("no holder panics");
        if let Some(index) =
            idle.iter().position(|(buffer, _)| buffer.usage() == usage && buffer.size() >= bytes)
        {
            return Ok(idle.swap_remove(index));
        }
        drop(idle);
        let size =
            bytes.next_power_of_two().max(1 << 16).min(self.device().limits().max_buffer_size);
        let buffer = self.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some("staging"),
            size,
            usage,
            mapped_at_creation: false,
        });
        self.check().map(|()| (buffer, None))
    }

    fn submit_copy(
        &self,
        buffer: &wgpu::Buffer,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Option<SubmissionIndex> {
        let mut encoder = self.encoder();
        copy(&mut encoder, buffer);
        self.queue().submit([encoder.finish()])
    }

    fn map(
        &self,
        buffer: &wgpu::Buffer,
        mode: MapMode,
        bytes: u64,
        last_use: Option<SubmissionIndex>,
    ) -> Result<()> {
        let (sender, mapped) = std::sync::mpsc::channel();
        buffer.map_async(mode, ..bytes, move |result| drop(sender.send(result)));
        match last_use {
            Some(_) => self.wait(last_use)?,
            None => self.poll(wgpu::PollType::Poll)?,
        }
        // Another thread's poll may be the one that runs the callback.
        mapped.recv().ok().and_then(|result| result.ok()).ok_or_else(failure)
    }
}

fn failure() -> Error {
    Error::Gpu("copying to or from the GPU failed; the device may be lost".into())
}
