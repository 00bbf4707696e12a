"""Settings, URLs and the Celery app: what ties the two apps into one site."""
