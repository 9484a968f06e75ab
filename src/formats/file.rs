//! Reading text, and writing files that appear whole or not at all.

use crate::{Result, bail, in_file};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Component, Path, PathBuf};

/// The extension in lower case, or an empty string.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Reads a text file and hands it to `parse`. Any error names the file.
pub fn parse_text<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    in_file(path, || parse(&encoding_rs::UTF_8.decode(&fs::read(path)?).0))
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Writes under a hidden name, creating missing folders, and then renames the file to `path`.
///
/// Readers see the old file or the new one. Any error names the file.
pub fn write_atomic(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    in_file(path, || {
        fs::create_dir_all(folder_of(path))?;
        // `File::create_new` gives the permissions of any other new file; tempfile's are private.
        let temporary = tempfile::Builder::new()
            .prefix(".proxyocc-")
            .suffix(".part")
            .make_in(folder_of(path), |name| File::create_new(name))?;
        let mut writer = BufWriter::with_capacity(1 << 16, temporary.as_file());
        write(&mut writer)?;
        writer.flush()?;
        drop(writer);
        temporary.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    })
}

/// Writes `bytes` with [`write_atomic`].
pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomic(path, |writer| Ok(writer.write_all(bytes)?))
}

/// Refuses outputs that would replace an input or each other, however the paths are spelled.
pub fn check_distinct(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let mut taken: HashMap<_, _> =
        inputs.into_iter().map(|input| (resolve(input.as_ref()), "an input")).collect();
    for output in outputs {
        let output = output.as_ref();
        if let Some(role) = taken.insert(resolve(output), "another output") {
            bail!("{} is also {role}; choose a different name to write to", output.display());
        }
    }
    Ok(())
}

/// The path without links or `..`, as it will be once its missing folders exist.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| match path.components().next_back() {
        Some(Component::ParentDir) => folder_of(&resolve(folder_of(path))).to_owned(),
        Some(Component::Normal(name)) => {
            let joined = resolve(folder_of(path)).join(name);
            fs::canonicalize(&joined).unwrap_or(joined)
        }
        _ => path.to_owned(),
    })
}
