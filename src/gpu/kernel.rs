//! Compute pipelines.

use super::{Gpu, Texture, shaders};
use crate::Result;

/// A compiled compute shader with one entry point. Its bindings are in group 0, numbered from 0.
#[derive(Clone)]
pub struct Kernel {
    pub(super) label: &'static str,
    pub(super) pipeline: wgpu::ComputePipeline,
}

/// Something to bind to a [`Kernel`].
pub trait Binding {
    /// The whole resource.
    fn resource(&self) -> wgpu::BindingResource<'_>;
}

impl Binding for wgpu::Buffer {
    fn resource(&self) -> wgpu::BindingResource<'_> {
        self.as_entire_binding()
    }
}

impl Binding for wgpu::TextureView {
    fn resource(&self) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::TextureView(self)
    }
}

impl Binding for Texture {
    fn resource(&self) -> wgpu::BindingResource<'_> {
        self.view.resource()
    }
}

impl Kernel {
    /// Compiles the caller's WGSL, which may `#include` the [public modules](shaders::MODULES).
    pub fn new(gpu: &Gpu, label: &'static str, source: &str) -> Result<Self> {
        let module = gpu.device().create_shader_module(describe(label, shaders::expand(source)?));
        let kernel = Self::link(gpu, label, &module, true);
        gpu.check().map(|()| kernel)
    }

    fn link(gpu: &Gpu, label: &'static str, module: &wgpu::ShaderModule, zeroed: bool) -> Self {
        let pipeline = gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(label),
            layout: None,
            module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: zeroed,
            },
            cache: None,
        });
        Self { label, pipeline }
    }
}

/// A pass whose text holds this has a comment there that shows its loops and indices to be bounded.
const PROVEN: &str = "// Unchecked:";

impl Gpu {
    /// One of our passes, compiled on first use. `prelude` declares what it leaves open.
    pub(crate) fn kernel(&self, name: &'static str, prelude: &str) -> Kernel {
        let key = format!("{name} {prelude}");
        let slot = self.kernels.lock().expect("no holder panics").entry(key).or_default().clone();
        slot.get_or_init(|| {
            let source = shaders::pass(name, prelude);
            let checks = match source.contains(PROVEN) {
                true => wgpu::ShaderRuntimeChecks::unchecked(),
                false => wgpu::ShaderRuntimeChecks::checked(),
            };
            // SAFETY: checks are off only for our own embedded passes, and only for those that
            // state why every loop ends, every index is in range and no integer divisor is zero.
            #[expect(unsafe_code)]
            let module = unsafe {
                self.device().create_shader_module_trusted(describe(name, source), checks)
            };
            Kernel::link(self, name, &module, false)
        })
        .clone()
    }

    /// Compiles several passes at once, so that later calls of [`Gpu::kernel`] find them ready.
    pub(crate) fn compile(&self, passes: &[(&'static str, impl AsRef<str> + Sync)]) {
        std::thread::scope(|scope| {
            for (name, prelude) in passes {
                scope.spawn(move || self.kernel(name, prelude.as_ref()));
            }
        });
    }
}

fn describe(label: &str, source: String) -> wgpu::ShaderModuleDescriptor<'_> {
    wgpu::ShaderModuleDescriptor {
        label: Some(label),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    }
}
