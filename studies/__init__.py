"""From a manifest to runs, statistics and an audit. Private to costreplay."""
