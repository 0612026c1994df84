"""Reviews: votes, confirmations, the inbox, expiry and escalation."""
