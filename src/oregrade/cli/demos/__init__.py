"""One module for each demo, with `run(folder)`. The folder exists, and is the demo's own."""
