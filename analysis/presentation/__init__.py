"""A result as people read it: on the experiment's page, in a stand-alone report and in a terminal."""
