from .adoption import learn as learn
from .patches import patches_at as patches_at
from .point_pairs import PointPairs as PointPairs
from .sides import tell_sides as tell_sides
