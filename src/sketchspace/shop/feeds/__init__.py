"""Reading the product exports of shop systems."""
