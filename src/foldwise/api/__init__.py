"""`foldwise.evaluate`: the command, for Python."""

from foldwise.api.evaluation import evaluate

__all__ = ["evaluate"]
