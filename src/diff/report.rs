//! Heat maps, and one HTML page that needs no other file.

use super::pictures::Pictures;
use super::text::markup;
use super::{Pair, Status, Tally, Verdict};
use crate::formats::{file, png};
use crate::{Error, Result, in_file};
use base64::{Engine, prelude::BASE64_STANDARD};
use image::RgbImage;
use image::codecs::png::PngEncoder;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Pairs with pictures in the page, which keeps it small enough to open.
const PICTURED: usize = 24;

fn page_file(folder: &Path) -> PathBuf {
    folder.join("index.html")
}

fn heat_file(folder: &Path, pair: &Pair) -> PathBuf {
    folder.join("heat").join(&pair.name).with_added_extension("heat.png")
}

/// Every file that [`write_report`] may write, the page first.
pub fn report_files(folder: &Path, pairs: &[Pair]) -> Vec<PathBuf> {
    [page_file(folder)].into_iter().chain(pairs.iter().map(|p| heat_file(folder, p))).collect()
}

/// Writes `index.html`, worst pair first, and under `heat/` a map for each picture that differs.
///
/// The files are read again, so this comes before any [`update`](super::update).
pub fn write_report(folder: &Path, verdicts: &[Verdict]) -> Result<()> {
    let mut ranked: Vec<_> = verdicts.iter().map(|verdict| (verdict.badness(), verdict)).collect();
    ranked.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    file::write_atomic(&page_file(folder), |page| {
        page.write_all(include_bytes!("report.html"))?;
        writeln!(page, "<h1>{}</h1>", Tally::of(verdicts))?;
        let mut pictured = 0;
        for (_, verdict) in ranked {
            let has_room = pictured < PICTURED;
            let wanted = verdict.worst().is_some() || (has_room && verdict.status > Status::Passed);
            let pictures = if wanted { Pictures::of(verdict) } else { Pictures::default() };
            write_words(page, verdict)?;
            if has_room && (pictures.actual.is_some() || pictures.golden.is_some()) {
                write_pictures(page, &pictures)?;
                pictured += 1;
            } else if pictures.heat.is_some() {
                writeln!(page, "<p class=figures>Its heat map is in the heat folder.</p>")?;
            }
            writeln!(page, "</section>")?;
            let path = heat_file(folder, &verdict.pair);
            match pictures.heat {
                Some((map, _)) => png::write(&path, &map.into())?,
                // The map of an earlier run would show a difference that is gone.
                None if path.is_file() => in_file(&path, || Ok(std::fs::remove_file(&path)?))?,
                None => {}
            }
        }
        Ok(())
    })
}

fn write_words(page: &mut impl Write, verdict: &Verdict) -> Result<()> {
    let (status, name) = (verdict.status, markup(&verdict.pair.name.to_string_lossy()));
    writeln!(page, "<section class={status}><h2><b>{status}</b> <bdi>{name}</bdi></h2>")?;
    for (class, lines) in [("problem", &verdict.problems), ("figures", &verdict.figures())] {
        for line in lines {
            writeln!(page, "<p class={class}>{}</p>", markup(line))?;
        }
    }
    Ok(())
}

fn write_pictures(page: &mut impl Write, pictures: &Pictures) -> Result<()> {
    writeln!(page, "<div class=pictures>")?;
    if let Pictures { actual: Some(actual), golden: Some(golden), heat: Some((_, heat)), .. } =
        pictures
    {
        let [x, y] = pictures.mark.unwrap_or_default().map(|share| 100.0 * share);
        writeln!(
            page,
            "<figure class=wipe><div class=stack>{}{}<i class=divider></i></div>\
             <input type=range value=50 step=any aria-label='Divider between actual and golden'>\
             <figcaption><span>actual</span><span>{}</span><span>golden</span></figcaption></figure>\n\
             <figure><div class=stack>{}<i class=mark style='left:{x:.3}%;top:{y:.3}%'></i></div>\
             <figcaption class=key><span class=within>within tolerance</span>\
             <span class=over>over it</span><span class=special>NaN, infinity or integer</span>\
             <span class=worst>worst</span></figcaption></figure>",
            embed("golden", golden)?,
            embed("actual", actual)?,
            markup(&pictures.caption),
            embed("heat", heat)?,
        )?;
    } else {
        for (side, picture) in [("actual", &pictures.actual), ("golden", &pictures.golden)] {
            if let Some(picture) = picture {
                let picture = embed(side, picture)?;
                writeln!(page, "<figure>{picture}<figcaption>{side}</figcaption></figure>")?;
            }
        }
    }
    Ok(writeln!(page, "</div>")?)
}

fn embed(role: &str, picture: &RgbImage) -> Result<String> {
    let mut bytes = Vec::new();
    picture.write_with_encoder(PngEncoder::new(&mut bytes)).map_err(Error::invalid)?;
    Ok(format!("<img alt={role} src='data:image/png;base64,{}'>", BASE64_STANDARD.encode(bytes)))
}
