"""Whole jobs, as both front ends call them."""
