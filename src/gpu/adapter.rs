//! Finding adapters and choosing one.

use crate::{Error, Result};
use wgpu::{Backends, DeviceType};

/// A graphics API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// Linux and Windows.
    #[value(alias = "vk")]
    Vulkan,
    /// macOS.
    #[value(alias = "mtl")]
    Metal,
    /// Windows.
    #[value(alias = "d3d12")]
    Dx12,
}

/// Which adapter to open. The default is the fastest one present.
#[derive(Clone, Debug, Default)]
pub struct AdapterChoice {
    /// An index into [`adapters`], or part of a name in any case.
    pub adapter: Option<String>,
    /// The APIs to look at; empty for all.
    pub backends: Vec<Backend>,
}

const INSTALL: &str = if cfg!(target_os = "macos") {
    "Metal is part of macOS, but a virtual machine may need its paravirtualised GPU switched on"
} else if cfg!(windows) {
    "Install your GPU's driver; without a GPU, Windows supplies WARP through the dx12 backend"
} else {
    "Install your GPU's Vulkan driver, or the software one: `apt install mesa-vulkan-drivers \
     libvulkan1` (Debian, Ubuntu), `dnf install mesa-vulkan-drivers vulkan-loader` (Fedora) or \
     `pacman -S vulkan-swrast vulkan-icd-loader` (Arch)"
};

/// The adapters of these APIs (of all, if none is given), fastest kind first. Never empty.
pub fn adapters(backends: &[Backend]) -> Result<Vec<wgpu::Adapter>> {
    let flag = |backend: &Backend| match backend {
        Backend::Vulkan => Backends::VULKAN,
        Backend::Metal => Backends::METAL,
        Backend::Dx12 => Backends::DX12,
    };
    let flags =
        if backends.is_empty() { Backends::all() } else { backends.iter().map(flag).collect() };
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: flags,
        // Checking indirect calls costs a pipeline and a dispatch; ours are in range by design.
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let mut found = pollster::block_on(instance.enumerate_adapters(flags));
    found.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu => 2,
        DeviceType::Other => 3,
        DeviceType::Cpu => 4,
    });
    match (found.is_empty(), backends) {
        (false, _) => Ok(found),
        (true, []) => Err(Error::Gpu(format!("no GPU adapter was found. {INSTALL}"))),
        (true, _) => Err(Error::Gpu(format!(
            "no GPU adapter was found for the backend {backends:?}; try without it. {INSTALL}"
        ))),
    }
}

impl AdapterChoice {
    pub(super) fn find(&self) -> Result<wgpu::Adapter> {
        let mut found = adapters(&self.backends)?;
        let names: Vec<_> = found.iter().map(|adapter| adapter.get_info().name).collect();
        let wanted = self.adapter.as_deref().unwrap_or_default().to_lowercase();
        // A number of three digits or more is a model, such as 4090.
        let index = match wanted.parse::<usize>() {
            Ok(index) if index < 100 => (index < found.len()).then_some(index),
            _ => names.iter().position(|name| name.to_lowercase().contains(&wanted)),
        };
        index.map(|index| found.swap_remove(index)).ok_or_else(|| {
            let list: Vec<_> =
                names.iter().zip(0..).map(|(name, i)| format!("{i}: {name}")).collect();
            Error::Gpu(format!("no adapter matches `{wanted}`; there are {}", list.join(", ")))
        })
    }
}
