//! Putting glTF files together.

use super::shapes::{CORNERS, FACES};
use serde_json::{Value, json};

pub const I16: u32 = 5122;
pub const U8: u32 = 5121;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;

#[derive(Clone)]
pub struct Glb {
    pub json: Value,
    pub bin: Vec<u8>,
}

impl Glb {
    /// One node with the tetrahedron: positions in accessor 0 and indices in accessor 1.
    pub fn tetrahedron() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
            "accessors": [],
            "bufferViews": [],
        });
        let mut glb = Self { json, bin: Vec::new() };
        glb.floats(&CORNERS);
        glb.accessor(U32, FACES.as_flattened().as_chunks::<1>().0);
        glb
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn push(&mut self, list: &str, entry: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(entry);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bin.len(), "byteLength": bytes.len()});
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn accessor<T: bytemuck::Pod, const N: usize>(
        &mut self,
        kind: u32,
        elements: &[[T; N]],
    ) -> usize {
        let view = self.view(bytemuck::cast_slice(elements.as_flattened()));
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"].get(N - 1).unwrap_or(&"MAT4");
        let count = elements.len();
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": kind, "count": count, "type": shape}),
        )
    }

    pub fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        self.accessor(5126, elements)
    }

    /// Replaces a view's bytes by `packed`.
    pub fn compress(&mut self, view: usize, packed: &[u8], mut how: Value) {
        (how["buffer"], how["byteOffset"]) = (0.into(), self.bin.len().into());
        how["byteLength"] = packed.len().into();
        self.view(packed);
        self.json["bufferViews"][view]["buffer"] = 1.into();
        self.json["bufferViews"][view]["extensions"]["EXT_meshopt_compression"] = how;
        self.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
    }

    /// Adds an animation with one track, whose keys are at 1 and 3 seconds.
    pub fn animate<const N: usize>(
        &mut self,
        node: usize,
        path: &str,
        how: &str,
        values: &[[f32; N]],
    ) {
        let (input, output) = (self.floats(&[[1.0], [3.0]]), self.floats(values));
        let animation = json!({
            "name": path,
            "samplers": [{"input": input, "output": output, "interpolation": how}],
            "channels": [{"sampler": 0, "target": {"node": node, "path": path}}],
        });
        self.json.as_object_mut().unwrap().entry("animations").or_insert(json!([]));
        self.push("animations", animation);
    }

    /// The JSON alone, with its buffer at `uri`.
    pub fn text(&self, uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        let fallback = json!({"EXT_meshopt_compression": {"fallback": true}});
        json["buffers"] = json!([
            {"byteLength": self.bin.len(), "uri": uri},
            {"byteLength": 1 << 30, "uri": "never-shipped.bin", "extensions": fallback},
        ]);
        json.to_string()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut text = self.text(None).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let chunks =
            [&word(text.len()), &b"JSON"[..], &text, &word(self.bin.len()), b"BIN\0", &self.bin];
        let chunks = chunks.concat();
        [b"glTF", &word(2), &word(12 + chunks.len()), &chunks[..]].concat()
    }
}
