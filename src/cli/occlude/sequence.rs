//! Several frames at once, so that decoding, the GPU and encoding all have work.

use super::frame::Job;
use proxyocc::formats::capture::Capture;
use proxyocc::occlusion::Occluder;
use proxyocc::{Error, Result};
use serde_json::Value;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The pixels in progress at once. Each takes about 100 bytes at its peak.
const PIXEL_BUDGET: usize = 20 << 20;

/// How many frames to keep in progress. Each spreads over all cores for most of its time, so a few
/// are enough to fill the gaps.
pub fn default_workers(job: &Job, frames: &[i64]) -> usize {
    if frames.len() == 1 {
        return 1;
    }
    let windows = frames.iter().take(4).find_map(|&frame| job.open(frame).ok()?.windows().ok());
    let affordable = windows.map_or(1, |windows| PIXEL_BUDGET / windows.data.area().max(1));
    affordable.clamp(1, (rayon::current_num_threads() / 2 + 2).min(10))
}

/// Each frame's summary or error, in order. A failure of the GPU ends the run; no other does.
pub fn run(
    job: &Job,
    frames: &[i64],
    workers: usize,
    decoded: Option<(i64, Capture)>,
) -> Result<Vec<(i64, Result<Value>)>> {
    let queue = Mutex::new((frames.iter().copied(), decoded));
    let next = || {
        let (frames, decoded) = &mut *queue.lock().ok()?;
        let frame = frames.next()?;
        Some((frame, decoded.take_if(|(number, _)| *number == frame).map(|(_, capture)| capture)))
    };
    let (done, is_lost) = (AtomicU64::new(0), AtomicBool::new(false));
    let show = |done| {
        if frames.len() > 1 {
            job.console.progress("frames", done, frames.len() as u64);
        }
    };
    show(0);
    let work = || {
        let (mut results, mut occluder) = (Vec::new(), Occluder::default());
        while let Some((frame, capture)) = next().filter(|_| !is_lost.load(Relaxed)) {
            let result = job.run(frame, capture, &mut occluder);
            match &result {
                Err(Error::Gpu(_)) => is_lost.store(true, Relaxed),
                _ if frames.len() == 1 => {}
                Err(error) => job.console.note(format_args!("error: frame {frame}: {error}")),
                Ok(_) => {}
            }
            show(done.fetch_add(1, Relaxed) + 1);
            results.push((frame, result));
        }
        results
    };
    let mut results = std::thread::scope(|scope| -> Result<_> {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work);
        let others = (1..workers.min(frames.len())).map(spawn).collect::<Result<Vec<_>, _>>()?;
        let mut results = work();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        Ok(results)
    })?;
    results.sort_by_key(|(frame, _)| *frame);
    let is_fatal = |result: &Result<Value>| match result {
        Err(error) => frames.len() == 1 || matches!(error, Error::Gpu(_)),
        Ok(_) => false,
    };
    if let Some(index) = results.iter().position(|(_, result)| is_fatal(result)) {
        results.swap_remove(index).1?;
    }
    Ok(results)
}
