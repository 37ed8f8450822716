"""GeoTIFFs, read as imagery and environment variables."""
