"""One conversation's writes: admission, confirmation, repeats and delivery."""
