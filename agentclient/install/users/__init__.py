"""Writes and inspects each user's own files, through a helper process with that user's rights.

The service's side is `user_files`, `helper_client` and `reporting`. The helper's side is `helper`
and what it imports. `messages` is what passes between them.
"""
