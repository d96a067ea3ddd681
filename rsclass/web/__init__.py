"""The studio: a local server, and the page that it serves. They show and edit, and the library does the rest."""
