//! The devices that tests of the library share.

use proxyocc::gpu::{Gpu, adapters};
use std::sync::LazyLock;

/// The fastest adapter, with wgpu's default limits and no optional feature.
pub fn gpu() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| {
        let adapter = adapters(&[]).unwrap().remove(0);
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        Gpu::from_device(device, queue)
    });
    &GPU
}
