"""The enrolment operator's workspace: one verdict a photo."""
