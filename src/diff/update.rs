//! Accepting actual files as the new goldens.

use super::content::sidecar;
use super::{Pair, Status, Verdict};
use crate::formats::file;
use crate::{Result, ensure, in_file};
use std::{fs::File, io, path::PathBuf};

/// Refuses pairs whose goldens cannot be replaced by a copy of the actual file.
pub fn check_update(pairs: &[Pair]) -> Result<()> {
    for Pair { actual, golden, .. } in pairs {
        ensure!(
            file::extension(actual) == file::extension(golden),
            "--update copies files, so {} needs the extension of {}",
            golden.display(),
            actual.display()
        );
    }
    if let [first, second, ..] = pairs {
        ensure!(
            first.golden != second.golden,
            "--update cannot write several frames to {}; put #### in its name",
            first.golden.display()
        );
    }
    Ok(())
}

/// Copies each sound actual file over a golden that failed, is missing or cannot be read.
///
/// Goldens that passed keep their bytes, and a golden with no actual file stays and still fails.
pub fn update(verdicts: &mut [Verdict]) -> Result<()> {
    let is_due = |verdict: &Verdict| verdict.status > Status::Updated && verdict.actual_is_sound;
    let due: Vec<_> = verdicts.iter().filter(|v| is_due(v)).map(|v| v.pair.clone()).collect();
    check_update(&due)?;
    file::check_distinct(
        verdicts.iter().flat_map(|verdict| copies(&verdict.pair)).map(|(from, _)| from),
        due.iter().flat_map(copies).map(|(_, to)| to),
    )?;
    for verdict in verdicts.iter_mut().filter(|verdict| is_due(verdict)) {
        for (from, to) in copies(&verdict.pair) {
            let mut source = in_file(&from, || Ok(File::open(&from)?))?;
            file::write_atomic(&to, |writer| Ok(io::copy(&mut source, writer).map(drop)?))?;
        }
        verdict.status = Status::Updated;
    }
    Ok(())
}

/// The file, and the grid that goes with a `.npy` field.
fn copies(pair: &Pair) -> impl Iterator<Item = (PathBuf, PathBuf)> + use<> {
    let grid = sidecar(&pair.actual).filter(|path| path.exists()).zip(sidecar(&pair.golden));
    grid.into_iter().chain([(pair.actual.clone(), pair.golden.clone())])
}
