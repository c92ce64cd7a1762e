"""Who adopts a topic next."""
