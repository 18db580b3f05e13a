"""The read-only commands. They show what a run did, and hold no rule of their own."""
