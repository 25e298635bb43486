"""One module per rule: it takes a job's files, calls the stages and writes the job's outcome."""
