"""The measurements of benchmarks/editor.py."""
