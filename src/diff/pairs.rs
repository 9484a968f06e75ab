//! Pairing actual files with goldens: two files, two sequences or two folders.

use super::Kind;
use super::content::sidecar;
use crate::formats::file;
use crate::formats::frames::{FrameList, Pattern};
use crate::{Error, Result, bail, ensure};
use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// An actual file and its golden. Either may be missing.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Pair {
    /// A relative path that names the pair in reports.
    #[serde(serialize_with = "lossy")]
    pub name: PathBuf,
    /// The file under test.
    #[serde(serialize_with = "lossy")]
    pub actual: PathBuf,
    /// The file that it should match.
    #[serde(serialize_with = "lossy")]
    pub golden: PathBuf,
    /// Whether the pair was found in folders, where `.json` and `.npy` files need not be ours.
    #[serde(skip)]
    pub in_folder: bool,
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// Everything that one run compares.
#[derive(Clone, Debug, Default)]
pub struct Pairing {
    /// At least one pair, in the order of their names or frames.
    pub pairs: Vec<Pair>,
    /// What was left out of the folders, and why.
    pub skipped: Vec<(PathBuf, &'static str)>,
    folders: Vec<PathBuf>,
}

impl Pairing {
    /// Pairs two files, two sequences or two folders. Finding nothing is an error.
    ///
    /// `frames` chooses from sequences. In folders, a path that ends in one of `ignore` is skipped.
    pub fn find(
        actual: &Path,
        golden: &Path,
        frames: Option<&FrameList>,
        ignore: &[String],
    ) -> Result<Self> {
        let patterns = [actual, golden].map(Pattern::new);
        let is_sequence = patterns.iter().any(Pattern::is_sequence);
        let (a, g) = (actual.display(), golden.display());
        ensure!(is_sequence || frames.is_none(), "--frames needs #### or %04d in {a} or {g}");
        let mut found = Self::default();
        if actual.is_dir() || golden.is_dir() {
            ensure!(
                !is_sequence && [actual, golden].iter().all(|p| p.is_dir() || !p.exists()),
                "only one of {a} and {g} is a folder; give two files, two sequences or two folders"
            );
            found.add_folders(actual, golden, ignore)?;
        } else if is_sequence {
            check_kinds(actual, golden)?;
            found.pairs = sequence(&patterns, frames)?;
        } else {
            ensure!(actual.exists() || golden.exists(), "neither {a} nor {g} exists");
            check_kinds(actual, golden)?;
            let name = actual.file_name().unwrap_or_default().into();
            let (actual, golden) = (actual.to_owned(), golden.to_owned());
            found.pairs.push(Pair { name, actual, golden, in_folder: false });
        }
        ensure!(!found.pairs.is_empty(), "there is nothing to compare in {a} and {g}");
        Ok(found)
    }

    /// Refuses outputs that would replace an input, or be compared themselves on the next run.
    pub fn check_outputs(&self, outputs: &[PathBuf]) -> Result<()> {
        if outputs.is_empty() {
            return Ok(());
        }
        for output in outputs {
            let resolved = file::resolve(output);
            if let Some(folder) = self.folders.iter().find(|folder| resolved.starts_with(folder)) {
                let (output, folder) = (output.display(), folder.display());
                bail!("{output} is inside {folder}, which is being compared; write it elsewhere");
            }
        }
        let files = self.pairs.iter().flat_map(|pair| [&pair.actual, &pair.golden]);
        file::check_distinct(files.flat_map(|p| [Some(p.clone()), sidecar(p)]).flatten(), outputs)
    }

    fn add_folders(&mut self, actual: &Path, golden: &Path, ignore: &[String]) -> Result<()> {
        let [a, g] = [actual, golden].map(file::resolve);
        ensure!(
            a == g || !(a.starts_with(&g) || g.starts_with(&a)),
            "one of {} and {} is inside the other; keep the goldens apart",
            actual.display(),
            golden.display()
        );
        self.folders = vec![a, g];
        let mut names = self.list(actual, ignore)?;
        names.append(&mut self.list(golden, ignore)?);
        // A field's grid is compared with the field.
        let sidecars: BTreeSet<_> = names.iter().filter_map(|name| sidecar(name)).collect();
        self.pairs.extend(names.difference(&sidecars).map(|name| Pair {
            name: name.clone(),
            actual: actual.join(name),
            golden: golden.join(name),
            in_folder: true,
        }));
        Ok(())
    }

