"""Streamlit pages. They call the library and hold no rules of their own."""
