"""The generic local features of section 9.2: 8 x 8 x 4 two-edge arrangements, then the 8 edges alone."""

from typing import NamedTuple

from neuronet.vision.sparse import Arrangement


class Feature(NamedTuple):
    """An edge of type `edge`, with one of type `second` somewhere in the region numbered `region`."""

    edge: int
    second: int | None = None
    region: int | None = None

    @property
    def is_pair(self) -> bool:
        return self.second is not None

    @property
    def arrangement(self) -> Arrangement:
        parts = () if self.second is None or self.region is None else ((self.second, self.region),)
        return Arrangement(self.edge, parts)

    @property
    def partner(self) -> int | None:
        """The place of (second, region) among the 8 x 4 spread edge maps."""
        return None if self.second is None or self.region is None else 4 * self.second + self.region


def features(plain_edges: bool = False) -> list[Feature]:
    """The features in the order of their index alpha."""
    pairs = [Feature(edge, second, region) for edge in range(8) for second in range(8) for region in range(4)]
    return pairs + [Feature(edge) for edge in range(8) if plain_edges]
