"""A recipe, and the model that fitting it gives."""