    /// The files at any depth, relative to `folder`.
    fn list(&mut self, folder: &Path, ignore: &[String]) -> Result<BTreeSet<PathBuf>> {
        let mut names = BTreeSet::new();
        if !folder.exists() {
            return Ok(names);
        }
        let walk = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
        let mut walk = walk.into_iter();
        while let Some(found) = walk.next() {
            let (path, is_folder) = match &found {
                Ok(entry) => (entry.path(), entry.file_type().is_dir()),
                Err(error) => (error.path().unwrap_or(folder), false),
            };
            let name = path.trim_prefix(folder);
            if let Some(reason) = reason_to_skip(name, ignore) {
                self.skipped.push((path.to_owned(), reason));
                if is_folder {
                    walk.skip_current_dir();
                }
            } else if let Some(failure) = found.as_ref().err().and_then(|e| walk_failure(e, path)) {
                return Err(failure);
            } else if !is_folder {
                names.insert(name.to_owned());
            }
        }
        Ok(names)
    }
}

/// `None` for a link that leads nowhere, which counts as a missing file.
fn walk_failure(error: &walkdir::Error, path: &Path) -> Option<Error> {
    match error.io_error() {
        Some(cause) if cause.kind() == ErrorKind::NotFound => None,
        Some(cause) => Some(Error::invalid(cause).in_file(path)),
        None => Some(Error::invalid(error)),
    }
}

fn reason_to_skip(relative: &Path, ignore: &[String]) -> Option<&'static str> {
    const HOUSEKEEPING: [&str; 6] =
        [".git", ".gitattributes", ".gitignore", ".gitkeep", ".DS_Store", "Thumbs.db"];
    let name = relative.file_name()?.to_string_lossy();
    if name.starts_with(".proxyocc-") && name.ends_with(".part") {
        Some("an unfinished output")
    } else if HOUSEKEEPING.contains(&&*name) {
        Some("a file of Git or the desktop")
    } else {
        let path = relative.to_string_lossy();
        ignore.iter().any(|ending| path.ends_with(ending.trim_suffix('/'))).then_some("--ignore")
    }
}

fn check_kinds(actual: &Path, golden: &Path) -> Result<()> {
    for path in [actual, golden] {
        ensure!(
            Kind::of(path) != Kind::Other,
            "{}: expected a folder, or a file ending in .exr, .png, .ktx2, .npy or .json",
            path.display()
        );
    }
    ensure!(
        Kind::of(actual) == Kind::of(golden),
        "{} is {}, but {} is {}; give two of one kind",
        actual.display(),
        Kind::of(actual).describe(),
        golden.display(),
        Kind::of(golden).describe()
    );
    Ok(())
}

/// The chosen frames, or every frame that either side has.
fn sequence([actual, golden]: &[Pattern; 2], frames: Option<&FrameList>) -> Result<Vec<Pair>> {
    let existing = |pattern: &Pattern| match pattern.existing() {
        Err(Error::File { cause, .. }) if matches!(&*cause, Error::Io(error) if error.kind() == ErrorKind::NotFound) => {
            Ok(Vec::new())
        }
        frames => frames,
    };
    let frames: BTreeSet<i64> = match frames {
        Some(list) => list.0.iter().copied().collect(),
        None => existing(actual)?.into_iter().chain(existing(golden)?).collect(),
    };
    let file_name = |frame| PathBuf::from(actual.at(frame).file_name().unwrap_or_default());
    let numbered = file_name(0) != file_name(1);
    let pair = |frame: i64| Pair {
        name: match numbered {
            true => file_name(frame),
            false => Path::new(&frame.to_string()).join(file_name(frame)),
        },
        actual: actual.at(frame),
        golden: golden.at(frame),
        in_folder: false,
    };
    Ok(frames.into_iter().map(pair).collect())
}
