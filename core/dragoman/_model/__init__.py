"""The canonical messages, with notices and errors. This room imports no other."""
