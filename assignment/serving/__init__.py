"""What search services call: assignment over HTTP, and the definitions for clients that evaluate locally."""
