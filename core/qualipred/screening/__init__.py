"""Checks and policies for enrolment photos."""
