"""From named sightings to mark-recapture: occasions, capture histories, MARK and secr."""
