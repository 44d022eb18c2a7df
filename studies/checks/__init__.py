"""The audit's checks. Private to costreplay."""
