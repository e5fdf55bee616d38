"""The audit of a headline against its body: findings, their risk, and suggested corrections.

`audit.py` is the entry point. It builds the `pairs` of headline and body, lets `runner` apply the `checks`, and lets
`verdicts` weigh their findings with the `risk` model and, if enabled, the `entailment` model.
"""
