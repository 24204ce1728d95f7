"""What builds and tries the Windows zip and setup.exe, on Linux. docs/building.md has the commands."""
