"""The commands: each parses, calls and prints. Private to costreplay."""
