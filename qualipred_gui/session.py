"""What the three workspaces share: the window's services, and the profiles on offer."""

from functools import cached_property
from typing import TYPE_CHECKING

from qualipred_gui.services import Services

if TYPE_CHECKING:
    from qualipred_gui.library import Library


class Session(Services):
    @cached_property
    def library(self) -> Library:
        # Profiles need numpy and pydantic, which the empty window does not wait for.
        from qualipred_gui.library import Library

        return Library(self)
