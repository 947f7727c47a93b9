"""Shows conversations to people: on a terminal, as a page, and in a notebook."""
