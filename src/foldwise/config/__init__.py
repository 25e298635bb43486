"""The config: the one source of defaults and of the JSON Schema."""
