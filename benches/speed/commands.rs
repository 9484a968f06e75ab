//! Whole processes, from files to files, beside their peers.

use crate::measure::{header, median, numbers, peers, row, time, versus};
use crate::{inputs, scenes};
use proxyocc::{Error, Result, gpu::Gpu};
use std::path::Path;

const FRAMES: u32 = 48;

/// A scratch folder, which `@` stands for in command lines.
struct Bench(tempfile::TempDir);

impl Bench {
    fn new() -> Result<Self> {
        header(&["Work", "Ours", "Peak memory", "Peer", "Its time"]);
        Ok(Self(tempfile::tempdir()?))
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    /// The milliseconds and megabytes of one run.
    fn once(&self, line: &str) -> Result<(f64, f64)> {
        let word = |word: &str| match word {
            "proxyocc" => {
                std::env::var("PROXYOCC").unwrap_or(env!("CARGO_BIN_EXE_proxyocc").into())
            }
            "python" => peers(&[]).get_program().to_string_lossy().into(),
            "bench" => std::env::args().next().unwrap_or_default(),
            _ => word.replace('@', &format!("{}/", self.0.path().display())),
        };
        let mut command = peers(&["measure"]);
        command.args(line.split(' ').map(word));
        numbers(command)
            .map(|found| (found[0], found[1]))
            .ok_or_else(|| Error::invalid(format!("`{line}` failed")))
    }

    /// Times one of our commands, and the fastest of a peer's that runs here.
    fn row(&self, work: &str, ours: &str, peer: &str, theirs: &[&str]) -> Result<()> {
        let (spent, megabytes) = median(|| self.once(&format!("proxyocc {ours}")))?;
        let best = theirs
            .iter()
            .filter_map(|line| median(|| self.once(line)).ok())
            .map(|run| run.0)
            .reduce(f64::min);
        let theirs = if theirs.is_empty() { String::new() } else { versus(best, spent) };
        row(&[work, &time(spent), &format!("{megabytes:.0} MB"), peer, &theirs]);
        Ok(())
    }

    fn sequence(&self, from: &str, folder: &str, frames: u32) -> Result<()> {
        std::fs::create_dir_all(self.path(folder))?;
        Ok((1..=frames).try_for_each(|n| {
            std::fs::hard_link(self.path(from), self.path(&format!("{folder}/f.{n:04}.exr")))
        })?)
    }
}

pub fn image_table(_: &Gpu) -> Result<()> {
    let bench = Bench::new()?;
    inputs::camera(&bench.path("camera.json"))?;
    for count in [16, 160] {
        inputs::figures(&bench.path(&format!("{count}.json")), count)?;
    }
    for (name, width, height) in [("zip", 1920, 1080), ("4k", 3840, 2160), ("large", 6072, 3415)] {
        inputs::capture(&bench.path(&format!("{name}.exr")), width, height)?;
    }
    let occlude = |capture: &str, capsules: u32, output: &str| {
        format!(
            "occlude @{capture}.exr --camera @camera.json --capsules @{capsules}.json -o @{output}.exr"
        )
    };
    bench.row(
        "`occlude`, 1080p, 16 capsules",
        &occlude("zip", 16, "one"),
        "Opening the device",
        &["bench open-device"],
    )?;
    bench.row("the same, 10× the capsules", &occlude("zip", 160, "one"), "", &[])?;
    bench.row("the same, 10× the pixels", &occlude("large", 16, "one"), "", &[])?;
    for codec in ["zip", "piz", "dwaa"] {
        if codec != "zip"
            && bench
                .once(&format!("oiiotool @zip.exr --compression {codec} -o @{codec}.exr"))
                .is_err()
        {
            continue;
        }
        bench.sequence(&format!("{codec}.exr"), codec, FRAMES)?;
        let peer = |mode| {
            format!(
                "oiiotool {mode}--frames 1-{FRAMES} @{codec}/f.#.exr --ch R,G,B --compression zip -o @peer.#.exr"
            )
        };
        let (work, ours) = (
            format!("`occlude`, {FRAMES} frames, {}", codec.to_uppercase()),
            occlude(&format!("{codec}/f.####"), 16, "out/f.####"),
        );
        bench.row(&work, &ours, "`oiiotool`", &[&peer(""), &peer("--parallel-frames ")])?;
    }
    bench.row("`inspect`, 1080p", "inspect @zip.exr --camera @camera.json", "", &[])?;
    // The two sides differ, so that nothing is settled without decoding.
    for (count, name) in [(16, "a"), (160, "b")] {
        bench.once(&format!("proxyocc {}", occlude("4k", count, &format!("4k-{name}"))))?;
        bench.once(&format!("proxyocc {}", occlude("zip", count, name)))?;
        bench.sequence(&format!("{name}.exr"), name, 100)?;
    }
    let idiff = "idiff -fail 1 -warn 1";
    bench.row(
        "`diff`, a 4K pair",
        "diff @4k-a.exr @4k-b.exr --tolerance 1",
        "`idiff`",
        &[&format!("{idiff} @4k-a.exr @4k-b.exr")],
    )?;
    let cores = rayon::current_num_threads();
    std::fs::write(
        bench.path("idiff.sh"),
        format!("cd \"$1\" && ls a | xargs -P {cores} -I % {idiff} a/% b/%"),
    )?;
    bench.row(
        "`diff`, 100 frames at 1080p",
        "diff @a @b --tolerance 1",
        "`idiff` on every core",
        &["sh @idiff.sh @"],
    )
}

pub fn field_table(_: &Gpu) -> Result<()> {
    let bench = Bench::new()?;
    let build = |work: &str, mesh: &str, options: &str| {
        let ours = format!("sdf build @{mesh} -o @field.npy --resolution 128{options}");
        bench.row(
            work,
            &ours,
            "Open3D",
            &[&format!("python benches/peers.py open3d @{mesh} 128 @peer.npy")],
        )
    };
    for (name, file) in [("bunny", scenes::BUNNY), ("apartment", scenes::APARTMENT)] {
        let Some(path) = scenes::sample_path(file) else { continue };
        std::fs::copy(path, bench.path(file))?;
        build(&format!("`sdf build`, {name}, 128³"), file, "")?;
        build("the same, `--exact`", file, " --exact")?;
    }
    for (work, triangles) in [
        ("`sdf build`, an OBJ of 200,000 triangles, 128³", 200_000),
        ("the same, 10× the triangles", 2_000_000),
    ] {
        inputs::obj(&bench.path("ring.obj"), &scenes::ring(triangles)?)?;
        bench.row(work, "sdf build @ring.obj -o @field.ktx2 --resolution 128", "", &[])?;
    }
    inputs::queries(&bench.path("queries.json"), 500_000)?;
    std::fs::copy(Path::new("fixtures/meshes/walker.glb"), bench.path("walker.glb"))?;
    for (work, line) in [
        ("the same, 512³", "sdf build @ring.obj -o @large.ktx2 --resolution 512"),
        (
            "`sdf probe`, a million points and rays",
            "sdf probe @field.ktx2 @queries.json -o @results.json",
        ),
        ("`sdf info`, 512³", "sdf info @large.ktx2"),
        ("`sdf slice`, 512³", "sdf slice @large.ktx2 -o @slice.png"),
        ("`sdf render`, 512³", "sdf render @large.ktx2 -o @render.png"),
        ("`sdf export`, 512³", "sdf export @large.ktx2 -o @large.npy"),
        ("`sdf track`, 49 frames at 64³", "sdf track @walker.glb -o @track/f.####.ktx2"),
        ("`capsules fit`, 49 frames", "capsules fit @walker.glb -o @fit/f.####.json"),
    ] {
        bench.row(work, line, "", &[])?;
    }
    Ok(())
}
