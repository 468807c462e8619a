"""Pure statistics: functions of moments and counts, with NumPy and SciPy alone."""
