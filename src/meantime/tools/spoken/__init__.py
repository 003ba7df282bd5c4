"""How a read-back is worded: its template, and the spoken forms of its values."""
