"""A stand-in for the CUDA driver, and for the libraries that keep arrays on a GPU."""
