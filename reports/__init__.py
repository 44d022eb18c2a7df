"""Results as HTML, Markdown and terminal tables. Private to costreplay."""
