"""Gets sound and events to the application, on time and without gaps."""
