"""The integrations, each against its real framework."""
