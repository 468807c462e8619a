"""Both are sent inside the transaction that saves the row, so what a receiver writes commits with it or not at all."""

from django.dispatch import Signal

# With `snapshot`. The experiment's `refresh` row already holds its headline.
snapshot_saved = Signal()
# With `review`, a `WeeklyReview`. After an outage it comes once for each missed week, oldest first.
week_frozen = Signal()
