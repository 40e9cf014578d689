"""The folder that `mathkern run` puts on `PYTHONPATH`. It must hold no other module."""
