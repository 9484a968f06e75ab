//! The embedded WGSL, and `#include`.

use crate::{Result, bail};

macro_rules! embed {
    ($folder:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../shaders/", $folder, "/", $name, ".wgsl")))),*]
    };
}

/// The name and text of each public module. They declare no bindings and include nothing.
pub const MODULES: &[(&str, &str)] =
    embed!("lib": "capsule_occlusion" "gbuffer_material" "scene_proxy");

/// What several passes share.
const COMMON: &[(&str, &str)] = embed!("common": "frame" "shape" "tile" "far_sphere" "dispatch" "scene" "triangle" "flood" "tree" "walk");

const PASSES: &[(&str, &str)] = embed!("passes":
    "proxy_tile_bounds" "proxy_tile_merge" "proxy_tile_cull" "proxy_occlusion" "proxy_trace"
    "proxy_field_march" "proxy_field_blend"
    "proxy_voxelize" "proxy_seed" "proxy_flood" "proxy_resolve"
    "proxy_tree_keys" "proxy_tree_sort" "proxy_tree_fit" "proxy_exact" "proxy_sign"
    "proxy_probe" "proxy_slice" "proxy_render"
);

/// Replaces each line `#include "name"` by that module, once.
///
/// The modules that only our passes share resolve too, but may change in any release.
/// A name may be qualified, as in `@builtin::shaderModules.gbuffer_material`.
///
/// ```
/// let wgsl = proxyocc::gpu::shaders::expand("#include \"scene_proxy\"")?;
/// assert!(wgsl.contains("fn spDistance"));
/// # Ok::<(), proxyocc::Error>(())
/// ```
pub fn expand(source: &str) -> Result<String> {
    let mut text = String::new();
    append(source, &mut Vec::new(), &mut text)?;
    Ok(text)
}

fn append(source: &str, seen: &mut Vec<&'static str>, text: &mut String) -> Result<()> {
    for line in source.lines() {
        let Some(argument) = line.trim().strip_prefix("#include") else {
            text.extend([line, "\n"]);
            continue;
        };
        let path = argument.split('"').nth(1).unwrap_or(argument).trim_end_matches(".wgsl");
        let wanted = path.rsplit(['.', '/']).next();
        let found = MODULES.iter().chain(COMMON).find(|(name, _)| Some(*name) == wanted);
        let Some((name, module)) = found else {
            let known: Vec<_> = MODULES.iter().map(|module| module.0).collect();
            bail!("no shader module is named `{path}`; there are {}", known.join(", "))
        };
        if !seen.contains(name) {
            seen.push(name);
            append(module, seen, text)?;
        }
    }
    Ok(())
}

/// The whole text of one of our passes, after the declarations in `prelude`.
pub(crate) fn pass(name: &str, prelude: &str) -> String {
    let (_, source) = PASSES.iter().find(|pass| pass.0 == name).expect("the pass is embedded");
    expand(&format!("{prelude}\n{source}")).expect("our passes include only embedded modules")
}

/// The name and offset of each member of a struct that a pass declares, and the struct's size.
#[cfg(test)]
pub(crate) fn layout_of(pass_name: &str, name: &str) -> (Vec<(String, usize)>, usize) {
    let source = pass(pass_name, "");
    let start = source.find(&format!("struct {name} {{")).unwrap();
    let declaration = source[start..].split_inclusive('}').next().unwrap();
    let module = naga::front::wgsl::parse_str(declaration).unwrap();
    let (_, last) = module.types.iter().last().unwrap();
    let naga::TypeInner::Struct { members, span } = &last.inner else { panic!("no struct") };
    (members.iter().map(|m| (m.name.clone().unwrap(), m.offset as usize)).collect(), *span as usize)
}

/// Asserts that a host struct has the size and member offsets of the WGSL struct of its name.
#[cfg(test)]
macro_rules! assert_layout {
    ($pass:literal, $host:ident { $($field:ident),* $(,)? }) => {{
        let host = vec![$((stringify!($field).to_owned(), std::mem::offset_of!($host, $field))),*];
        let shader = $crate::gpu::shaders::layout_of($pass, stringify!($host));
        assert_eq!(shader, (host, size_of::<$host>()));
    }};
}
#[cfg(test)]
pub(crate) use assert_layout;

#[test]
fn public_modules_are_valid_alone_and_bind_nothing() {
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    for (name, text) in MODULES {
        let module = naga::front::wgsl::parse_str(text).expect(name);
        Validator::new(ValidationFlags::all(), Capabilities::empty())
            .validate(&module)
            .expect(name);
        assert!(module.global_variables.is_empty(), "{name}");
    }
}
