"""One capsule for a patch of surface."""

from dataclasses import dataclass

from mathutils import Matrix, Vector

# A point of the surface, and the area that it stands for.
Sample = tuple[Vector, float]


@dataclass(frozen=True)
class Capsule:
    a: Vector
    b: Vector
    radius: float

    def moved(self, matrix: Matrix) -> "Capsule":
        """Stretching along the axis makes a capsule longer, and no thicker."""
        linear, axis = matrix.to_3x3(), self.b - self.a
        volume = abs(linear.determinant())
        stretch = (linear @ axis.normalized()).length
        girth = (volume / stretch) ** (1 / 2) if stretch > 0 else volume ** (1 / 3)
        return Capsule(matrix @ self.a, matrix @ self.b, self.radius * girth)


def area(samples: list[Sample]) -> float:
    return sum(weight for _, weight in samples)


def fit(samples: list[Sample]) -> Capsule:
    """The capsule along the patch's longest direction that has half of the patch inside it."""
    total, origin = area(samples), samples[0][0]
    centre = origin + sum(((point - origin) * (w / total) for point, w in samples), Vector())
    offsets = [(point - centre, weight / total) for point, weight in samples]
    axis = _longest_direction(offsets)
    # Along the axis, away from it, and the share of the area.
    places = [(offset.dot(axis), offset.cross(axis).length, share) for offset, share in offsets]
    radius = _median([(away, share) for _, away, share in places])
    # The ends depend on the radius, and the radius on the ends. Both settle in a few rounds.
    for _ in range(4):
        low, high = -_end(places, -1, radius), _end(places, 1, radius)
        if low > high:
            low = high = (low + high) / 2
        gaps = [(max(low - at, at - high, 0.0), away, share) for at, away, share in places]
        radius = _median([((gap**2 + away**2) ** 0.5, share) for gap, away, share in gaps])
    return Capsule(centre + axis * low, centre + axis * high, radius)


def _longest_direction(offsets: list[Sample]) -> Vector:
    """Squaring the covariance again and again leaves only its largest eigenvector."""
    rows = [sum((o * (o[i] * share) for o, share in offsets), Vector()) for i in range(3)]
    matrix = Matrix(rows)
    for _ in range(12):
        matrix = matrix * (1 / (max(row.length for row in matrix) or 1))
        matrix = matrix @ matrix
    return max(matrix, key=lambda row: row.length).normalized()


def _end(places: list[tuple[float, float, float]], side: int, radius: float) -> float:
    """A closed end, such as a toe, holds the cap. At a joint it reaches into the next part."""
    reach = max(side * along for along, _, _ in places)
    closed = any(away < 0.6 * radius and side * at > reach - radius for at, away, _ in places)
    # The longest direction of a short ring runs across the body, and leads to no joint.
    return reach - radius if closed or reach < 1.5 * radius else reach - radius / 4


def _median(weighted: list[tuple[float, float]]) -> float:
    """The weights add up to 1."""
    below = 0.0
    for value, share in sorted(weighted):
        below += share
        if below >= 0.5:
            return value
    return 0.0
