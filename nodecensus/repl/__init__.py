"""The debug REPL. Python runs in the client; the controller only ever sends data."""
