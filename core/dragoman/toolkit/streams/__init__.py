"""Streams: a format's `Decoder` and `Encoder`, and the one stage that mends and folds between."""
