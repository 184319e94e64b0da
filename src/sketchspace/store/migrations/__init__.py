"""What reads the databases of earlier releases."""
