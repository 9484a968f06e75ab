//! The text at the start of a PLY file.

use crate::formats::scene::words::{Words, quoted};
use crate::{Error, Result, bail, ensure};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// What a property is to us.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Coordinate(usize),
    Face,
    Strips,
    Unused,
}

pub(super) struct Property {
    /// The type of a list's length.
    pub length: Option<Kind>,
    pub kind: Kind,
    pub role: Role,
}

pub(super) struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

impl Element {
    pub fn has(&self, role: Role) -> bool {
        self.properties.iter().any(|property| property.role == role)
    }

    pub fn is_vertex(&self) -> bool {
        (0..3).all(|axis| self.has(Role::Coordinate(axis)))
    }
}

/// Reads up to and including the word `end_header`. Every element that it returns has properties.
pub(super) fn parse(words: &mut Words) -> Result<(Encoding, Vec<Element>)> {
    let magic = words.any_word().is_some_and(|word| word.eq_ignore_ascii_case("ply"));
    ensure!(magic, "not a PLY file: it does not start with `ply`");
    let (mut encoding, mut elements) = (None, Vec::<Element>::new());
    loop {
        words.skip_line();
        match words.any_word() {
            Some("format") => encoding = Some(format(words.word().unwrap_or_default())?),
            Some("element") => {
                let (name, count) = (words.word(), words.word().and_then(|word| word.parse().ok()));
                let Some((name, count)) = name.zip(count) else {
                    bail!("an element needs a name and a count");
                };
                ensure!(
                    name != "vertex" || elements.iter().all(|element| element.name != name),
                    "there are two `vertex` elements"
                );
                elements.push(Element {
                    name: name.escape_debug().to_string(),
                    count,
                    properties: Vec::new(),
                });
            }
            Some("property") => {
                let Some(element) = elements.last_mut() else {
                    bail!("a property comes before any element");
                };
                element.properties.push(property(words, &element.name)?);
            }
            Some("end_header") => break,
            // Comments, and the bare remarks that some scanners write.
            Some(word) => ensure!(
                !word.contains("element") && !word.contains("property"),
                "{} is not a PLY keyword",
                quoted(word)
            ),
            None => bail!("the file is cut short: it stops before `end_header`"),
        }
    }
    elements.retain(|element| !element.properties.is_empty());
    Ok((encoding.ok_or_else(|| Error::invalid("the header has no `format` line"))?, elements))
}

fn format(word: &str) -> Result<Encoding> {
    Ok(match word {
        "ascii" => Encoding::Text,
        "binary_little_endian" => Encoding::LittleEndian,
        "binary_big_endian" => Encoding::BigEndian,
        _ => bail!("{} is not a PLY format", quoted(word)),
    })
}

fn property(words: &mut Words, element: &str) -> Result<Property> {
    let mut next = || words.word().unwrap_or_default();
    let (length, kind) = match next() {
        "list" => (Some(kind(next())?), kind(next())?),
        word => (None, kind(word)?),
    };
    let role = match (element, next(), length.is_some()) {
        ("vertex", "x", false) => Role::Coordinate(0),
        ("vertex", "y", false) => Role::Coordinate(1),
        ("vertex", "z", false) => Role::Coordinate(2),
        ("face", "vertex_indices" | "vertex_index", true) => Role::Face,
        ("tristrips", "vertex_indices" | "vertex_index", true) => Role::Strips,
        _ => Role::Unused,
    };
    Ok(Property { length, kind, role })
}

fn kind(word: &str) -> Result<Kind> {
    Ok(match word {
        "char" | "int8" => Kind::I8,
        "uchar" | "uint8" => Kind::U8,
        "short" | "int16" => Kind::I16,
        "ushort" | "uint16" => Kind::U16,
        "int" | "int32" => Kind::I32,
        "uint" | "uint32" => Kind::U32,
        "int64" => Kind::I64,
        "uint64" => Kind::U64,
        "float" | "float32" => Kind::F32,
        "double" | "float64" => Kind::F64,
        _ => bail!("{} is not a PLY type", quoted(word)),
    })
}
