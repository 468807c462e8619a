"""The offline tools in the browser, each run as a job, and their stored reports."""
