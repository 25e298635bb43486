"""How often foldwise's intervals and verdicts are wrong, on problems whose truth is known."""
