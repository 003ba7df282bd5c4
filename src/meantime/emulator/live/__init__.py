"""The Live API's protocol, as the server sees it."""
