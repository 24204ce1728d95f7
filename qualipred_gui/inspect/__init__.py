"""The lab's workspace: profiles, their validation, and making new ones."""
