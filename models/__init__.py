"""Types for what people write or receive. Private to costreplay."""
