"""The risk of the audit's findings: the model `risk.json`, and the audit's tables."""
