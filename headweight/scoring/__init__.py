"""The formulas, as pure functions over arrays of counts."""
