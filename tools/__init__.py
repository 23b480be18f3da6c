"""Programs that the project is developed with."""
