//! Merging small bones into their neighbours.

use super::samples::Sample;
use crate::model::rig::{Node, Pose};
use glam::DVec3;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

/// Fewer samples than this cannot settle the eight numbers of a capsule.
const FEWEST_SAMPLES: usize = 8;
/// A bone joins its ancestor unless other skin is this many times nearer.
const ANCESTOR_BIAS: f64 = 3.0;

/// The skin that one capsule stands for.
pub(super) struct Group {
    /// The bone that carries the capsule.
    pub node: usize,
    /// That bone, and then those merged into it.
    pub bones: Vec<usize>,
    /// Indices of samples.
    pub samples: Vec<usize>,
    /// The weighted sum of the samples' offsets from the joint.
    moment: DVec3,
    /// The weighted sum of their distances from it.
    reach: f64,
}

impl Group {
    fn centre(&self, samples: &[Sample]) -> DVec3 {
        self.samples.iter().map(|&i| samples[i].position).sum::<DVec3>() / self.samples.len() as f64
    }

    fn add(&mut self, indices: &[usize], samples: &[Sample], rest: &Pose) {
        let pivot = rest.world_from_node[self.node].translation;
        for &index in indices {
            let lever = (samples[index].position - pivot) * samples[index].weight;
            self.moment += lever;
            self.reach += lever.length();
        }
        self.samples.extend(indices);
    }

    /// How much skin would be left behind if the bone turned and its capsule did not.
    ///
    /// A slice of the trunk surrounds its joint and mostly turns in place, while a limb swings. A
    /// bone with nothing above it to join carries the rest, so all of its skin counts.
    fn leverage(&self, has_ancestor: bool) -> f64 {
        if has_ancestor { self.moment.length() + 0.1 * self.reach } else { 4.0 * self.reach }
    }
}

/// At most `most` groups, in the order of their nodes.
///
/// Leverage decides which bone goes, and not the error of the merged fit: a straight arm fits one
/// capsule well, until it bends.
pub(super) fn groups(samples: &[Sample], nodes: &[Node], rest: &Pose, most: usize) -> Vec<Group> {
    let mut groups = BTreeMap::new();
    for (index, &Sample { bone: node, .. }) in samples.iter().enumerate() {
        let empty = || Group {
            node,
            bones: vec![node],
            samples: Vec::new(),
            moment: DVec3::ZERO,
            reach: 0.0,
        };
        groups.entry(node).or_insert_with(empty).add(&[index], samples, rest);
    }
    while groups.len() > 1 {
        let Some((node, ancestor)) = next_to_go(&groups, nodes, most) else { break };
        let Some(small) = groups.remove(&node) else { break };
        // Baked rigs hang every bone from one root, so the hierarchy alone is no guide.
        let (centre, joint) = (small.centre(samples), rest.world_from_node[node].translation);
        let gap = |group: &Group| {
            let to = |point: DVec3| {
                let distances = group.samples.iter().map(|&i| samples[i].position.distance(point));
                distances.fold(f64::INFINITY, f64::min)
            };
            match Some(group.node) == ancestor {
                true => to(centre).min(to(joint)) / ANCESTOR_BIAS,
                false => to(centre),
            }
        };
        let gaps = groups.values_mut().map(|group| (gap(group), group));
        if let Some((_, host)) = gaps.min_by(|a, b| a.0.total_cmp(&b.0)) {
            host.add(&small.samples, samples, rest);
            host.bones.extend(small.bones);
        }
    }
    groups.into_values().collect()
}

/// The group to merge next, if any must go, and its nearest ancestor that has a group.
fn next_to_go(
    groups: &BTreeMap<usize, Group>,
    nodes: &[Node],
    most: usize,
) -> Option<(usize, Option<usize>)> {
    let rank = |group: &Group| {
        let mut above = successors(nodes[group.node].parent, |&node| nodes[node].parent);
        let ancestor = above.find(|node| groups.contains_key(node));
        (group.leverage(ancestor.is_some()), group.node, ancestor)
    };
    let mut ranked: Vec<_> = groups.values().map(rank).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let surplus = groups.len().saturating_sub(most);
    let doomed = || {
        let sparse = |node| groups[&node].samples.len() < FEWEST_SAMPLES;
        let ranked = ranked.iter().enumerate();
        ranked
            .filter(move |(place, rank)| *place < surplus || sparse(rank.1))
            .map(|(_, r)| (r.1, r.2))
    };
    // A hand has little skin until its fingers have joined it, so it waits for them.
    let waiting: BTreeSet<_> = doomed().filter_map(|(_, ancestor)| ancestor).collect();
    doomed().find(|(node, _)| !waiting.contains(node))
}
