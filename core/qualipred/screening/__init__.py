"""Checks and policies, and what they decide: verdicts on enrolment photos, and grades of faces in footage."""
