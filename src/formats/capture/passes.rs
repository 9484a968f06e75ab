//! A file's channels, grouped into passes by their names.

use super::Role;
use crate::formats::exr::{ChannelId, Part};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Channels of one part whose names differ only after the last dot.
pub(super) struct Pass {
    /// What comes before that dot, after the part's name where the channels' own are not enough.
    pub name: String,
    /// Whether the channels have no dot in their names.
    is_bare: bool,
    /// The channels by their last word, in upper case.
    lanes: BTreeMap<String, ChannelId>,
}

/// A pass, and its channels in the order that a role reads them.
pub(super) type Found<'a> = (&'a Pass, Vec<ChannelId>);

impl Pass {
    fn lanes(&self, keys: &str) -> Option<Vec<ChannelId>> {
        keys.split(' ').map(|key| self.lanes.get(key).copied()).collect()
    }

    /// The channels for a role, if this pass has the right shape.
    fn serve(&self, role: Role) -> Option<Found<'_>> {
        let shapes: &[&str] = match role {
            Role::Color | Role::Albedo | Role::Glossy => {
                &["R G B A", "R G B", "RED GREEN BLUE ALPHA", "RED GREEN BLUE"]
            }
            Role::Normal | Role::Position => &["X Y Z", "R G B", "RED GREEN BLUE"],
            Role::Depth => &["Z", "DEPTH", "T", "V", "R", "RED", "Y"],
        };
        shapes.iter().find_map(|keys| self.lanes(keys)).map(|ids| (self, ids))
    }

    /// The same for a pass whose name says nothing, so that only its channels' names count.
    fn serve_unnamed(&self, role: Role) -> Option<Found<'_>> {
        match role {
            Role::Color => self.serve(role),
            Role::Depth if !self.lanes.contains_key("X") => {
                self.lanes("Z").or_else(|| self.lanes("DEPTH")).map(|ids| (self, ids))
            }
            _ => None,
        }
    }

    /// The layer, and the name inside it.
    pub fn split_name(&self) -> (&str, &str) {
        self.name.rsplit_once('.').unwrap_or(("", &self.name))
    }

    /// Whether the name inside the layer is one of these.
    pub fn is_called(&self, names: &[&str]) -> bool {
        names.iter().any(|name| !name.is_empty() && name.eq_ignore_ascii_case(self.split_name().1))
    }
}

/// The passes of one file.
pub(super) struct Passes(Vec<Pass>);

impl Passes {
    pub fn new(parts: &[Part]) -> Self {
        let mut uses = HashMap::<&str, usize>::new();
        for channel in parts.iter().flat_map(|part| &part.channels) {
            *uses.entry(&channel.name).or_default() += 1;
        }
        let mut passes = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (part, info) in parts.iter().enumerate() {
            let part_name = info.name.as_deref().unwrap_or_default();
            for (channel, name) in info.channels.iter().map(|c| c.name.as_str()).enumerate() {
                let (pass, lane) = name.rsplit_once('.').unwrap_or(("", name));
                let full = if pass.is_empty() || uses[name] > 1 {
                    join(part_name, pass)
                } else {
                    pass.into()
                };
                let lanes = passes.entry((part, full, pass.is_empty())).or_default();
                lanes.entry(lane.to_uppercase()).or_insert(ChannelId { part, channel });
            }
        }
        Self(
            passes
                .into_iter()
                .map(|((_, name, is_bare), lanes)| Pass { name, is_bare, lanes })
                .collect(),
        )
    }

    /// The layers that have a pass for this role under one of its usual names.
    pub fn layers_with(&self, role: Role) -> BTreeSet<&str> {
        let fits = |pass: &&Pass| pass.is_called(role.names()) && pass.serve(role).is_some();
        self.0.iter().filter(fits).map(|pass| pass.split_name().0).collect()
    }

    /// Whether any pass lies in this layer.
    pub fn has_layer(&self, layer: &str) -> bool {
        self.0.iter().any(|pass| pass.name == layer || pass.split_name().0 == layer)
    }

    /// The pass of a layer that has one of the role's usual names.
    pub fn usual(&self, role: Role, layer: &str) -> Option<Found<'_>> {
        let by_name = role.names().iter().find_map(|name| {
            self.0.iter().find_map(|pass| match name.is_empty() {
                true if pass.name == layer => pass.serve_unnamed(role),
                false if pass.split_name().0 == layer && pass.is_called(&[name]) => {
                    pass.serve(role)
                }
                _ => None,
            })
        });
        // Plain `R G B` or `Z` in a part of any name, unless that name means something else.
        let is_free = |pass: &&Pass| {
            let mut others =
                Role::ALL.iter().filter(|&&other| other != role && other != Role::Color);
            pass.is_bare && layer.is_empty() && !others.any(|other| pass.is_called(other.names()))
        };
        by_name.or_else(|| self.0.iter().filter(is_free).find_map(|pass| pass.serve_unnamed(role)))
    }

    /// The pass with this name, in full or inside a layer. For depth it may name one channel.
    pub fn named(&self, role: Role, layer: &str, name: &str) -> Option<Found<'_>> {
        [join(layer, name), name.to_owned()].iter().find_map(|name| {
            let whole = self.0.iter().filter(|pass| pass.name == *name).find_map(|p| p.serve(role));
            whole.or_else(|| {
                let (head, lane) = name.rsplit_once('.').unwrap_or(("", name));
                let holds = |pass: &&Pass| pass.name == head || pass.is_bare && head.is_empty();
                self.0.iter().filter(|_| role == Role::Depth).filter(holds).find_map(|pass| {
                    pass.lanes.get(&lane.to_uppercase()).map(|&id| (pass, vec![id]))
                })
            })
        })
    }

    /// The one pass of the role's shape, in a file that holds nothing else like it.
    pub fn only(&self, role: Role) -> Option<Found<'_>> {
        let mut fitting = self.0.iter().filter_map(|pass| pass.serve(role));
        fitting.next().filter(|_| fitting.next().is_none())
    }
}

fn join(head: &str, tail: &str) -> String {
    let dot = if head.is_empty() || tail.is_empty() { "" } else { "." };
    format!("{head}{dot}{tail}")
}

/// Every channel's name, shortened to `pass.{A,B,G,R}`, for a message.
pub(super) fn list_channels(parts: &[Part]) -> String {
    const MOST: usize = 60;
    let passes = Passes::new(parts).0;
    let describe = |pass: &Pass| {
        let lane = |id: &ChannelId| {
            let name = &parts[id.part].channels[id.channel].name;
            name.rsplit('.').next().unwrap_or(name)
        };
        let lanes: Vec<_> = pass.lanes.values().map(lane).collect();
        match lanes.len() {
            _ if pass.name.is_empty() => lanes.join(", "),
            1 => join(&pass.name, lanes[0]),
            _ => format!("{}.{{{}}}", pass.name, lanes.join(",")),
        }
    };
    let listed: Vec<_> = passes.iter().take(MOST).map(describe).collect();
    listed.join(", ").replace(char::is_control, "\u{fffd}")
        + if passes.len() > MOST { ", ..." } else { "" }
}
