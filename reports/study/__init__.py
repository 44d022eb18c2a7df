"""A study's results as a page, as JSON and in the terminal. Private to costreplay."""
