"""The REST API over this app's actions. Only a request to it imports this package."""
