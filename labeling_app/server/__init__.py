"""The web server around the pages: sign-in, guards and the routes the editor calls."""
