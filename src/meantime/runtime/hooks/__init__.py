"""How an application follows its calls: callbacks in the process, and webhooks."""
