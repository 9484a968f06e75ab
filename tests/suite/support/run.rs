//! Running the binary in a scratch folder.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The path of a file under `fixtures/`.
pub fn fixture(name: &str) -> String {
    format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The path of a sample that is not part of the project. Tests that call this are `#[ignore]`d.
pub fn sample(name: &str) -> String {
    let root = std::env::var("PROXYOCC_SAMPLES").expect("PROXYOCC_SAMPLES names the samples");
    format!("{root}/{name}")
}

/// A folder that lasts as long as the test, and in which the binary runs.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_proxyocc"));
        command.args(args).current_dir(self.0.path());
        command
    }

    /// Runs the binary and checks its exit code.
    #[track_caller]
    pub fn exits(&self, code: i32, args: &[&str]) -> Output {
        let output = self.command(args).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{args:?} printed:\n{stderr}");
        output
    }

    /// Runs a command that must succeed, and returns its `--json` summary.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_slice(&self.exits(0, &[args, &["--json"]].concat()).stdout).unwrap()
    }

    /// Runs a command that must fail with a message that holds each of `words`.
    #[track_caller]
    pub fn refuses(&self, args: &[&str], words: &[&str]) {
        let stderr = String::from_utf8(self.exits(2, args).stderr).unwrap();
        for word in words {
            assert!(stderr.contains(word), "{args:?} did not say {word:?}:\n{stderr}");
        }
    }
}
