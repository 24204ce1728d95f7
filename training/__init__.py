"""Scripts that rebuild every fitted file in ``resources/``."""
