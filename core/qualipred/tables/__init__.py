"""Reading and writing the tables that users exchange."""
