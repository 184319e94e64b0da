"""All the SQL, the migrations and the vector files. docs/formats.md describes what is stored."""
