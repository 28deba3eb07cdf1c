"""Builds and serves the static site of the browser tracker."""
