"""From a tool call to its bucket. Private to costreplay."""
