"""Replay Claude Code transcripts into DuckDB."""

__version__ = "0.1.0"
