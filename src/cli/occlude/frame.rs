//! One frame, from its files to its outputs.

use super::Sources;
use super::outputs::{Kind, Outputs};
use super::shot::Input;
use crate::cli::Console;
use proxyocc::capture::{self, Finding};
use proxyocc::field::GpuField;
use proxyocc::formats::capture::{Capture, CaptureFiles, Needs, Role};
use proxyocc::gpu::Gpu;
use proxyocc::model::camera::Camera;
use proxyocc::model::{Capsule, Field};
use proxyocc::occlusion::{Occluder, Settings};
use proxyocc::{Error, Result};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

/// No darkening under this shows in an 8-bit picture.
const FAINTEST: f32 = 1.0 / 255.0;

/// The device, or why there is none, once the thread that opens it is done.
pub type Device = OnceLock<Result<Gpu, String>>;

/// A field, and its copy on the GPU once a frame has needed that.
pub struct SceneField {
    pub field: Field,
    pub uploaded: OnceLock<Result<GpuField, String>>,
}

/// What the frames of a run share.
pub struct Job<'a> {
    pub sources: &'a Sources,
    pub camera: Input<Camera>,
    pub capsules: Input<Vec<Capsule>>,
    pub field: Input<SceneField>,
    pub outputs: &'a Outputs,
    pub settings: Settings,
    pub no_check: bool,
    pub device: &'a Device,
    pub console: &'a Console,
    /// The topics that have been remarked on; a shot needs each remark once.
    pub remarked: Mutex<HashSet<&'static str>>,
}

impl Job<'_> {
    pub fn open(&self, frame: i64) -> Result<CaptureFiles> {
        let camera = self.camera.at(frame)?.map(|camera| *camera);
        CaptureFiles::open(&self.sources.request(frame, camera))
    }

    pub fn decode(&self, frame: i64) -> Result<Capture> {
        self.console.time("decode", || {
            let files = self.open(frame)?;
            let needs = self.outputs.needs(self.settings.gate);
            let is_backdrop =
                self.outputs.has(Kind::Overlay) && files.choices.contains_key(&Role::Color);
            files.read(Needs { color: needs.color || is_backdrop, ..needs })
        })
    }

    pub fn path(&self, frame: i64) -> PathBuf {
        self.sources.request(frame, None).path
    }

    /// Does a frame, whose capture may have been decoded already, and returns its summary.
    pub fn run(
        &self,
        frame: i64,
        decoded: Option<Capture>,
        occluder: &mut Occluder,
    ) -> Result<Value> {
        let (console, settings) = (self.console, &self.settings);
        let capsules = self.capsules.at(frame)?.unwrap_or_default();
        let scene = self.field.at(frame)?;
        let capture = decoded.map_or_else(|| self.decode(frame), Ok)?;
        let report = console.time("check", || {
            let mut report = capture::check(&capture);
            let gbuffer = &capture.gbuffer;
            let field =
                scene.as_ref().and_then(|s| capture::check_field(gbuffer, &capsules, &s.field));
            let gate = capture::check_gate(gbuffer, settings.gate, settings.full_light);
            report.findings.extend(field.into_iter().chain(gate));
            report
        });
        report.findings.iter().try_for_each(|finding| self.heed(frame, finding))?;
        let draw = || capture::overlay(&capture, &capsules, settings.full_light);
        let overlay = self.outputs.has(Kind::Overlay).then(|| console.time("overlay", draw));
        let overlay = overlay.transpose()?;

        let gpu = self.device.wait().as_ref().map_err(|error| Error::Gpu(error.clone()))?;
        let field = scene.as_ref().map(|scene| {
            let upload = || GpuField::upload(gpu, &scene.field).map_err(|error| error.to_string());
            scene.uploaded.get_or_init(upload).as_ref().map_err(Error::invalid)
        });
        let field = field.transpose()?;
        let mut gbuffer = capture.gbuffer;
        // Only the gate reads the colour on the GPU.
        let ungated = gbuffer.color.take_if(|_| gbuffer.material.is_none());
        let terms = console
            .time("occlude", || occluder.occlude(gpu, &gbuffer, &capsules, field, settings))?;
        gbuffer.color = gbuffer.color.or(ungated);

        let mut findings = report.findings;
        if !capsules.is_empty()
            && settings.floor < 1.0
            && terms.visibility.iter().all(|&v| v > 1.0 - FAINTEST)
        {
            let message =
                "the capsules occlude nothing in view; --overlay FILE shows where they are";
            let finding = Finding { topic: "no effect", is_fault: false, message: message.into() };
            self.heed(frame, &finding)?;
            findings.push(finding);
        }
        let summary = console.wants_json().then(|| {
            let paths =
                self.outputs.paths(frame).map(|(kind, path)| (kind, path.display().to_string()));
            let sum: f64 = terms.visibility.iter().copied().map(f64::from).sum();
            json!({
                "width": gbuffer.windows.data.width,
                "height": gbuffer.windows.data.height,
                "capsules": capsules.len(),
                "min_visibility": terms.visibility.iter().copied().fold(1.0, f32::min),
                "mean_visibility": sum / terms.visibility.len() as f64,
                "normal_check": report.agreement,
                "notes": Vec::from_iter(findings.iter().map(|finding| &finding.message)),
                "outputs": BTreeMap::from_iter(paths),
            })
        });
        console.time("encode", || self.outputs.write(frame, gbuffer, terms, overlay))?;
        Ok(summary.unwrap_or_default())
    }

    /// Refuses the frame for a fault, and otherwise passes the finding on.
    fn heed(&self, frame: i64, Finding { topic, is_fault, message }: &Finding) -> Result<()> {
        if *is_fault && !self.no_check {
            let error = Error::invalid(format!("{message}. --no-check goes on regardless"));
            return Err(error.in_file(&self.path(frame)));
        }
        if self.remarked.lock().is_ok_and(|mut topics| topics.insert(topic)) {
            self.console.note(format_args!("note: {}: {message}", self.path(frame).display()));
        }
        Ok(())
    }
}
