"""Times Motif beside its peers: `python -m bench --help`."""
