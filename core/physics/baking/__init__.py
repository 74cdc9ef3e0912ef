"""From a take to rigid transforms and shape keys, for each body that its cuts made."""
