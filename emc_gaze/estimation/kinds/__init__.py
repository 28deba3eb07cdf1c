"""Kinds of model folder. A file here defines `open_folder(folder, manifest)`, for those whose `kind` is its name."""
