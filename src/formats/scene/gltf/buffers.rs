//! Where a glTF file's bytes are: in a GLB chunk, in a data URI, or in a file beside it.

use super::document::{Document, entry};
use super::meshopt;
use crate::formats::scene::{at, read_bytes};
use crate::{Error, Result, bail, ensure, in_file};
use base64::Engine;
use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

/// The JSON of a file, and the binary chunk if it is a GLB.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let Some(rest) = bytes.strip_prefix(b"glTF") else { return Ok((bytes, None)) };
    let cut_short = || Error::invalid("the GLB file is cut short");
    let pair = |bytes: &[u8; 8]| bytemuck::cast::<_, [u32; 2]>(*bytes).map(u32::from_le);
    let (header, mut rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let [version, length] = pair(header);
    ensure!(version == 2, "GLB version {version} is not supported; export glTF 2.0");
    rest = rest.get(..(length as usize).saturating_sub(12)).ok_or_else(cut_short)?;
    let (mut json, mut binary) = (None, None);
    while let Some((header, after)) = rest.split_first_chunk() {
        let ([length, kind], chunk);
        [length, kind] = pair(header);
        (chunk, rest) = after.split_at_checked(length as usize).ok_or_else(cut_short)?;
        match &kind.to_le_bytes() {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
    }
    Ok((json.ok_or_else(|| Error::invalid("the GLB file has no JSON chunk"))?, binary))
}

/// The buffers and their views.
pub(super) struct Buffers<'a> {
    pub document: &'a Document,
    buffers: Vec<Cow<'a, [u8]>>,
    /// For each view, its bytes once they have been decompressed.
    unpacked: Vec<OnceCell<Vec<u32>>>,
    /// How many more elements may be read; see [`Self::spend`].
    allowance: Cell<usize>,
}

impl<'a> Buffers<'a> {
    /// Reads the buffers of the file at `path`, adding to `files` those that are files.
    pub fn load(
        document: &'a Document,
        path: &Path,
        chunk: Option<&'a [u8]>,
        files: &mut Vec<PathBuf>,
    ) -> Result<Self> {
        let mut buffers = Vec::new();
        for (index, buffer) in document.buffers.iter().enumerate() {
            // A fallback only serves readers without meshopt, and is often not shipped.
            let unused = buffer.extensions.meshopt.as_ref().is_some_and(|flag| flag.fallback);
            buffers.push(match &buffer.uri {
                Some(uri) if !unused => {
                    fetch(uri, path, files).map_err(at(format_args!("buffers[{index}]")))?.into()
                }
                _ => Cow::from(chunk.filter(|_| index == 0).unwrap_or_default()),
            });
        }
        let bytes: usize = buffers.iter().map(|buffer| buffer.len()).sum();
        let unpacked = vec![OnceCell::new(); document.buffer_views.len()];
        Ok(Self { document, buffers, unpacked, allowance: Cell::new((1 << 22) + 64 * bytes) })
    }

    /// Accounts for elements that are about to be read.
    ///
    /// Accessors without data, shared accessors and compression let a tiny file promise any amount.
    /// Real files have about one element a byte at most, far below the allowance.
    pub fn spend(&self, elements: usize) -> Result<()> {
        let Some(left) = self.allowance.get().checked_sub(elements) else {
            bail!("the file promises far more elements than its buffers could hold");
        };
        self.allowance.set(left);
        Ok(())
    }

    /// The bytes of a view, and its stride if it has one.
    pub fn view(&self, index: usize) -> Result<(&[u8], Option<usize>)> {
        let view = entry(&self.document.buffer_views, "bufferViews", index)?;
        let bytes = || match (&view.extensions.meshopt, self.unpacked[index].get()) {
            (None, _) => self.range(view.buffer, view.byte_offset, view.byte_length),
            (_, Some(words)) => Ok(bytemuck::cast_slice(words)),
            (Some(packed), None) => {
                self.spend(packed.count.saturating_mul(packed.byte_stride) / 16)?;
                let bytes = self.range(packed.buffer, packed.byte_offset, packed.byte_length)?;
                let words = meshopt::unpack(packed, bytes)?;
                Ok(bytemuck::cast_slice(self.unpacked[index].get_or_init(|| words)))
            }
        };
        Ok((bytes().map_err(at(format_args!("bufferViews[{index}]")))?, view.byte_stride))
    }

    fn range(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let bytes = entry(&self.buffers, "buffers", buffer)?;
        bytes.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            Error::invalid(format!(
                "it needs {length} bytes from offset {offset}, but buffers[{buffer}] has {}; is \
                 that cut short?",
                bytes.len()
            ))
        })
    }
}

fn fetch(uri: &str, gltf: &Path, files: &mut Vec<PathBuf>) -> Result<Vec<u8>> {
    if let Some(data) = uri.strip_prefix("data:") {
        let Some((_, data)) = data.split_once(";base64,") else {
            bail!("a data URI must be in base64");
        };
        let engine = base64::engine::general_purpose::STANDARD_NO_PAD;
        return engine.decode(data.trim_end_matches('=')).map_err(Error::invalid);
    }
    ensure!(
        !uri.contains("://"),
        "{uri} is not fetched; save it beside the file and name it there"
    );
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
    let path = gltf.with_file_name("").join(name);
    let bytes = in_file(&path, || read_bytes(&path))?;
    files.push(path);
    Ok(bytes)
}
