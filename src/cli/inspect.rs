//! `proxyocc inspect`.

use super::occlude::{SourceArgs, Sources, found_frames};
use super::{Console, Outcome};
use proxyocc::formats::capture::{CaptureFiles, Needs, Request, Role};
use proxyocc::formats::{camera, exr::ExrFile};
use proxyocc::model::camera::{Camera, DISTANCE_RANGE, Lens};
use proxyocc::model::{Geometry, Samples};
use proxyocc::{Result, capture};
use serde_json::{Value, json};
use std::fmt::Display;

/// Show a capture's channels, which of them are used, and whether the camera fits
#[derive(clap::Args)]
#[command(after_help = "Example:\n  proxyocc inspect capture.exr --camera camera.json")]
pub struct Args {
    /// The frame of a sequence [default: the first]
    #[arg(long, allow_negative_numbers = true)]
    frame: Option<i64>,
    #[command(flatten)]
    source: SourceArgs,
}

/// The report, which is printed as it grows so that an error leaves the lines before it.
struct Sheet<'a> {
    console: &'a Console,
    summary: Value,
}

impl Sheet<'_> {
    fn line(&self, label: impl Display, text: impl Display) -> Result<()> {
        // Names come from the file, and must not steer the terminal.
        let line = format!("{label:<11} {text}").replace(char::is_control, "\u{fffd}");
        self.console.result(line)
    }
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let sources = Sources::from(args.source);
    let first = found_frames(sources.patterns())?.map_or(0, |frames| frames[0]);
    let frame = args.frame.unwrap_or(first);
    let camera = sources.camera.as_ref().map(|path| camera::read(&path.at(frame))).transpose()?;
    let request = sources.request(frame, camera);
    let mut sheet =
        Sheet { console, summary: json!({ "file": request.path.display().to_string() }) };
    parts(&mut sheet, &request)?;
    let files = CaptureFiles::open(&request)?;
    choices(&mut sheet, &request, &files)?;
    match &files.camera {
        Some(camera) => describe_camera(&mut sheet, camera, &files.camera_origin)?,
        None => sheet.line("camera", format_args!("none: {}", files.camera_origin))?,
    }

    let (mut problems, mut notes) = (Vec::new(), Vec::new());
    if let Err(error) = files.require(Needs::default()) {
        problems.push(error.to_string());
        depth_range(&mut sheet, files.read_plane(Role::Depth)?.first(), DISTANCE_RANGE)?;
    } else {
        let lack = files.require(Needs::ALL).err();
        let needs = if lack.is_none() { Needs::ALL } else { Needs::default() };
        notes.extend(lack.map(|error| error.to_string()));
        let capture = files.read(needs)?;
        match &capture.gbuffer.geometry {
            Geometry::Depth { depth, rays } => {
                depth_range(&mut sheet, Some(depth), rays.depth_range)?
            }
            Geometry::Positions(_) => {
                let depth = CaptureFiles::open(&request)?.read_plane(Role::Depth)?;
                depth_range(&mut sheet, depth.first(), DISTANCE_RANGE)?;
            }
        }
        if let Some(level) = capture::light_level(&capture.gbuffer) {
            sheet.line("full light", format_args!("{level}, as --full-light auto measures it"))?;
            sheet.summary["full_light"] = level.into();
        }
        let report = capture::check(&capture);
        let agrees = !report.findings.iter().any(|finding| finding.topic == "normals");
        let verdict = match report.agreement {
            Some(found) => format!(
                "{}: a median of {:.2}° from the surfaces, on {} patches",
                if agrees { "the normals agree" } else { "the normals disagree" },
                found.median_degrees,
                found.patches
            ),
            None => "too few smooth surfaces to compare the normals with".into(),
        };
        sheet.line("check", verdict)?;
        sheet.summary["normal_check"] = json!(report.agreement);
        for finding in
            report.findings.into_iter().chain(capture::check_gate(&capture.gbuffer, 1.0, 1.0))
        {
            if finding.is_fault { &mut problems } else { &mut notes }.push(finding.message);
        }
    }
    notes.iter().try_for_each(|note| sheet.line("note", note))?;
    problems.iter().try_for_each(|problem| sheet.line("problem", problem))?;
    sheet.summary["usable"] = problems.is_empty().into();
    sheet.summary["problems"] = problems.into();
    sheet.summary["notes"] = notes.into();
    Ok(sheet.summary.into())
}

