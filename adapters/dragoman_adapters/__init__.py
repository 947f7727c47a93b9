"""The adapters that come with dragoman: a package for each format."""
