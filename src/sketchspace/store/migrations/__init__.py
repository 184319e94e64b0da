"""Each database is made by climbing its ladder of migrations. A released rung never changes."""
