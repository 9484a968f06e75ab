//! Paths with a frame number in them, and lists of frames.

use crate::model::limits;
use crate::{Error, Result, ensure, in_file};
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// A path in which `####` or `%04d` stands for the frame number. It may also be a plain path.
///
/// ```
/// use proxyocc::formats::frames::Pattern;
///
/// assert_eq!(Pattern::new("shot.####.exr").at(12).to_str(), Some("shot.0012.exr"));
/// assert!(!Pattern::new("take #2.exr").is_sequence());
/// ```
#[derive(Clone, Debug)]
pub struct Pattern {
    path: PathBuf,
    /// For each component of the path, its marker.
    markers: Vec<Option<Marker>>,
}

#[derive(Clone, Debug)]
struct Marker {
    before: String,
    digits: usize,
    after: String,
}

impl Marker {
    /// The last marker in a file or folder name.
    fn find(name: &str) -> Option<Self> {
        name.rmatch_indices(['#', '%']).find_map(|(at, sign)| {
            let (head, tail) = (&name[..at], &name[at + 1..]);
            let (before, digits, after) = if sign == "#" {
                let before = head.trim_end_matches('#');
                let digits = at + 1 - before.len();
                // A lone `#` inside a name, as in "take #2", is only a character.
                (digits > 1 || tail.starts_with('.')).then_some((before, digits, tail))?
            } else {
                let (width, after) = tail.split_once('d')?;
                let digits = match width {
                    "" => 1,
                    _ => width.strip_prefix('0')?.parse::<u8>().ok()?.into(),
                };
                (head, digits, after)
            };
            Some(Self { before: before.to_owned(), digits, after: after.to_owned() })
        })
    }

    fn name(&self, frame: i64) -> String {
        format!("{}{frame:0digits$}{}", self.before, self.after, digits = self.digits)
    }

    fn frame(&self, name: &str) -> Option<i64> {
        let frame = name.strip_circumfix(&self.before, &self.after)?.parse().ok()?;
        (self.name(frame) == name).then_some(frame)
    }
}

impl Pattern {
    /// Finds the markers in `path`. The name of a file or folder that exists is taken as it is.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path: PathBuf = path.into();
        let mut so_far = PathBuf::new();
        let marker = |name: &std::ffi::OsStr| {
            so_far.push(name);
            Marker::find(name.to_str()?).filter(|_| !so_far.exists())
        };
        let markers = path.iter().map(marker).collect();
        Self { path, markers }
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the path changes with the frame.
    pub fn is_sequence(&self) -> bool {
        self.markers.iter().any(Option::is_some)
    }

    /// The path of one frame.
    pub fn at(&self, frame: i64) -> PathBuf {
        let name = |(name, marker): (&std::ffi::OsStr, &Option<Marker>)| match marker {
            Some(marker) => marker.name(frame).into(),
            None => name.to_owned(),
        };
        self.path.iter().zip(&self.markers).map(name).collect()
    }

    /// The frames that exist, in order. Empty for a plain path.
    pub fn existing(&self) -> Result<Vec<i64>> {
        let first = self.markers.iter().enumerate().find_map(|(i, m)| Some((i, m.as_ref()?)));
        let Some((depth, marker)) = first else { return Ok(Vec::new()) };
        let folder = Path::new(".").join(self.path.iter().take(depth).collect::<PathBuf>());
        in_file(&self.path, || {
            let mut frames = Vec::new();
            for entry in std::fs::read_dir(folder)? {
                let frame = entry?.file_name().to_str().and_then(|name| marker.frame(name));
                frames.extend(frame.filter(|&frame| self.at(frame).exists()));
            }
            frames.sort_unstable();
            Ok(frames)
        })
    }
}

/// Frame numbers in rising order, written as `1-240`, `1,5,9` or `1-240:2`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameList(pub Vec<i64>);

impl FromStr for FrameList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut frames = Vec::new();
        for item in text.split(',').map(str::trim) {
            let (first, last, step) = parse_range(item).ok_or_else(|| {
                Error::invalid(format!(
                    "`{item}` is not a frame (7) or rising range (1-240, 1-240:2)"
                ))
            })?;
            let most = limits::FRAMES;
            frames.extend((first..=last).step_by(step).take(most + 1).map(i64::from));
            ensure!(frames.len() <= most, "more than the limit of {most} frames");
        }
        frames.sort_unstable();
        frames.dedup();
        Ok(Self(frames))
    }
}

fn parse_range(item: &str) -> Option<(i32, i32, usize)> {
    let (range, step) = item.split_once(':').unwrap_or((item, "1"));
    // A dash at the very start is a minus sign.
    let dash = range.match_indices('-').map(|(at, _)| at).find(|&at| at > 0);
    let (first, last) = dash.map_or((range, range), |at| (&range[..at], &range[at + 1..]));
    let parsed = (first.trim().parse().ok()?, last.trim().parse().ok()?, step.trim().parse().ok()?);
    (parsed.0 <= parsed.1 && parsed.2 > 0).then_some(parsed)
}
