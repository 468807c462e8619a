"""The parts of the workspace that need results or events: the list, the launch checklist and the history."""
