"""From named sightings to mark-recapture: stations and effort, occasions, abundance, and secr."""