fn parts(sheet: &mut Sheet, request: &Request) -> Result<()> {
    let file = ExrFile::open(&request.path)?;
    sheet.line("file", request.path.display())?;
    for (index, part) in file.parts().iter().enumerate() {
        let (data, display) = (part.windows.data, part.windows.display);
        let name = part.name.as_ref().map_or_default(|name| format!("{name}: "));
        let frame = if data == display { String::new() } else { format!(" of a frame {display}") };
        sheet.line(
            format!("part {index}"),
            format_args!("{name}{data}{frame}, {}", part.compression),
        )?;
        let pass = |name: &str| name.rsplit_once('.').map(|(pass, _)| pass.to_owned());
        for group in part
            .channels
            .chunk_by(|a, b| (pass(&a.name), a.sample_type) == (pass(&b.name), b.sample_type))
        {
            let names: Vec<_> = group.iter().map(|channel| channel.name.as_str()).collect();
            sheet.line("", format_args!("  {} ({})", names.join(", "), group[0].sample_type))?;
        }
    }
    sheet.summary["parts"] = json!(file.parts());
    Ok(())
}

fn choices(sheet: &mut Sheet, request: &Request, files: &CaptureFiles) -> Result<()> {
    sheet.line("renderer", json!(files.renderer).as_str().unwrap_or("unknown"))?;
    if !files.layer.is_empty() {
        let why =
            if request.layer.is_some() { "named by --layer" } else { "the one with the passes" };
        sheet.line("layer", format_args!("{} ({why})", files.layer))?;
    }
    for role in Role::ALL {
        match files.choices.get(&role) {
            Some(choice) => {
                let file = Some(&choice.file).filter(|file| **file != request.path);
                let file = file.map_or_default(|file| format!(" in {}", file.display()));
                sheet.line(
                    role,
                    format_args!("{}{file} ({})", choice.channels.join(", "), choice.why),
                )?;
            }
            None if role == Role::Glossy => {}
            None => sheet.line(role, "none")?,
        }
    }
    let uses_depth = files.geometry == Role::Depth;
    sheet.line(
        "surfaces",
        if uses_depth { "from depth and the camera" } else { "from the position pass" },
    )?;
    if files.choices.contains_key(&Role::Depth) {
        let kind = files.depth_kind.map_or("unknown".into(), |kind| kind.to_string());
        sheet.line("depth kind", format_args!("{kind} ({})", files.depth_kind_origin))?;
    }
    sheet.summary["renderer"] = json!(files.renderer);
    sheet.summary["layer"] = json!(files.layer);
    sheet.summary["planes"] = json!(files.choices);
    sheet.summary["surfaces"] = json!(files.geometry);
    sheet.summary["depth"]["kind"] = json!(files.depth_kind);
    Ok(())
}

fn describe_camera(sheet: &mut Sheet, camera: &Camera, origin: &str) -> Result<()> {
    let position = camera.world_from_view.translation;
    let forward = camera
        .world_from_view
        .transform_vector3(camera.lens.facing(camera.axes).forward)
        .normalize();
    let height = camera.lens.height(camera.axes);
    let (key, size, lens) = match camera.lens.is_perspective() {
        true => {
            let degrees = 2.0 * (height / 2.0).atan().to_degrees();
            ("vertical_fov_degrees", degrees, format!("perspective, {degrees:.2}° high"))
        }
        false => ("ortho_height", height, format!("orthographic, {height:.4} units high")),
    };
    let form = if matches!(camera.lens, Lens::Projection(_)) { ", as a matrix" } else { "" };
    sheet.line("camera", format_args!("{lens}{form} ({origin})"))?;
    sheet.line("", format_args!("at {position:.4}, looking along {forward:.3}"))?;
    sheet.summary["camera"] =
        json!({ "origin": origin, "position": position, "forward": forward, key: size });
    Ok(())
}

fn depth_range(sheet: &mut Sheet, depth: Option<&Samples>, [low, high]: [f32; 2]) -> Result<()> {
    let Some(depth) = depth else { return Ok(()) };
    let values = depth.floats(0..depth.len());
    let surfaces = values.iter().copied().filter(|&value| value > low && value < high);
    let background = 1.0 - surfaces.clone().count() as f64 / values.len() as f64;
    let range = surfaces.clone().reduce(f32::min).zip(surfaces.reduce(f32::max));
    let text = range.map_or("no surfaces".into(), |(min, max)| format!("{min} to {max}"));
    sheet.line("depth range", format_args!("{text}; {:.1}% is background", 100.0 * background))?;
    sheet.summary["depth"]["range"] = json!(range);
    sheet.summary["depth"]["background"] = background.into();
    Ok(())
}
