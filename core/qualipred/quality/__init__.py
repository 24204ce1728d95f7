"""Assessors: built in, imported and unbiased."""
