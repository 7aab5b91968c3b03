"""Accounts, invite links and sign-ins."""
