"""Pictures for people to look at: thumbnails and contact sheets."""
