//! `proxyocc occlude`.

use super::{Console, DeviceArgs, Outcome};
use proxyocc::{Result, bail};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &DeviceArgs, _: &Console) -> Result<Outcome> {
    bail!("`occlude` is not built yet")
}
