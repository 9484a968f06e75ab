//! `proxyocc sdf`.

use super::{Console, DeviceArgs, Outcome};
use proxyocc::{Result, bail};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &DeviceArgs, _: &Console) -> Result<Outcome> {
    bail!("`sdf` is not built yet")
}
