//! Choosing and opening the GPU.

use super::Console;
use proxyocc::Result;
use proxyocc::gpu::{AdapterChoice, Backend, Gpu};
use serde_json::{Value, json};

/// The options that choose a GPU.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "GPU")]
pub struct DeviceArgs {
    /// An index from `proxyocc adapters`, or part of a name [default: the fastest]
    #[arg(long, global = true, env = "WGPU_ADAPTER_NAME", value_name = "NAME|INDEX")]
    adapter: Option<String>,
    /// The graphics APIs to look at [default: all]
    #[arg(long, global = true, env = "WGPU_BACKEND", value_delimiter = ',', ignore_case = true)]
    pub backend: Vec<Backend>,
}

impl DeviceArgs {
    /// Opens the device and names it on stderr.
    pub fn open(&self, console: &Console) -> Result<Gpu> {
        let choice =
            AdapterChoice { adapter: self.adapter.clone(), backends: self.backend.clone() };
        let gpu = console.time("open device", || Gpu::open(&choice))?;
        let info = gpu.device().adapter_info();
        console.note(format_args!("adapter: {} ({})", info.name, info.backend));
        // Closing a device takes a driver up to 0.1 s, and the process is about to end anyway.
        std::mem::forget(gpu.clone());
        Ok(if console.wants_timings() { gpu.with_timing() } else { gpu })
    }
}

/// Adds the GPU's pass times to the timings, and returns the adapter's entry for a summary.
pub fn report(gpu: &Gpu, console: &Console) -> Value {
    for pass in gpu.take_times() {
        console.add_time(&format!("gpu: {}", pass.label), pass.time);
    }
    describe(&gpu.device().adapter_info())
}

/// An adapter as `--json` shows it.
pub fn describe(info: &wgpu::AdapterInfo) -> Value {
    json!({
        "name": info.name,
        "backend": info.backend.to_str(),
        "type": format!("{:?}", info.device_type),
        "driver": format!("{} {}", info.driver, info.driver_info).trim(),
    })
}
