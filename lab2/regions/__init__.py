"""From clusters to connected regions that follow a picture's objects."""
