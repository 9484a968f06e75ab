//! An open device, its compiled kernels and its faults.

use super::staging::Staging;
use super::timing::Clock;
use super::{AdapterChoice, Kernel};
use crate::{Error, Result};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

/// A device and its queue. Clones share the device and the compiled kernels.
///
/// ```
/// use proxyocc::gpu::{AdapterChoice, Gpu};
///
/// let gpu = Gpu::open(&AdapterChoice::default())?;
/// println!("running on {}", gpu.device().adapter_info().name);
/// # Ok::<(), proxyocc::Error>(())
/// ```
#[derive(Clone)]
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// The first thing that went wrong, on a device that we opened.
    fault: Arc<OnceLock<String>>,
    pub(super) kernels: Arc<Mutex<HashMap<String, Arc<OnceLock<Kernel>>>>>,
    pub(super) staging: Staging,
    pub(super) clock: Option<Clock>,
}

impl Gpu {
    /// Opens a device with all the limits that its adapter offers. Its faults become errors.
    pub fn open(choice: &AdapterChoice) -> Result<Self> {
        let adapter = choice.find()?;
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            label: Some("proxyocc"),
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        }))
        .map_err(|error| Error::Gpu(format!("cannot open {}: {error}", adapter.get_info().name)))?;
        let gpu = Self::from_device(device, queue);
        let fault = gpu.fault.clone();
        gpu.device.on_uncaptured_error(Arc::new(move |error| {
            fault.get_or_init(|| match error {
                wgpu::Error::OutOfMemory { .. } => {
                    "the GPU ran out of memory; use a lower resolution or another adapter".into()
                }
                other => format!("the GPU failed: {other}"),
            });
        }));
        let fault = gpu.fault.clone();
        gpu.device.set_device_lost_callback(move |_, message| {
            fault.get_or_init(|| format!("the GPU device was lost. {message}"));
        });
        Ok(gpu)
    }

    /// Works on a device that the caller owns, and leaves its error handlers alone.
    ///
    /// wgpu's default limits are enough, and no optional feature is needed.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            device,
            queue,
            fault: Arc::default(),
            kernels: Arc::default(),
            staging: Staging::default(),
            clock: None,
        }
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// Whether the adapter runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// How much work to put in one dispatch, given what suits a discrete GPU. Others are slower.
    pub(crate) fn portion(&self, discrete: u64) -> u64 {
        match self.device.adapter_info().device_type {
            wgpu::DeviceType::DiscreteGpu => discrete,
            wgpu::DeviceType::Cpu => discrete / 128,
            _ => discrete / 8,
        }
    }

    /// Fails if the device has reported a fault.
    pub fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(Error::Gpu(fault.clone())))
    }

    /// Waits for a submission, or for all of them.
    pub fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        self.poll(wgpu::PollType::Wait { submission_index, timeout: None })
    }

    pub(crate) fn poll(&self, how: wgpu::PollType) -> Result<()> {
        self.check()?;
        // wgpu panics here when the device is lost during the wait.
        let polled =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.device.poll(how)));
        self.check()?;
        match polled {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) => Err(Error::Gpu(format!("waiting for the GPU failed: {error}"))),
            Err(_) => Err(Error::Gpu("the GPU device was lost".into())),
        }
    }

    /// The largest storage buffer that can be made and bound, in bytes.
    pub(crate) fn max_binding(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
    }
}
