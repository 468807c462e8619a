"""Files from the browser: previewing, importing and undoing them."""
