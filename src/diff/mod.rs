//! Comparing images, fields and probe results with their goldens. Nothing here needs a GPU.
//!
//! [`Pairing`] finds the files, [`compare_all`] judges them, and [`write_report`],
//! [`write_junit`] and [`update`] act on the verdicts.
//!
//! ```
//! use proxyocc::diff::{Options, Pairing, Status, compare_all};
//! use proxyocc::formats::exr;
//! use proxyocc::model::{Image, Samples, Windows};
//!
//! let folder = tempfile::tempdir()?;
//! let (actual, golden) = (folder.path().join("new.exr"), folder.path().join("old.exr"));
//! let image = |values| Image::new(Windows::whole(2, 1), [("Y", Samples::F32(values))]);
//! exr::write(&actual, &image(vec![1.0, 0.25]))?;
//! exr::write(&golden, &image(vec![1.0, 0.75]))?;
//!
//! let pairing = Pairing::find(&actual, &golden, None, &[])?;
//! let verdicts = compare_all(&pairing.pairs, &Options::default(), |_| {});
//! assert_eq!(verdicts[0].status, Status::Failed);
//! assert_eq!(verdicts[0].stats.as_ref().map(|stats| stats.max_error), Some(0.5));
//! # Ok::<(), proxyocc::Error>(())
//! ```

mod compare;
mod content;
mod flip;
mod junit;
mod measure;
mod pairs;
mod pictures;
mod probes;
mod report;
mod structure;
mod text;
mod thresholds;
mod update;
mod verdict;

pub use compare::{Options, compare, compare_all};
pub use content::Kind;
pub use flip::Flip;
pub use junit::write_junit;
pub use pairs::{Pair, Pairing};
pub use report::{report_files, write_report};
pub use text::printable;
pub use thresholds::{Overrides, Thresholds};
pub use update::{check_update, update};
pub use verdict::{Stats, Status, Tally, Verdict, Worst};
