"""The local record of decisions, from a hook's spool file to the events that are uploaded."""
