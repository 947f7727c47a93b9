"""What Anthropic's and Bedrock's formats share: turns of blocks, with results in the user's turn.

It uses dragoman's public names only.
"""
