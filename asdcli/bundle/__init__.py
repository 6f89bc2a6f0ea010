"""A trained model as a folder of JSON and plain arrays. `docs/bundles.md` gives the format."""
