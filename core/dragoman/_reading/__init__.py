"""From any input to conversations: plain data, detection and dispatch."""
