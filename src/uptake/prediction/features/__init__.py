"""The features of a user, a topic and a time, computed from the rows strictly before that time."""
