"""The command line, and one module for each experiment."""
