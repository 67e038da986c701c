"""The Celery app and the job runner."""
