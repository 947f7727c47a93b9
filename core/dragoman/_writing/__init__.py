"""From a conversation to a target's data: validation, steps, and the account of what is lost."""
