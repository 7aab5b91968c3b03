"""The grids behind the editor's smart click: the worker makes them, and the server hands them out."""
