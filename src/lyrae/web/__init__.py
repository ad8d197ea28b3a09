"""The web page and its JSON API. `lyrae.web.app.create_app` builds the server."""
