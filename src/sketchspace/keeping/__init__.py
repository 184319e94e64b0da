"""Keeping an index in step with its folders, in the background. Internal."""
