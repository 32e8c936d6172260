"""The search page and the JSON API. Their libraries are the extra `web`."""
