"""What reads the databases of earlier releases. A released migration never changes."""
