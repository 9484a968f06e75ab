//! Times our passes and commands beside their baselines and peers, and prints Markdown tables.
//!
//! `cargo bench` runs every table; `cargo bench -- field exact` runs those named.
//! `PROXYOCC_SAMPLES` names a folder with `meshes/stanford-bunny.obj` and `meshes/apartment.glb`.

mod commands;
mod fields;
mod inputs;
mod measure;
mod occlusion;
mod scenes;
#[path = "../../tests/suite/occlusion/stage.rs"]
mod stage;
mod tracking;

use proxyocc::{Result, gpu::Gpu};

type Table = fn(&Gpu) -> Result<()>;

const TABLES: &[(&str, Table)] = &[
    ("occlusion", occlusion::sphere_table),
    ("traced", occlusion::traced_table),
    ("field", fields::default_table),
    ("exact", fields::exact_table),
    ("tracking", tracking::table),
    ("image-commands", commands::image_table),
    ("field-commands", commands::field_table),
];

fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let gpu = Gpu::open(&Default::default())?;
    // The baseline for one frame runs this program again.
    if wanted == ["open-device"] {
        return Ok(());
    }
    let adapter = gpu.device().adapter_info();
    println!("{} ({}), {} cores", adapter.name, adapter.driver_info, rayon::current_num_threads());
    for (name, table) in TABLES {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n## {name}\n");
            table(&gpu)?;
        }
    }
    Ok(())
}
