//! `proxyocc adapters`.

use super::{Console, DeviceArgs, Outcome, device};
use proxyocc::{Result, gpu};
use serde_json::json;

pub fn run(device: &DeviceArgs, console: &Console) -> Result<Outcome> {
    let mut list = Vec::new();
    for (index, adapter) in gpu::adapters(&device.backend)?.iter().enumerate() {
        let mut entry = device::describe(&adapter.get_info());
        let [name, backend, kind, driver] = ["name", "backend", "type", "driver"]
            .map(|key| entry[key].as_str().unwrap_or_default());
        console.result(format_args!("{index}: {name} ({backend}, {kind}, {driver})"))?;
        entry["index"] = index.into();
        list.push(entry);
    }
    Ok(json!({ "adapters": list }).into())
}
