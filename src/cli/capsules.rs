//! `proxyocc capsules`.

use super::{Console, Outcome};
use proxyocc::{Result, bail};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Console) -> Result<Outcome> {
    bail!("`capsules` is not built yet")
}
