"""Arrays in, arrays out: the classes, aggregation rules, scores and visual prompts."""
