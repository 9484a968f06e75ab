//! Verdicts as JUnit XML, one test case a pair.

use super::text::markup;
use super::{Status, Tally, Verdict};
use crate::Result;
use crate::formats::file;
use std::{io::Write, path::Path};

/// Writes the verdicts atomically.
pub fn write_junit(path: &Path, verdicts: &[Verdict]) -> Result<()> {
    let (tests, Tally { failed, errors, .. }) = (verdicts.len(), Tally::of(verdicts));
    let suite =
        format!(r#"name="proxyocc diff" tests="{tests}" failures="{failed}" errors="{errors}""#);
    let lines = |lines: &[String]| lines.iter().map(|line| markup(line) + "\n").collect::<String>();
    file::write_atomic(path, |out| {
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, "<testsuites {suite}>\n  <testsuite {suite}>")?;
        for verdict in verdicts {
            let name = markup(&verdict.pair.name.to_string_lossy());
            writeln!(out, r#"    <testcase classname="proxyocc.diff" name="{name}">"#)?;
            let figures = lines(&verdict.figures());
            if verdict.status >= Status::Failed {
                let tag = if verdict.status == Status::Failed { "failure" } else { "error" };
                let message = markup(verdict.problems.first().map_or("", String::as_str));
                let problems = lines(&verdict.problems);
                writeln!(out, r#"      <{tag} message="{message}">{problems}{figures}</{tag}>"#)?;
            } else if !figures.is_empty() {
                writeln!(out, "      <system-out>{figures}</system-out>")?;
            }
            writeln!(out, "    </testcase>")?;
        }
        Ok(writeln!(out, "  </testsuite>\n</testsuites>")?)
    })
}
