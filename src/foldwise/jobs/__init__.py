"""The functions that the rules name. Each calls the stages, and writes its job's outcome."""
