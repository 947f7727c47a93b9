"""Reads OpenTelemetry spans as observations, for the adapters `otel-genai` and `openinference`.

One export, and even one run, may hold both conventions, so either adapter reads both.

    export                  any form of export, as a list of `Span`
    observations            each `Span` as an `Observation`
    genai, openinference    the attributes of each convention
    bodies                  the raw request and response, where they hold more than the attributes
"""
