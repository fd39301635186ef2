"""One module a command. Each offers `register(app)`."""
