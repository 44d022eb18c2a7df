"""The database: connection, schema and models. Private to costreplay."""
