//! What all commands share: help, adapters, reports and faults.

use crate::support::run::{Scratch, fixture};
use std::process::Stdio;

fn build(room: &str) -> [&str; 5] {
    ["sdf", "build", room, "-o", "room.npy"]
}

/// Runs the binary after a line of shell that sets limits.
#[cfg(target_os = "linux")]
fn limited(scratch: &Scratch, limits: &str, args: &[&str]) -> (Option<i32>, String) {
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!("{limits}; exec \"$@\""), "sh", env!("CARGO_BIN_EXE_proxyocc")]);
    let output = shell.args(args).current_dir(scratch.path("")).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn every_command_has_an_example() {
    let scratch = Scratch::new();
    let mut waiting = vec![vec![]];
    let mut leaves = 0;
    while let Some(command) = waiting.pop() {
        let words: Vec<_> = command.iter().map(String::as_str).chain(["--help"]).collect();
        let help = String::from_utf8(scratch.exits(0, &words).stdout).unwrap();
        let example = help.split_once("Example").map_or("", |halves| halves.1);
        assert!(example.contains(&format!("proxyocc {}", command.join(" "))), "{command:?}");
        let Some((_, list)) = help.split_once("Commands:\n") else {
            leaves += 1;
            continue;
        };
        let names = list
            .lines()
            .map_while(|line| line.split_whitespace().next())
            .filter(|&name| name != "help");
        waiting.extend(names.map(|name| [command.clone(), vec![name.to_owned()]].concat()));
    }
    assert!(leaves >= 15);
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Scratch::new().exits(0, &["completions", shell]).stdout;
        assert!(String::from_utf8(script).unwrap().contains("full-light"), "{shell}");
    }
}

#[test]
fn an_adapter_is_chosen_by_index_or_name() {
    let (scratch, room) = (Scratch::new(), fixture("meshes/room.json"));
    let listed = scratch.json(&["adapters"]);
    let name = listed["adapters"][0]["name"].as_str().unwrap();
    for choice in ["0", &name.to_uppercase()] {
        let summary =
            scratch.json(&[&build(&room)[..], &["--adapter", choice, "--timings"]].concat());
        assert_eq!(summary["adapter"]["name"], name);
        assert!(summary["timings_ms"]["gpu: proxy_flood"].as_f64().unwrap() > 0.0);
    }
    let output =
        scratch.command(&build(&room)).env("WGPU_ADAPTER_NAME", "abacus").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains(&format!("`abacus`; there are 0: {name}"))
    );
}

#[test]
#[cfg(target_os = "linux")]
fn without_an_adapter_the_error_says_what_to_install() {
    let (code, message) = limited(
        &Scratch::new(),
        "export VK_DRIVER_FILES=none VK_ICD_FILENAMES=none",
        &["adapters"],
    );
    assert!(code == Some(2) && message.contains("mesa-vulkan-drivers"), "{message}");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Scratch::new().command(&["completions", "bash"]).stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_write_that_fails_leaves_the_old_output_and_nothing_else() {
    let (scratch, room) = (Scratch::new(), fixture("meshes/room.json"));
    let old = scratch.write("room.ktx2", "old");
    // A limit on file size fails a write as a full disk does.
    let (code, message) = limited(
        &scratch,
        "trap '' XFSZ; ulimit -f 1000",
        &["sdf", "build", &room, "-o", "room.ktx2"],
    );
    assert!(code == Some(2) && message.contains("room.ktx2"), "{message}");
    assert_eq!(std::fs::read(old).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 1);
}

#[test]
fn a_kill_in_mid_write_leaves_the_old_output_or_the_new() {
    let (scratch, room) = (Scratch::new(), fixture("meshes/room.json"));
    let old = scratch.write("room.ktx2", "old");
    let args = ["sdf", "build", &room, "-o", "room.ktx2", "--resolution", "256"];
    let mut child = scratch.command(&args).stderr(Stdio::null()).spawn().unwrap();
    while std::fs::read_dir(scratch.path("")).unwrap().count() == 1
        && child.try_wait().unwrap().is_none()
    {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(std::fs::read(&old).unwrap() == b"old" || proxyocc::formats::field::read(&old).is_ok());
}

#[test]
#[cfg(target_os = "linux")]
fn a_field_that_does_not_fit_in_memory_is_an_error() {
    let (scratch, room) = (Scratch::new(), fixture("meshes/room.json"));
    let (code, message) = limited(
        &scratch,
        "ulimit -d 2000000",
        &[&build(&room)[..], &["--resolution", "1500"]].concat(),
    );
    assert!(code == Some(2) && message.contains("memory"), "{message}");
}

#[test]
fn a_lost_device_is_an_error() {
    let gpu = proxyocc::gpu::Gpu::open(&Default::default()).unwrap();
    gpu.device().destroy();
    let scene = crate::field::shapes::scene(&[proxyocc::glam::DVec3::AXES]);
    let built = proxyocc::field::build(&gpu, &scene, &Default::default())
        .and_then(|field| field.download(&gpu));
    std::assert_matches!(built, Err(proxyocc::Error::Gpu(_)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_list_past_its_limit_is_refused_without_being_held() {
    let scratch = Scratch::new();
    let instances = vec![r#"{"mesh":"a"}"#; 2_200_000].join(",");
    scratch.write("a.json", format!(r#"{{"meshes": {{}}, "instances": [{instances}]}}"#));
    let (code, stderr) = limited(
        &scratch,
        "export RAYON_NUM_THREADS=2; ulimit -v 800000",
        &["sdf", "build", "a.json", "--dry-run"],
    );
    assert!(code == Some(2) && stderr.contains("2200000 instances; the limit"), "{stderr}");
}
