"""Mark solutions. Their code runs in a process of its own, and this one judges what comes out."""
