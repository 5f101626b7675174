"""What a choice modeller expects of the logit: its likelihood, its coefficients, baselines and market shares."""
