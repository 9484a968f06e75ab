"""Dividing the surface of a character among its bones."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from bpy.types import Depsgraph, Object

from .fit import Sample, area

# A sample, and the vertex groups and weights that move it.
Weighted = tuple[Sample, list[tuple[int, float]]]


def armature_of(thing: Object) -> Object | None:
    """The armature that deforms an object, or that carries it on a bone."""
    for modifier in thing.modifiers:
        if modifier.type == "ARMATURE" and modifier.object and modifier.show_render:
            return modifier.object
    if thing.parent_type == "ARMATURE":
        return thing.parent
    carrier = _carrier(thing)
    return carrier.parent if carrier else None


def _carrier(thing: Object) -> Object | None:
    """The object, or its nearest ancestor, whose parent is a bone."""
    while thing.parent and thing.parent_type != "BONE":
        thing = thing.parent
    return thing if thing.parent else None


def surface(thing: Object, depsgraph: Depsgraph) -> Iterator[Weighted]:
    """The vertices and the middles of the edges, in world space and after modifiers.

    Weighting by area keeps a finely modelled detail from outvoting the limb that it sits on.
    """
    evaluated = thing.evaluated_get(depsgraph)
    mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
    if mesh is None:
        return
    try:
        mesh.calc_loop_triangles()
        world = evaluated.matrix_world
        points = [world @ vertex.co for vertex in mesh.vertices]
        weights = [[(g.group, g.weight) for g in vertex.groups] for vertex in mesh.vertices]
        triangles = [tuple(triangle.vertices) for triangle in mesh.loop_triangles]
    finally:
        evaluated.to_mesh_clear()
    # A vertex is an edge from itself to itself.
    areas: dict[tuple[int, int], float] = defaultdict(float)
    for a, b, c in triangles:
        twelfth = (points[b] - points[a]).cross(points[c] - points[a]).length / 24
        for i, j in (a, b), (b, c), (c, a):
            areas[i, i] += twelfth
            areas[min(i, j), max(i, j)] += 3 * twelfth
    for (i, j), share in areas.items():
        if share > 0:
            yield ((points[i] + points[j]) / 2, share), weights[i] + weights[j]


class Skin:
    """The samples that each bone moves most, and how much skin each pair of bones shares."""

    def __init__(self, armature: Object) -> None:
        self.bones = armature.data.bones
        self.patches: dict[str, list[Sample]] = defaultdict(list)
        self.shared: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, thing: Object, depsgraph: Depsgraph) -> None:
        deforming = {bone.name for bone in self.bones if bone.use_deform}
        names = {g.index: g.name for g in thing.vertex_groups if g.name in deforming}
        carrier = _carrier(thing)
        rigid = carrier.parent_bone if carrier and carrier.parent_bone in self.bones else None
        for (point, share), weights in surface(thing, depsgraph):
            pull: dict[str, float] = defaultdict(float)
            for group, weight in weights:
                if group in names and weight > 0:
                    pull[names[group]] += weight
            if not pull and rigid is not None:
                pull[rigid] = 1.0
            # Skin that two bones move alike belongs to both, so that their capsules meet.
            enough = 0.7 * max(pull.values(), default=0.0)
            owners = [name for name, weight in pull.items() if weight >= enough]
            for owner in owners:
                self.patches[owner].append((point, share / len(owners)))
                for other in pull.keys() - {owner}:
                    self.shared[owner][other] += 1
                    self.shared[other][owner] += 1

    def merge_small(self, smallest: float) -> None:
        """Gives each patch under this share of the area to a neighbour, or drops it.

        The neighbour is the bone that shares most skin with it, since control rigs often hang
        deforming bones from bones that deform nothing. A loose piece goes to an ancestor.
        """
        areas = {name: area(samples) for name, samples in self.patches.items()}
        least = smallest * sum(areas.values())
        while len(areas) > 1 and areas[name := min(areas, key=areas.__getitem__)] < least:
            size, samples, shared = areas.pop(name), self.patches.pop(name), self.shared[name]
            neighbours = sorted(shared, key=lambda other: (-shared[other], other))
            ancestors = [bone.name for bone in self.bones[name].parent_recursive]
            heir = next((other for other in neighbours + ancestors if other in areas), None)
            if heir is not None:
                areas[heir] += size
                self.patches[heir] += samples
                for other in shared.keys() - {heir}:
                    self.shared[heir][other] += shared[other]
                    self.shared[other][heir] += shared[other]
