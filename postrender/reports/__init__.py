"""What a run did, as text for people and for programs."""
