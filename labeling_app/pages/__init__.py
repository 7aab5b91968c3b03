"""Streamlit pages. They call workflows and hold no rules of their own."""
