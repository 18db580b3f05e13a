"""What each program that calls postrender needs of it."""
