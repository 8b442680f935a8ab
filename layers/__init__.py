"""Chapter 11: a file for each layer or module, the assembled network, and the model that trains and runs it."""
