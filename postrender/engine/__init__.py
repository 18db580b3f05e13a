"""The rules applied to a stream."""
