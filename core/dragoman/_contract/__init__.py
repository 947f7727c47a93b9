"""What an adapter is, and what it is given: the hookspec, the sample and the two contexts."""
