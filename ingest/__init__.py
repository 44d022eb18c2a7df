"""From bytes to rows, and the archive of those bytes. Private to costreplay."""
