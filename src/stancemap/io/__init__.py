"""Tables, compression, atomic writes, the database and the study store."""
